"""The thread in every worker's main process that finds due work in the store."""

from __future__ import annotations

import os
import threading
import time
from collections import deque
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress

from celery import Celery

from celery_durable.backends.events.log import empty_outbox
from celery_durable.backends.executions.scheduling import release_dead_claim
from celery_durable.backends.executions.sweeps import note_repeated, read_agenda, take_due
from celery_durable.backends.retention import prune_in_batches
from celery_durable.backends.waits.dispatch import dispatch_neglected
from celery_durable.core.logs import Throttle, logger
from celery_durable.errors import ConfigurationError, DurableError, StoreUnavailableError
from celery_durable.runtime.client.triggers import sync_triggers
from celery_durable.runtime.runtime import Runtime
from celery_durable.runtime.transport.pacer import Pacer

BATCH = 250
_LEAST_PAUSE_SECONDS = 0.005
_FORK_WAIT_SECONDS = 5
_RIVAL_PAUSE = 50_000
_WARN_EVERY_SECONDS = 300
_PRUNE_EVERY_SECONDS = 60
_PRUNE_PAUSE_SECONDS = 0.05

# A child that is forked in mid-sweep would inherit whatever locks the sweep held.
_sweeping = threading.RLock()
_forking = threading.local()
_sweepers: dict[Celery, Sweeper] = {}


def sweeper_of(app: Celery) -> Sweeper | None:
    return _sweepers.get(app)


class Sweeper:
    """Hints due executions, dispatches events whose message was lost, and prunes old rows."""

    def __init__(self, runtime: Runtime, queues: Collection[str] = ()) -> None:
        self._runtime = runtime
        self._queues = queues
        self._sync_at: float | None = None
        self.pacer = Pacer(runtime.broker)
        self._chores: deque[Callable[[], object]] = deque()
        self._stopping = False
        self._pruning: Iterator[object] = iter(())
        self._prune_at = 0.0
        self._warnings = Throttle()
        self._thread = threading.Thread(
            target=self._run, name="celery-durable-sweeper", daemon=True
        )

    def start(self) -> None:
        _sweepers[self._runtime.app] = self
        # Before the first message is taken, so that no event is dispatched without the triggers.
        with suppress(DurableError):
            self._sync_triggers()
        self._thread.start()

    def stop(self) -> None:
        self._stopping = True
        self._runtime.look_soon()
        if self._thread.is_alive():
            self._thread.join(_FORK_WAIT_SECONDS)
        _sweepers.pop(self._runtime.app, None)

    def release_dead_claim(self, execution_id: str, token: int, cause: BaseException) -> None:
        """End a dead child's claim now rather than when its lease runs out."""
        message = "The process that ran %r died, so it will run again: %r"
        logger.warning(message, execution_id, cause, extra={"execution_id": execution_id})
        error = self._runtime.store.values.dump_failure(cause, 10_000)
        self.add_chore(lambda: release_dead_claim(self._runtime.store, execution_id, token, error))

    def add_chore(self, chore: Callable[[], object]) -> None:
        """For SQL that the event loop must not wait for. Chores run in order, past any outage."""
        self._chores.append(chore)
        self._runtime.look_soon()

    def _run(self) -> None:
        alarm = self._runtime.alarm
        assert alarm is not None
        while True:
            stopping = self._stopping
            with _sweeping:
                pause = self._sweep_safely()
            if stopping:
                return
            time.sleep(_LEAST_PAUSE_SECONDS)
            alarm.wait(max(pause - _LEAST_PAUSE_SECONDS, 0))

    def _sweep_safely(self) -> float:
        store = self._runtime.store
        try:
            pause = self.sweep()
        except StoreUnavailableError as error:
            store.outage.began(error)
        except Exception as error:  # Every timer depends on this thread, so it must go on.
            if self._warnings.allows(type(error), _WARN_EVERY_SECONDS):
                expected = isinstance(error, ConfigurationError)
                logger.error("The sweep failed: %s", error, exc_info=not expected)
        else:
            store.outage.ended()
            return pause
        return store.policy.sweep_interval

    def sweep(self) -> float:
        """Do one batch of each job, and give the seconds until the next sweep."""
        store = self._runtime.store
        while self._chores:
            self._chores[0]()
            self._chores.popleft()
        self._sync_triggers()
        interval = store.policy.sweep_interval
        next_in, neglected, queued = read_agenda(store)
        if queued:
            store.work(empty_outbox)
            neglected = read_agenda(store).neglected_event
        busy = neglected is not None and self._dispatch(neglected)
        if next_in is not None and next_in <= 0:
            # If it gets none, other sweepers have them. It looks again soon, for the next timer.
            reachable = self._runtime.broker.is_reachable()
            busy = (reachable and self._hint_due()) or busy
            next_in = _RIVAL_PAUSE if reachable else None
        if self._prune():
            interval = min(interval, _PRUNE_PAUSE_SECONDS)
        if busy:
            return 0
        return interval if next_in is None else min(next_in / 1e6, interval)

    def _hint_due(self) -> bool:
        """False if that got nowhere, because the broker is down or others hold the rows."""
        runtime, store = self._runtime, self._runtime.store
        due = take_due(store, BATCH)
        hinted = [item for item in due if item.hinted_at is not None]
        lost = self.pacer.lost(hinted, store.policy.redeliver_after)
        if lost:
            note_repeated(store, [hint.id for hint in lost])
        fresh = [item.hint for item in due if item.hinted_at is None]
        return runtime.publish(fresh + lost) and bool(due)

    def _dispatch(self, seq: int) -> bool:
        if self._warnings.allows("dispatch", _WARN_EVERY_SECONDS):
            logger.warning(
                "No worker ran the task celery_durable.send_event for an event in time, so this "
                "worker dispatches it. Unless the broker was down or busy, start a worker on the "
                "queue that the task is routed to."
            )
        return dispatch_neglected(self._runtime.store, seq)

    def _sync_triggers(self) -> None:
        runtime, first = self._runtime, self._sync_at is None
        if time.monotonic() >= (self._sync_at or 0):
            sync_triggers(runtime.app, runtime.store, self._queues, starting=first)
            self._sync_at = time.monotonic() + runtime.store.policy.lease / 3

    def for_tests(self) -> None:
        """Prune nothing, and do not warn of a dispatcher's message that was lost on purpose."""
        self._prune_at = float("inf")
        self._warnings.allows("dispatch", float("inf"))

    def _prune(self) -> bool:
        """One batch. True if there may be more."""
        store, policy = self._runtime.store, self._runtime.store.policy
        if next(self._pruning, None) is not None:
            return True
        if time.monotonic() >= self._prune_at:
            periods = [
                kept for kept in (policy.retention, policy.event_retention) if kept is not None
            ]
            self._prune_at = time.monotonic() + min([_PRUNE_EVERY_SECONDS, *periods])
            self._pruning = prune_in_batches(store, policy.retention, policy.event_retention)
        return False


def _before_fork() -> None:
    # Bounded, so that a sweep stuck on a dead server cannot stop the pool from growing.
    _forking.locked = _sweeping.acquire(timeout=_FORK_WAIT_SECONDS)


def _after_fork_in_parent() -> None:
    if _forking.locked:
        _sweeping.release()


def _after_fork_in_child() -> None:
    global _sweeping  # noqa: PLW0603
    _sweeping = threading.RLock()
    _sweepers.clear()


if hasattr(os, "register_at_fork"):
    # Registered after the connections' hook, and so run before it.
    os.register_at_fork(
        before=_before_fork,
        after_in_parent=_after_fork_in_parent,
        after_in_child=_after_fork_in_child,
    )
