"""Cancelling and retrying an execution from outside."""

from __future__ import annotations

import json

import sqlalchemy as sa

from celery_durable.backends.checkpoints import clear_failures
from celery_durable.backends.claims import HINTED
from celery_durable.backends.database import Database, Tx
from celery_durable.backends.endings import unsubscribe_all
from celery_durable.backends.queries import not_found
from celery_durable.backends.schema import executions, steps
from celery_durable.backends.sql import NOW, Row, arg, args, word
from celery_durable.core.failures import encode_failure
from celery_durable.core.records import Hint
from celery_durable.core.states import ENDED, Status, StepStatus
from celery_durable.errors import ExecutionCancelledError, UsageError

E, S = executions.c, steps.c

_THIS = E.id == arg("id")
_LOCK = (
    sa.select(E.id, E.task, E.route, E.status, E.ending, E.claim, E.blamed, E.restarts)
    .where(_THIS)
    .with_for_update()
)
_FLAG = (
    executions.update()
    .where(_THIS)
    .values(ending=word(Status.CANCELLED), version=E.version + 1, **args(executions, "error"))
)
_CANCEL = _FLAG.values(**HINTED, status=word(Status.CANCELLED), awaiting=None, ended_at=NOW)


def _lock(tx: Tx, execution_id: str) -> Row:
    row = tx.run(_LOCK, id=execution_id).first()
    if row is None:
        raise not_found(tx, execution_id)
    return row


def cancel(db: Database, execution_id: str, reason: str | None) -> Status | None:
    """Locks the execution. Gives its new status, or None if it had already ended."""
    attempted = False

    def unit(tx: Tx) -> Status | None:
        nonlocal attempted
        row = _lock(tx, execution_id)
        if row.status in ENDED:
            # Ended by an earlier attempt, if the reply to its commit was lost.
            return Status.CANCELLED if attempted and row.status == Status.CANCELLED else None
        attempted = True
        return Status(row.status) if row.ending else _cancel(tx, row, reason)

    return db.work(unit)


def _cancel(tx: Tx, row: Row, reason: str | None) -> Status:
    execution_id = row.id
    message = f"The execution {execution_id!r} was cancelled{f': {reason}' if reason else '.'}"
    cancelled = ExecutionCancelledError(message, execution_id=execution_id, reason=reason)
    error = encode_failure(cancelled, tx.db.policy.max_value_bytes)
    if row.claim is not None:
        # The pass keeps its claim, so that the step in flight is still recorded.
        tx.run(_FLAG, id=execution_id, error=error)
        return Status.RUNNING
    tx.run(_CANCEL, id=execution_id, error=error, grace=tx.db.redeliver_after)
    unsubscribe_all(tx, execution_id)
    tx.hints.append(Hint(row.id, row.task, row.route))
    return Status.CANCELLED


_RESTART = (
    executions.update()
    .where(_THIS)
    .values(
        **HINTED,
        **dict.fromkeys(("ending", "error", "blamed", "claim", "ended_at")),
        status=word(Status.PENDING),
        retries=0,
        recoveries=0,
        restarts=E.restarts + 1,
    )
)
_RESCAN = (
    steps.update()
    .where(S.execution_id == arg("id"), S.status == word(StepStatus.WAITING), S.event.is_not(None))
    .values(scanning=True)
)


def retry(db: Database, execution_id: str) -> Hint:
    """Locks the execution. Its open waits will catch up on the events sent since it ended."""
    restarts: int | None = None

    def unit(tx: Tx) -> Hint:
        nonlocal restarts
        row = _lock(tx, execution_id)
        # The count has risen if an earlier attempt was committed, and its reply was lost.
        if restarts in (None, row.restarts):
            restarts = row.restarts
            _restart(tx, row)
        return Hint(row.id, row.task, row.route)

    return db.work(unit)


def _restart(tx: Tx, row: Row) -> None:
    execution_id = row.id
    if row.status not in (Status.FAILED, Status.CANCELLED):
        raise UsageError(
            f"The execution {execution_id!r} is {row.status}. Only a failed or cancelled one can "
            "be retried."
        )
    clear_failures(tx, execution_id, json.loads(row.blamed or "[]"))
    tx.run(_RESCAN, id=execution_id)
    tx.run(_RESTART, id=execution_id, grace=tx.db.redeliver_after)
