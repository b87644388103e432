"""Giving an execution the events that still wait for a dispatcher, before a wait of its goes."""

from __future__ import annotations

import sqlalchemy as sa

from celery_durable.backends.db.database import Tx
from celery_durable.backends.db.sql import arg, word
from celery_durable.backends.executions.claims import fence
from celery_durable.backends.outbox import admit_committed
from celery_durable.backends.schema import events, steps
from celery_durable.backends.waits.delivery import (
    EVENTS,
    PENDING,
    deliver,
    lock_executions,
    read_events,
)
from celery_durable.core.records import Claim
from celery_durable.core.states import StepStatus

S, V = steps.c, events.c

_PAGE = 100
_NAMES_AWAITED = sa.select(S.event).where(
    S.execution_id == arg("id"), S.status == word(StepStatus.WAITING), S.event.is_not(None)
)
# Left to itself, MySQL may read every event of those names.
_BY_STATUS = EVENTS.with_hint(events, "FORCE INDEX (durable_events_pending)", "mysql")
UNDISPATCHED = _BY_STATUS.where(
    PENDING,
    V.seq > arg("after"),
    sa.or_(V.addressee.is_(None), V.addressee == arg("id")),
    V.name.in_(_NAMES_AWAITED),
).limit(_PAGE)


def catch_up(tx: Tx, claim: Claim) -> None:
    """The caller has locked the execution. A slow dispatcher must not decide what it receives."""
    admit_committed(tx)
    after: int | None = 0
    while after is not None and (page := read_events(tx, UNDISPATCHED, id=claim.id, after=after)):
        deliver(tx, lock_executions(tx, [claim.id]), page)
        fence(tx, claim)  # One of those events may have cancelled it.
        after = page[-1].seq if len(page) == _PAGE else None
