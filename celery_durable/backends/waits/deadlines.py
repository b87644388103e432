"""Polling a wait from its pass: fixing its deadline, and timing it out if that has passed."""

from __future__ import annotations

import sqlalchemy as sa

from celery_durable.backends.db.database import Database, Tx, transaction
from celery_durable.backends.db.sql import Rows, arg
from celery_durable.backends.events.log import ANY_QUEUED, empty_outbox
from celery_durable.backends.executions.checkpoints import (
    THIS_RECORD,
    UNSUBSCRIBE,
    read_record,
    write_record,
)
from celery_durable.backends.executions.claims import (
    lock_claim,
    lock_claim_with,
    peek,
    retry_on_outage,
)
from celery_durable.backends.executions.histories import records
from celery_durable.backends.executions.parks import undecided
from celery_durable.backends.schema import events
from celery_durable.backends.waits.delivery import OWED, catch_up
from celery_durable.backends.waits.dispatch import dispatch_batch, dispatch_through
from celery_durable.backends.waits.settlements import COUNT_TURN
from celery_durable.core.durations import Deadline
from celery_durable.core.keys import split
from celery_durable.core.records import Claim, Group, Record
from celery_durable.core.states import UNSETTLED, Kind, StepStatus

V = events.c

_LAST_IN_TIME = sa.select(V.seq).where(OWED, V.sent_at <= arg("by")).order_by(V.seq.desc()).limit(1)
# Not EXISTS: behind a pooler, statistics from the time of a backlog would make that read them all.
_FIRST_OWED = sa.select(V.seq).where(OWED).order_by(V.seq).limit(sa.literal_column("1"))
_IS_ANY_ON_ITS_WAY = sa.select(sa.or_(ANY_QUEUED, _FIRST_OWED.scalar_subquery().is_not(None)))


@retry_on_outage
def poll(
    db: Database, claim: Claim, record: Record, timeout: Deadline | None, group: Group | None = None
) -> Record:
    """Give the wait as it stands now. A group only times out here: its pass records a winner."""
    record, last_seq = _fix_deadline(db, claim, record, timeout, group)
    if last_seq is None:
        return record
    if _overdue(claim, record):
        dispatch_through(db, last_seq)
        return _deliver_or_expire(db, claim, record, group, last_seq)
    # The event may be among those that wait for a dispatcher. If so, there is no need to park.
    dispatch_batch(db)
    peek(db, claim)
    return next(iter(records(db, claim, [record.key])), record)


def _overdue(claim: Claim, record: Record) -> bool:
    return record.deadline is not None and record.deadline <= claim.now


@transaction
def _fix_deadline(
    tx: Tx, claim: Claim, record: Record, timeout: Deadline | None, group: Group | None
) -> tuple[Record, int | None]:
    """Locks the execution. Also gives the last undispatched event that could still settle it."""

    def read() -> tuple[Rows, Rows | None]:
        found = tx.run(THIS_RECORD, id=claim.id, key=record.key)
        return found, tx.run(_IS_ANY_ON_ITS_WAY, id=claim.id) if tx.is_pipelined else None

    version, (found, on_its_way) = lock_claim_with(tx, claim, read)
    stored = Record(*row) if (row := found.first()) else None
    record = stored or record
    if record.status not in UNSETTLED:
        return record, None
    if record.kind != Kind.MAP:  # Its park has more to do.
        claim.still_open = record.key, version
    if record.deadline is None and timeout is not None:
        record = record._replace(deadline=timeout.counted_from(claim.now))
    if record != stored:
        write_record(tx, claim.id, record)
    last_seq = None
    if record.status == StepStatus.WAITING and (on_its_way is None or on_its_way.scalar()):
        empty_outbox(tx)
        by = record.deadline if _overdue(claim, record) else claim.now
        last_seq = tx.run(_LAST_IN_TIME, id=claim.id, by=by).scalar()
    if last_seq is None and _overdue(claim, record):
        record = _expire(tx, claim, record, group)
    return record, last_seq


@transaction
def _deliver_or_expire(
    tx: Tx, claim: Claim, record: Record, group: Group | None, last_seq: int
) -> Record:
    """Locks the execution. An event sent in time wins, even if a dispatcher has locked it."""
    lock_claim(tx, claim)
    catch_up(tx, claim, last_seq)
    record = read_record(tx, claim.id, record.key) or record
    return _expire(tx, claim, record, group) if record.status in UNSETTLED else record


def _expire(tx: Tx, claim: Claim, record: Record, group: Group | None) -> Record:
    if group is not None and not undecided(tx, claim.id, group):
        return record
    if record.kind == Kind.TURN:
        tx.run(COUNT_TURN, id=claim.id, key=split(record.key)[0])
    elif record.kind == Kind.EVENT:
        tx.run(UNSUBSCRIBE, id=claim.id, key=record.key)
    slept = record.status == StepStatus.SLEEPING
    record = record._replace(status=StepStatus.COMPLETED if slept else StepStatus.TIMED_OUT)
    write_record(tx, claim.id, record)
    return record
