"""Opening a subscription, and offering it the events that are already stored."""

from __future__ import annotations

import sqlalchemy as sa

from celery_durable.backends.catching_up import catch_up
from celery_durable.backends.checkpoints import THIS_STEP, read_record, write_record
from celery_durable.backends.claims import fence, patient
from celery_durable.backends.database import Database, Tx, transaction
from celery_durable.backends.delivery import (
    EVENTS,
    PENDING,
    deliver,
    in_order,
    lock_executions,
    read_events,
)
from celery_durable.backends.outbox import admit_committed
from celery_durable.backends.restarting import forget
from celery_durable.backends.schema import events, matches, steps, subscriptions
from celery_durable.backends.settling import UNSUBSCRIBE
from celery_durable.backends.sql import NOW, PerDialect, Query, arg, args, many, word
from celery_durable.backends.starts import insert_execution
from celery_durable.core.failures import encode_failure
from celery_durable.core.interrupts import Unwind
from celery_durable.core.keys import derive, split
from celery_durable.core.records import CARRIED, Claim, Hint, Interest, Record, Start
from celery_durable.core.states import KEPT, EventStatus, Kind, StepStatus
from celery_durable.errors import EventValidationError, IdempotencyConflictError

S, V, M = steps.c, events.c, matches.c

_PAGE = 100

_VALUES = {
    **args(
        steps, "key", "kind", "position", "event", "filter", "addressed_only", "typed", "scanning"
    ),
    "child_id": arg("child_id", S.child_id.type),
    "execution_id": arg("id", S.execution_id.type),
    "status": word(StepStatus.WAITING),
    # Order without clocks: every event committed so far has a number up to this one, and every
    # event sent from now on gets a higher one.
    "since": sa.select(sa.func.coalesce(sa.func.max(V.seq), 0)).scalar_subquery(),
    "earliest": NOW - arg("lookback", sa.BigInteger),
    "created_at": NOW,
    "updated_at": NOW,
}
# From a SELECT: in VALUES, MySQL would lock the newest event, and deadlock with its dispatcher.
_INSERT = PerDialect(
    lambda dialect: dialect.or_ignore(
        dialect.insert(steps).from_select(list(_VALUES), sa.select(*_VALUES.values()))
    ).execution_options(preserve_rowcount=True)
)
_INDEX = PerDialect(
    lambda dialect: dialect.or_ignore(
        dialect.insert(subscriptions).values(
            execution_id=arg("id"), **args(subscriptions, "key", "bucket", "shape")
        )
    )
)
_RENEW = (
    steps.update()
    .where(THIS_STEP)
    .values(args(steps, "position", "event", "filter", "addressed_only", "typed"))
)
_INTEREST = sa.select(S.event, S.filter, S.addressed_only).where(THIS_STEP)
_WITH_TURNS = sa.select(S.key, S.status).where(
    S.execution_id == arg("id"),
    sa.or_(S.key == arg("key"), sa.and_(S.key > arg("after"), S.key < arg("before"))),
)


@patient
def subscribe(
    db: Database, claim: Claim, record: Record, interest: Interest, start: Start | None = None
) -> Record:
    record = _open(db, claim, record, interest, start)
    # Only after the commit: an event whose dispatcher could not see the subscription yet is
    # then certain to be seen by the scan.
    return _scan(db, claim, record, interest) if record.scanning else record


@transaction
def _open(tx: Tx, claim: Claim, record: Record, interest: Interest, start: Start | None) -> Record:
    """Locks the execution. A child is started together with the wait for its end."""
    fence(tx, claim)
    if claim.ending:
        raise Unwind
    admit_committed(tx)
    this = {"id": claim.id, "key": record.key}
    wanted = {
        "event": interest.event,
        "filter": interest.filter.text,
        "addressed_only": interest.addressed_only,
    }
    fields = {**this, **wanted, "typed": interest.typed, "position": record.position}
    fresh = record._replace(scanning=interest.lookback is not None, child_id=start and start.id)
    new = {"kind": fresh.kind, "scanning": fresh.scanning, "child_id": fresh.child_id}
    while not tx.run(_INSERT, **fields, **new, lookback=interest.lookback).rowcount:
        stored = read_record(tx, claim.id, record.key) or record
        if stored.position == CARRIED and tx.run(_INTEREST, **this).one()._asdict() != wanted:
            # The same key, but for other events: what was carried over is not what it is after.
            turns = {"after": derive(record.key, ""), "before": derive(record.key, "z")}
            forget(tx, claim.id, tx.run(_WITH_TURNS, **this, **turns).all())
            continue
        tx.run(_RENEW, **fields)
        fresh, start = stored._replace(position=record.position), None
        if not fresh.scanning:  # Carried over, or this very write, whose reply was lost.
            return fresh
        break
    if start is not None:
        _start_child(tx, start)
    if not interest.addressed_only:
        buckets = interest.filter.buckets(interest.event)
        shape = interest.filter.shape
        tx.run_each(_INDEX, ({**this, "bucket": bucket, "shape": shape} for bucket in buckets))
    return fresh if fresh.scanning else _offer_stored(tx, claim, fresh, interest, _INBOX)


def _start_child(tx: Tx, start: Start) -> None:
    if not insert_execution(tx, start):
        raise IdempotencyConflictError(
            f"The execution {start.id!r} exists already, so it cannot become a child. Give the "
            "signature a new task_id, or none.",
            execution_id=start.id,
        )
    if start.not_before is None:
        tx.hints.append(Hint(start.id, start.task, start.route))


_UNTAKEN = ~sa.exists().where(M.event_seq == V.seq)
_AFTER = V.seq > arg("after")
_INBOX = EVENTS.where(
    V.addressee == arg("id"),
    V.name == arg("event"),
    # A pending one too: its dispatcher may have looked before this execution was started.
    V.status.in_([word(status) for status in (*KEPT, EventStatus.PENDING)]),
    _AFTER,
    _UNTAKEN,
).limit(_PAGE)
_NAMES_AWAITED = sa.select(S.event).where(
    S.execution_id == arg("id"), S.status == word(StepStatus.WAITING), S.event.is_not(None)
)
_EARLIER = EVENTS.where(
    PENDING,
    _AFTER,
    V.seq <= arg("horizon"),
    sa.or_(V.addressee.is_(None), V.addressee == arg("id")),
    V.name.in_(_NAMES_AWAITED),
).limit(_PAGE)
_BROADCASTS = EVENTS.where(
    V.addressee.is_(None),
    V.name == arg("event"),
    V.status.in_([word(EventStatus.DISPATCHED), word(EventStatus.PENDING)]),
    _AFTER,
).limit(_PAGE)
_WINDOW = sa.select(
    S.since,
    sa.select(sa.func.min(V.seq))
    .where(V.name == S.event, V.sent_at >= S.earliest)
    .scalar_subquery(),
).where(THIS_STEP)
_SCANNED = steps.update().where(THIS_STEP).values(scanning=False)
_TAKEN = events.update().where(V.seq.in_(many("seqs"))).values(status=word(EventStatus.DISPATCHED))


@transaction
def _scan(tx: Tx, claim: Claim, record: Record, interest: Interest) -> Record:
    """Locks the execution. Looks back, or catches up on what it missed while it was not open."""
    fence(tx, claim)
    since, looked_back = tx.run(_WINDOW, id=claim.id, key=record.key).one()
    first = min(since + 1, looked_back or since + 1)
    sources = [_INBOX] if interest.addressed_only else [_INBOX, _BROADCASTS.where(V.seq >= first)]
    record = _offer_stored(tx, claim, record, interest, *sources)
    tx.run(_SCANNED, id=claim.id, key=record.key)
    return read_record(tx, claim.id, record.key) or record


def _offer_stored(
    tx: Tx, claim: Claim, record: Record, interest: Interest, *sources: Query
) -> Record:
    """Offer what these queries find, a page at a time, until the wait is settled."""
    after = 0
    while record.status == StepStatus.WAITING:
        this = {"id": claim.id, "event": interest.event, "after": after}
        page = in_order(*(read_events(tx, source, **this) for source in sources))[:_PAGE]
        if not page:
            break
        page = in_order(page, read_events(tx, _EARLIER, **this, horizon=page[-1].seq))[:_PAGE]
        after = page[-1].seq
        taken = deliver(tx, lock_executions(tx, [claim.id]), page, scanning=record.key)
        buffered = {event.seq for event in page if event.row.status in KEPT}
        if seqs := list(buffered & taken):
            tx.run(_TAKEN, seqs=seqs)
        record = read_record(tx, claim.id, record.key) or record
        fence(tx, claim)  # One of those events may have cancelled it.
    return record


_REOPEN = (
    steps.update()
    .where(THIS_STEP)
    .values(
        **dict.fromkeys(("result", "event_seq", "event_id", "sent_at")),
        status=word(StepStatus.WAITING),
        scanning=True,
        updated_at=NOW,
    )
)
_REJECT = (
    matches.update()
    .where(M.event_seq == arg("seq"), M.execution_id == arg("id"), M.key == arg("key"))
    .values(args(matches, "rejection"))
)


@patient
@transaction
def reject(tx: Tx, claim: Claim, record: Record, reason: str) -> Record:
    """Locks the execution. The match stays, so that the same event is not offered again."""
    fence(tx, claim)
    tx.run(_REJECT, id=claim.id, key=split(record.key)[0], seq=record.event_seq, rejection=reason)
    if record.kind == Kind.TURN:  # Its stream goes on with the next.
        error = encode_failure(EventValidationError(reason), tx.db.policy.max_value_bytes)
        write_record(tx, claim.id, record._replace(status=StepStatus.FAILED, error=error))
    else:
        tx.run(_REOPEN, id=claim.id, key=record.key)
    return read_record(tx, claim.id, record.key) or record


@patient
@transaction
def close_wait(tx: Tx, claim: Claim, record: Record) -> Record:
    """Locks the execution. A wait that was settled meanwhile stays so."""
    fence(tx, claim)
    if record.kind == Kind.CANCEL_ON:
        catch_up(tx, claim)
    record = read_record(tx, claim.id, record.key) or record
    if record.status == StepStatus.WAITING:
        record = record._replace(status=StepStatus.CLOSED)
        write_record(tx, claim.id, record)
        tx.run(UNSUBSCRIBE, id=claim.id, key=record.key)
    return record
