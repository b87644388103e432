"""A batch's items. The first is in its arguments, and the rest are rows until it closes.

Adding each to the arguments would write all the earlier ones again.
"""

from __future__ import annotations

from collections.abc import Sequence

import sqlalchemy as sa

from celery_durable.backends.db.database import Database, Tx, autocommit, transaction
from celery_durable.backends.db.sql import Row, arg, args
from celery_durable.backends.executions.claims import lock_claim, retry_on_outage
from celery_durable.backends.schema import batch_items, executions, steps
from celery_durable.core.records import Claim

E, B = executions.c, batch_items.c

_ADD = batch_items.insert().inline().values(args(batch_items, *batch_items.c.keys()))
_ITS = B.execution_id == arg("id")
_ITEMS = sa.select(B.position, B.start_id, B.item).where(_ITS).order_by(B.position)
_DELETE = batch_items.delete().where(_ITS, B.position == arg("position"))
_THIS = E.id == arg("id")
_SO_FAR = sa.select(E.arguments, E.merged).where(_THIS).with_for_update()
_GATHER = executions.update().where(_THIS).values(args(executions, "arguments", "merged"))


def add_item(tx: Tx, execution_id: str, position: int, start_id: str, item: str) -> None:
    """The caller has locked the execution."""
    tx.run(_ADD, execution_id=execution_id, position=position, start_id=start_id, item=item)


@autocommit
def read_items(tx: Tx, execution_id: str) -> list[str]:
    return [row.item for row in tx.run(_ITEMS, id=execution_id)]


def take_items(tx: Tx, execution_id: str) -> Sequence[Row]:
    rows = tx.run(_ITEMS, id=execution_id).all()
    tx.run_each(_DELETE, ({"id": execution_id, "position": row.position} for row in rows))
    return rows


def gather(tx: Tx, execution_id: str) -> str:
    """Move the items into the arguments, and give those. Locks the execution."""
    arguments, merged = tx.run(_SO_FAR, id=execution_id).one()
    if rows := take_items(tx, execution_id):
        values = tx.db.values
        arguments = values.as_batch([values.in_batch(arguments), *(row.item for row in rows)])
        merged = "\n".join([*filter(None, [merged]), *(row.start_id for row in rows)])
        tx.run(_GATHER, id=execution_id, arguments=arguments, merged=merged)
    return str(arguments)


# A worker of the first release knows only the arguments. If one has recorded anything on the
# strength of those, they must stay as they are, and the items go to the next batch.
_CAN_GATHER = sa.select(
    sa.exists().where(_ITS), ~sa.exists().where(steps.c.execution_id == arg("id")), E.arguments
).where(_THIS)


@retry_on_outage
def gather_for_pass(db: Database, claim: Claim) -> None:
    """After the claim, which has closed the batch, and before anything reads the arguments."""
    row = db.work(lambda tx: tx.run(_CAN_GATHER, id=claim.id).first(), atomic=False)
    if row is not None:
        claim.arguments = _gather_claimed(db, claim) if row[0] and row[1] else row.arguments


@transaction
def _gather_claimed(tx: Tx, claim: Claim) -> str:
    lock_claim(tx, claim, checkpoint=False)
    return gather(tx, claim.id)


_HAS_ITEM = sa.select(B.position).where(_ITS, B.start_id == arg("start"))
_MERGED = sa.select(E.merged).where(_THIS)


def has_taken(tx: Tx, execution_id: str, start_id: str) -> bool:
    """For a start whose commit may have got no reply."""
    if tx.run(_HAS_ITEM, id=execution_id, start=start_id).first():
        return True
    return start_id in (tx.run(_MERGED, id=execution_id).scalar() or "").split("\n")
