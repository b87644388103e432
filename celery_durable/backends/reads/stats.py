"""The store as a whole: its clock, its counts, and how far behind it is."""

from __future__ import annotations

from typing import Any

import sqlalchemy as sa

from celery_durable.backends.db.database import Tx, autocommit
from celery_durable.backends.db.sql import NOW, Query, Row, word
from celery_durable.backends.schema import events, executions, gates, outbox, reviews
from celery_durable.backends.waits.delivery import PENDING, UNFINISHED
from celery_durable.core.states import Status

E, V = executions.c, events.c

#: `run_at` has no index, so the most overdue execution is sought among this many next due.
_NEXT_DUE = 1000

_SOONEST = (
    sa.select(E.run_at).where(E.due_at.is_not(None)).order_by(E.due_at).limit(_NEXT_DUE).subquery()
)
_RUNNABLE_SINCE = sa.select(sa.func.min(_SOONEST.c.run_at)).scalar_subquery()
_DUE_SINCE = (
    sa.select(E.due_at).where(E.due_at.is_not(None)).order_by(E.due_at).limit(1).scalar_subquery()
)
# Those in line for a limit have no timer of their own. These two stand in for it.
_GATE_DUE = sa.func.min(gates.c.due_at)
_GATE_DUE_SINCE = sa.select(_GATE_DUE).where(gates.c.due_at.is_not(None)).scalar_subquery()
_NOTED_SINCE = sa.select(sa.func.min(reviews.c.noted_at)).scalar_subquery()
#: A lease with less than this part left has missed its renewals, by its process and by the parent.
OVERDUE_LEASE = 1 / 4
# One that is held for a locked execution does not wait for a dispatcher.
UNDISPATCHED_SINCE = (
    sa.select(V.sent_at).where(PENDING, UNFINISHED).order_by(V.seq).limit(1).scalar_subquery()
)
QUEUED_SINCE = sa.select(outbox.c.sent_at).order_by(outbox.c.seq).limit(1).scalar_subquery()


def _count(rows: Query, cap: int | None) -> sa.ScalarSelect[Any]:
    # In the order of an index, or a planner may hope to meet enough rows by scanning the table.
    counted = rows if cap is None else rows.order_by(*rows.selected_columns).limit(cap)
    return sa.select(sa.func.count()).select_from(counted.subquery()).scalar_subquery()


@autocommit
def read_totals(tx: Tx, cap: int | None) -> Row:
    """A count under each status's name, and since when timers and events have waited."""
    by_status = (
        _count(sa.select(E.status, E.seq).where(E.status == word(status)), cap).label(str(status))
        for status in Status
    )
    running = sa.select(E.run_at).where(E.status == word(Status.RUNNING)).order_by(E.status, E.seq)
    leases = running.limit(cap).subquery()
    overdue = leases.c.run_at < NOW + int(tx.db.lease * OVERDUE_LEASE)
    query = sa.select(
        *by_status,
        _count(sa.select(V.status, V.seq).where(PENDING), cap).label("undispatched"),
        _count(sa.select(outbox.c.seq), cap).label("queued"),
        _RUNNABLE_SINCE.label("runnable_since"),
        _DUE_SINCE.label("due_since"),
        _GATE_DUE_SINCE.label("gate_due_since"),
        _NOTED_SINCE.label("noted_since"),
        sa.select(sa.func.count()).where(overdue).scalar_subquery().label("overdue_leases"),
        UNDISPATCHED_SINCE.label("undispatched_since"),
        QUEUED_SINCE.label("queued_since"),
        NOW.label("now"),
    )
    return tx.run(query).one()


_NOW = sa.select(NOW)


@autocommit
def read_clock(tx: Tx) -> int:
    return int(tx.run(_NOW).scalar_one())
