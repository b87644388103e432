"""Executions: one by its id, or those that a `Selection` picks."""

from __future__ import annotations

import functools
import operator
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from celery_durable.backends.db.database import Tx, autocommit
from celery_durable.backends.db.sealed import clip, shown
from celery_durable.backends.db.sql import NOW, Query, Row, arg, word
from celery_durable.backends.executions.endings import not_found
from celery_durable.backends.reads.limits import ANY_LINE
from celery_durable.backends.reads.stats import QUEUED_SINCE, UNDISPATCHED_SINCE
from celery_durable.backends.schema import executions, holds
from celery_durable.core.records import PLAIN

E = executions.c
_PARENT = executions.alias("parent")

#: A clipped value comes back cut to one character more than this.
CLIP = 16_000
EXECUTION_VALUES = ("arguments", "result", "error", "progress")
_LAST_CHARACTER = chr(0x10FFFF)


def clipped(table: sa.Table, names: Sequence[str]) -> sa.Select[Any]:
    return sa.select(*(clip(c, CLIP + 1) if c.name in names else shown(c) for c in table.c))


# The columns that a reader may ask for. Each set has the store's time too, as `now`.
_BULKY = (*EXECUTION_VALUES, "route", "canvas", "blamed", "seen", "tries", "unread", "merged")
SUMMARY = sa.select(*(shown(column) for column in E if column.name not in _BULKY), NOW.label("now"))
WHOLE = sa.select(executions, NOW.label("now"))
CLIPPED = clipped(executions, (*EXECUTION_VALUES, "canvas", "seen", "tries")).add_columns(
    NOW.label("now")
)
WITH_ROUTE = SUMMARY.add_columns(E.route)
WITH_CANVAS = SUMMARY.add_columns(E.canvas)
WITH_ERROR = SUMMARY.add_columns(shown(E.error))
TO_EXPLAIN = WITH_ROUTE.add_columns(
    *(E.error, E.blamed, E.unread),
    UNDISPATCHED_SINCE.label("undispatched_since"),
    QUEUED_SINCE.label("queued_since"),
    sa.exists().where(holds.c.execution_id == E.id).label("has_holds"),
    ANY_LINE.label("any_line"),
)


@functools.cache
def _by_id(columns: Query) -> Query:
    return columns.where(E.id == arg("id"))


@autocommit
def get_execution(tx: Tx, execution_id: str, columns: Query = WHOLE) -> Row:
    row = tx.run(_by_id(columns), id=execution_id).first()
    if row is None:
        raise not_found(tx, execution_id)
    return row


_OLDER = _by_id(SUMMARY).where(E.seq < arg("seq"))


@autocommit
def get_parent(tx: Tx, child: Row) -> Row | None:
    """None if it has none, or that was pruned. A younger one has only the parent's id."""
    return tx.run(_OLDER, id=child.parent_id, seq=child.seq).first() if child.parent_id else None


class Selection(NamedTuple):
    """Which executions: those that meet every field that is given."""

    status: str | None = None
    task: str | None = None
    parent_id: str | None = None
    ids: Collection[str] | None = None
    id_prefix: str | None = None
    #: Where the previous page ended: a `seq`, or with `id_prefix` an id.
    before: int | None = None
    after_id: str = ""


_ANY_PLAIN = sa.select(E.seq).where(E.task == word(PLAIN)).limit(1)


@autocommit
def find_executions(
    tx: Tx, which: Selection, limit: int, columns: Query = SUMMARY
) -> Sequence[Row]:
    """Newest first, but children and given ids oldest first, and a prefix in the order of ids."""
    rows = tx.run(_query(which, limit, columns)).all()
    if which.task is None or not tx.run(_ANY_PLAIN).first():
        return rows
    wrapped = _query(which._replace(task=PLAIN), limit, columns).where(E.plain_task == which.task)
    if which.ids is not None or which.parent_id is not None or which.id_prefix is not None:
        order = operator.attrgetter("seq" if which.id_prefix is None else "id")
        return sorted([*rows, *tx.run(wrapped)], key=order)[:limit]
    if rows and len(rows) == limit:  # No index has the plain task's name, so keep the search short.
        wrapped = wrapped.where(E.seq > rows[-1].seq)
    return sorted([*rows, *tx.run(wrapped)], key=lambda row: -row.seq)[:limit]


def _query(which: Selection, limit: int, columns: Query) -> Query:
    given = [(E.status, which.status), (E.task, which.task), (E.parent_id, which.parent_id)]
    equal = [(column, str(value)) for column, value in given if value is not None]
    query, conditions = columns.limit(limit), [column == value for column, value in equal]
    if which.id_prefix is not None:  # A range, because LIKE cannot use the index everywhere.
        low, high = which.id_prefix, which.id_prefix + _LAST_CHARACTER
        query = query.where(E.id >= low, E.id > which.after_id, E.id < high).order_by(E.id)
    elif which.ids is not None or which.parent_id is not None:
        query = query.order_by(E.seq)
    elif len(equal) == 1:
        # Not an equality, so that only this column's index can give the order. PostgreSQL would
        # otherwise walk all executions in search of a rare value.
        [(column, value)] = equal
        query, conditions = query.order_by(column.desc(), E.seq.desc()), [column.in_([value] * 2)]
    else:
        query = query.order_by(E.seq.desc())
    if which.parent_id is not None:  # An older one is the child of an earlier namesake.
        parent = sa.select(_PARENT.c.seq).where(_PARENT.c.id == which.parent_id).scalar_subquery()
        conditions.append(E.seq > sa.func.coalesce(parent, 0))
    if which.ids is not None:
        conditions.append(E.id.in_(which.ids))
    if which.before is not None:
        conditions.append(E.seq < which.before)
    return query.where(*conditions)
