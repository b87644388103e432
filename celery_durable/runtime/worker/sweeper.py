"""The thread in every worker's main process that finds due work in the store."""

from __future__ import annotations

import functools
import math
import os
import threading
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from typing import TypeVar

from celery import Celery
from celery.exceptions import Terminated, TimeLimitExceeded, WorkerLostError

from celery_durable.backends.executions.scheduling import release_dead_claim
from celery_durable.backends.executions.sweeps import Agenda, read_agenda
from celery_durable.core import concealing
from celery_durable.core.logs import Troubles, logger
from celery_durable.errors import DurableError
from celery_durable.runtime import forks
from celery_durable.runtime.client import first_triggers
from celery_durable.runtime.runtime import Runtime
from celery_durable.runtime.worker.jobs import CHORES, LIMITS, TIMERS, BrokerDownError, Job, Jobs
from celery_durable.runtime.worker.lanes import Lane

T = TypeVar("T")

READ = "look for due work"
_LEAST_PAUSE_SECONDS = 0.005
#: Jobs take turns, and so share one connection, unless one takes longer than this.
_TURN_SECONDS = 0.25
_RETRY_SECONDS = 1
#: A connection that timers depend on is replaced once it has been silent for this long.
_SILENCE_SECONDS = 3
_STOP_SECONDS = 1
#: If the agenda cannot be read, the timers' own table may still be.
_GUESS = Agenda(next_in=0, neglected_event=None, queued=False)

_sweepers: dict[Celery, Sweeper] = {}
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_sweepers.clear)


def sweeper_of(app: Celery) -> Sweeper | None:
    return _sweepers.get(app)


class Sweeper(Jobs):
    """Reads the agenda and runs the jobs that are due. None holds up another."""

    def __init__(self, runtime: Runtime, queues: Collection[str] = ()) -> None:
        super().__init__(runtime, queues)
        self.troubles = Troubles("sweep")
        self._lanes: dict[str, Lane] = {}
        self._reading_since: float | None = None
        #: When each job that has failed may run again, and when each wants the next sweep.
        self._retry_at: dict[str, float] = {}
        self._wanted_at: dict[str, float] = {}
        self._stopping = False
        self._thread = threading.Thread(
            target=self._run, name="celery-durable-sweeper", daemon=True
        )

    def start(self) -> None:
        _sweepers[self._runtime.app] = self
        self._thread.start()
        self._let_triggers_be_saved()

    def _let_triggers_be_saved(self) -> None:
        """So that a worker which is ready has saved them, unless it would wait for the store."""
        for _ in range(10):
            worked, until = time.process_time(), time.monotonic() + 1
            while first_triggers.are_unsaved(self._runtime.app) and not self.troubles.current:
                if time.monotonic() > until:
                    break
                time.sleep(0.02)
            if time.monotonic() < until or time.process_time() - worked < 0.05:
                return

    def stop(self) -> None:
        self._stopping = True
        self._runtime.look_soon()
        if self._thread.is_alive():
            self._thread.join(_STOP_SECONDS * (3 if self.chores else 1))
        if left := len(self.chores):
            logger.warning("The worker stops before it could %s, for %d task(s).", CHORES, left)
        _sweepers.pop(self._runtime.app, None)

    def release_dead_claim(self, execution_id: str, token: int, cause: BaseException) -> None:
        """End a dead child's claim now rather than when its lease runs out."""
        message = "The process that ran %r died, so it will run again: %s"
        is_from_pool = isinstance(cause, (WorkerLostError, TimeLimitExceeded, Terminated))
        told = repr(cause) if is_from_pool else concealing.shown(cause)
        logger.warning(message, execution_id, told, extra={"execution_id": execution_id})
        store = self._runtime.store
        error = store.values.dump_failure(cause, 10_000)
        self.add_chore(execution_id, lambda: release_dead_claim(store, execution_id, token, error))

    def add_chore(self, execution_id: str, chore: Callable[[], object]) -> None:
        self.chores.add(execution_id, chore)
        self._retry_at.pop(CHORES, None)
        self._runtime.look_soon()

    def busy_since(self) -> dict[str, float]:
        """What it is in the middle of, on `time.monotonic`."""
        times = {what: lane.busy_since for what, lane in self._lanes.copy().items()}
        times[READ] = self._reading_since
        return {what: since for what, since in times.items() if since is not None}

    def sweep(self) -> float:
        """One sweep in the caller's thread, which gets any error. Gives the pause to the next."""
        agenda = read_agenda(self._runtime.store)
        pauses: list[float | None] = [self._pause_for(agenda)]
        for job in self.jobs:
            if job.is_due(agenda):
                with suppress(BrokerDownError):
                    pauses.append(job.run(agenda))
        return min(pause for pause in pauses if pause is not None)

    def _pause_for(self, agenda: Agenda) -> float:
        interval = self._runtime.store.policy.sweep_interval
        return min([interval, *(timer / 1e6 for timer in agenda.timers if timer > 0)])

    def _run(self) -> None:
        alarm = self._runtime.alarm
        assert alarm is not None
        while not self._stopping:
            next_at = self._sweep_in_lanes()
            time.sleep(_LEAST_PAUSE_SECONDS)
            alarm.wait(max(next_at - time.monotonic(), 0))
        for lane in self._lanes.values():
            lane.close()
        if self.chores:
            self._attempt(CHORES, lambda: self.chores.run(self._runtime.store))

    def _sweep_in_lanes(self) -> float:
        """Gives the time of the next sweep."""
        self._wanted_at.clear()
        self._reading_since = time.monotonic()
        agenda = self._attempt(READ, lambda: read_agenda(self._runtime.store))
        self._reading_since = None
        next_at = time.monotonic() + self._pause_for(agenda or _GUESS)
        for job in self.jobs:
            try:
                self._offer(job, agenda)
            except Exception as error:  # As when no thread can be started.
                self.troubles.began(job.what, error)
        return min([next_at, *self._wanted_at.copy().values()])

    def _offer(self, job: Job, agenda: Agenda | None) -> None:
        if job.what not in self._lanes:
            self._lanes[job.what] = Lane(f"celery-durable: {job.what}", self._runtime.look_soon)
        lane, now = self._lanes[job.what], time.monotonic()
        if (since := lane.busy_since) is not None:
            if now - since > 2 * self._runtime.store.policy.database_timeout:
                self.troubles.began(job.what, DurableError(f"It has run for {now - since:.0f} s."))
        elif not job.is_due(agenda or _GUESS):
            if agenda is not None:
                self.troubles.ended(job.what)  # Another worker has done it.
        elif now < (retry_at := self._retry_at.get(job.what, 0)):
            self._wanted_at[job.what] = retry_at
        elif not self._stopping:
            lane.run(functools.partial(self._do, job, agenda or _GUESS), _TURN_SECONDS)

    def _do(self, job: Job, agenda: Agenda) -> None:
        if (pause := self._attempt(job.what, lambda: job.run(agenda))) is not None:
            self._wanted_at[job.what] = time.monotonic() + pause

    def _attempt(self, what: str, action: Callable[[], T]) -> T | None:
        began = time.monotonic()
        try:
            store = self._runtime.store
            # After one timeout it gets the full time, since the server may just be slow.
            last = self.troubles.current.get(what)
            is_hasty = what in (READ, TIMERS, LIMITS) and not (last and last.is_outage)
            with forks.guarded(store.connections):
                store.open()
                with store.within(_SILENCE_SECONDS if is_hasty else math.inf):
                    store.vault.check()
                    outcome = action()
        except Exception as error:  # Every timer depends on these threads, so they must go on.
            self.troubles.began(what, error)
            self._wanted_at[what] = self._retry_at[what] = began + _RETRY_SECONDS
            return None
        self.troubles.ended(what)
        return outcome
