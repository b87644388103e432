"""The store at a glance: counts and lags, recent events, and an execution's children."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from celery_durable.backends.events.receipts import outcome_word
from celery_durable.backends.reads.events import list_events, matches_of
from celery_durable.backends.reads.executions import Selection, find_executions
from celery_durable.backends.reads.stats import read_totals
from celery_durable.backends.reads.unread import read_notes
from celery_durable.backends.store import SqlStore
from celery_durable.core.durations import to_datetime
from celery_durable.core.names import brief, check_name
from celery_durable.core.states import Status
from celery_durable.core.values.boundary import Values
from celery_durable.errors import UsageError
from celery_durable.insight.never_read import never_read
from celery_durable.insight.snapshots import Execution

MOST_EVENTS = 1000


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


@dataclass(frozen=True)
class EventInfo:
    seq: int
    event_id: str
    name: str
    to: str | None
    sent_at: datetime
    #: A receipt's status, or `pending` or `rejected`.
    status: str
    error: str | None
    payload: Any
    #: Set only where the payload is left out, because it is too large or cannot be read.
    payload_size: int | None
    matched: int
    #: The execution and key of the first few waits that it settled.
    matches: list[tuple[str, str]]
    #: Those of `matches` whose execution has ended without reading it.
    never_read: list[tuple[str, str]] = field(default_factory=list)
    #: Those of `matches` whose execution has been pruned. Its id may be another's by now.
    pruned: list[tuple[str, str]] = field(default_factory=list)
    #: The same, of the addressee.
    to_pruned: bool = False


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


def recent_events(
    store: SqlStore,
    *,
    name: str | None = None,
    to: str | None = None,
    limit: int = 50,
    before: int | None = None,
) -> list[EventInfo]:
    """Newest first. For the next page, pass the last one's `seq` as `before`."""
    if not 0 <= limit <= MOST_EVENTS:
        raise UsageError(
            f"limit must be from 0 to {MOST_EVENTS:,}, not {brief(limit)}. Page through more with "
            "before."
        )
    rows = list_events(
        store,
        None if name is None else check_name(name, "event name"),
        None if to is None else check_name(to, "execution id"),
        limit,
        None if before is None else max(0, min(before, 2**63 - 1)),
    )
    matches = matches_of(store, [row.seq for row in rows]) if rows else {}
    owners = {match.execution_id for _, listed in matches.values() for match in listed}
    unread = never_read(store, read_notes(store, owners) if owners else (), matches)
    return [_event_info(store.values, row, *matches.get(row.seq, (0, [])), unread) for row in rows]


def children(store: SqlStore, execution_id: str, limit: int = 100) -> list[Execution]:
    """Its durable children, in the order in which they were started."""
    rows = find_executions(store, Selection(parent_id=execution_id), limit)
    return [Execution.from_summary(store, row) for row in rows]


def listed_payload(values: Values, row: Any) -> tuple[bool, Any]:
    """Whether a listed event's payload is at hand, and if so the payload as filters see it."""
    if row.payload is None:
        return False, None
    try:
        return True, values.load(row.payload, plain=True)
    except Exception:  # One bad event must not hide the others.
        return False, None


def _event_info(
    values: Values,
    row: Any,
    matched: int,
    matches: Sequence[Any],
    unread: Collection[tuple[str, int]],
) -> EventInfo:
    readable, payload = listed_payload(values, row)
    waits = [(match.execution_id, match.key) for match in matches]
    pruned = [(match.execution_id, match.key) for match in matches if match.pruned]
    return EventInfo(
        seq=row.seq,
        event_id=row.event_id,
        name=row.name,
        to=row.addressee,
        sent_at=to_datetime(row.sent_at),
        status=outcome_word(row.status, matched, known=row.known),
        error=row.error,
        payload=payload,
        payload_size=None if readable else row.size,
        matched=matched,
        matches=waits,
        never_read=[wait for wait in waits if (wait[0], row.seq) in unread and wait not in pruned],
        pruned=pruned,
        to_pruned=bool(row.to_pruned),
    )
