"""Cancelling the other children of a map that has failed."""

from __future__ import annotations

import sqlalchemy as sa

from celery_durable.backends.db.database import Tx
from celery_durable.backends.db.sql import NOW, Row, chunks, many, word
from celery_durable.backends.executions import scheduling
from celery_durable.backends.executions.claims import HINT_COLUMNS
from celery_durable.backends.executions.endings import cancel_tree, flag_cancelled, with_its_parent
from celery_durable.backends.executions.maps.members import ALL_MEMBERS, members_of
from celery_durable.backends.schema import executions, steps
from celery_durable.core.states import Status, StepStatus

E, S = executions.c, steps.c

#: Past this many, they are only flagged, and workers end them. That keeps the transaction short.
ENDED_AT_ONCE = 50

_UNFINISHED = sa.select(S.child_id).where(
    ALL_MEMBERS, S.child_id.is_not(None), S.status != word(StepStatus.COMPLETED)
)
LOCK_CHILDREN = (
    sa.select(*HINT_COLUMNS, E.seq, E.parent_id, E.ending, E.ended_at, E.claim, E.error)
    .add_columns(E.recoveries, (E.run_at <= NOW).label("is_due"))
    .where(E.id.in_(many("ids")))
    .order_by(E.id)
    .with_for_update()
    .with_hint(executions, "FORCE INDEX (durable_executions_id)", "mysql")
)
_THEIR_CHILDREN = sa.select(E.id, E.seq, E.parent_id).where(E.parent_id.in_(many("ids")))


def for_a_sibling(key: str) -> str:
    """The reason for their cancel. It is stored, and a retry of the parent looks for it."""
    return f"another child of the map {key!r} failed"


def cancel_siblings(tx: Tx, parent_id: str, key: str) -> None:
    """Locks them, and then their descendants."""
    reason, count = for_a_sibling(key), 0
    for ids in chunks(sorted(tx.run(_UNFINISHED, **members_of(parent_id, key)).scalars())):
        flagged = []
        for child in tx.run(LOCK_CHILDREN, ids=ids).all():
            is_stopped = child.ending == Status.FAILED and tx.db.values.is_mismatch(
                child.error, child.id
            )
            if child.parent_id != parent_id or not (is_stopped or _is_going(child)):
                continue
            count += 1
            if is_stopped or count <= ENDED_AT_ONCE:
                cancel_tree(tx, child.id, reason)
            else:
                flagged.append(child)
        if flagged:
            _flag(tx, flagged, reason)


def _is_going(child: Row) -> bool:
    return child.ended_at is None and child.ending is None


def _flag(tx: Tx, children: list[Row], reason: str) -> None:
    """One that is due has its hint already, and its pass will run nothing but undos."""
    seqs = {child.id: child.seq for child in children}
    flag_cancelled(tx, children, reason)
    scheduling.wake(tx, [each for each in children if each.claim is None and not each.is_due])
    for grandchild in tx.run(_THEIR_CHILDREN, ids=list(seqs)).all():
        if grandchild.seq > seqs[grandchild.parent_id]:
            cancel_tree(tx, grandchild.id, with_its_parent(grandchild.parent_id))
