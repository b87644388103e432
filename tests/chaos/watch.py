"""Starting work during a stall, and noting for the audit what had to get through it."""

import time
from concurrent.futures import ThreadPoolExecutor

from celery_durable import StoreUnavailableError, executions, send_event
from tests.chaos import bystanders
from tests.chaos.bystanders import GATE, THROUGH
from tests.support.waiting import until


class AbandonedError(Exception):
    """The run is being ended early."""


class Watch:
    """One stall. It lasts until its bystanders are through, so the deadline only ends a hang."""

    def __init__(self, stage, name, number, chance, *, seed, tail, abandoned):
        self.stage = stage
        self.chance = chance
        #: One more for each stall of this kind, so that its variants come up in turn.
        self.turn = seed + number
        self.workers = stage.deployment.workers
        #: The worker that gets the bystanders, so that no other can stand in for it.
        self.worker = chance.choice(self.workers)
        settings = stage.deployment.settings
        self.lease = settings["durable_lease"]
        self.prefix = f"{name}-{number}"
        self._deadline = 10 * (self.lease + settings["durable_database_timeout"])
        self._name = name
        self._effects = stage.deployment.effects
        self._tail = tail
        self._abandoned = abandoned
        self._happened = set()
        self._expected = {}
        self._threads = ThreadPoolExecutor(16)
        self._calls = []
        self._started = []
        self._began = None

    def __enter__(self):
        return self

    def __exit__(self, error_class, *_):
        for execution_id in self._started:
            self.open_gate(execution_id)
        self._threads.shutdown()
        if not error_class:
            for call in self._calls:
                call.result()

    def begin(self, **details):
        """The harm is done."""
        self._began = time.monotonic()
        self._effects.record("faults", self._name, {"worker": self.worker.name(), **details})

    def pause(self, seconds):
        if self._abandoned.wait(seconds):
            raise AbandonedError

    def until(self, condition, what):
        return until(lambda: self.pause(0) or condition(), what, self._deadline)

    def insist(self, call, *args, **kwargs):
        """Repeat a call for as long as it raises that the store is unavailable."""

        def attempt():
            try:
                return [call(*args, **kwargs)]
            except StoreUnavailableError:
                return None

        return until(lambda: self.pause(0) or attempt(), "the store", 2 * self._deadline)[0]

    def meanwhile(self, call, *args):
        """In a thread of its own, since the stall may hold up the caller too."""
        self._calls.append(self._threads.submit(call, *args))
        return self._calls[-1]

    def id_of(self, role):
        return f"{self.prefix}-{role}"

    def start(self, task, role, **job):
        execution_id = self.id_of(role)
        job = {"seed": execution_id, **job}
        self._started.append(execution_id)
        queue = self._queue(self.worker)
        self.insist(task.apply_async, (job,), task_id=execution_id, queue=queue)
        self._effects.record("faults", "started", {"id": execution_id})
        return execution_id

    def send(self, event, reference, *, to=None, how=send_event.delay, **payload):
        self.insist(how, event, {"reference": reference, **payload}, to=to, event_id=reference)
        self._effects.record("world", "sent", {"reference": reference})

    def open_gate(self, execution_id):
        self._effects.open_gate(execution_id, GATE)

    def until_in_step(self, execution_id, key=THROUGH):
        self.until(lambda: self._has(execution_id, "ran", key), f"{execution_id} to begin {key!r}")

    def until_parked(self, execution_id):
        self.until(
            lambda: self.insist(executions.get, execution_id).status == "waiting",
            f"{execution_id} to park",
        )

    def expect(self, what, owner, key=THROUGH):
        self._expected[what] = (owner, key)

    def expect_plain_tasks(self):
        for worker in self.workers:
            owner = self.id_of(f"plain-{worker.name()}")
            self.expect(f"a plain task on {worker.name()}", owner)
            bystanders.plain.apply_async((owner,), queue=self._queue(worker))

    def park_waiters(self):
        """Before the harm, for `expect_durable_work`."""
        for waiter in [self.start(bystanders.waiter, role) for role in ("waiter", "direct")]:
            self.until_parked(waiter)

    def expect_durable_work(self):
        self.expect("a start", self.id_of("starter"))
        self.meanwhile(self.start, bystanders.starter, "starter")
        self.expect("a timer", self.id_of("sleeper"))
        self.meanwhile(self.start, bystanders.sleeper, "sleeper")
        self.expect("an event", self.id_of("waiter"))
        self.meanwhile(self.send, "called", self.id_of("waiter"))
        self.expect("an event that its sender dispatches", self.id_of("direct"))
        self.meanwhile(lambda: self.send("called", self.id_of("direct"), how=send_event))

    def wait(self):
        """Until all that is expected is through, or the deadline. The audit tells which it was."""
        deadline = time.monotonic() + self._deadline
        while time.monotonic() < deadline and not all(
            self._has(owner, "saw", key) for owner, key in self._expected.values()
        ):
            self.pause(0.05)
        seconds = round(time.monotonic() - self._began, 1)
        watched = {"stall": self.prefix, "seconds": seconds, "expected": self._expected}
        self._effects.record("faults", "watched", watched)

    def _has(self, owner, name, key):
        for entry in self._tail.news():
            if entry["owner"].startswith(self.prefix):
                self._happened.add((entry["owner"], entry["name"], entry["value"].get("key")))
        return (owner, name, key) in self._happened

    def _queue(self, worker):
        return self.stage.deployment.broker.queue(worker.name())
