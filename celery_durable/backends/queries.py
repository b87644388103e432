"""Reading executions for people. Nothing here locks."""

from __future__ import annotations

from collections.abc import Sequence

import sqlalchemy as sa

from celery_durable.backends.db.database import Tx, autocommit
from celery_durable.backends.db.sql import NOW, Row, arg
from celery_durable.backends.schema import executions, steps
from celery_durable.errors import ExecutionNotFoundError

E, S = executions.c, steps.c

_BULKY = ("arguments", "route", "canvas", "result", "error", "blamed", "progress")
SUMMARY = sa.select(*(column for column in E if column.name not in _BULKY), NOW.label("now"))
_THIS = E.id == arg("id")
_ONE_SUMMARY = SUMMARY.where(_THIS)
_WHOLE = sa.select(executions, NOW.label("now")).where(_THIS)
_STEPS = sa.select(steps).where(S.execution_id == arg("id")).order_by(S.position)
_NOW = sa.select(NOW)


def not_found(tx: Tx, execution_id: str) -> ExecutionNotFoundError:
    return ExecutionNotFoundError(
        f"There is no execution {execution_id!r} in {tx.db.shown_url}. Check the id and the "
        "store; ended executions are removed after durable_retention.",
        execution_id=execution_id,
    )


@autocommit
def now(tx: Tx) -> int:
    return int(tx.run(_NOW).scalar_one())


@autocommit
def execution(tx: Tx, execution_id: str, *, whole: bool = True) -> Row:
    row = tx.run(_WHOLE if whole else _ONE_SUMMARY, id=execution_id).first()
    if row is None:
        raise not_found(tx, execution_id)
    return row


@autocommit
def steps_of(tx: Tx, execution_id: str) -> Sequence[Row]:
    return tx.run(_STEPS, id=execution_id).all()


@autocommit
def list_executions(
    tx: Tx, status: str | None, task: str | None, limit: int, before: int | None
) -> Sequence[Row]:
    given = [(E.status, status), (E.task, task)]
    filters = [(column, str(value)) for column, value in given if value is not None]
    if len(filters) == 1:
        # Not an equality, so that only this column's index can give the order. PostgreSQL would
        # otherwise walk all executions in search of a rare value.
        [(column, value)] = filters
        query = SUMMARY.where(column.in_([value, value])).order_by(column.desc())
    else:
        query = SUMMARY.where(*(column == value for column, value in filters))
    query = query.order_by(E.seq.desc()).limit(limit)
    if before is not None:
        query = query.where(E.seq < before)
    return tx.run(query).all()
