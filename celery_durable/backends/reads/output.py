"""The end of an execution's output, for people."""

from __future__ import annotations

import sqlalchemy as sa

from celery_durable.backends.db.database import Tx, autocommit
from celery_durable.backends.db.sealed import clip
from celery_durable.backends.db.sql import Row, arg
from celery_durable.backends.output.appending import IS_ITEM
from celery_durable.backends.reads.executions import CLIP
from celery_durable.backends.schema import output

T = output.c

_BETWEEN = (
    sa.select(T.number, T.step, T.attempt, clip(T.value, CLIP + 1))
    .where(T.execution_id == arg("id"), IS_ITEM, T.number > arg("after"), T.number <= arg("last"))
    .order_by(T.number)
)


@autocommit
def latest_items(tx: Tx, execution: Row, count: int) -> list[Row]:
    """Oldest first, with their values clipped."""
    if not (last := execution.emitted):
        return []
    return list(tx.run(_BETWEEN, id=execution.id, after=last - count, last=last))
