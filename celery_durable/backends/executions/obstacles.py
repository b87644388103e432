"""Why a parent's retry must leave a child as it has ended. Only a person can judge these."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from celery_durable.backends.db.database import Tx
from celery_durable.backends.db.sealed import if_readable
from celery_durable.backends.db.sql import Row
from celery_durable.backends.executions import retries
from celery_durable.backends.executions.endings import FAILED_UNDOS
from celery_durable.backends.executions.undone_children import Descendant, families
from celery_durable.backends.schema import steps
from celery_durable.core.keys import show_key, split
from celery_durable.core.logs import logger
from celery_durable.core.states import ENDED, Kind, Status, StepStatus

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
    if why := _unsure_undo(tx, child_id, ""):
        return why
    if (first := retries.first_undone(tx, child_id)) is None:
        return None
    records = retries.outline(tx, child_id)
    later = retries.cleared(records, first.key)
    if why := _repeat(records, later, ""):
        return why
    for key, family in families(tx, child_id, later).items():
        for each in family:
            if why := _irreplaceable(tx, each):
                return why
        # The one idempotency key that it was handed could neither stay nor change.
        if any(retries.undone_keys(each.records) for each in family) and any(map(_stands, family)):
            return f"only some of the work of its child {show_key(key)!r} was undone"
    return None


def _unsure_undo(tx: Tx, execution_id: str, whose: str) -> str | None:
    key = failed_undo(tx, execution_id)
    return key and f"the undo of {key!r}{whose} failed, so that step may or may not hold"


def _repeat(records: Mapping[str, Row], later: Iterable[Row], whose: str) -> str | None:
    undone = retries.undone_keys(records)
    for record in sorted(later, key=lambda each: each.position):
        is_done = record.kind in _ONLY_ONCE and record.status == StepStatus.COMPLETED
        if is_done and record.key not in undone:
            return f"it would repeat {show_key(record.key)!r}{whose}, which was not undone"
    return None


def _irreplaceable(tx: Tx, descendant: Descendant) -> str | None:
    """By its own row, as it may have gone on after its parent stopped waiting."""
    row, records, name = descendant.row, descendant.records, f"its descendant {descendant.id!r}"
    if row is None or row.generation or row.epoch:
        return f"it would repeat {name}, whose earlier work is no longer on record"
    if row.status == Status.COMPLETED:
        return f"it would repeat {name}, which has completed"
    if row.status not in ENDED:
        return f"it would replace {name}, which has not ended"
    whose = f" of {name}"
    return _unsure_undo(tx, descendant.id, whose) or _repeat(records, records.values(), whose)


def _stands(descendant: Descendant) -> bool:
    """Whether any of its work may still hold, even that of a step that raised or was cut short."""
    row, records = descendant.row, descendant.records
    ran = {key for key, each in records.items() if each.kind == Kind.STEP}
    return bool(ran - retries.undone_keys(records) or (row is not None and row.tokens))


def must_stay(tx: Tx, child: Row) -> bool:
    """Logs why. One that is still undoing is judged when it has ended."""
    if child.status not in ENDED or (why := obstacle(tx, child.id)) is None:
        return False
    logger.warning(
        "The child %r is not resumed: %s. Retry it by its id, and then its parent.", child.id, why
    )
    return True
