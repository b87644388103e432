"""The store at a glance: counts and lags, and an execution's children."""

from __future__ import annotations

from dataclasses import dataclass

from celery_durable.backends.reads.executions import Selection, find_executions
from celery_durable.backends.reads.stats import read_totals
from celery_durable.backends.store import SqlStore
from celery_durable.core.states import Status
from celery_durable.insight.snapshots import Execution


@dataclass(frozen=True)
class Stats:
    counts: dict[str, int]
    #: Seconds for which the most overdue execution has been ready to run.
    timer_lag: float
    #: Seconds since the oldest undispatched event was sent.
    dispatch_lag: float
    pending_events: int
    #: Seconds for which an execution or a limit has been due with no sweeper looking at it.
    sweep_lag: float
    #: Running executions whose heartbeat is not getting through.
    overdue_leases: int

    @property
    def is_busy(self) -> bool:
        """Whether anything is running, or is ready to."""
        return bool(self.counts[Status.RUNNING] or self.timer_lag or self.pending_events)


def stats(store: SqlStore, *, cap: int | None = None) -> Stats:
    """With a `cap`, each count stops there."""
    row = read_totals(store, cap)
    pending = int(row.undispatched + row.queued)

    def lag(*times: int | None) -> float:
        return max([0.0, *((row.now - at) / 1e6 for at in times if at is not None)])

    return Stats(
        counts={str(status): int(getattr(row, status)) for status in Status},
        timer_lag=lag(row.runnable_since),
        dispatch_lag=lag(row.undispatched_since, row.queued_since),
        pending_events=pending if cap is None else min(pending, cap),
        sweep_lag=lag(row.due_since, row.gate_due_since, row.noted_since),
        overdue_leases=int(row.overdue_leases),
    )


def children(store: SqlStore, execution_id: str, limit: int = 100) -> list[Execution]:
    """Its durable children, in the order in which they were started."""
    rows = find_executions(store, Selection(parent_id=execution_id), limit)
    return [Execution.from_summary(store, row) for row in rows]
