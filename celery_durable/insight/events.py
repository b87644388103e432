"""Events as people read them: a page of them, and what became of each."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from celery_durable.backends.events.receipts import outcome_word
from celery_durable.backends.reads.event_lists import OUTCOMES, EventSelection, list_events
from celery_durable.backends.reads.events import matches_of
from celery_durable.backends.reads.unread import read_notes
from celery_durable.backends.store import SqlStore
from celery_durable.core.durations import to_datetime
from celery_durable.core.names import brief, check_name, did_you_mean
from celery_durable.core.values.boundary import Values
from celery_durable.errors import UsageError
from celery_durable.insight.never_read import never_read
from celery_durable.insight.search.filters import Search
from celery_durable.insight.search.pages import span_of

MOST_EVENTS = 1000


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


class EventPage(NamedTuple):
    events: list[EventInfo]
    #: The `before` of the next page, if there may be one.
    following: int | None
    #: How far back it looked, if it stopped with room left on the page.
    searched_to: int | None


def find_events(
    store: SqlStore,
    *,
    name: str | None = None,
    to: str | None = None,
    outcome: str | None = None,
    since: str | None = None,
    until: str | None = None,
    limit: int = 50,
    before: int | None = None,
) -> EventPage:
    """Newest first. The outcome and the times are as people type them."""
    if not 0 <= limit <= MOST_EVENTS:
        raise UsageError(
            f"limit must be from 0 to {MOST_EVENTS:,}, not {brief(limit)}. Page through more with "
            "before."
        )
    which = EventSelection(
        None if name is None else check_name(name, "event name"),
        None if to is None else check_name(to, "execution id"),
        None if outcome is None else _outcome(outcome),
        *span_of(store, Search.typed(since=since, until=until)),
        before=None if before is None else max(0, min(before, 2**63 - 1)),
    )
    rows, stopped_at = list_events(store, which, limit + 1)
    trimmed = which._replace(name=name and name.strip(), to=to and to.strip())
    if not rows and trimmed != which:  # A name may really end in a space, so that is tried first.
        rows, stopped_at = list_events(store, trimmed, limit + 1)
    page = described(store, rows[:limit])
    if page and len(rows) > limit:
        return EventPage(page, page[-1].seq, None)
    return EventPage(page, *(stopped_at or (None, None)))


def _outcome(typed: str) -> str:
    word = re.sub("[ -]", "_", typed.strip().lower())
    if word not in OUTCOMES:
        raise UsageError(
            f"There is no outcome {brief(typed)}.{did_you_mean(word, OUTCOMES)} The outcomes are "
            f"{', '.join(OUTCOMES)}."
        )
    return word


def described(store: SqlStore, rows: Sequence[Any]) -> list[EventInfo]:
    matches = matches_of(store, [row.seq for row in rows]) if rows else {}
    owners = {match.execution_id for _, listed in matches.values() for match in listed}
    unread = never_read(store, read_notes(store, owners) if owners else (), matches)
    return [_event_info(store.values, row, *matches.get(row.seq, (0, [])), unread) for row in rows]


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
