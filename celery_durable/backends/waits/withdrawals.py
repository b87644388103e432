"""Waits that an async body has given up, by cancelling its `wait_for_event`."""

from __future__ import annotations

import sqlalchemy as sa

from celery_durable.backends.db.database import Tx, transaction
from celery_durable.backends.db.sql import NOW, arg, word
from celery_durable.backends.executions.checkpoints import THIS_STEP, UNSUBSCRIBE, forget
from celery_durable.backends.executions.claims import lock_claim, retry_on_outage
from celery_durable.backends.schema import steps
from celery_durable.backends.waits.delivery import catch_up
from celery_durable.backends.waits.returns import give_back
from celery_durable.core.records import Claim, Record
from celery_durable.core.states import StepStatus

S = steps.c

_WAIT = sa.select(S.key, S.status, S.event, S.event_seq).where(THIS_STEP)
_CLOSE = (
    steps.update()
    .where(THIS_STEP)
    .values(status=word(StepStatus.CLOSED), scanning=False, updated_at=NOW)
    .values(dict.fromkeys(("result", "seen", "event_seq", "event_id", "sent_at")))
)
_SEARCH_AGAIN = (
    steps.update()
    .where(S.execution_id == arg("id"), S.status == word(StepStatus.WAITING))
    .where(S.event == arg("name", S.event.type))
    .values(scanning=True)
)


@retry_on_outage
@transaction
def withdraw_wait(tx: Tx, claim: Claim, record: Record) -> bool:
    """Locks the execution."""
    lock_claim(tx, claim)
    catch_up(tx, claim)
    this = {"id": claim.id, "key": record.key}
    wait = tx.run(_WAIT, **this).one()
    tx.run(_CLOSE, **this)
    tx.run(UNSUBSCRIBE, **this)
    if wait.event_seq is not None:
        give_back(tx, claim.id, [wait])
        tx.run(_SEARCH_AGAIN, id=claim.id, name=wait.event)
    # If it is closed already, the reply to this very call was lost.
    return wait.event_seq is not None or wait.status == StepStatus.CLOSED


@retry_on_outage
@transaction
def forget_wait(tx: Tx, claim: Claim, record: Record) -> None:
    """Locks the execution."""
    lock_claim(tx, claim)
    forget(tx, claim.id, tx.run(_WAIT, id=claim.id, key=record.key).all())
