"""What a reader has beside a page: a project with a Celery app, and a worker."""

import ast
import os
import re
from pathlib import Path

from celery import Celery
from kombu.transport import memory

from celery_durable.runtime.compat.apps import open_apps
from celery_durable.runtime.runtime import ATTRIBUTE, Runtime
from celery_durable.testing.faults import Faults
from celery_durable.testing.worker import Worker
from tests.docs.pages import blocks

_SECOND = 1_000_000


def project_for(text):
    """Give the names that a page takes for granted: an `app`, unless it makes its own."""
    shown = [block.code for block in blocks(text) if not block.hidden]
    if any("INSTALLED_APPS" in code for code in shown):
        return {"app": _django_project([*shown, *re.findall(r"`([A-Z_]+ = [^`]+)`", text)])}
    return {} if any("Celery(" in code for code in shown) else {"app": Celery("proj")}


def _django_project(snippets):
    """Set up as Celery's manual says, with the settings that the page shows and no others."""
    import django

    settings = [
        statement
        for snippet in snippets
        for statement in ast.parse(snippet).body
        if re.match(r"[A-Z_]+ = ", ast.unparse(statement))
        and not any(isinstance(node, ast.Call) for node in ast.walk(statement))
    ]
    Path("settings.py").write_text("\n".join(map(ast.unparse, settings)))
    Path("shop").mkdir()
    Path("shop/models.py").touch()
    os.environ["DJANGO_SETTINGS_MODULE"] = "settings"
    app = Celery("proj")
    app.config_from_object("django.conf:settings", namespace="CELERY")
    django.setup()
    return app


class _PageWorker(Worker):
    """Takes messages from the broker in memory. Its store is the one that the app names."""

    locate = Runtime.locate

    def fetch(self):
        with self.app.connection_for_read() as connection:
            for queue in list(memory.Channel.queues):
                while message := connection.default_channel.basic_get(queue, no_ack=True):
                    self.receive(message)
        return bool(self.queue)

    def _next(self):
        self.fetch()
        # A sweep may publish too.
        return super()._next() or (self.queue.popleft() if self.fetch() else None)

    def before_get(self, result, timeout):
        """The timeout passes on the store's clock, so that no test sits through it."""
        self.drain()
        for _ in range(int(timeout or 0)):
            if result.ready():
                break
            self.advance(_SECOND)
        super().before_get(result, timeout)


def let_workers_catch_up():
    for app in open_apps():
        if not app.conf.task_always_eager:
            if not isinstance(vars(app).get(ATTRIBUTE), _PageWorker):
                vars(app)[ATTRIBUTE] = _PageWorker(app, Faults())
            if (worker := vars(app)[ATTRIBUTE]).fetch():
                worker.drain()
