"""Reading a page at a time, however many rows there are and however large. Nothing here locks."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from celery_durable.backends.db.database import Tx, autocommit
from celery_durable.backends.db.sql import NOW, Row
from celery_durable.backends.queries import not_found
from celery_durable.backends.schema import events, executions, steps
from celery_durable.core.keys import split, undo_key
from celery_durable.core.states import Kind, StepStatus

E, S = executions.c, steps.c

#: A longer value comes back cut to one character more than this.
CLIP = 16_000
EXECUTION_VALUES = ("arguments", "result", "error", "progress")
STEP_VALUES = ("result", "error")

_LAST_CHARACTER = chr(0x10FFFF)
_SUMMARY = sa.select(E.seq, E.id, E.task, E.status, E.awaiting, E.created_at, E.ended_at)
_LISTENING = [str(kind) for kind in (Kind.EVENT, Kind.STREAM, Kind.CANCEL_ON)]


def _clipped(table: sa.Table, names: Sequence[str]) -> sa.Select[Any]:
    return sa.select(
        *(sa.func.substr(c, 1, CLIP + 1).label(c.name) if c.name in names else c for c in table.c)
    )


@autocommit
def starting_with(tx: Tx, prefix: str, after: str, limit: int) -> Sequence[Row]:
    """In the order of their ids. A range, because LIKE cannot use the index everywhere."""
    found = _SUMMARY.where(E.id >= prefix, E.id > after, E.id < prefix + _LAST_CHARACTER)
    return tx.run(found.order_by(E.id).limit(limit)).all()


@autocommit
def execution(tx: Tx, execution_id: str) -> Row:
    query = _clipped(executions, (*EXECUTION_VALUES, "canvas")).add_columns(NOW.label("now"))
    row = tx.run(query.where(E.id == execution_id)).first()
    if row is None:
        raise not_found(tx, execution_id)
    return row


@autocommit
def count_steps(tx: Tx, execution_id: str) -> int:
    return int(
        tx.run(sa.select(sa.func.count()).where(S.execution_id == execution_id)).scalar_one()
    )


@autocommit
def page_of_steps(
    tx: Tx, execution_id: str, offset: int, limit: int
) -> tuple[Sequence[Row], set[str]]:
    """The steps in the order reached, and the keys of those among them that were undone."""
    its = S.execution_id == execution_id
    order = (S.position, S.created_at, sa.func.length(S.key), S.key)
    outline = sa.select(S.key).where(its).order_by(*order).offset(offset).limit(limit)
    keys = tx.run(outline).scalars().all()
    rows = tx.run(_clipped(steps, STEP_VALUES).where(its, S.key.in_(keys)).order_by(*order)).all()
    undos = [undo_key(row.key) for row in rows if row.undoable]
    done = sa.select(S.key).where(its, S.key.in_(undos), S.status == str(StepStatus.COMPLETED))
    return rows, {split(key)[0] for key in tx.run(done).scalars()}


@autocommit
def open_waits(tx: Tx, execution_id: str, limit: int, key: str | None = None) -> Sequence[Row]:
    """Those that an event can settle."""
    query = sa.select(S.key, S.kind, S.event, S.filter).where(
        S.execution_id == execution_id,
        S.status == str(StepStatus.WAITING),
        S.event.is_not(None),
        S.kind.in_(_LISTENING),
    )
    if key is not None:
        query = query.where(S.key == key)
    return tx.run(query.order_by(S.position.desc(), S.key).limit(limit)).all()


@autocommit
def whole_value(tx: Tx, execution_id: str, key: str | None, name: str) -> str | None:
    """One of the execution's values, or with `key` one of a step's."""
    if key is None:
        query = sa.select(E[name]).where(E.id == execution_id)
    else:
        query = sa.select(S[name]).where(S.execution_id == execution_id, S.key == key)
    text: str | None = tx.run(query).scalar()
    return text


@autocommit
def whole_payload(tx: Tx, seq: int) -> str | None:
    text: str | None = tx.run(sa.select(events.c.payload).where(events.c.seq == seq)).scalar()
    return text
