"""A page of the events that meet some filters."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import sqlalchemy as sa

from celery_durable.backends.db.database import Tx, autocommit
from celery_durable.backends.db.sql import Query, Row, arg, word
from celery_durable.backends.events.mailboxes import is_mailbox
from celery_durable.backends.events.namesakes import IS_FOR_A_NAMESAKE
from celery_durable.backends.reads.events import IS_DELIVERED, KNOWN, LISTED, USERS_OWN
from celery_durable.backends.schema import events
from celery_durable.core.states import KEPT, EventStatus

V = events.c

#: No index has the outcome or the time alone, so a page looks through at most this many events.
REACH = 200_000
#: An event from a caller's transaction is numbered late, so one event's time does not tell an age.
_SAMPLE = 100


def _is(*statuses: EventStatus) -> sa.ColumnElement[bool]:
    return V.status.in_([word(status) for status in statuses])


_HAS_ADDRESSEE = sa.or_(KNOWN, is_mailbox(V.addressee))
#: As `outcome_word` tells them apart.
OUTCOMES = {
    "delivered": sa.and_(_is(EventStatus.DISPATCHED, *KEPT), IS_DELIVERED),
    "unmatched": sa.and_(_is(EventStatus.DISPATCHED), ~IS_DELIVERED),
    "buffered": sa.and_(_is(EventStatus.BUFFERED), ~IS_DELIVERED, _HAS_ADDRESSEE),
    "finished": sa.and_(_is(EventStatus.FINISHED), ~IS_DELIVERED, _HAS_ADDRESSEE),
    "unknown_execution": sa.and_(_is(*KEPT), ~IS_DELIVERED, ~_HAS_ADDRESSEE),
    "rejected": _is(EventStatus.REJECTED),
    "pending": _is(EventStatus.PENDING),
}


class EventSelection(NamedTuple):
    name: str | None = None
    to: str | None = None
    outcome: str | None = None
    since: int | None = None
    until: int | None = None
    #: Where the previous page ended.
    before: int | None = None


class Listing(NamedTuple):
    rows: Sequence[Row]
    #: The number and time of the oldest event that it looked at, if older ones may match.
    stopped_at: tuple[int, int] | None = None


_UP_TO = sa.select(V.seq, V.sent_at).where(V.seq <= arg("seq")).order_by(V.seq.desc())
_LAST_UP_TO, _SAMPLE_UP_TO = _UP_TO.limit(1), _UP_TO.limit(_SAMPLE)


@autocommit
def list_events(tx: Tx, which: EventSelection, limit: int) -> Listing:
    """Newest first."""
    name, to, outcome, since, until, before = which
    query = _filtered(which).limit(limit)
    if name is not None and to is None and outcome is None:  # Its index is in order of time.
        if before is not None:
            last = tx.run(_LAST_UP_TO, seq=before).first()
            at = last.sent_at if last else 0
            query = query.where(V.sent_at <= at, sa.or_(V.sent_at < at, V.seq < before))
        return Listing(tx.run(query.order_by(V.sent_at.desc(), V.seq.desc())).all())
    query = (query if before is None else query.where(V.seq < before)).order_by(V.seq.desc())
    if to is not None or (outcome is None and since is None and until is None):
        return Listing(tx.run(query).all())
    newest = tx.run(_LAST_UP_TO, seq=2**63 - 1 if before is None else before - 1).first()
    floor = newest.seq - REACH if newest else 0
    rows = tx.run(query.where(V.seq > floor)).all()
    older = tx.run(_SAMPLE_UP_TO, seq=floor).all() if len(rows) < limit else []
    may_match = [row.sent_at for row in older if since is None or row.sent_at >= since]
    return Listing(rows, (floor + 1, max(may_match)) if may_match else None)


def _filtered(which: EventSelection) -> Query:
    query = LISTED.where(USERS_OWN)
    if which.name is not None:
        query = query.where(V.name == which.name)
    if which.to is not None:  # Once the id is used again, it means the new execution.
        query = query.where(V.addressee == which.to, ~sa.and_(IS_FOR_A_NAMESAKE, KNOWN))
    if which.outcome is not None:
        query = query.where(OUTCOMES[which.outcome])
    if which.since is not None:
        query = query.where(V.sent_at >= which.since)
    return query if which.until is None else query.where(V.sent_at <= which.until)
