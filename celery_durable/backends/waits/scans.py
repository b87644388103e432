"""Offering a wait the events that are already stored, in the order sent.

Dispatchers pass over a wait while it is `scanning`, or a new event could settle it ahead of an old
one. So a long scan can take many short transactions, and can begin again after a crash.

It can also pause. A stream takes from a mailbox only the events that its task asks for, and is left
`scanning`, since the rest may well be for later executions.
"""

from __future__ import annotations

import heapq
import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import sqlalchemy as sa

from celery_durable.backends.db.database import Database, RunAgain, Tx, transaction
from celery_durable.backends.db.sql import arg, many, word
from celery_durable.backends.events import mailboxes
from celery_durable.backends.executions.checkpoints import THIS_STEP, read_record
from celery_durable.backends.executions.claims import lock_claim
from celery_durable.backends.schema import events, steps
from celery_durable.backends.waits.arrears import release_for
from celery_durable.backends.waits.broadcasts import Broadcasts, events_numbered, may_match
from celery_durable.backends.waits.delivery import (
    UNDISPATCHED_UP_TO,
    StoredEvent,
    deliver,
    in_order,
    lock_executions,
    read_events,
)
from celery_durable.backends.waits.dispatch import BATCH_EVENTS, dispatch_through
from celery_durable.backends.waits.inbox import Inbox, mailbox_of
from celery_durable.core.filters.matcher import Filter
from celery_durable.core.filters.patterns import patterns_of
from celery_durable.core.records import Claim, Interest, Record
from celery_durable.core.states import KEPT, EventStatus, Kind, StepStatus
from celery_durable.errors import StoreUnavailableError

S, V = steps.c, events.c

_PAGE = 100
#: A transaction ends once the execution has taken this many events from its inbox.
_MOST_TAKEN = 500
#: A scan that meets this many undispatched events dispatches them, or the next meets them again.
_MOST_UNDISPATCHED = 50

_SCANNED = steps.update().where(THIS_STEP).values(scanning=False)
_TAKEN = events.update().where(V.seq.in_(many("seqs"))).values(status=word(EventStatus.DISPATCHED))


class _Progress(NamedTuple):
    record: Record
    #: False if the transaction ended before all its events were offered.
    is_done: bool
    undispatched: list[int]


def scan(db: Database, claim: Claim, record: Record, interest: Interest) -> Record:
    """Give the wait once it is settled, or has been offered all that is stored, or has paused."""
    if _may_pause(claim, record, interest) and _pauses(db, claim, record, interest):
        return record
    # They would take the filter's values to the database, and find nothing in encrypted text.
    is_blind = interest.addressed_only or db.keyring.seals
    patterns = [] if is_blind else patterns_of(interest.filter)
    try:
        return _scan(db, claim, record, interest, patterns)
    except StoreUnavailableError as error:
        if error.fault != "refusal" or not patterns:
            raise
    # A pattern may be too complex for the server, or outside its encoding. It only saves time.
    return _scan(db, claim, record, interest, [])


def _scan(
    db: Database, claim: Claim, record: Record, interest: Interest, patterns: Sequence[str]
) -> Record:
    inbox, broadcasts = Inbox(claim, interest), None
    older: Iterator[list[int]] = iter(())
    if not interest.addressed_only:
        broadcasts = Broadcasts(db, claim.id, record.key, interest.event, interest.filter, patterns)
        older = broadcasts.older(one_by_one=record.kind != Kind.STREAM)
    found = next(older, [])
    while record.scanning:
        record, is_done, undispatched = _offer(db, claim, record, inbox, broadcasts, found)
        if len(undispatched) >= _MOST_UNDISPATCHED:
            dispatch_through(db, max(undispatched))
            # Some may be held, and a sweeper seldom finds a pass that is this busy unlocked.
            for _ in range(0, len(undispatched), BATCH_EVENTS):
                release_for(db, [claim.id])
        if record.scanning and inbox.must_shelve:
            inbox.shelve(db)
        if record.scanning and is_done:
            found = next(older, [])
    return record


@transaction
def _offer(
    tx: Tx,
    claim: Claim,
    record: Record,
    inbox: Inbox,
    broadcasts: Broadcasts | None,
    found: list[int],
) -> _Progress:
    """Locks the execution. Offers the events up to the last that was `found`, or else all."""
    lock_claim(tx, claim)
    takes_one = record.kind != Kind.STREAM
    seqs = sorted({*found, *(broadcasts.newest(tx) if broadcasts else ())})
    sources = (inbox.events(tx, 1 if takes_one else _PAGE), events_numbered(tx, seqs))
    stored = heapq.merge(*sources, key=lambda event: event.seq)
    offered = itertools.takewhile(lambda event: not found or event.seq <= found[-1], stored)
    after, undispatched, taken = 0, list[int](), set[int]()
    while record.status == StepStatus.WAITING:
        page = list(itertools.islice(offered, 1))
        if not (takes_one and inbox.is_long):  # To ask for a second may mean reading all the rest.
            page += itertools.islice(offered, _PAGE - 1)
        if inbox.must_shelve or len(taken) >= _MOST_TAKEN:
            return _Progress(record, False, undispatched)
        if not page:
            break
        from_inbox = {event.seq for event in page if event.addressee is not None}
        for part in _with_earlier(tx, claim, in_order(page), after):
            taken |= _deliver(tx, claim, record, part) & from_inbox
            undispatched += [each.seq for each in part if each.row.status == EventStatus.PENDING]
        after = page[-1].seq
        record = read_record(tx, claim.id, record.key) or record
        lock_claim(tx, claim)  # One of those events may have cancelled it.
    if not found or record.status != StepStatus.WAITING:
        tx.run(_SCANNED, id=claim.id, key=record.key)
    return _Progress(read_record(tx, claim.id, record.key) or record, True, undispatched)


def _with_earlier(
    tx: Tx, claim: Claim, page: list[StoredEvent], after: int
) -> Iterator[list[StoredEvent]]:
    """Add what dispatchers have yet to offer the execution, so that none of that is overtaken."""
    while page:
        bounds = {"after": after, "last_seq": page[-1].seq}
        earlier = read_events(tx, UNDISPATCHED_UP_TO, id=claim.id, **bounds)
        after = (earlier if len(earlier) == _PAGE else page)[-1].seq
        yield in_order(earlier, (event for event in page if event.seq <= after))
        page = [event for event in page if event.seq > after]


def _deliver(tx: Tx, claim: Claim, record: Record, part: list[StoredEvent]) -> set[int]:
    taken = deliver(tx, lock_executions(tx, [claim.id]), part, scanning=record.key)
    _check_not_erased(tx, [event for event in part if event.seq in taken and not event.addressee])
    kept = [event for event in part if event.seq in taken and event.row.status in KEPT]
    if kept:
        mailboxes.take(tx, [event.seq for event in kept if event.is_in_mailbox], claim.id)
        tx.run(_TAKEN, seqs=[event.seq for event in kept])
    return taken


_STORED = sa.select(V.seq).where(V.seq.in_(many("seqs")))
_KEEP_STORED = _STORED.with_for_update(read=True).with_hint(
    events, "FORCE INDEX (PRIMARY)", "mysql"
)


def _check_not_erased(tx: Tx, taken: Sequence[StoredEvent]) -> None:
    """Broadcasts are read without a lock, so one may have gone before its payload was copied."""
    if taken and tx.db.dialect.row_locks:
        # A dispatcher may hold a pending one while it waits for this execution.
        is_pending = any(event.row.status == EventStatus.PENDING for event in taken)
        found = tx.run(_STORED if is_pending else _KEEP_STORED, seqs=[it.seq for it in taken])
        if len(found.all()) < len(taken):
            raise RunAgain


def _may_pause(claim: Claim, record: Record, interest: Interest) -> bool:
    """With no lookback, every broadcast that it may take is newer than the mailbox's events."""
    is_open_stream = record.kind == Kind.STREAM and record.status == StepStatus.WAITING
    return bool(is_open_stream and interest.turns and not interest.lookback and mailbox_of(claim))


def _pauses(db: Database, claim: Claim, record: Record, interest: Interest) -> bool:
    inbox = Inbox(claim, interest)
    while (has_paused := _fill_turns(db, claim, record, interest, inbox)) is None:
        inbox.shelve(db)
    return has_paused


_FILLED = sa.select(S.filled, S.since).where(THIS_STEP)


@transaction
def _fill_turns(
    tx: Tx, claim: Claim, record: Record, interest: Interest, inbox: Inbox
) -> bool | None:
    """Locks the execution. True if the stream has its turns, and its next event is in the mailbox.

    None if there are events to shelve first.
    """
    lock_claim(tx, claim)
    this, turns = {"id": claim.id, "key": record.key}, interest.turns or 0
    filled, since = tx.run(_FILLED, **this).one()
    page, has_more = list[StoredEvent](), False
    for event in inbox.events(tx, 1):
        if event.seq > since or len(page) == _MOST_TAKEN:
            break
        if may_match(interest.filter, event):
            if has_more := event.is_in_mailbox and filled + len(page) >= turns:
                break
            page.append(event)
    if inbox.must_shelve:
        return None
    for part in _with_earlier(tx, claim, page, 0):
        _deliver(tx, claim, record, part)
    return has_more and tx.run(_FILLED, **this).one().filled >= turns


_PAUSED = sa.select(S.key, S.position, S.filter, S.addressed_only).where(
    *(S.execution_id == arg("id"), S.status == word(StepStatus.WAITING), S.event == arg("event")),
    *(S.kind == word(Kind.STREAM), S.scanning, S.key != arg("key"), S.position < arg("position")),
)


def finish_earlier(db: Database, claim: Claim, record: Record, interest: Interest) -> None:
    """An event goes to the oldest wait that matches, so a paused stream must have had its pick."""
    values = {"id": claim.id, "event": interest.event, "key": record.key}
    found = db.work(
        lambda tx: tx.run(_PAUSED, **values, position=record.position).all(), atomic=False
    )
    for key, position, text, addressed_only in sorted(found, key=lambda row: row.position):
        if _may_overlap(wanted := Filter(text), interest.filter):
            stream = Record(key, Kind.STREAM, StepStatus.WAITING, position, scanning=True)
            scan(db, claim, stream, Interest(interest.event, wanted, None, addressed_only))


def _may_overlap(one: Filter, other: Filter) -> bool:
    return one.shape != other.shape or not set(one.combinations()).isdisjoint(other.combinations())
