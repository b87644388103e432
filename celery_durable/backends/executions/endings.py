"""Cancelling an execution, and with it all its descendants."""

from __future__ import annotations

import sqlalchemy as sa

from celery_durable.backends.db.database import Database, Tx
from celery_durable.backends.db.sql import NOW, Row, arg, args, word
from celery_durable.backends.endings import tell_parent, unsubscribe_all
from celery_durable.backends.executions.claims import HINTED
from celery_durable.backends.queries import not_found
from celery_durable.backends.schema import executions, steps
from celery_durable.core.records import Hint
from celery_durable.core.states import ENDED, Status
from celery_durable.core.values.failures import encode_failure
from celery_durable.errors import ExecutionCancelledError

E, S = executions.c, steps.c

_THIS = E.id == arg("id")
_LOCK = (
    sa.select(
        *(E.id, E.task, E.route, E.status, E.ending, E.claim, E.blamed, E.restarts, E.parent_id)
    )
    .where(_THIS)
    .with_for_update()
)
# These reads lock, because a caller's transaction on MySQL would otherwise see an older snapshot.
_HAS_UNDOS = (
    sa.select(S.key)
    .where(S.execution_id == arg("id"), S.undoable, S.result.is_not(None))
    .limit(1)
    .with_for_update()
)
# Ended ones too, whose own children may still be live.
_CHILDREN = sa.select(E.id).where(E.parent_id == arg("id")).order_by(E.id).with_for_update()
_FLAG = (
    executions.update()
    .where(_THIS)
    .values(ending=word(Status.CANCELLED), version=E.version + 1, **args(executions, "error"))
    .values(recoveries=0)  # Deaths so far must not count against its undos.
)
_UNWIND = _FLAG.values(**HINTED, status=word(Status.PENDING), awaiting=None)
_END = _UNWIND.values(status=word(Status.CANCELLED), ended_at=NOW)


def lock(tx: Tx, execution_id: str) -> Row:
    row = tx.run(_LOCK, id=execution_id).first()
    if row is None:
        raise not_found(tx, execution_id)
    return row


def cancel(db: Database, execution_id: str, reason: str | None) -> Status | None:
    """Locks the execution, then its descendants. Gives its new status, or None if it had ended."""
    attempted = False

    def unit(tx: Tx) -> Status | None:
        nonlocal attempted
        status = lock(tx, execution_id).status
        if status in ENDED:
            # Ended by an earlier attempt, if the reply to its commit was lost.
            return Status.CANCELLED if attempted and status == Status.CANCELLED else None
        attempted = True
        return cancel_tree(tx, execution_id, reason)

    return db.work(unit)


def cancel_tree(tx: Tx, execution_id: str, reason: str | None) -> Status:
    status = _cancel(tx, lock(tx, execution_id), reason)
    parents = [execution_id]
    while parents:
        parent = parents.pop()
        for child in sorted(tx.run(_CHILDREN, id=parent).scalars()):
            _cancel(tx, lock(tx, child), f"its parent {parent!r} was cancelled")
            parents.append(child)
    return status


def _cancel(tx: Tx, row: Row, reason: str | None) -> Status:
    if row.ending or row.status in ENDED:
        return Status(row.status)
    message = f"The execution {row.id!r} was cancelled{f': {reason}' if reason else '.'}"
    cancelled = ExecutionCancelledError(message, execution_id=row.id, reason=reason)
    error = encode_failure(cancelled, tx.db.policy.max_value_bytes)
    if row.claim is not None:
        # The pass keeps its claim, so that the step in flight is recorded and can be undone.
        tx.run(_FLAG, id=row.id, error=error)
        return Status.RUNNING
    tx.hints.append(Hint(row.id, row.task, row.route))
    if tx.run(_HAS_UNDOS, id=row.id).first():
        tx.run(_UNWIND, id=row.id, error=error, grace=tx.db.redeliver_after)
        return Status.PENDING
    tx.run(_END, id=row.id, error=error, grace=tx.db.redeliver_after)
    unsubscribe_all(tx, row.id)
    tell_parent(tx, row, None, error)
    return Status.CANCELLED
