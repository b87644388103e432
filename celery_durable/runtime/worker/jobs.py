"""What a sweeper does: hint due executions, dispatch events whose message was lost, and prune."""

from __future__ import annotations

import time
from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

from celery_durable.backends.events.log import drain_outbox
from celery_durable.backends.executions.sweeps import Agenda, note_repeated, take_due
from celery_durable.backends.limits.rechecks import recheck
from celery_durable.backends.limits.reviews import review_neglected
from celery_durable.backends.limits.upkeep import free_abandoned, renumber, serve_due
from celery_durable.backends.merges.tidying import due_values, tidy
from celery_durable.backends.retention import prune_in_batches
from celery_durable.backends.waits.arrears import release_holds
from celery_durable.backends.waits.dispatch import dispatch_neglected
from celery_durable.core.limits import declared, declared_terms
from celery_durable.core.logs import Throttle, logger
from celery_durable.core.records import Terms
from celery_durable.errors import DurableError
from celery_durable.runtime.client import first_triggers
from celery_durable.runtime.client.triggers import sync_triggers
from celery_durable.runtime.runtime import Runtime
from celery_durable.runtime.transport.pacer import Pacer
from celery_durable.runtime.worker.chores import Chores

BATCH = 250
TIMERS = "fire timers"
LIMITS = "admit those who wait for a limit"
CHORES = "store a revoke or a child's death"
_RIVAL_PAUSE_SECONDS = 0.05
_WARN_EVERY_SECONDS = 300
_PRUNE_EVERY_SECONDS = 60
_PRUNE_PAUSE_SECONDS = 0.05
_UPKEEP_SECONDS = 5


class Job(NamedTuple):
    #: Completes "The sweep failed to ...".
    what: str
    #: Must not use the store: reading the agenda is all that an idle sweep costs.
    is_due: Callable[[Agenda], object]
    #: Does one batch. If it wants another sweep soon, it gives the seconds until then.
    run: Callable[[Agenda], float | None]


class BrokerDownError(DurableError):
    """Never leaves the sweeper."""


class Jobs:
    """The list of jobs, and what they remember from one sweep to the next."""

    def __init__(self, runtime: Runtime, queues: Collection[str]) -> None:
        self._runtime = runtime
        self._queues = queues
        self.pacer = Pacer(runtime.broker)
        self.chores = Chores()
        self._sync_at: float | None = None
        self._pruning: Iterator[object] | None = None
        self._prune_at = 0.0
        self._warnings = Throttle()
        #: When it next checks on the limits, where among their holders, and with which numbers.
        self._upkeep_at = 0.0
        self._holder_place = 0
        #: When it started, until it has had those who were in line by then ask again.
        self._recheck_since: float | None = time.monotonic()
        self._rechecking: Iterator[object] | None = None
        self._terms: dict[str, Terms] = {}
        self.jobs = [
            Job(TIMERS, lambda due: due.next_in is not None and due.next_in <= 0, self._hint),
            Job(CHORES, lambda _: self.chores, lambda _: self.chores.run(runtime.store)),
            Job(LIMITS, lambda due: due.gate_in is not None and due.gate_in <= 0, self._admit),
            Job("queue starts and free permits", lambda due: due.unreviewed, self._review),
            Job("check on limits", lambda due: due.limited and self._needs_upkeep(), self._keep_up),
            Job("look for changed limits", lambda _: self._recheck_since, self._recheck),
            Job("save triggers", lambda _: time.monotonic() >= (self._sync_at or 0), self._sync),
            Job("empty the outbox", lambda due: due.queued, self._empty_outbox),
            Job("release held events", lambda due: due.held, self._release),
            Job("tidy merged starts", lambda due: due.untidy, self._tidy),
            Job("dispatch events", lambda due: due.neglected_event is not None, self._dispatch),
            Job(
                "prune", lambda _: self._pruning or time.monotonic() >= self._prune_at, self._prune
            ),
        ]

    def for_tests(self) -> None:
        """Prune nothing, and do not warn of a dispatcher's message that was lost on purpose."""
        self._prune_at, self._recheck_since = float("inf"), None
        self._warnings.allows("dispatch", float("inf"))

    def _hint(self, agenda: Agenda) -> float:
        runtime, store = self._runtime, self._runtime.store
        if runtime.broker.is_reachable():
            due = take_due(store, BATCH)
            hinted = [item for item in due if item.hinted_at is not None]
            lost = self.pacer.lost(hinted, store.policy.redeliver_after)
            if lost:
                note_repeated(store, [hint.id for hint in lost])
            fresh = [item.hint for item in due if item.hinted_at is None]
            if runtime.publish(fresh + lost):
                # If it got none, others have them. It looks again soon, for the next timer.
                return 0 if due else _RIVAL_PAUSE_SECONDS
        raise BrokerDownError("The broker does not take its messages. Check broker_url.")

    def _admit(self, agenda: Agenda) -> float:
        return 0 if serve_due(self._runtime.store) else _RIVAL_PAUSE_SECONDS

    def _review(self, agenda: Agenda) -> float | None:
        return 0 if review_neglected(self._runtime.store) else None

    def _needs_upkeep(self) -> bool:
        is_time = self._runtime.store.monotonic() >= self._upkeep_at
        return is_time or declared_terms() != self._terms

    def _keep_up(self, agenda: Agenda) -> float | None:
        """Again and again, since an older process may bring its numbers back until it stops."""
        store, terms = self._runtime.store, declared_terms()
        if terms and renumber(store, terms):
            return 0
        self._holder_place = free_abandoned(store, self._holder_place)
        self._terms, self._upkeep_at = terms, store.monotonic() + _UPKEEP_SECONDS
        return None

    def _recheck(self, agenda: Agenda) -> float | None:
        store, since = self._runtime.store, self._recheck_since
        if agenda.limited and since is not None:
            known = (declared(), self._runtime.app.tasks)
            # After a failure it is still due, and starts again.
            batches, self._rechecking = self._rechecking or recheck(store, *known, since), None
            if next(batches, None) is not None:
                self._rechecking = batches
                return 0
        self._recheck_since = None
        return None

    def _sync(self, agenda: Agenda) -> None:
        runtime, first = self._runtime, self._sync_at is None
        with first_triggers.saving(runtime.app):
            sync_triggers(runtime.app, runtime.store, self._queues, starting=first)
        self._sync_at = time.monotonic() + runtime.store.policy.lease / 3

    def _empty_outbox(self, agenda: Agenda) -> float | None:
        store = self._runtime.store
        drain_outbox(store)
        # Those that were refused stay there, and must not keep it sweeping.
        return None if store.refused_queued.current() else 0

    def _release(self, agenda: Agenda) -> float | None:
        return 0 if release_holds(self._runtime.store) else None

    def _tidy(self, agenda: Agenda) -> float | None:
        store = self._runtime.store
        tidy(store, values := due_values(store))
        # Those that another transaction has locked stay due, and must not keep it sweeping.
        return 0 if set(due_values(store)) - set(values) else None

    def _dispatch(self, agenda: Agenda) -> float | None:
        assert agenda.neglected_event is not None
        if self._warnings.allows("dispatch", _WARN_EVERY_SECONDS):
            logger.warning(
                "No worker ran the task celery_durable.send_event for an event in time, so this "
                "worker dispatches it. Unless the broker was down or busy, start a worker on the "
                "queue that the task is routed to."
            )
        first_triggers.ensure_saved(self._runtime)
        return 0 if dispatch_neglected(self._runtime.store, agenda.neglected_event) else None

    def _prune(self, agenda: Agenda) -> float | None:
        store, policy = self._runtime.store, self._runtime.store.policy
        periods = (policy.retention, policy.event_retention)
        # After a failure it is still due, and starts again.
        batches, self._pruning = self._pruning or prune_in_batches(store, *periods), None
        if next(batches, None) is not None:
            self._pruning = batches
            return _PRUNE_PAUSE_SECONDS
        kept = (period for period in periods if period is not None)
        self._prune_at = time.monotonic() + min([_PRUNE_EVERY_SECONDS, *kept])
        return None
