"""What the library relies on in Celery's remote control and pools."""

from types import SimpleNamespace

import pytest
from celery import bootsteps
from celery.app.control import Control
from celery.concurrency import prefork
from celery.exceptions import WorkerShutdown
from celery.worker.control import Panel

from celery_durable.runtime import shutdown
from celery_durable.runtime.compat.control import (
    before_broadcast,
    before_command,
    dead_child_check,
    has_stopped,
    is_prefork,
)


@pytest.mark.parametrize("method", ["revoke", "terminate"])
def test_a_revoke_is_broadcast_with_its_task_id(app, monkeypatch, method):
    sent = []
    monkeypatch.setattr(Control, "broadcast", lambda self, *message, **_: sent.append(message))
    before_broadcast(lambda app, command, arguments: (app.main, arguments["task_id"]))

    getattr(app.control, method)("one")

    assert sent == [("revoke", ("compat", "one"))]


def test_a_worker_looks_its_handlers_up_in_the_panel_and_passes_keywords(app, monkeypatch):
    monkeypatch.setitem(Panel.data, "revoke", lambda state, **arguments: arguments)
    before_command("revoke", lambda app, command, arguments: {**arguments, "app": app.main})
    node = app.control.mailbox.Node("host", SimpleNamespace(app=app), handlers=Panel.data)

    assert node.dispatch("revoke", {"task_id": "one"}) == {"task_id": "one", "app": "compat"}


def test_the_shutdown_command_makes_passes_hand_over(app, monkeypatch):
    monkeypatch.setattr(shutdown, "flag", None)
    shutdown.prepare()

    with pytest.raises(WorkerShutdown):
        Panel.data["shutdown"](SimpleNamespace(app=app))

    assert shutdown.is_draining()


def test_a_started_prefork_pool_can_be_asked_to_look_for_dead_children(app, monkeypatch):
    checks = []

    class Processes:
        def __getattr__(self, name):
            return lambda: checks.append(name)

    monkeypatch.setattr(prefork.TaskPool, "Pool", lambda *_, **__: Processes())
    monkeypatch.setattr(prefork, "forking_enable", lambda value: None)
    pool = prefork.TaskPool(1, threads=False, app=app)
    pool.on_start()

    dead_child_check(pool)()

    assert checks == ["maintain_pool"]


def test_a_worker_has_stopped_only_after_its_last_part(app):
    seen = []

    class Part(bootsteps.StartStopStep):
        def stop(self, worker):
            seen.append(has_stopped(worker))

    worker = SimpleNamespace(steps=[], blueprint=bootsteps.Blueprint([Part]))
    worker.blueprint.apply(worker)
    worker.blueprint.start(worker)
    worker.blueprint.stop(worker)

    assert (seen, has_stopped(worker)) == ([False], True)
    assert is_prefork(prefork.TaskPool(1, app=app))
