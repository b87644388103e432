"""Letting an execution that has failed or was cancelled run again."""

from __future__ import annotations

import json
from collections.abc import Callable, Collection, Mapping

import sqlalchemy as sa

from celery_durable.backends.db.database import Tx
from celery_durable.backends.db.sql import Row, arg, word
from celery_durable.backends.executions import scheduling
from celery_durable.backends.executions.checkpoints import (
    clear_failures,
    forget,
    read_record,
)
from celery_durable.backends.executions.endings import (
    LOCK_CHILD,
    REOPEN,
    cancel_tree,
    with_its_parent,
)
from celery_durable.backends.schema import events, executions, matches, output_marks, steps
from celery_durable.core.keys import child_key, show_key, split, stopped_key
from celery_durable.core.maps import is_member
from celery_durable.core.names import did_you_mean
from celery_durable.core.records import Resume
from celery_durable.core.states import Kind, Status, StepStatus
from celery_durable.errors import ExecutionCancelledError, UsageError

E, S, V, M = executions.c, steps.c, events.c, matches.c

_OUTLINE = sa.select(S.key, S.kind, S.status, S.position, S.spent, S.child_id).where(
    S.execution_id == arg("id")
)
_RESTART = REOPEN.values(blamed=None)
NEXT_GENERATION = {"generation": E.generation + 1, "parked_on": None}
_RESCAN = (
    steps.update()
    .where(S.execution_id == arg("id"), S.status == word(StepStatus.WAITING), S.event.is_not(None))
    .values(scanning=True)
)
# What the body emitted after a key that runs again is new too. A step's attempts go on rising.
_EMIT_AGAIN = output_marks.delete().where(
    output_marks.c.execution_id == arg("id"),
    output_marks.c.key == arg("key"),
    output_marks.c.note.is_not(None),
)
UNTAKEN_ENDS = sa.select(V.seq, V.event_id).where(
    V.addressee == arg("id"), V.name == arg("event"), ~sa.exists().where(M.event_seq == V.seq)
)
# A match keeps it from being offered. To change the event, which a dispatcher may hold while it
# waits for the parent, could deadlock.
PASS_OVER = matches.insert().values(
    event_seq=arg("seq"),
    execution_id=arg("id"),
    key=arg("key"),
    rejection=word("The child has been retried since."),
)


def restart(tx: Tx, row: Row, from_step: str | None) -> None:
    """For `executions.retry`. The caller has locked it."""
    restart_from(tx, row, outline(tx, row.id), from_step, Resume.FAILED_OR_CANCELLED)


def outline(tx: Tx, execution_id: str) -> dict[str, Row]:
    return {record.key: record for record in tx.run(_OUTLINE, id=execution_id)}


def restart_from(
    tx: Tx, row: Row, records: Mapping[str, Row], from_step: str | None, resume: Resume
) -> None:
    forgotten = cleared(records, from_step)
    forget(tx, row.id, forgotten)
    if row.emitted:
        tx.run_each(_EMIT_AGAIN, ({"id": row.id, "key": each.key} for each in forgotten))
    blamed = set(json.loads(row.blamed or "[]"))

    def is_resumed(record: Row) -> bool:
        child = {"id": record.child_id, "parent": row.id}
        return ended_with(tx, row, record, blamed, lambda: tx.run(LOCK_CHILD, **child).first())

    children = [key for key, record in records.items() if is_resumed(record)]
    clear_failures(tx, row.id, blamed.union(map(child_key, children)), resume)
    for child_id in sorted(each.child_id for each in forgotten if each.child_id):
        if tx.run(LOCK_CHILD, id=child_id, parent=row.id).first():
            cancel_tree(tx, child_id, f"its parent {row.id!r} was retried from {from_step!r}")
    tx.run(_RESCAN, id=row.id)
    restart = _RESTART if from_step is None else _RESTART.values(NEXT_GENERATION)
    # After a mismatch the same try goes on, and the task may have branched on its number.
    goes_on = from_step is None and tx.db.values.is_mismatch(row.error, row.id)
    tx.run(restart if goes_on else restart.values(retries=0), id=row.id)
    scheduling.wake(tx, [row], "retry")


def ended_with(
    tx: Tx, parent: Row, record: Row, blamed: Collection[str], find_child: Callable[[], Row | None]
) -> bool:
    """Whether it is a child that has ended for the same cause as its parent."""
    if record.kind != Kind.CHILD or is_member(record):  # A map looks at its own children.
        return False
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
    child = find_child()
    if child is None or child.ending is None:
        return False
    error = values.load_failure(child.error)
    if isinstance(error, ExecutionCancelledError):
        return error.reason == with_its_parent(parent.id)
    return may_be_stopped and values.is_mismatch(child.error, child.id)


_ANY_UNDO = sa.select(S.key).where(S.execution_id == arg("id"), S.kind == word(Kind.UNDO)).limit(1)


def first_undone(tx: Tx, execution_id: str) -> Row | None:
    has_undos = tx.run(_ANY_UNDO, id=execution_id).first()
    return first_undone_of(outline(tx, execution_id)) if has_undos else None


def check_from_step(tx: Tx, execution_id: str, from_step: str) -> None:
    """Raises as a retry would."""
    cleared(outline(tx, execution_id), from_step)


def was_undone(step: Row) -> UsageError:
    return UsageError(
        f"Step {step.key!r} was undone, so its recorded result no longer holds. Retry with "
        f"from_step={step.key!r}, or an earlier key, to run it again. Every later step then runs "
        "again too, with new idempotency keys, even one that was not undone."
    )


def undone_keys(records: Mapping[str, Row]) -> set[str]:
    undos = (record for record in records.values() if record.kind == Kind.UNDO)
    return {split(undo.key)[0] for undo in undos if undo.status == StepStatus.COMPLETED}


def first_undone_of(records: Mapping[str, Row]) -> Row | None:
    undone = (records[key] for key in undone_keys(records))
    return min(undone, key=lambda step: (step.position, step.key), default=None)


def cleared(records: Mapping[str, Row], from_step: str | None) -> list[Row]:
    """The undos, and all from `from_step` on. That must include every step that was undone."""
    if from_step is not None and from_step not in records:
        raise UsageError(
            f"The execution has recorded no key {from_step!r}."
            f"{did_you_mean(from_step, map(show_key, records))} See executions.get(id).steps."
        )
    first = float("inf") if from_step is None else records[from_step].position
    if (earliest := first_undone_of(records)) is not None and earliest.position < first:
        raise was_undone(earliest)
    return [
        record
        for record in records.values()
        if record.kind == Kind.UNDO or records.get(split(record.key)[0], record).position >= first
    ]
