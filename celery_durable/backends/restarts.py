"""Starting over: `executions.retry`, and `continue_as_new`."""

from __future__ import annotations

import json
from collections.abc import Collection, Mapping

import sqlalchemy as sa

from celery_durable.backends.db.database import Tx, transaction
from celery_durable.backends.db.row_locks import without_gap_locks
from celery_durable.backends.db.sql import Row, arg, args, word
from celery_durable.backends.executions import backlogs, scheduling
from celery_durable.backends.executions.checkpoints import (
    THIS_STEP,
    clear_failures,
    forget,
    read_record,
)
from celery_durable.backends.executions.claims import HELD, lock_claim, retry_on_outage
from celery_durable.backends.executions.endings import (
    LOCK_CHILD,
    REOPEN,
    cancel_tree,
    lock_execution,
    with_its_parent,
)
from celery_durable.backends.limits.permits import drop_tickets
from celery_durable.backends.schema import executions, steps
from celery_durable.backends.waits.delivery import catch_up
from celery_durable.core.keys import TASK_KEY, child_key, show_key, split, stopped_key
from celery_durable.core.logs import logger
from celery_durable.core.names import did_you_mean
from celery_durable.core.records import CARRIED, Claim, NextRun, Resume
from celery_durable.core.states import Kind, Status, StepStatus
from celery_durable.errors import ExecutionCancelledError, UsageError

E, S = executions.c, steps.c

_OUTLINE = sa.select(S.key, S.kind, S.status, S.position, S.spent, S.child_id).where(
    S.execution_id == arg("id")
)
_RESTART = REOPEN.values(blamed=None)
_NEXT_GENERATION = {"generation": E.generation + 1, "parked_on": None}
_RESCAN = (
    steps.update()
    .where(S.execution_id == arg("id"), S.status == word(StepStatus.WAITING), S.event.is_not(None))
    .values(scanning=True)
)


@transaction
def retry_execution(tx: Tx, execution_id: str, from_step: str | None = None) -> None:
    """Locks the execution. Its open waits will catch up on the events sent since it ended."""
    tx = without_gap_locks(tx)
    row = lock_execution(tx, execution_id)
    if row.restarts != tx.first_seen("restarts", row.restarts):
        return  # An earlier attempt was committed, and its reply was lost.
    if row.status not in (Status.FAILED, Status.CANCELLED):
        raise UsageError(
            f"The execution {row.id!r} is {row.status}. Only a failed or cancelled one can be "
            "retried."
        )
    _restart(tx, row, _outline(tx, row.id), from_step, Resume.FAILED_OR_CANCELLED)


def restart_child(tx: Tx, child: Row, resume: Resume) -> None:
    """From the first step that was undone, if any. The caller has locked it."""
    records = _outline(tx, child.id)
    undone = _first_undone(records)
    if undone is not None:
        logger.warning(
            "The child %r was undone, so it runs again from step %r, with new idempotency keys.",
            child.id,
            undone.key,
        )
    _restart(tx, child, records, None if undone is None else undone.key, resume)


def _outline(tx: Tx, execution_id: str) -> dict[str, Row]:
    return {record.key: record for record in tx.run(_OUTLINE, id=execution_id)}


def _restart(
    tx: Tx, row: Row, records: Mapping[str, Row], from_step: str | None, resume: Resume
) -> None:
    forgotten = _cleared(records, from_step)
    forget(tx, row.id, forgotten)
    blamed = set(json.loads(row.blamed or "[]"))
    children = [key for key, each in records.items() if _ended_with(tx, row, each, blamed)]
    clear_failures(tx, row.id, blamed.union(map(child_key, children)), resume)
    for child_id in sorted(each.child_id for each in forgotten if each.child_id):
        if tx.run(LOCK_CHILD, id=child_id, parent=row.id).first():
            cancel_tree(tx, child_id, f"its parent {row.id!r} was retried from {from_step!r}")
    tx.run(_RESCAN, id=row.id)
    restart = _RESTART if from_step is None else _RESTART.values(_NEXT_GENERATION)
    # After a mismatch the same try goes on, and the task may have branched on its number.
    goes_on = from_step is None and tx.db.values.is_mismatch(row.error, row.id)
    tx.run(restart if goes_on else restart.values(retries=0), id=row.id)
    scheduling.wake(tx, [row], "retry")


def _ended_with(tx: Tx, parent: Row, record: Row, blamed: Collection[str]) -> bool:
    """Whether it is a child that has ended for the same cause as its parent."""
    if record.child_id is None or record.status == StepStatus.COMPLETED:
        return False
    values, is_cancelled = tx.db.values, parent.status == Status.CANCELLED
    if not is_cancelled and not parent.has_notes:  # The first release blamed no child.
        end = read_record(tx, parent.id, record.key)
        errors = [each for each in (parent.error, end and end.error) if isinstance(each, str)]
        shown = {str(values.describe_failure(each)) for each in errors}
        return len(errors) == 2 and len(shown) == 1
    may_be_stopped = stopped_key(record.key) in blamed
    if not (is_cancelled or may_be_stopped):
        return False
    child = tx.run(LOCK_CHILD, id=record.child_id, parent=parent.id).first()
    if child is None or child.ending is None:
        return False
    error = values.load_failure(child.error)
    if isinstance(error, ExecutionCancelledError):
        return error.reason == with_its_parent(parent.id)
    return may_be_stopped and values.is_mismatch(child.error, child.id)


def _first_undone(records: Mapping[str, Row]) -> Row | None:
    undos = [record for record in records.values() if record.kind == Kind.UNDO]
    undone = [records[split(undo.key)[0]] for undo in undos if undo.status == StepStatus.COMPLETED]
    return min(undone, key=lambda step: step.position, default=None)


def _cleared(records: Mapping[str, Row], from_step: str | None) -> list[Row]:
    """The undos, and all from `from_step` on. That must include every step that was undone."""
    if from_step is not None and from_step not in records:
        raise UsageError(
            f"The execution has recorded no key {from_step!r}."
            f"{did_you_mean(from_step, map(show_key, records))} See executions.get(id).steps."
        )
    first = float("inf") if from_step is None else records[from_step].position
    if (earliest := _first_undone(records)) is not None and earliest.position < first:
        raise UsageError(
            f"Step {earliest.key!r} was undone, so its recorded result no longer holds. Retry with "
            f"from_step={earliest.key!r}, or an earlier key, to run it again."
        )
    return [
        record
        for record in records.values()
        if record.kind == Kind.UNDO or records.get(split(record.key)[0], record).position >= first
    ]


_CARRY = (
    steps.update()
    .where(THIS_STEP)
    .values(**args(steps, "spent"), position=CARRIED, awaited_by=None)
)
_CONTINUE = (
    executions.update()
    .where(HELD)
    .values(
        **_NEXT_GENERATION,
        **args(executions, "arguments", "route"),
        retries=0,
        seen=None,
        tries=None,
    )
)


@retry_on_outage
@transaction
def continue_as_new(
    tx: Tx, claim: Claim, fresh: NextRun, read: Collection[str], turns: Mapping[str, int]
) -> bool:
    """Locks the execution, so that an event comes either before the change or after it."""
    lock_claim(tx, claim)
    catch_up(tx, claim)
    if claim.ending:
        return False
    records = backlogs.outline(tx, claim.id, turns)
    kept = {row.key: turns.get(row.key, row.spent) for row in records if _carries_over(row, read)}

    def is_kept(row: Row) -> bool:
        key, turn = split(row.key)
        return key in kept and (not turn or int(turn) > kept[key])

    forget(tx, claim.id, [row for row in records if not is_kept(row)])
    tx.run_each(_CARRY, ({"id": claim.id, "key": key, "spent": n} for key, n in kept.items()))
    tx.run(_CONTINUE, id=claim.id, token=claim.token, arguments=fresh.arguments, route=fresh.route)
    claim.unread = None
    if claim.limited:
        drop_tickets(tx, claim, lambda key: key != TASK_KEY)
    scheduling.hand_over(tx, [claim])
    return True


def _carries_over(row: Row, read: Collection[str]) -> bool:
    if row.kind == Kind.EVENT:
        return row.status == StepStatus.COMPLETED and row.key not in read
    return row.kind in (Kind.STREAM, Kind.CANCEL_ON) and row.status == StepStatus.WAITING
