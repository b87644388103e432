"""Starting over: `executions.retry`, and `continue_as_new`."""

from __future__ import annotations

import json
from collections.abc import Collection, Mapping

import sqlalchemy as sa

from celery_durable.backends.db.database import Tx, transaction
from celery_durable.backends.db.sql import Row, arg, args, word
from celery_durable.backends.executions import scheduling
from celery_durable.backends.executions.checkpoints import THIS_STEP, clear_failures, forget
from celery_durable.backends.executions.claims import HELD, lock_claim, retry_on_outage
from celery_durable.backends.executions.endings import lock_execution
from celery_durable.backends.schema import executions, steps
from celery_durable.backends.waits.delivery import catch_up
from celery_durable.core.keys import show_key, split
from celery_durable.core.names import did_you_mean
from celery_durable.core.records import CARRIED, Claim, NextRun
from celery_durable.core.states import Kind, Status, StepStatus
from celery_durable.errors import UsageError

E, S = executions.c, steps.c

# It locks, because a caller's transaction on MySQL would otherwise see an older snapshot.
_OUTLINE = (
    sa.select(S.key, S.kind, S.status, S.position, S.spent)
    .where(S.execution_id == arg("id"))
    .with_for_update()
)
_RESTART = (
    executions.update()
    .where(E.id == arg("id"))
    .values(
        **dict.fromkeys(("ending", "error", "blamed", "claim", "ended_at")),
        status=word(Status.PENDING),
        retries=0,
        recoveries=0,
        restarts=E.restarts + 1,
    )
)
_NEXT_GENERATION = {"generation": E.generation + 1, "parked_on": None}
_RESCAN = (
    steps.update()
    .where(S.execution_id == arg("id"), S.status == word(StepStatus.WAITING), S.event.is_not(None))
    .values(scanning=True)
)


@transaction
def retry_execution(tx: Tx, execution_id: str, from_step: str | None = None) -> None:
    """Locks the execution. Its open waits will catch up on the events sent since it ended."""
    row = lock_execution(tx, execution_id)
    if row.restarts != tx.first_seen("restarts", row.restarts):
        return  # An earlier attempt was committed, and its reply was lost.
    if row.status not in (Status.FAILED, Status.CANCELLED):
        raise UsageError(
            f"The execution {row.id!r} is {row.status}. Only a failed or cancelled one can be "
            "retried."
        )
    records = {record.key: record for record in tx.run(_OUTLINE, id=row.id)}
    forget(tx, row.id, _cleared(records, from_step))
    clear_failures(tx, row.id, json.loads(row.blamed or "[]"))
    tx.run(_RESCAN, id=row.id)
    restart = _RESTART if from_step is None else _RESTART.values(_NEXT_GENERATION)
    tx.run(restart, id=row.id)
    scheduling.wake(tx, [row], "retry")


def _cleared(records: Mapping[str, Row], from_step: str | None) -> list[Row]:
    """The undos, and all from `from_step` on. That must include every step that was undone."""
    if from_step is not None and from_step not in records:
        raise UsageError(
            f"The execution has recorded no key {from_step!r}."
            f"{did_you_mean(from_step, map(show_key, records))} See executions.get(id).steps."
        )
    first = float("inf") if from_step is None else records[from_step].position
    undos = [record for record in records.values() if record.kind == Kind.UNDO]
    undone = [records[split(undo.key)[0]] for undo in undos if undo.status == StepStatus.COMPLETED]
    if undone and (earliest := min(undone, key=lambda step: step.position)).position < first:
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
    .values(**_NEXT_GENERATION, **args(executions, "arguments", "route"), retries=0)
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
    records = tx.run(_OUTLINE, id=claim.id).all()
    kept = {row.key: turns.get(row.key, row.spent) for row in records if _carries_over(row, read)}

    def is_kept(row: Row) -> bool:
        key, turn = split(row.key)
        return key in kept and (not turn or int(turn) > kept[key])

    forget(tx, claim.id, [row for row in records if not is_kept(row)])
    tx.run_each(_CARRY, ({"id": claim.id, "key": key, "spent": n} for key, n in kept.items()))
    tx.run(_CONTINUE, id=claim.id, token=claim.token, arguments=fresh.arguments, route=fresh.route)
    scheduling.hand_over(tx, [claim])
    return True


def _carries_over(row: Row, read: Collection[str]) -> bool:
    if row.kind == Kind.EVENT:
        return row.status == StepStatus.COMPLETED and row.key not in read
    return row.kind in (Kind.STREAM, Kind.CANCEL_ON) and row.status == StepStatus.WAITING
