"""Walking, newest first, the executions that meet the filters which SQL can apply.

Several indexes may lead to them: a label's, the status's, the task's. A planner cannot know which
is best for these very values. So each round reads the next few entries of every one, and goes by
the index whose entries reach furthest back. The cost thus follows the rarest of the filters.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from celery_durable.backends.db.database import Database, Tx, autocommit
from celery_durable.backends.db.sql import Query, Row, arg, many
from celery_durable.backends.executions.labels import ITS_OWN
from celery_durable.backends.reads.executions import Selection, find_executions
from celery_durable.backends.schema import executions, labels, steps
from celery_durable.core.durations import to_micros
from celery_durable.core.records import PLAIN
from celery_durable.core.states import PARKED, Status

E, L, S = executions.c, labels.c, steps.c

_LARGEST_ROUND = 1000
#: No index has `created_at`, but it rises with `seq`, unless the clock is set back by over this.
_CLOCK_SLACK = to_micros(600)
#: So few executions are simply read, whatever their times.
_NARROW_ENOUGH = 5000


class Criteria(NamedTuple):
    status: str | None = None
    task: str | None = None
    #: For each label, the hashes of which it must have one.
    labels: Sequence[Sequence[str]] = ()
    #: The same for a value under any name.
    label_value: Sequence[str] = ()
    since: int | None = None
    until: int | None = None
    has_error: bool = False
    #: Only those that may have failed or be parked at one of these keys.
    keys: Sequence[str] = ()


class _Index(NamedTuple):
    """Every match is under one of the values. With no column, it is all executions."""

    seq: sa.Column[int]
    column: sa.Column[str] | None = None
    values: Sequence[str] = ()


def walk_candidates(
    db: Database, which: Criteria, columns: Query, before: int | None, size: int
) -> Iterator[Sequence[Row]]:
    """Batches, of which some may be empty. The first looks at `size` executions."""
    oldest, before = _range(db, which, before)
    is_simple = which._replace(status=None, task=None) == Criteria()
    indexes, query = _indexes(which), _meeting(which, columns)
    while True:
        size = min(size, _LARGEST_ROUND)
        if is_simple:
            selection = Selection(which.status, which.task, before=before)
            rows = find_executions(db, selection, size, columns)
            seqs = [row.seq for row in rows]
        else:
            seqs, rows = _round(db, indexes, query, before, size)
        yield rows
        if len(seqs) < size or seqs[-1] <= oldest:
            return
        before, size = seqs[-1], size * 4


@autocommit
def meeting(tx: Tx, which: Criteria, seqs: list[int]) -> set[int]:
    """Which of these executions are candidates."""
    return set(tx.run(_meeting(which, sa.select(E.seq)), seqs=seqs).scalars()) if seqs else set()


@autocommit
def _round(
    tx: Tx, indexes: Sequence[_Index], query: Query, before: int | None, size: int
) -> tuple[list[int], Sequence[Row]]:
    """The numbers that it has looked at, and the rows of those that match."""
    best: list[int] = []
    for index in indexes:
        seqs = sorted(tx.run(_entries(index, before, size)).scalars(), reverse=True)[:size]
        if not best or len(seqs) < size or seqs[-1] < best[-1]:
            best = seqs
        if len(best) < size:
            break
    rows = tx.run(query, seqs=best).all() if best else []
    return best, sorted(rows, key=lambda row: -row.seq)


def _entries(index: _Index, before: int | None, size: int) -> sa.Executable:
    """One statement, so that an execution which moves from one value to another is seen."""
    seq, column, values = index
    newest = sa.select(seq).where(*([] if before is None else [seq < before])).limit(size)
    if column is None:
        return newest.order_by(seq.desc())
    # Not an equality, so that only this column's index can give the order.
    ordered = newest.order_by(column.desc(), seq.desc())
    parts = (ordered.where(column.in_([str(value)] * 2)).subquery() for value in values)
    return sa.union_all(*map(sa.select, parts))


def _indexes(which: Criteria) -> list[_Index]:
    found = [_Index(L.execution_seq, L.digest, digests) for digests in which.labels]
    if which.label_value:
        found.append(_Index(L.execution_seq, L.value_digest, which.label_value))
    if which.status is not None:
        found.append(_Index(E.seq, E.status, [which.status]))
    elif which.has_error or which.keys:
        found.append(_Index(E.seq, E.status, sorted(set(Status) - {Status.COMPLETED})))
    if which.task is not None:
        found.append(_Index(E.seq, E.task, [which.task, PLAIN]))
    return found or [_Index(E.seq)]


def _meeting(which: Criteria, columns: Query) -> Query:
    conditions = [_has_row(ITS_OWN, L.digest.in_(digests)) for digests in which.labels]
    if which.label_value:
        conditions.append(_has_row(ITS_OWN, _is_true(L.value_digest.in_(which.label_value))))
    if which.status is not None:
        conditions.append(E.status == str(which.status))
    if which.task is not None:
        conditions.append(sa.or_(E.task == which.task, E.plain_task == which.task))
    if which.since is not None:
        conditions.append(E.created_at >= which.since)
    if which.until is not None:
        conditions.append(E.created_at <= which.until)
    if which.has_error:
        conditions.append(E.ending.is_not(None))
    if which.keys:
        has_key = _has_row(S.execution_id == E.id, S.key.in_(which.keys))
        is_parked = E.status.in_(sorted(map(str, PARKED)))
        conditions.append(E.ending.is_not(None) | is_parked & (E.limited.is_not(None) | has_key))
    return columns.where(E.seq.in_(many("seqs")), *map(_is_true, conditions))


def _has_row(*where: Any) -> sa.ColumnElement[bool]:
    """Not EXISTS, which a planner may answer by reading all the rows of a common value."""
    rows = sa.select(sa.literal_column("1", sa.Integer)).where(*where).correlate(executions)
    return rows.limit(1).scalar_subquery().is_not(None)


def _is_true(condition: sa.ColumnElement[bool]) -> sa.ColumnElement[bool]:
    """The same condition, in a form for which no planner turns to another index."""
    return sa.case((condition, sa.literal_column("1"))).is_not(None)


_SPAN = sa.select(*(sa.select(end(E.seq)).scalar_subquery() for end in (sa.func.min, sa.func.max)))
_TIME_AT = sa.select(E.created_at).where(E.seq >= arg("seq")).order_by(E.seq).limit(1)


def _range(db: Database, which: Criteria, before: int | None) -> tuple[int, int | None]:
    """Two numbers between which all executions of the wanted times lie."""
    oldest = 0
    if which.since is not None:
        oldest = _straddle(db, which.since - _CLOCK_SLACK)[0]
    if which.until is not None:
        newest = _straddle(db, which.until + _CLOCK_SLACK)[1]
        before = min(newest, before or newest)
    return oldest, before


@autocommit
def _straddle(tx: Tx, time: int) -> tuple[int, int]:
    """By bisection: a `seq` from before that time, and one from after it."""
    first, last = tx.run(_SPAN).one()
    low, high = (first or 1) - 1, (last or 0) + 1
    while high - low > _NARROW_ENOUGH:
        middle = (low + high) // 2
        created_at = tx.run(_TIME_AT, seq=middle).scalar()
        low, high = (middle, high) if created_at and created_at < time else (low, middle)
    return low, high
