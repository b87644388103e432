"""A worker in this process: the real tasks, tracer, sweeper and store, with a list for a broker."""

import uuid
from collections import Counter, deque

from celery import Celery
from celery.app.trace import build_tracer
from kombu.utils import json

from celery_durable import durable_task, executions
from celery_durable.core.durations import parse_duration, to_micros
from celery_durable.runtime.runtime import runtime_of
from celery_durable.runtime.transport.messages import Message
from celery_durable.runtime.worker.sweeper import Sweeper


class Rig:
    def __init__(self, url, **settings):
        self.app = Celery("rig", broker="memory://", backend="cache+memory://", fixups=[])
        self.app.conf.update(durable_database_url=url, **settings)
        self.runtime = runtime_of(self.app)
        self.queue = deque()
        self.ran = Counter()
        self.runtime.broker.send = self.publish
        self.app.amqp.send_task_message = self._publish_plain
        self.sweeper = Sweeper(self.runtime)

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

    def publish(self, message):
        self.queue.append(message)
        return True

    def _publish_plain(self, producer, name, message, headers=None, **options):
        sent = {**message.headers, **(headers or {})}
        queue = getattr(options.get("queue"), "name", None)
        self.publish(Message(name, sent["id"], sent, message.body, {"queue": queue}))

    def deliver(self, message):
        """Run one message as a worker would, after a trip through JSON."""
        task = self.app.tasks[message.task]
        if task.__trace__ is None:
            task.__trace__ = build_tracer(task.name, task, app=self.app, hostname="rig")
        headers, (args, kwargs, canvas) = json.loads(json.dumps([message.headers, message.body]))
        delivery = {"exchange": "", "routing_key": message.options.get("queue"), "priority": None}
        request = {**headers, **canvas, "delivery_info": delivery, "hostname": "rig"}
        return task.__trace__(message.id, args, kwargs, request)

    def drain(self):
        for _ in range(100_000):
            if not self.queue:
                while self.sweeper.sweep() == 0:
                    pass
            if not self.queue:
                return
            self.deliver(self.queue.popleft())
        raise AssertionError("the messages never stop")

    def take(self):
        """Remove the queued messages, as if they were delayed or lost."""
        taken = list(self.queue)
        self.queue.clear()
        return taken

    def skip(self, duration):
        self.store.skew += to_micros(parse_duration(duration))

    def advance(self, duration):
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
        if self.runtime._store is not None:
            self.runtime._store.close()
        self.app.close()
