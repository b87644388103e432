"""The harness that users get, on a store of the test's choosing and with its queue laid open."""

import contextlib
import uuid
from collections import Counter

from celery import Celery
from kombu import Message
from kombu.utils import json

from celery_durable import durable_task, executions
from celery_durable.core.durations import parse_duration, to_micros
from celery_durable.runtime.heartbeat import Heartbeat
from celery_durable.runtime.runtime import Runtime
from celery_durable.runtime.worker.sweeper import Sweeper
from celery_durable.testing import Harness
from celery_durable.testing.worker import Worker


class _AsDeployed(Worker):
    """Without the conveniences that would hide a real worker's store, lease or sweeps."""

    locate, before_get = Runtime.locate, Runtime.before_get
    has_workers = Runtime.has_workers
    clean_store = contextlib.nullcontext
    _deliver = Worker.run  # So a task may drain, in the part of another worker.

    def __init__(self, app, faults):
        super().__init__(app, faults)
        self.heartbeat, self.sweeper = Heartbeat(), Sweeper(self)


def app_on(url, **settings):
    app = Celery("rig", broker="memory://", fixups=[])
    app.conf.update(durable_database_url=url, **settings)
    return app


class RiggedHarness(Harness):
    """It is entered at once, until `close`."""

    def __init__(self, url, **settings):
        self.app = app_on(url, **settings)
        self.ran = Counter()
        super().__init__(self.app)
        self.__enter__()
        self.queue, self.sweeper = self.runtime.queue, self.runtime.sweeper
        self.deliver = self.runtime.run

    def _new_worker(self):
        self.runtime = _AsDeployed(self.app, self._faults)
        return self.runtime

    @property
    def store(self):
        return self.runtime.store

    def task(self, fn=None, **options):
        if fn is None:
            return lambda fn: self.task(fn, **options)
        fn.__name__ = fn.__name__.replace("<lambda>", "anonymous")  # Celery compiles the name.
        options.setdefault("name", f"{fn.__name__}-{uuid.uuid4().hex[:6]}")
        return durable_task(app=self.app, **options)(fn)

    def effect(self, name, result=None):
        """A step's function, which counts its runs in `ran`."""
        self.ran[name] += 1
        return result

    def take(self):
        """Remove the queued messages, as if they were delayed or lost."""
        taken = list(self.queue)
        self.queue.clear()
        return taken

    def skip(self, duration):
        self.store.skew += to_micros(parse_duration(duration))

    def advance(self, duration):
        """In one jump, as if no worker had run meanwhile."""
        self.skip(duration)
        self.drain()

    def run(self, task, *args, **kwargs):
        result = task.delay(*args, **kwargs)
        self.drain()
        return result

    def get(self, result):
        return executions.get(result, app=self.app)

    def step(self, result, key):
        return next(step for step in self.get(result).steps if step.key == key)

    def close(self):
        self.__exit__(None, None, None)
        if self.runtime._store is not None:
            self.runtime._store.close()
        self.app.close()


def plain_message(task, *args, id_="plain"):
    """As a producer without this library sends it."""
    return Message(
        json.dumps([args, {}, {}]),
        content_type="application/json",
        content_encoding="utf-8",
        headers={"id": id_, "task": task},
        delivery_info={"exchange": "", "routing_key": "celery"},
    )
