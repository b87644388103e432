"""Storing what a pass has emitted.

It is written under the execution's lock, together with the number of its last item. So items become
visible in the order of their numbers, and all of them before the execution's end.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import nullcontext

import sqlalchemy as sa

from celery_durable.backends.db.database import Database, Tx, autocommit
from celery_durable.backends.db.outer_transactions import joining
from celery_durable.backends.db.sql import arg, args, word
from celery_durable.backends.db.steps import StepTransaction
from celery_durable.backends.executions.claims import HELD, retry_on_outage
from celery_durable.backends.schema import executions, output, output_marks
from celery_durable.core import output as cap
from celery_durable.core.interrupts import ClaimLost
from celery_durable.core.output import Item, Mark
from celery_durable.core.records import Claim

E, T, M = executions.c, output.c, output_marks.c

#: The rows that are no replies.
IS_ITEM = T.answers == word("")
_ITS_ITEMS = sa.and_(T.execution_id == arg("id"), IS_ITEM)
_ITS_MARKS = M.execution_id == arg("id")

_EPOCH = sa.func.coalesce(E.epoch, sa.literal_column("1", sa.Integer))
#: For whoever calls `forget_marks`, since attempts are then counted anew.
NEXT_EPOCH = _EPOCH + 1

_LOCK = sa.select(E.emitted, E.dropped, _EPOCH.label("epoch")).where(HELD).with_for_update()
_ADVANCE = (
    executions.update().where(HELD).values(args(executions, "emitted", "emitted_size", "dropped"))
)
# Only parameters, so that MySQL's drivers send many rows as one statement.
_INSERT = output.insert().values(args(output, "execution_id", "answers", *Item._fields))
_MARK = output_marks.insert().values(args(output_marks, "execution_id", *Mark._fields))
_FIRST_TO_KEEP = (
    sa.select(T.number)
    .where(_ITS_ITEMS, T.number > arg("dropped"), T.size_before >= arg("size_before"))
    .order_by(T.number)
    .limit(1)
    .with_for_update()  # Or a step's transaction would look at its snapshot.
)
_DROP = output.delete().where(_ITS_ITEMS, T.number > arg("dropped"), T.number <= arg("last"))
_ANY_ITEM = sa.select(T.number).where(_ITS_ITEMS).limit(1)
_DROP_ALL = output.delete().where(_ITS_ITEMS)
FORGET_MARKS = output_marks.delete().where(_ITS_MARKS)
_MARKS = sa.select(*(M[name] for name in Mark._fields)).where(_ITS_MARKS)


def append_output(db: Database, claim: Claim, items: Sequence[Item], marks: Sequence[Mark]) -> None:
    """A step's transaction calls this after its record, and may have been unable to lock."""
    step = db.outer_transaction()
    is_unlocked = isinstance(step, StepTransaction) and step.unchecked
    with joining(db, None) if is_unlocked else nullcontext():
        _append(db, claim, items, marks)


@retry_on_outage
def _append(db: Database, claim: Claim, items: Sequence[Item], marks: Sequence[Mark]) -> None:
    db.work(lambda tx: _append_new(tx, claim, items, marks))


def _append_new(tx: Tx, claim: Claim, items: Sequence[Item], marks: Sequence[Mark]) -> None:
    """Locks the execution. It changes nothing in `claim`, which another thread is using."""
    held = {"id": claim.id, "token": claim.token}
    row = tx.run(_LOCK, **held).first()
    if row is None:
        raise ClaimLost("another worker has taken over")
    emitted, dropped, last = row.emitted or 0, row.dropped or 0, items[-1]
    if last.number <= emitted:
        return
    if not emitted and tx.run(_ANY_ITEM, id=claim.id).first():
        # A worker of the first release has pruned an execution with this id, but not its output.
        tx.run(_DROP_ALL, id=claim.id)
        tx.run(FORGET_MARKS, id=claim.id)
    new = [{**item._asdict(), "epoch": row.epoch} for item in items if item.number > emitted]
    tx.run_each(_INSERT, ({"execution_id": claim.id, "answers": "", **item} for item in new))
    new_marks = (mark._asdict() for mark in marks if mark.number > emitted)
    tx.run_each(_MARK, ({"execution_id": claim.id, **mark} for mark in new_marks))
    too_old = max(dropped, last.number - cap.MOST_ITEMS)
    if items[0].number > emitted + 1:  # The pass has had to drop some already.
        too_old = max(too_old, items[0].number - 1)
    if (excess := last.size_so_far - cap.MOST_SIZE) > 0:
        first = tx.run(_FIRST_TO_KEEP, id=claim.id, dropped=too_old, size_before=excess).scalar()
        too_old = (first or last.number) - 1
    if too_old > dropped:
        tx.run(_DROP, id=claim.id, dropped=dropped, last=too_old)
    tx.run(_ADVANCE, **held, emitted=last.number, emitted_size=last.size_so_far, dropped=too_old)


@retry_on_outage
@autocommit
def marks_of(tx: Tx, claim: Claim) -> list[Mark]:
    return [Mark(*row) for row in tx.run(_MARKS, id=claim.id)]


def forget_marks(tx: Tx, claim: Claim) -> None:
    """The history is cleared, so all that is emitted from now on is new."""
    if claim.emitted:
        tx.run(FORGET_MARKS, id=claim.id)
