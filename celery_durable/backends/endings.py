"""Ending an execution, and noting that Celery has been told."""

from __future__ import annotations

import json
from collections.abc import Collection

import sqlalchemy as sa

from celery_durable.backends.db.database import Database, Tx, autocommit, transaction
from celery_durable.backends.db.sql import NOW, Row, arg, args, later, word
from celery_durable.backends.events.log import insert_event
from celery_durable.backends.executions.claims import HELD, fence, patient
from celery_durable.backends.schema import executions, subscriptions
from celery_durable.core.events import child_event
from celery_durable.core.records import Claim, Envelope
from celery_durable.core.states import Status

E = executions.c

_CONDEMN = (
    executions.update()
    .where(HELD)
    .values(ending=word(Status.FAILED), **args(executions, "error", "blamed"))
)
_FINISH = (
    executions.update()
    .where(HELD, sa.func.coalesce(E.ending, word(Status.COMPLETED)) == arg("status", E.status.type))
    .values(
        **args(executions, "status", "result"),
        error=sa.case((E.ending.is_not(None), E.error)),
        recoveries=0,
        ended_at=NOW,
    )
)
_FINISH_UNREPORTED = _FINISH.values(run_at=None, due_at=None)
_UNSUBSCRIBE = subscriptions.delete().where(subscriptions.c.execution_id == arg("id"))


def unsubscribe_all(tx: Tx, execution_id: str) -> None:
    """Its waits stay recorded as unsettled, so that `executions.retry` can open them again."""
    tx.run(_UNSUBSCRIBE, id=execution_id)


def tell_parent(tx: Tx, child: Claim | Row, result: str | None, error: str | None) -> None:
    """A child's end is an event addressed to its parent, committed with that end."""
    if child.parent_id is not None:
        payload = json.dumps({"result": result, "error": error}, ensure_ascii=False)
        end_id = f"end-{child.restarts}"
        envelope = Envelope(end_id, child_event(child.id), payload, child.parent_id, end_id, True)
        if sent := insert_event(tx, envelope):
            tx.events.append(sent.seq)


@patient
@transaction
def condemn(tx: Tx, claim: Claim, error: str, blamed: Collection[str]) -> None:
    """Locks the execution."""
    fence(tx, claim)
    if not claim.ending:
        keys = json.dumps(sorted(blamed))
        tx.run(_CONDEMN, id=claim.id, token=claim.token, error=error, blamed=keys)
        claim.ending, claim.error = Status.FAILED, error


@patient
def finish(
    db: Database, claim: Claim, status: Status, result: str | None, subscribed: bool
) -> bool:
    """Locks the execution. The lease runs on, so an end that goes unreported is hinted again."""

    statement = _FINISH if claim.reports or status != Status.COMPLETED else _FINISH_UNREPORTED

    def unit(tx: Tx) -> bool:
        if not tx.run(
            statement, id=claim.id, token=claim.token, status=status, result=result
        ).rowcount:
            fence(tx, claim)
            return False
        if subscribed:
            unsubscribe_all(tx, claim.id)
        tell_parent(tx, claim, result, claim.error if result is None else None)
        return True

    finished = db.work(unit, atomic=subscribed or claim.parent_id is not None)
    if finished:
        claim.status, claim.result = status, result
    return finished


_RELEASE = executions.update().where(HELD).values(claim=None)
_REPORTED = _RELEASE.values(run_at=None, due_at=None)
_POSTPONE = _RELEASE.values(
    run_at=later("after"), due_at=later("after"), **args(executions, "canvas")
)


@patient
@autocommit
def mark_reported(tx: Tx, claim: Claim) -> None:
    tx.run(_REPORTED, id=claim.id, token=claim.token)


@patient
@autocommit
def postpone_report(tx: Tx, claim: Claim, after: int) -> None:
    """Keep what is left of the claim's canvas, to be reported later."""
    tx.run(_POSTPONE, id=claim.id, token=claim.token, after=after, canvas=claim.canvas)
