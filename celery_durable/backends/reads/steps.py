"""What one execution has recorded: all of it, a page, or the few steps that explain it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from types import SimpleNamespace
from typing import Any

import sqlalchemy as sa

from celery_durable.backends.db.database import Database, Tx, autocommit
from celery_durable.backends.db.sealed import shown
from celery_durable.backends.db.sql import Row, arg, many, word
from celery_durable.backends.executions.budgets import budget, marked, size_in, within_budget
from celery_durable.backends.executions.obstacles import obstacle
from celery_durable.backends.reads.executions import CLIP, SUMMARY, clipped, get_execution
from celery_durable.backends.schema import executions, steps
from celery_durable.core import large_values
from celery_durable.core.keys import ANY_BRANCH, split, undo_key
from celery_durable.core.states import UNSETTLED, Kind, StepStatus

E, S = executions.c, steps.c

STEP_VALUES = ("result", "error")
_ITS = S.execution_id == arg("id")
_SHOWN = [column for column in S if column.name != "child_start"]
_ALL = within_budget((column.name for column in _SHOWN), _ITS).order_by(S.position)
_WHOLE = sa.select(*(column for column in _SHOWN if column.name != "seen")).where(
    _ITS, S.key.in_(many("keys"))
)
_MOST_AT_ONCE = 1000


@autocommit
def steps_of(tx: Tx, execution_id: str) -> Sequence[Row]:
    """Values past a budget are left out. `with_values` reads them."""
    return tx.run(_ALL, id=execution_id, **budget()).all()


def with_values(db: Database, execution_id: str, rows: Iterable[Row]) -> Iterator[Row]:
    """Those that lack a value are read anew, a few at a time. One that is gone is passed over."""
    batch: list[Row] = []
    size = 0
    for row in rows:
        if batch and (size + _lacks(row) > large_values.BUDGET or len(batch) == _MOST_AT_ONCE):
            yield from _filled(db, execution_id, batch)
            batch, size = [], 0
        batch.append(row)
        size += _lacks(row)
    yield from _filled(db, execution_id, batch)


def _lacks(row: Row) -> int:
    return size_in(row.result) + size_in(row.error)


def _filled(db: Database, execution_id: str, rows: list[Row]) -> list[Row]:
    if not (keys := [row.key for row in rows if _lacks(row)]):
        return rows
    found = db.work(lambda tx: tx.run(_WHOLE, id=execution_id, keys=keys).all(), atomic=False)
    if len(found) < len(keys):
        get_execution(db, execution_id, SUMMARY)  # Raises if it has been pruned.
    fresh = {row.key: row for row in found}
    return [fresh.get(row.key, row) for row in rows if row.key in fresh or not _lacks(row)]


@autocommit
def count_steps(tx: Tx, execution_id: str) -> int:
    return int(
        tx.run(sa.select(sa.func.count()).where(S.execution_id == execution_id)).scalar_one()
    )


_OTHER = steps.alias("other")
_POSITION = sa.select(_OTHER.c.position).where(
    _OTHER.c.execution_id == arg("id"), _OTHER.c.key == arg("key")
)
_BEFORE = sa.select(sa.func.count()).where(_ITS, S.position < _POSITION.scalar_subquery())


@autocommit
def steps_before(tx: Tx, execution_id: str, key: str) -> int:
    return int(tx.run(_BEFORE, id=execution_id, key=key).scalar_one())


_FIRST_UNDONE = (
    sa.select(S.key, S.position)
    .where(_ITS, S.undoable, _OTHER.c.execution_id == S.execution_id)
    .where(_OTHER.c.key == S.key.concat(undo_key("")))
    .where(_OTHER.c.status == word(StepStatus.COMPLETED))
    .order_by(S.position)
    .limit(1)
)


@autocommit
def first_undone(tx: Tx, execution_id: str) -> Row | None:
    return tx.run(_FIRST_UNDONE, id=execution_id).first()


_HAS_UNDONE = sa.exists().where(S.execution_id == E.id, S.kind == word(Kind.UNDO))
_UNDONE_CHILDREN = (
    sa.select(E.id)
    .where(E.parent_id == arg("id"), E.seq + 0 > arg("seq", sa.BigInteger))
    .where(sa.case((E.ending.is_not(None), _HAS_UNDONE)))
    .limit(arg("limit", sa.Integer))
)


@autocommit
def undone_children(tx: Tx, parent: Row, limit: int) -> dict[str, str | None]:
    """Those that have come to their undos, each with why a retry would not resume it, if so."""
    ids = tx.run(_UNDONE_CHILDREN, id=parent.id, seq=parent.seq, limit=limit).scalars().all()
    return {each: obstacle(tx, each) for each in sorted(ids)}


why_not_resumed = autocommit(obstacle)


@autocommit
def page_of_steps(
    tx: Tx, execution_id: str, offset: int, limit: int
) -> tuple[Sequence[Row], set[str]]:
    """The steps in the order reached, and the keys of those among them that were undone."""
    its = S.execution_id == execution_id
    order = (S.position, S.created_at, sa.func.length(S.key), S.key)
    outline = sa.select(S.key).where(its).order_by(*order).offset(offset).limit(limit)
    keys = tx.run(outline).scalars().all()
    rows = tx.run(
        clipped(steps, (*STEP_VALUES, "seen", "child_start"))
        .where(its, S.key.in_(keys))
        .order_by(*order)
    ).all()
    undos = [undo_key(row.key) for row in rows if row.undoable]
    done = sa.select(S.key).where(its, S.key.in_(undos), S.status == str(StepStatus.COMPLETED))
    return rows, {split(key)[0] for key in tx.run(done).scalars()}


_LISTENING = [str(kind) for kind in (Kind.EVENT, Kind.STREAM, Kind.CANCEL_ON)]
_WAITS = sa.select(
    *(S.key, S.kind, S.event, shown(S.filter), S.typed),
    *(S.since, S.earliest, S.addressed_only, S.created_at),
).where(_ITS, S.event.is_not(None), S.kind.in_(_LISTENING))


@autocommit
def wait_at(tx: Tx, execution_id: str, key: str) -> Row | None:
    """Whether or not it is still open."""
    return tx.run(_WAITS.where(S.key == arg("key")), id=execution_id, key=key).first()


@autocommit
def open_waits(tx: Tx, execution_id: str, limit: int) -> Sequence[Row]:
    """Those that an event can settle."""
    query = _WAITS.where(S.status == word(StepStatus.WAITING))
    return tx.run(query.order_by(S.position.desc(), S.key).limit(limit), id=execution_id).all()


@autocommit
def whole_value(tx: Tx, execution_id: str, key: str | None, name: str) -> str | None:
    """One of the execution's values, or with `key` one of a step's."""
    if key is None:
        query = sa.select(E[name]).where(E.id == execution_id)
    else:
        query = sa.select(S[name]).where(S.execution_id == execution_id, S.key == key)
    text: str | None = tx.run(query).scalar()
    return text


_MOST_STEPS = 50
_STEPS = (
    sa.select(*(column for column in _SHOWN if column.name not in ("result", "error", "seen")))
    .add_columns(marked(S.error, over=CLIP))
    .where(S.execution_id == arg("id"))
    .limit(_MOST_STEPS)
)
_UNSETTLED = S.status.in_([word(status) for status in sorted(UNSETTLED)])
_RANK = sa.case(
    (S.key.in_(many("awaited")), 0),
    (S.status == word(StepStatus.RETRYING), 1),
    (S.awaited_by.in_(many("awaited")), 2),
    else_=3,
)
_WRONG = sa.or_(
    S.status == word(StepStatus.TIMED_OUT),
    sa.and_(S.kind == word(Kind.UNDO), S.status == word(StepStatus.FAILED)),
)
# Apart, so that neither many open waits nor many old timeouts can crowd out the other.
_OPEN = _STEPS.where(_UNSETTLED).order_by(_RANK, S.position)
_WENT_WRONG = _STEPS.where(_WRONG).order_by(S.updated_at.desc(), S.position.desc())
_RELATED = _STEPS.where(sa.or_(S.key.in_(many("keys")), S.awaited_by.in_(many("groups")))).order_by(
    S.position
)
_SETTLED_SINCE = _STEPS.where(
    S.status == word(StepStatus.COMPLETED), S.event_id.is_not(None), S.updated_at > arg("since")
).order_by(S.updated_at)


@autocommit
def steps_to_explain(tx: Tx, execution_id: str, awaiting: str | None) -> dict[str, Any]:
    """Those that are open or went wrong, with the streams and members that they refer to."""
    awaited = [awaiting, split(awaiting)[0], ANY_BRANCH] if awaiting else []
    rows = [*tx.run(_OPEN, id=execution_id, awaited=awaited), *tx.run(_WENT_WRONG, id=execution_id)]
    timed_out = [row for row in rows if row.status == StepStatus.TIMED_OUT]
    streams = [split(row.key)[0] for row in timed_out if row.kind == Kind.TURN]
    groups = [row.key for row in timed_out if row.kind in (Kind.ANY, Kind.ALL)]
    if streams or groups:
        rows += tx.run(_RELATED, id=execution_id, keys=streams, groups=groups)
    return {row.key: _with_short_error(tx, row) if size_in(row.error) else row for row in rows}


_ERROR = sa.select(S.error).where(_ITS, S.key == arg("key"))


def _with_short_error(tx: Tx, row: Row) -> SimpleNamespace:
    text = tx.run(_ERROR, id=row.execution_id, key=row.key).scalar()
    error = text and tx.db.values.shorten_failure(text, CLIP)
    return SimpleNamespace(**{**row._asdict(), "error": error})


_FAILED_CHILDREN = (
    sa.select(S.key, S.child_id, S.position)
    .where(S.execution_id == arg("id"), S.key.in_(many("keys")))
    .where(S.status == word(StepStatus.FAILED), S.child_id.is_not(None))
    .order_by(S.position)
    .limit(arg("limit", sa.Integer))
)
_MOST_KEYS = 10_000


@autocommit
def failed_children(tx: Tx, execution_id: str, keys: Sequence[str], limit: int) -> Sequence[Row]:
    return tx.run(_FAILED_CHILDREN, id=execution_id, keys=keys[:_MOST_KEYS], limit=limit).all()


@autocommit
def settled_since(tx: Tx, execution_id: str, since: int) -> Sequence[Row]:
    return tx.run(_SETTLED_SINCE, id=execution_id, since=since).all()
