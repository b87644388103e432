"""Looking at a wait from inside its pass: fixing its deadline, and timing it out."""

from __future__ import annotations

import sqlalchemy as sa

from celery_durable.backends.db.database import Database, Tx, transaction
from celery_durable.backends.db.sql import arg
from celery_durable.backends.executions.checkpoints import read_record, records, write_record
from celery_durable.backends.executions.claims import fence, patient, peek
from celery_durable.backends.executions.parks import undecided
from celery_durable.backends.outbox import admit_committed
from celery_durable.backends.schema import events
from celery_durable.backends.waits.delivery import (
    PENDING,
    deliver,
    lock_executions,
    with_earlier,
)
from celery_durable.backends.waits.dispatch import dispatch_batch, dispatch_through
from celery_durable.backends.waits.settlements import FILL, UNSUBSCRIBE
from celery_durable.core.durations import Deadline
from celery_durable.core.keys import split
from celery_durable.core.records import Claim, Group, Record
from celery_durable.core.states import UNSETTLED, Kind, StepStatus

V = events.c

_LAST_IN_TIME = (
    sa.select(V.seq).where(PENDING, V.sent_at <= arg("by")).order_by(V.seq.desc()).limit(1)
)


@patient
def poll(
    db: Database, claim: Claim, record: Record, timeout: Deadline | None, group: Group | None = None
) -> Record:
    """A group's record is only ever timed out here: the pass itself records how it was decided."""
    record, horizon = _arm(db, claim, record, timeout, group)
    if horizon is None:
        return record
    if _overdue(claim, record):
        dispatch_through(db, horizon)
        return _expire_after_all(db, claim, record, group, horizon)
    # The event may be among those that wait for a dispatcher. If so, there is no need to park.
    dispatch_batch(db)
    peek(db, claim)
    return next(iter(records(db, claim, [record.key])), record)


def _overdue(claim: Claim, record: Record) -> bool:
    return record.deadline is not None and record.deadline <= claim.now


@transaction
def _arm(
    tx: Tx, claim: Claim, record: Record, timeout: Deadline | None, group: Group | None
) -> tuple[Record, int | None]:
    """Locks the execution. Also gives the last undispatched event that could still settle it."""
    fence(tx, claim)
    stored = read_record(tx, claim.id, record.key)
    record = stored or record
    if record.status not in UNSETTLED:
        return record, None
    if record.deadline is None and timeout is not None:
        record = record._replace(deadline=timeout.counted_from(claim.now))
    if record != stored:
        write_record(tx, claim.id, record)
    horizon = None
    if record.status == StepStatus.WAITING:
        admit_committed(tx)
        by = record.deadline if _overdue(claim, record) else claim.now
        horizon = tx.run(_LAST_IN_TIME, by=by).scalar()
    if horizon is None and _overdue(claim, record):
        record = _expire(tx, claim, record, group)
    return record, horizon


@transaction
def _expire_after_all(
    tx: Tx, claim: Claim, record: Record, group: Group | None, horizon: int
) -> Record:
    """Locks the execution. An event sent in time wins, even if a dispatcher has it in hand."""
    deliver(tx, lock_executions(tx, [claim.id]), with_earlier(tx, (), horizon))
    fence(tx, claim)
    record = read_record(tx, claim.id, record.key) or record
    return _expire(tx, claim, record, group) if record.status in UNSETTLED else record


def _expire(tx: Tx, claim: Claim, record: Record, group: Group | None) -> Record:
    if group is not None and not undecided(tx, claim.id, group):
        return record
    if record.kind == Kind.TURN:
        tx.run(FILL, id=claim.id, key=split(record.key)[0])
    elif record.kind == Kind.EVENT:
        tx.run(UNSUBSCRIBE, id=claim.id, key=record.key)
    slept = record.status == StepStatus.SLEEPING
    record = record._replace(status=StepStatus.COMPLETED if slept else StepStatus.TIMED_OUT)
    write_record(tx, claim.id, record)
    return record
