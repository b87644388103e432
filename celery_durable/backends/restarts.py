"""Starting over: `executions.retry`, and `continue_as_new`."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from contextlib import nullcontext

from celery_durable.backends.db.database import Tx, transaction
from celery_durable.backends.db.row_locks import without_gap_locks
from celery_durable.backends.db.sql import Row, args
from celery_durable.backends.executions import backlogs, retries, scheduling
from celery_durable.backends.executions.checkpoints import THIS_STEP, forget
from celery_durable.backends.executions.claims import HELD, lock_claim, retry_on_outage
from celery_durable.backends.executions.endings import lock_execution
from celery_durable.backends.executions.labels import replace_if_held
from celery_durable.backends.limits.permits import drop_tickets
from celery_durable.backends.merges import mail
from celery_durable.backends.merges.starts import take_value_back
from celery_durable.backends.output.appending import NEXT_EPOCH, forget_marks
from celery_durable.backends.schema import executions, steps
from celery_durable.backends.waits.delivery import catch_up
from celery_durable.core.keys import TASK_KEY, split
from celery_durable.core.records import CARRIED, Claim, NextRun
from celery_durable.core.states import Kind, Status, StepStatus
from celery_durable.errors import UsageError

E, S = executions.c, steps.c


@transaction
def retry_execution(
    tx: Tx, execution_id: str, from_step: str | None = None, restarts: int | None = None
) -> bool:
    """Locks the execution. Its open waits will catch up on the events sent since it ended.

    False if the caller has seen it with these `restarts`, and it has been restarted since.
    """
    row = lock_execution(without_gap_locks(tx), execution_id)
    if row.restarts != tx.first_seen("restarts", row.restarts):
        return True  # An earlier attempt was committed, and its reply was lost.
    if restarts is not None and row.restarts > restarts:
        return False
    retry_locked(tx, row, from_step)
    return True


def retry_locked(tx: Tx, row: Row, from_step: str | None) -> None:
    if row.status not in (Status.FAILED, Status.CANCELLED):
        raise UsageError(
            f"The execution {row.id!r} is {row.status}. Only a failed or cancelled one can be "
            "retried."
        )
    if row.merge is not None:
        take_value_back(tx, row)
    tx = without_gap_locks(tx)
    with mail.keeping_unread(tx, row.id) if row.merge and from_step else nullcontext():
        retries.restart(tx, row, from_step)


_CARRY = (
    steps.update()
    .where(THIS_STEP)
    .values(**args(steps, "spent"), position=CARRIED, awaited_by=None)
)
_CONTINUE = (
    executions.update()
    .where(HELD)
    .values(
        **retries.NEXT_GENERATION,
        **args(executions, "arguments", "route"),
        epoch=NEXT_EPOCH,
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

    forgotten = [row for row in records if not is_kept(row)]
    if claim.merge is not None:
        mail.before_forgetting(tx, claim, forgotten, turns)
    forget(tx, claim.id, forgotten)
    forget_marks(tx, claim)
    tx.run_each(_CARRY, ({"id": claim.id, "key": key, "spent": n} for key, n in kept.items()))
    tx.run(_CONTINUE, id=claim.id, token=claim.token, arguments=fresh.arguments, route=fresh.route)
    replace_if_held(tx, claim, fresh.labels)
    claim.unread = None
    if claim.limited:
        drop_tickets(tx, claim, lambda key: key != TASK_KEY)
    scheduling.hand_over(tx, [claim])
    return True


def _carries_over(row: Row, read: Collection[str]) -> bool:
    if row.kind == Kind.EVENT:
        return row.status == StepStatus.COMPLETED and row.key not in read
    return row.kind in (Kind.STREAM, Kind.CANCEL_ON) and row.status == StepStatus.WAITING
