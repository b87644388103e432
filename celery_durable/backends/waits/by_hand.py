"""Sending an event to one wait that a person has picked, and to no other."""

from __future__ import annotations

from typing import NamedTuple

import sqlalchemy as sa

from celery_durable.backends.db.database import Tx, transaction
from celery_durable.backends.db.sql import arg
from celery_durable.backends.events.log import empty_outbox, find_event, insert_event
from celery_durable.backends.executions.checkpoints import THIS_STEP
from celery_durable.backends.executions.endings import not_found
from celery_durable.backends.schema import events, steps
from celery_durable.backends.waits.delivery import (
    EVENTS,
    deliver_undispatched,
    lock_executions,
    read_events,
)
from celery_durable.backends.waits.offers import mark_dispatched
from celery_durable.backends.waits.settlements import Match, settle
from celery_durable.core.filters.matcher import Filter
from celery_durable.core.names import brief
from celery_durable.core.records import Envelope
from celery_durable.core.states import StepStatus

S = steps.c

_WAIT = sa.select(
    *(S.execution_id, S.key, S.kind, S.status, S.position, S.event, S.filter),
    *(S.addressed_only, S.scanning, S.filled, S.awaited_by),
).where(THIS_STEP)
_EVENT = EVENTS.where(events.c.seq == arg("seq"))


class ByHand(NamedTuple):
    #: The event's number, unless there is a `refusal`.
    seq: int = 0
    #: Whether an earlier send had that event id.
    is_repeat: bool = False
    refusal: str | None = None


@transaction
def send_to_wait(tx: Tx, envelope: Envelope, key: str) -> ByHand:
    """Locks the addressee. The event is stored only if it settles that wait.

    A dispatcher would give it to the oldest wait that matches. None sees it before this commit.
    """
    execution_id, the_wait = str(envelope.addressee), f"The wait {brief(key)}"
    if not lock_executions(tx, [execution_id]):
        raise not_found(tx, execution_id)
    if sent := find_event(tx, envelope):
        return ByHand(sent.seq, sent.duplicate)
    empty_outbox(tx)
    for _ in deliver_undispatched(tx, execution_id):  # Those were sent first.
        pass
    locked = lock_executions(tx, [execution_id])
    execution, wait = locked[execution_id], tx.run(_WAIT, id=execution_id, key=key).first()
    is_open = wait is not None and (wait.status, wait.event) == (StepStatus.WAITING, envelope.name)
    if wait is None or not is_open or execution.ending or execution.ended_at is not None:
        return ByHand(refusal=f"{the_wait} is no longer open.")
    if wait.scanning:
        return ByHand(refusal=f"{the_wait} has earlier events to look through. Try again later.")
    if not Filter(wait.filter).matches(tx.db.values.load(envelope.payload, plain=True)):
        return ByHand(refusal=f"{the_wait} has another filter by now.")
    [event] = read_events(tx, _EVENT, seq=insert_event(tx, envelope).seq)
    settle(tx, locked, [Match(event.row, wait)])
    mark_dispatched(tx, [event], locked, [event.seq])
    return ByHand(event.seq)
