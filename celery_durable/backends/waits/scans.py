"""Offering a wait the events that are already stored, in the order sent.

Dispatchers pass over a wait while it is `scanning`, or a new event could settle it ahead of an old
one. So a long scan can take many short transactions, and can begin again after a crash.
"""

from __future__ import annotations

import heapq
import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from celery_durable.backends.db.database import Database, Tx, transaction
from celery_durable.backends.db.sql import many, word
from celery_durable.backends.executions.checkpoints import THIS_STEP, read_record
from celery_durable.backends.executions.claims import lock_claim
from celery_durable.backends.schema import events, steps
from celery_durable.backends.waits.arrears import release_for
from celery_durable.backends.waits.broadcasts import Broadcasts, events_numbered
from celery_durable.backends.waits.delivery import (
    UNDISPATCHED_UP_TO,
    StoredEvent,
    deliver,
    in_order,
    lock_executions,
    read_events,
)
from celery_durable.backends.waits.dispatch import BATCH_EVENTS, dispatch_through
from celery_durable.backends.waits.inbox import Inbox
from celery_durable.core.filters.patterns import patterns_of
from celery_durable.core.records import Claim, Interest, Record
from celery_durable.core.states import KEPT, EventStatus, Kind, StepStatus
from celery_durable.errors import StoreUnavailableError

V = events.c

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
    """Give the wait once it is settled, or has been offered all that is stored."""
    patterns = [] if interest.addressed_only else patterns_of(interest.filter)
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
        if record.scanning and inbox.to_shelve:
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
        if inbox.to_shelve or len(taken) >= _MOST_TAKEN:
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
    seqs = [event.seq for event in part if event.seq in taken and event.row.status in KEPT]
    if seqs:
        tx.run(_TAKEN, seqs=seqs)
    return taken
