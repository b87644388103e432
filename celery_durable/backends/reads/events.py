"""Reading the store as a whole, for the CLI and the dashboard. Nothing here locks."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from celery_durable.backends.db.database import Tx, autocommit
from celery_durable.backends.db.sql import NOW, Query, Row, arg, many, word
from celery_durable.backends.queries import SUMMARY
from celery_durable.backends.schema import events, executions, matches, outbox
from celery_durable.backends.waits.delivery import PENDING
from celery_durable.core.events import RESERVED_PREFIX
from celery_durable.core.states import Status

E, V, M = executions.c, events.c, matches.c

#: Larger payloads are not listed.
LISTED_PAYLOAD = 32 * 1024
MATCHES_LISTED = 10
#: `run_at` has no index, so the most overdue execution is sought among this many next due.
_NEXT_DUE = 1000

_SOONEST = (
    sa.select(E.run_at).where(E.due_at.is_not(None)).order_by(E.due_at).limit(_NEXT_DUE).subquery()
)
_RUNNABLE_SINCE = sa.select(sa.func.min(_SOONEST.c.run_at)).scalar_subquery()
UNDISPATCHED_SINCE = sa.select(V.sent_at).where(PENDING).order_by(V.seq).limit(1).scalar_subquery()
QUEUED_SINCE = sa.select(outbox.c.sent_at).order_by(outbox.c.seq).limit(1).scalar_subquery()


def _count(rows: Query, cap: int | None) -> sa.ScalarSelect[Any]:
    # In the order of an index, or a planner may hope to meet enough rows by scanning the table.
    counted = rows if cap is None else rows.order_by(*rows.selected_columns).limit(cap)
    return sa.select(sa.func.count()).select_from(counted.subquery()).scalar_subquery()


@autocommit
def totals(tx: Tx, cap: int | None) -> Row:
    """A count under each status's name, and since when timers and events have waited."""
    by_status = (
        _count(sa.select(E.status, E.seq).where(E.status == word(status)), cap).label(str(status))
        for status in Status
    )
    query = sa.select(
        *by_status,
        _count(sa.select(V.status, V.seq).where(PENDING), cap).label("undispatched"),
        _count(sa.select(outbox.c.seq), cap).label("queued"),
        _RUNNABLE_SINCE.label("runnable_since"),
        UNDISPATCHED_SINCE.label("undispatched_since"),
        QUEUED_SINCE.label("queued_since"),
        NOW.label("now"),
    )
    return tx.run(query).one()


def has_any(rows: Query) -> sa.ColumnElement[bool]:
    """Like EXISTS, which in a select list PostgreSQL may answer by hashing the whole table."""
    return rows.limit(1).scalar_subquery().is_not(None)


LISTED = sa.select(
    *(V.seq, V.event_id, V.name, V.addressee, V.sent_at, V.status, V.error, V.size),
    sa.case((V.size <= LISTED_PAYLOAD, V.payload)).label("payload"),
    has_any(sa.select(E.id).where(E.id == V.addressee)).label("known"),
)
USERS_OWN = sa.func.substr(V.name, 1, len(RESERVED_PREFIX)) != word(RESERVED_PREFIX)
_SENT_AT = sa.select(V.sent_at).where(V.seq <= arg("seq")).order_by(V.seq.desc()).limit(1)


@autocommit
def list_events(
    tx: Tx, name: str | None, to: str | None, limit: int, before: int | None
) -> Sequence[Row]:
    query = LISTED.where(USERS_OWN).limit(limit)
    if name is not None:
        query = query.where(V.name == name)
    if to is not None:
        query = query.where(V.addressee == to)
    if name is None or to is not None:
        query = query if before is None else query.where(V.seq < before)
        return tx.run(query.order_by(V.seq.desc())).all()
    # The index on names is in order of time.
    if before is not None:
        at = tx.run(_SENT_AT, seq=before).scalar() or 0
        query = query.where(V.sent_at <= at, sa.or_(V.sent_at < at, V.seq < before))
    return tx.run(query.order_by(V.sent_at.desc(), V.seq.desc())).all()


_ACCEPTED = sa.and_(M.event_seq.in_(many("seqs")), M.rejection.is_(None))
_COUNTS = (
    sa.select(M.event_seq, sa.func.count().label("total")).where(_ACCEPTED).group_by(M.event_seq)
)
_MATCHES = (
    sa.select(M.event_seq, M.execution_id, M.key)
    .where(_ACCEPTED)
    .order_by(M.event_seq, M.execution_id, M.key)
    .limit(arg("limit", sa.Integer))
)


@autocommit
def matches_of(tx: Tx, seqs: Sequence[int]) -> dict[int, tuple[int, list[tuple[str, str]]]]:
    """For each event that settled any wait: how many, and the first few of them."""
    counts = {row.event_seq: row.total for row in tx.run(_COUNTS, seqs=list(seqs))}
    few = [seq for seq, count in counts.items() if count <= MATCHES_LISTED]
    fan_outs = [[seq] for seq, count in counts.items() if count > MATCHES_LISTED]
    listed = defaultdict(list)
    for group in filter(None, [few, *fan_outs]):
        for seq, *wait in tx.run(_MATCHES, seqs=group, limit=MATCHES_LISTED * len(group)):
            listed[seq].append((wait[0], wait[1]))
    return {seq: (count, listed[seq]) for seq, count in counts.items()}


_CHILDREN = SUMMARY.where(E.parent_id == arg("id")).order_by(E.seq).limit(arg("limit", sa.Integer))


@autocommit
def children_of(tx: Tx, execution_id: str, limit: int) -> Sequence[Row]:
    return tx.run(_CHILDREN, id=execution_id, limit=limit).all()
