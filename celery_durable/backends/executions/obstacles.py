"""Why a parent's retry must leave a child as it has ended. Only a person can judge these."""

from __future__ import annotations

from celery_durable.backends.db.database import Tx
from celery_durable.backends.db.sealed import if_readable
from celery_durable.backends.db.sql import Row
from celery_durable.backends.executions import retries
from celery_durable.backends.executions.endings import FAILED_UNDOS
from celery_durable.backends.schema import steps
from celery_durable.core.keys import show_key, split
from celery_durable.core.logs import logger
from celery_durable.core.states import ENDED, Kind, StepStatus

#: These are promised to take effect once, so nobody has made them safe to repeat.
_ONLY_ONCE = (Kind.TRANSACTION, Kind.SEND, Kind.CHILD)
_FAILED_UNDOS = FAILED_UNDOS.add_columns(if_readable(steps.c.error))


def failed_undo(tx: Tx, execution_id: str) -> str | None:
    """The key of a step whose undo ran and raised. It may have worked, or been done by hand."""
    for undo in sorted(tx.run(_FAILED_UNDOS, id=execution_id), key=lambda each: each.key):
        if not (isinstance(undo.error, str) and tx.db.values.is_mismatch(undo.error, execution_id)):
            return split(undo.key)[0]
    return None


def obstacle(tx: Tx, child_id: str) -> str | None:
    """It would start again from its first undone step, and its later children from nothing."""
    first = retries.first_undone(tx, child_id)
    unseen, seen = [child_id], {child_id}
    while unseen:
        execution_id = unseen.pop()
        whose = "" if execution_id == child_id else f" of its descendant {execution_id!r}"
        if key := failed_undo(tx, execution_id):
            return f"the undo of {key!r}{whose} failed, so that step may or may not hold"
        if first is None:
            return None
        for record in retries.not_undone(tx, execution_id, None if whose else first.key):
            if record.kind in _ONLY_ONCE and record.status == StepStatus.COMPLETED:
                return f"it would repeat {show_key(record.key)!r}{whose}, which was not undone"
            if record.child_id and record.child_id not in seen:  # Reused ids can form a cycle.
                seen.add(record.child_id)
                unseen.append(record.child_id)
    return None


def must_stay(tx: Tx, child: Row) -> bool:
    """Logs why. One that is still undoing is judged when it has ended."""
    if child.status not in ENDED or (why := obstacle(tx, child.id)) is None:
        return False
    logger.warning(
        "The child %r is not resumed: %s. Retry it by its id, and then its parent.", child.id, why
    )
    return True
