"""Deciding that an execution is cancelled or fails, ending it, and noting that Celery was told."""

from __future__ import annotations

import json
from collections.abc import Collection

import sqlalchemy as sa

from celery_durable.backends.db.database import Database, Tx, autocommit, transaction
from celery_durable.backends.db.sql import Row, arg, args, later, word
from celery_durable.backends.executions import scheduling
from celery_durable.backends.executions.claims import HELD, lock_claim, retry_on_outage
from celery_durable.backends.schema import executions, steps
from celery_durable.core.records import Claim
from celery_durable.core.states import ENDED, Status
from celery_durable.errors import ExecutionCancelledError, ExecutionNotFoundError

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


def lock_execution(tx: Tx, execution_id: str) -> Row:
    row = tx.run(_LOCK, id=execution_id).first()
    if row is None:
        raise not_found(tx, execution_id)
    return row


@transaction
def cancel_execution(tx: Tx, execution_id: str, reason: str | None) -> Status | None:
    """Locks the execution, then its descendants. Gives its new status, or None if it had ended."""
    status = lock_execution(tx, execution_id).status
    was_live = tx.first_seen("status", status) not in ENDED
    if status not in ENDED:
        return cancel_tree(tx, execution_id, reason)
    # If it was live, an earlier attempt has ended it, and the reply to that commit was lost.
    return Status.CANCELLED if was_live and status == Status.CANCELLED else None


def cancel_tree(tx: Tx, execution_id: str, reason: str | None) -> Status:
    status = _cancel(tx, lock_execution(tx, execution_id), reason)
    parents = [execution_id]
    while parents:
        parent = parents.pop()
        for child in sorted(tx.run(_CHILDREN, id=parent).scalars()):
            _cancel(tx, lock_execution(tx, child), f"its parent {parent!r} was cancelled")
            parents.append(child)
    return status


def _cancel(tx: Tx, row: Row, reason: str | None) -> Status:
    if row.ending or row.status in ENDED:
        return Status(row.status)
    message = f"The execution {row.id!r} was cancelled{f': {reason}' if reason else '.'}"
    cancelled = ExecutionCancelledError(message, execution_id=row.id, reason=reason)
    error = tx.db.values.dump_failure(cancelled)
    tx.run(_FLAG, id=row.id, error=error)
    if row.claim is not None:
        # The pass keeps its claim, so that the step in flight is recorded and can be undone.
        return Status.RUNNING
    if tx.run(_HAS_UNDOS, id=row.id).first():
        scheduling.wake(tx, [row])
        return Status.PENDING
    scheduling.end(tx, [scheduling.End(row, Status.CANCELLED, None, error)])
    return Status.CANCELLED


_MARK_FAILING = (
    executions.update()
    .where(HELD)
    .values(ending=word(Status.FAILED), **args(executions, "error", "blamed"))
)


@retry_on_outage
@transaction
def mark_failing(tx: Tx, claim: Claim, error: str, blamed: Collection[str]) -> None:
    """Locks the execution. It ends only after its undos."""
    lock_claim(tx, claim)
    if not claim.ending:
        keys = json.dumps(sorted(blamed))
        tx.run(_MARK_FAILING, id=claim.id, token=claim.token, error=error, blamed=keys)
        claim.ending, claim.error = Status.FAILED, error


@retry_on_outage
def finish(
    db: Database, claim: Claim, status: Status, result: str | None, subscribed: bool
) -> bool:
    """Locks the execution. One statement, unless there is a subscription or a parent."""

    def unit(tx: Tx) -> bool:
        error = claim.error if result is None else None
        [ended] = scheduling.end(tx, [scheduling.End(claim, status, result, error, subscribed)])
        if not ended:
            lock_claim(tx, claim)  # Raises if the claim is lost, and else learns of the cancel.
        return ended

    # Whatever else `scheduling.end` writes must commit with the end.
    finished = db.work(unit, atomic=subscribed or claim.parent_id is not None)
    if finished:
        claim.status, claim.result = status, result
    return finished


_RELEASE = executions.update().where(HELD).values(claim=None)
_REPORTED = _RELEASE.values(run_at=None, due_at=None)
_POSTPONE = _RELEASE.values(
    run_at=later("after"), due_at=later("after"), **args(executions, "canvas")
)


@retry_on_outage
@autocommit
def mark_reported(tx: Tx, claim: Claim) -> None:
    tx.run(_REPORTED, id=claim.id, token=claim.token)


@retry_on_outage
@autocommit
def postpone_report(tx: Tx, claim: Claim, after: int) -> None:
    """Keep what is left of the claim's canvas, to be reported later."""
    tx.run(_POSTPONE, id=claim.id, token=claim.token, after=after, canvas=claim.canvas)


def not_found(tx: Tx, execution_id: str) -> ExecutionNotFoundError:
    return ExecutionNotFoundError(
        f"There is no execution {execution_id!r} in {tx.db.shown_url}. Check the id and the "
        "store; ended executions are removed after durable_retention.",
        execution_id=execution_id,
    )
