"""Dispatching stored events, oldest first and in batches.

Dispatchers work side by side, each on the events that it has locked. To keep every execution's
events in order, each also offers its executions the earlier events that others still hold.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

import sqlalchemy as sa

from celery_durable.backends.db.database import Database, Tx, autocommit, transaction
from celery_durable.backends.db.sql import NOW, arg, args, many
from celery_durable.backends.events.log import CHOSEN
from celery_durable.backends.events.receipts import read_receipt, receipt_of
from celery_durable.backends.executions.holds import ANY_HELD, hold, is_wary
from celery_durable.backends.schema import events, matches, subscriptions
from celery_durable.backends.waits.delivery import (
    EVENTS,
    PENDING,
    UNFINISHED,
    StoredEvent,
    read_events,
)
from celery_durable.backends.waits.index import buckets_of, subscribers, subscribers_after
from celery_durable.backends.waits.lone import dispatch_lone
from celery_durable.backends.waits.offers import mark_dispatched, offer, out_of_reach, without_held
from celery_durable.backends.waits.refused import past_refusals, taking, without_refused
from celery_durable.backends.waits.triggers import fire_triggers
from celery_durable.core.records import Receipt

V, M, B = events.c, matches.c, subscriptions.c

BATCH_EVENTS = 100
BATCH_EXECUTIONS = 250
#: Every dispatch also reads the unfinished fan-outs, so their number must stay small.
_MOST_FAN_OUTS = 8
#: Another dispatcher that keeps an event for this long is taken to be frozen.
RIVAL_SECONDS = 5

_FANNING = V.fanned_bucket.is_not(None)
# Left to itself, MySQL may walk all events in order, from the first.
_BY_STATUS = (events, "FORCE INDEX (durable_events_pending)", "mysql")
_ALL_PENDING = sa.select(V.seq).with_hint(*_BY_STATUS).where(PENDING)
_OLDEST = _ALL_PENDING.order_by(V.seq).limit(1).correlate(None).scalar_subquery()
_TO_DISPATCH = EVENTS.add_columns(ANY_HELD.label("any_held")).where(PENDING, UNFINISHED)
_NEXT_BATCH = (
    _TO_DISPATCH.add_columns(_OLDEST.label("oldest"))
    .with_hint(*_BY_STATUS)
    .where(~_FANNING)
    .limit(arg("limit", sa.Integer))
    .with_for_update(skip_locked=True)
)
_THIS = _TO_DISPATCH.where(V.seq == arg("seq")).with_for_update()
_THIS_IF_FREE = _THIS.with_for_update(skip_locked=True)
_THIS_FAN_OUT = _THIS_IF_FREE.where(_FANNING)
_OVERDUE_FAN_OUT = (
    _TO_DISPATCH.with_hint(*_BY_STATUS)
    .where(_FANNING, V.due_at + 0 <= NOW)
    .limit(1)
    .with_for_update(skip_locked=True)
)
_FAN_OUTS = (
    sa.select(V.seq).where(PENDING, UNFINISHED, _FANNING, V.seq < arg("seq")).order_by(V.seq)
)
_ADVANCE = (
    events.update()
    .where(V.seq == arg("seq"))
    .values(args(events, "fanned_bucket", "fanned_execution"))
)


def dispatch_event(db: Database, seq: int) -> Receipt:
    """Dispatch until this event is done, beginning with those that were sent before it."""
    return dispatch_lone(db, seq) or dispatch_in_order(db, seq)


def dispatch_in_order(db: Database, seq: int) -> Receipt:
    """`dispatch_event`, for an event that is unlikely to be lone."""
    dispatch_through(db, seq)
    while (outcome := read_receipt(db, seq)) is None:
        if not dispatch_one(db, seq):
            return read_receipt(db, seq) or receipt_so_far(db, seq) or dispatch_in_order(db, seq)
    return outcome


_SO_FAR = sa.select(
    V.event_id,
    sa.select(sa.func.count()).where(M.event_seq == V.seq, M.rejection.is_(None)).scalar_subquery(),
    CHOSEN,
).where(PENDING, V.seq == arg("seq"))
_SO_FAR_IF_HELD = _SO_FAR.where(V.due_at.is_(None))


@autocommit
def receipt_so_far(tx: Tx, seq: int, *, only_if_held: bool = False) -> Receipt | None:
    """For an event that a lock holds up. A sweeper will finish its dispatch."""
    for event_id, matched, chosen in tx.run(_SO_FAR_IF_HELD if only_if_held else _SO_FAR, seq=seq):
        return receipt_of(event_id, "delivered" if matched else "queued", matched, chosen)
    return None


def dispatch_through(db: Database, seq: int) -> None:
    """Dispatch the events up to this one, except those that another dispatcher has locked."""
    while (reached := dispatch_batch(db)) is not None and reached < seq:
        pass


@transaction
def dispatch_one(tx: Tx, seq: int) -> bool:
    """Waits for the event's lock, and takes it a batch further. False if it can do nothing."""
    query = _THIS_IF_FREE if is_wary(tx, "events", RIVAL_SECONDS) else _THIS
    for event in (found := read_events(tx, query, seq=seq)):
        if event.row.fanned_bucket is None:
            _dispatch(tx, [event])
        else:
            _fan_out(tx, event)
    return bool(found)


@past_refusals(dispatch_one)
@transaction
def dispatch_batch(tx: Tx) -> int | None:
    """Locks the oldest free events, then their executions. Gives the last event that it reached."""
    batch = taking(read_events(tx, without_refused(tx, _NEXT_BATCH), limit=BATCH_EVENTS))
    return _dispatch(tx, batch) if batch else None


@past_refusals(dispatch_one)
@transaction
def dispatch_neglected(tx: Tx, seq: int) -> bool:
    """One batch for an event whose message has not come. False if others have locked it all."""
    # One that is refused stays the most neglected, and would hide every fan-out behind it.
    query = _OVERDUE_FAN_OUT if seq in tx.db.refused_events.current() else _THIS_FAN_OUT
    if fanning := taking(read_events(tx, without_refused(tx, query), seq=seq)):
        _fan_out(tx, fanning[0])
    elif batch := taking(read_events(tx, without_refused(tx, _NEXT_BATCH), limit=BATCH_EVENTS)):
        _dispatch(tx, batch)
    else:
        return False
    return True


def _dispatch(tx: Tx, batch: Sequence[StoredEvent]) -> int:
    """Find the batch's executions and offer it to them, halving it while they are too many."""
    buckets = buckets_of(tx, batch)
    while True:
        wanted = {bucket for event in batch for bucket in buckets.get(event.seq, ())}
        found = subscribers(tx, batch, wanted, BATCH_EXECUTIONS + 1)
        if len(found) <= BATCH_EXECUTIONS:
            break
        if len(batch) == 1:
            return _begin_fan_out(tx, batch[0])
        batch = batch[: len(batch) // 2]
    targets = {*found, *(event.addressee for event in batch if event.addressee is not None)}
    if away := out_of_reach(tx, batch, targets):
        hold(tx, _concerned(tx, batch, buckets, away))
    locked, taken = offer(tx, batch, targets - away)
    fire_triggers(tx, batch)
    mark_dispatched(tx, without_held(tx, batch) if away else batch, locked, taken)
    return batch[-1].seq


_IN_BUCKETS = sa.select(B.bucket, B.execution_id).where(
    B.bucket.in_(many("buckets")), B.execution_id.in_(many("ids"))
)


def _concerned(
    tx: Tx, batch: Sequence[StoredEvent], buckets: Mapping[int, set[str]], ids: Collection[str]
) -> set[tuple[str, int]]:
    """Which of these executions each event is for."""
    seqs = defaultdict(list)
    for event in batch:
        for bucket in buckets.get(event.seq, ()):
            seqs[bucket].append(event.seq)
    subscribed = tx.run(_IN_BUCKETS, buckets=list(seqs), ids=list(ids)).all() if seqs else ()
    pairs = {(execution_id, seq) for bucket, execution_id in subscribed for seq in seqs[bucket]}
    return pairs | {(str(each.addressee), each.seq) for each in batch if each.addressee in ids}


def _begin_fan_out(tx: Tx, event: StoredEvent) -> int:
    unfinished = tx.run(_FAN_OUTS, seq=event.seq).scalars().all()
    if len(unfinished) >= _MOST_FAN_OUTS:
        for oldest in read_events(tx, _THIS_IF_FREE if is_wary(tx) else _THIS, seq=unfinished[0]):
            event = oldest
    _fan_out(tx, event)
    return event.seq


def _fan_out(tx: Tx, event: StoredEvent) -> None:
    """Offer an event to the next page of its subscribers. Later events need not wait for it."""
    reached = event.row.fanned_bucket or ""
    for bucket in sorted(buckets_of(tx, [event]).get(event.seq, ())):
        after = event.row.fanned_execution if bucket == reached else ""
        if bucket < reached:
            continue
        if page := subscribers_after(tx, event, bucket, after, BATCH_EXECUTIONS):
            away = out_of_reach(tx, [event], page)
            hold(tx, ((execution_id, event.seq) for execution_id in away))
            offer(tx, [event], set(page) - away)
            tx.run(_ADVANCE, seq=event.seq, fanned_bucket=bucket, fanned_execution=page[-1])
            return
    fire_triggers(tx, [event])
    mark_dispatched(tx, without_held(tx, [event]), {}, ())
