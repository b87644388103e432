"""Dispatching stored events, oldest first and in batches.

Dispatchers work side by side, each on the events that it has locked. To keep every execution's
events in order, each also offers its executions the earlier events that others still hold.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Sequence

import sqlalchemy as sa

from celery_durable.backends.db.database import Database, Tx, transaction
from celery_durable.backends.db.sql import arg, args, many
from celery_durable.backends.events.receipts import read_receipt
from celery_durable.backends.schema import events
from celery_durable.backends.waits.delivery import (
    EVENTS,
    PENDING,
    StoredEvent,
    deliver,
    lock_executions,
    read_events,
    with_earlier,
)
from celery_durable.backends.waits.index import buckets_of, subscribers, subscribers_after
from celery_durable.backends.waits.settlements import RAISE_VERSION
from celery_durable.backends.waits.triggers import fire_triggers
from celery_durable.core.events import is_defined
from celery_durable.core.records import Receipt
from celery_durable.core.states import EventStatus

V = events.c

BATCH_EVENTS = 100
BATCH_EXECUTIONS = 250
#: Every dispatch also reads the unfinished fan-outs, so their number must stay small.
_MOST_FAN_OUTS = 8

_FANNING = V.fanned_bucket.is_not(None)
_OLDEST = sa.select(V.seq).where(PENDING).order_by(V.seq).limit(1).correlate(None).scalar_subquery()
_NEXT_BATCH = (
    EVENTS.add_columns(_OLDEST.label("oldest"))
    .where(PENDING, ~_FANNING)
    .limit(arg("limit", sa.Integer))
    .with_for_update(skip_locked=True)
)
_THIS = EVENTS.where(PENDING, V.seq == arg("seq")).with_for_update()
_THIS_FAN_OUT = _THIS.where(_FANNING).with_for_update(skip_locked=True)
_FAN_OUTS = sa.select(V.seq).where(PENDING, _FANNING, V.seq < arg("seq")).order_by(V.seq)
_DONE = (
    events.update()
    .where(V.seq.in_(many("seqs")))
    .values(**args(events, "status", "error", "checked"), due_at=None)
)
_ADVANCE = (
    events.update()
    .where(V.seq == arg("seq"))
    .values(args(events, "fanned_bucket", "fanned_execution"))
)


def dispatch_event(db: Database, seq: int) -> Receipt:
    """Dispatch until this event is done, beginning with those that were sent before it."""
    dispatch_through(db, seq)
    while (outcome := read_receipt(db, seq)) is None:
        dispatch_one(db, seq)
    return outcome


def dispatch_through(db: Database, seq: int) -> None:
    """Dispatch the events up to this one, except those that another dispatcher has locked."""
    while (reached := dispatch_batch(db)) is not None and reached < seq:
        pass


@transaction
def dispatch_batch(tx: Tx) -> int | None:
    """Locks the oldest free events, then their executions. Gives the last event that it reached."""
    batch = read_events(tx, _NEXT_BATCH, limit=BATCH_EVENTS)
    return _dispatch(tx, batch) if batch else None


@transaction
def dispatch_one(tx: Tx, seq: int) -> None:
    """Waits for the event's lock, and takes it a batch further if there is still work to do."""
    for event in read_events(tx, _THIS, seq=seq):
        if event.row.fanned_bucket is None:
            _dispatch(tx, [event])
        else:
            _fan_out(tx, event)


@transaction
def dispatch_neglected(tx: Tx, seq: int) -> bool:
    """One batch for an event whose message has not come. False if others have locked it all."""
    if fanning := read_events(tx, _THIS_FAN_OUT, seq=seq):
        _fan_out(tx, fanning[0])
    elif batch := read_events(tx, _NEXT_BATCH, limit=BATCH_EVENTS):
        _dispatch(tx, batch)
    else:
        return False
    return True


def _dispatch(tx: Tx, batch: Sequence[StoredEvent]) -> int:
    """Find the batch's executions and offer it to them, halving it while they are too many."""
    buckets = buckets_of(tx, batch)
    while True:
        wanted = {bucket for event in batch for bucket in buckets.get(event.seq, ())}
        targets = subscribers(tx, wanted, BATCH_EXECUTIONS + 1)
        if len(targets) <= BATCH_EXECUTIONS:
            addressees = {event.addressee for event in batch if event.addressee is not None}
            _offer(tx, batch, {*targets, *addressees}, last=True)
            return batch[-1].seq
        if len(batch) == 1:
            return _begin_fan_out(tx, batch[0])
        batch = batch[: len(batch) // 2]


def _begin_fan_out(tx: Tx, event: StoredEvent) -> int:
    unfinished = tx.run(_FAN_OUTS, seq=event.seq).scalars().all()
    if len(unfinished) < _MOST_FAN_OUTS:
        _fan_out(tx, event)
        return event.seq
    for oldest in read_events(tx, _THIS, seq=unfinished[0]):
        _fan_out(tx, oldest)
    return int(unfinished[0])


def _fan_out(tx: Tx, event: StoredEvent) -> None:
    """Offer an event to the next page of its subscribers. Later events need not wait for it."""
    reached = event.row.fanned_bucket or ""
    for bucket in sorted(buckets_of(tx, [event]).get(event.seq, ())):
        after = event.row.fanned_execution if bucket == reached else ""
        if bucket >= reached and (page := subscribers_after(tx, bucket, after, BATCH_EXECUTIONS)):
            _offer(tx, [event], set(page), last=False)
            tx.run(_ADVANCE, seq=event.seq, fanned_bucket=bucket, fanned_execution=page[-1])
            return
    _offer(tx, [event], (), last=True)


def _offer(tx: Tx, batch: Sequence[StoredEvent], targets: Collection[str], *, last: bool) -> None:
    """Lock the targets and deliver to them. With `last`, also mark the events as dispatched."""
    locked = lock_executions(tx, targets)
    # If this is the oldest undispatched event, there is no earlier one to offer first.
    alone = not locked or getattr(batch[-1].row, "oldest", None) == batch[-1].seq
    taken = deliver(tx, locked, batch if alone else with_earlier(tx, batch, batch[-1].seq))
    if not last:
        return
    fire_triggers(tx, batch)
    outcomes: dict[tuple[EventStatus, str | None, bool], list[int]] = defaultdict(list)
    for event in batch:
        tx.post_commit.dispatched[event.seq] = (event.name, event.addressee)
        addressee = locked.get(event.addressee or "")
        if event.rejection:
            status = EventStatus.REJECTED
        elif event.addressee is None or event.seq in taken:
            status = EventStatus.DISPATCHED
        elif addressee is not None and addressee.ended_at is not None:
            status = EventStatus.FINISHED
        else:
            status = EventStatus.BUFFERED
        outcomes[status, event.rejection, event.row.checked or is_defined(event.name)].append(
            event.seq
        )
    # A subscription that is being opened now sees the new version, and reads its inbox again.
    if buffered := {event.addressee for event in batch if event.seq not in taken} & locked.keys():
        tx.run(RAISE_VERSION, ids=list(buffered))
    for (status, error, checked), seqs in outcomes.items():
        tx.run(_DONE, seqs=seqs, status=status, error=error, checked=checked)
