"""A worker in the test's own thread: Celery's tracer, and the real sweeper."""

from __future__ import annotations

import functools
import threading
import time
from collections import Counter, deque
from contextlib import AbstractContextManager, nullcontext, suppress
from contextvars import ContextVar
from datetime import datetime
from typing import Any

from celery import Celery, exceptions
from celery.result import denied_join_result
from kombu import Message
from kombu.serialization import prepare_accept_content
from sqlalchemy import URL

from celery_durable.backends.executions.scheduling import release_dead_claim
from celery_durable.backends.executions.sweeps import (
    note_event_unhinted,
    note_unhinted,
    read_agenda,
)
from celery_durable.backends.reads.executions import Selection, find_executions
from celery_durable.backends.store import SqlStore
from celery_durable.core.records import Claim
from celery_durable.errors import ExecutionNotFoundError, UsageError
from celery_durable.insight.explanations import explain
from celery_durable.runtime import framework, settings
from celery_durable.runtime.client.triggers import save_local_triggers
from celery_durable.runtime.compat.tracers import worker_tracer
from celery_durable.runtime.heartbeat import Heartbeat
from celery_durable.runtime.runtime import Runtime
from celery_durable.runtime.transport.messages import HEADER
from celery_durable.runtime.worker import misplaced
from celery_durable.runtime.worker.sweeper import Sweeper
from celery_durable.testing.faults import Crash, Faults
from celery_durable.testing.named_database import borrowed
from celery_durable.testing.store import HarnessStore

MOST_RUNS = 10_000
PRIVATE = framework.Location("memory://")
_HOSTNAME = "harness"
#: Callers who wait take turns at the work. Those that come from that work need a lock of their own.
_turn: ContextVar[threading.Lock] = ContextVar("celery_durable_harness_turn")


class _NoHeartbeat(Heartbeat):
    """No other worker can take a claim over."""

    def holding(self, store: SqlStore, claim: Claim) -> Any:
        return nullcontext()


def place_for(app: Celery, database_url: URL | None) -> framework.Location:
    if database_url is not None:
        return framework.Location(database_url)
    location = settings.read_location(app)
    if location and location.native and framework.current.is_disposable():
        return location
    return PRIVATE


class Worker(Runtime):
    """Replaces an app's `Runtime`. Messages wait in `queue` until `drain` runs them."""

    has_workers = False

    def __init__(self, app: Celery, faults: Faults, database_url: URL | None = None) -> None:
        super().__init__(app)
        self.heartbeat = _NoHeartbeat()
        self.hooks.insert(0, faults)  # Outermost, so that a crash comes after the step's signal.
        self.new_store = functools.partial(HarnessStore, faults)
        self._faults = faults
        self._turn = threading.Lock()
        self._place = place_for(app, database_url)
        self.queue: deque[Message] = deque()
        #: Messages with a countdown or an eta, each with the time when it is due.
        self._timed: list[tuple[int, Message]] = []
        self.sweeper = Sweeper(self)
        self.sweeper.for_tests()

    @property
    def store(self) -> HarnessStore:
        store = super().store
        assert isinstance(store, HarnessStore)
        return store

    def locate(self) -> framework.Location:
        return self._place

    def clean_store(self) -> AbstractContextManager[None]:
        if self._place is PRIVATE:
            return self.store.private()
        return self.store.shared() if self._place.native else borrowed(self.store)

    def receive(self, message: Message) -> None:
        if eta := message.headers.get("eta"):
            # Celery worked it out from the host's clock, which does not move.
            due = int(datetime.fromisoformat(eta).timestamp() * 1e6) + self.store.skew
            self._timed.append((due, message))
            self._timed.sort(key=lambda timed: timed[0])
        else:
            self.queue.append(message)

    def drain(self) -> None:
        if self._faults.working or self.inline.running or self.store.in_transaction():
            raise UsageError(
                "The harness cannot run tasks from inside a task or an open transaction, whose "
                "work no worker would see yet. Call drain() or advance() after it."
            )
        misplaced.refuse(self.app)
        self.store.vault.check()  # A worker would only log it, and drop the messages.
        save_local_triggers(self)
        runs: Counter[str] = Counter()
        while message := self._next():
            runs[message.headers["id"]] += 1
            if runs[message.headers["id"]] > MOST_RUNS:
                raise UsageError(
                    f"{message.headers['task']} has run {MOST_RUNS:,} times with no time passing, "
                    "so drain() would never return. Make it sleep or wait in each round."
                )
            self._deliver(message)

    def advance(self, micros: int) -> None:
        """Counts only the jumps, so the time that tasks take never keeps a timer from firing."""
        self.drain()
        while micros > 0:
            timers = [
                *read_agenda(self.store).timers,
                *(at - self._now() for at, _ in self._timed[:1]),
            ]
            jump = min([micros, *(max(timer, 0) for timer in timers)])
            self.store.skew += jump
            micros -= jump
            self.drain()

    def before_get(self, result: Any, timeout: float | None) -> None:
        if not (self._faults.working or self.inline.running or result.ready()):
            self.drain()
        if not result.ready():
            error = UsageError if timeout is None else exceptions.TimeoutError
            raise error(
                f"get() has run all that can run, and {result.id!r} has no result. Send the event "
                f"that it needs, or call advance().\n{self._reasons(result.id)}".rstrip()
            )

    def work_inline(self) -> bool:
        with _turn.get(self._turn):
            token = _turn.set(threading.Lock())
            try:
                if self._faults.working:  # A step asks another execution, which must run meanwhile.
                    while message := self._next():
                        self.run(message)
                else:
                    self.drain()
            finally:
                _turn.reset(token)
        return False

    def _reasons(self, task_id: str) -> str:
        with suppress(ExecutionNotFoundError):
            return str(explain(self.store, task_id))
        # A plain task, perhaps in a canvas: any of these may be what holds it up.
        unended = [row for row in find_executions(self.store, Selection(), 100) if not row.ended_at]
        reasons = [str(explain(self.store, row.id)) for row in unended[:3]]
        reasons += [
            f"{message.headers['task']} is due in {(due - self._now()) / 1e6:.0f} s."
            for due, message in self._timed[:3]
        ]
        return "\n".join(reasons)

    def _now(self) -> int:
        return time.time_ns() // 1000 + self.store.skew

    def _next(self) -> Message | None:
        self.store.run_held_callbacks()
        while self._timed and self._timed[0][0] <= self._now():
            self.queue.append(self._timed.pop(0)[1])
        while not self.queue and self.sweeper.sweep() == 0:
            pass
        return self.queue.popleft() if self.queue else None

    def _deliver(self, message: Message) -> None:
        headers, store, faults = message.headers, self.store, self._faults
        if HEADER in headers:
            seq = headers[HEADER].get("seq")
            purpose = (
                f"dispatch the event {headers['argsrepr']}" if seq else f"run {headers['task']}"
            )
            if faults.strikes(f"the broker loses the message to {purpose}"):
                # The sweeper makes up for it with no time passing, or timeouts would fire.
                if seq:
                    note_event_unhinted(store, *headers[HEADER].get("earlier", ()), seq)
                else:
                    note_unhinted(store, [headers["id"]])
                return
            if faults.strikes(f"the broker doubles the message to {purpose}"):
                self.queue.append(message)
        faults.claims.clear()
        faults.working = True
        try:
            with suppress(Crash):
                self.run(message)
        finally:
            died, faults.dead, faults.working = faults.dead, False, False
        if died:
            for execution_id, token in faults.claims.items():
                error = store.values.dump_failure(exceptions.WorkerLostError("Crashed by explore."))
                release_dead_claim(store, execution_id, token, error)
                note_unhinted(store, [execution_id])

    def run(self, message: Message) -> Any:
        """Hand one message to Celery's tracer, and give what that gives."""
        headers = message.headers
        if headers["task"] not in self.app.tasks:
            raise UsageError(
                f"A message was sent to the task {headers['task']!r}, which this app does not "
                "have. Import its module, or define a stand-in with that name in the test."
            )
        message.accept = prepare_accept_content(self.app.conf.accept_content)
        args, kwargs, canvas = message.decode()
        request = {
            **headers,
            **canvas,
            **{name: message.properties.get(name) for name in ("reply_to", "correlation_id")},
            "delivery_info": message.delivery_info,
            "hostname": _HOSTNAME,
            "args": args,
            "kwargs": kwargs,
        }
        tracer = worker_tracer(self.app.tasks[headers["task"]], _HOSTNAME)
        with denied_join_result():
            return tracer(headers["id"], args, kwargs, request)
