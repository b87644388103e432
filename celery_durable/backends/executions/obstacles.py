"""Why a parent's retry must leave a child as it has ended. Only a person can judge these."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

import sqlalchemy as sa

from celery_durable.backends.db.database import Tx
from celery_durable.backends.db.sealed import if_readable
from celery_durable.backends.db.sql import Row, arg
from celery_durable.backends.executions import retries
from celery_durable.backends.executions.endings import FAILED_UNDOS
from celery_durable.backends.schema import executions, steps
from celery_durable.core.cancels import DOUBT
from celery_durable.core.keys import show_key, split
from celery_durable.core.logs import logger
from celery_durable.core.records import PLAIN
from celery_durable.core.states import ENDED, Kind, Status, StepStatus
from celery_durable.errors import LimitExceededError

E = executions.c

#: These are promised to take effect once, so nobody has made them safe to repeat.
_ONLY_ONCE = (Kind.TRANSACTION, Kind.SEND, Kind.CHILD)
_FAILED_UNDOS = FAILED_UNDOS.add_columns(if_readable(steps.c.error))
_STATE = sa.select(E.task, E.status, E.passes, E.generation, E.epoch, if_readable(E.error)).where(
    E.id == arg("id"), E.parent_id == arg("parent")
)


def failed_undo(tx: Tx, execution_id: str) -> str | None:
    """The key of a step whose undo ran and raised. It may have worked, or been done by hand."""
    for undo in sorted(tx.run(_FAILED_UNDOS, id=execution_id), key=lambda each: each.key):
        if not (isinstance(undo.error, str) and tx.db.values.is_mismatch(undo.error, execution_id)):
            return split(undo.key)[0]
    return None


def obstacle(tx: Tx, child_id: str) -> str | None:
    """It would start again from its first undone step, and its later children from nothing."""
    if key := failed_undo(tx, child_id):
        return f"the undo of {key!r} failed, so that step may or may not hold"
    if (first := retries.first_undone(tx, child_id)) is None:
        return None
    records = retries.outline(tx, child_id)
    later = retries.cleared(records, first.key)
    if key := _first_not_undone(records, filter(_is_done_once, later)):
        return f"it would repeat {key!r}, which was not undone"
    return _among_descendants(tx, child_id, later)


def _among_descendants(tx: Tx, child_id: str, later: Iterable[Row]) -> str | None:
    """Their successors get new idempotency keys, so nothing that they did may still hold."""
    unseen = [(child_id, each.child_id) for each in later if each.child_id]
    seen = {child_id}
    for parent_id, execution_id in unseen:
        if execution_id in seen:  # Reused ids can form a cycle.
            continue
        seen.add(execution_id)
        name = f"its descendant {execution_id!r}"
        if why := _by_its_row(tx, tx.run(_STATE, id=execution_id, parent=parent_id).first()):
            return f"it would replace {name}, which {why}"
        records = retries.outline(tx, execution_id)
        if key := _first_not_undone(records, filter(_may_have_had_effect, records.values())):
            return f"it would repeat {key!r} of {name}, which was not undone"
        unseen += [(execution_id, each.child_id) for each in records.values() if each.child_id]
    return None


def _by_its_row(tx: Tx, row: Row | None) -> str | None:
    """Its parent's record of it says no more once the parent has stopped waiting."""
    if row is None or row.generation or row.epoch:
        return "has work that is no longer on record"
    if row.status not in ENDED:
        return "has not ended"
    if row.status == Status.COMPLETED:
        return "has completed"
    if row.task == PLAIN and row.passes:
        return "is a plain task that has run"
    return "may have had a step cut short" if _may_have_died(tx, row) else None


def _may_have_died(tx: Tx, row: Row) -> bool:
    """Only its error tells: that of a cancel after a death, or of too many deaths."""
    if not isinstance(row.error, str):
        return True
    error = tx.db.values.describe_failure(row.error)
    return DOUBT in error.message or error.type == LimitExceededError.__name__


def _is_done_once(record: Row) -> bool:
    return record.kind in _ONLY_ONCE and record.status == StepStatus.COMPLETED


def _may_have_had_effect(record: Row) -> bool:
    """A step that raised may have paid first. One with a derived key only cancels a child."""
    is_users_step = record.kind == Kind.STEP and not split(record.key)[1]
    return _is_done_once(record) or (is_users_step and record.status != StepStatus.CLOSED)


def _first_not_undone(records: Mapping[str, Row], chosen: Iterable[Row]) -> str | None:
    undone = retries.undone_keys(records)
    others = [(each.position, each.key) for each in chosen if each.key not in undone]
    return show_key(min(others)[1]) if others else None


def must_stay(tx: Tx, child: Row) -> bool:
    """Logs why. One that is still undoing is judged when it has ended."""
    if child.status not in ENDED or (why := obstacle(tx, child.id)) is None:
        return False
    logger.warning(
        "The child %r is not resumed: %s. Retry it by its id, and then its parent.", child.id, why
    )
    return True
