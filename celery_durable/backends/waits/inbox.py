"""Finding the events in an execution's inbox that a wait may take, oldest first.

A short inbox is simply read. The first wait that finds a long one sorts its events onto shelves,
by the values that its filter compares. Later waits with filters of that shape read only their own
shelves, so a loop of waits reads each event about once, in whatever order it asks for them.

Shelving goes oldest first, from one reading of the inbox. So no event that is not shelved was sent
before one that is, and a wait need look beyond its shelves only if they have nothing for it.
"""

from __future__ import annotations

import heapq
from collections.abc import Iterator

import sqlalchemy as sa

from celery_durable.backends.db.database import Database, Tx, transaction
from celery_durable.backends.db.sql import arg, is_just, many, word
from celery_durable.backends.events import shelves
from celery_durable.backends.executions.claims import lock_claim
from celery_durable.backends.schema import events, matches
from celery_durable.backends.schema import shelves as shelf_table
from celery_durable.backends.waits.broadcasts import events_numbered, may_match
from celery_durable.backends.waits.delivery import StoredEvent
from celery_durable.core.filters.matcher import bucket_for, keyed_bucket, shape_prefix
from celery_durable.core.merging import Merge
from celery_durable.core.records import Claim, Interest
from celery_durable.core.states import KEPT, EventStatus
from celery_durable.errors import UnreadableValueError

V, M, F = events.c, matches.c, shelf_table.c

#: An inbox with this many events that are not shelved is long.
LONG = 32
_SHELVED_AT_ONCE = 500
_PAGE = 100
#: Up to this many shelves are each read in order. More are read together, and sorted.
_FEW_SHELVES = 8

# Scalar subqueries, which no planner turns into a scan of the other table.
_ANY_MATCH = sa.select(M.event_seq).where(M.event_seq == V.seq).limit(1).scalar_subquery()
_IN_INBOX = sa.and_(
    is_just(V.addressee, "id"),
    V.name == arg("event"),
    # A pending one too: its dispatcher may have looked before this execution was started.
    V.status.in_([word(status) for status in (*KEPT, EventStatus.PENDING)]),
    # One that came after an end is for a retry, and not for a later execution with that id.
    sa.or_(V.status != word(EventStatus.FINISHED), arg("restarts", sa.Integer) > 0),
    _ANY_MATCH.is_(None),
)
_INBOX = (
    sa.select(V.seq)
    .with_hint(events, "FORCE INDEX (durable_events_inbox)", "mysql")
    .where(_IN_INBOX)
)
ANY_IN_INBOX = _INBOX.exists()
_ANY_IN_INBOX = sa.select(ANY_IN_INBOX)
_SHELF_OF_THIS_SHAPE = (
    sa.select(F.event_seq)
    .where(F.event_seq == V.seq, sa.func.substr(F.shelf, 1, 32) == arg("prefix", sa.String))
    .limit(1)
    .scalar_subquery()
)
_UNSHELVED = _INBOX.where(_SHELF_OF_THIS_SHAPE.is_(None))
_IS_STILL_THERE = sa.select(sa.case((_IN_INBOX, 1))).where(V.seq == F.event_seq).scalar_subquery()
_SHELVED = (
    sa.select(F.event_seq, F.shelf, _IS_STILL_THERE.label("is_there"))
    .where(F.event_seq + 0 > arg("after", sa.BigInteger), F.shelf.in_(many("shelves")))
    .order_by(F.event_seq + 0)
    .limit(arg("limit", sa.Integer))
)
_ON_ONE_SHELF = (
    sa.select(*_SHELVED.selected_columns)
    .with_hint(shelf_table, "FORCE INDEX (PRIMARY)", "mysql")
    .where(is_just(F.shelf, "shelf"), F.event_seq > arg("after"))
    .order_by(F.event_seq)
    .limit(arg("limit", sa.Integer))
)


def mailbox_of(claim: Claim) -> str | None:
    return claim.merge and Merge.load(claim.merge).mailbox


class Inbox:
    """One wait's view of its execution's inbox, and of its mailbox if it has one."""

    def __init__(self, claim: Claim, interest: Interest) -> None:
        self._id = claim.id
        addressees = filter(None, (claim.id, mailbox_of(claim)))
        self._piles = [_Pile(claim, interest, addressee) for addressee in addressees]

    @property
    def is_long(self) -> bool:
        return any(pile.is_long for pile in self._piles)

    @property
    def must_shelve(self) -> bool:
        """Whether `events` has stopped short, so that what it gave must not be offered."""
        return any(pile.to_shelve for pile in self._piles)

    def has_any(self, tx: Tx) -> bool:
        return any(pile.has_any(tx) for pile in self._piles)

    def events(self, tx: Tx, page: int) -> Iterator[StoredEvent]:
        """The caller has locked the execution, and has delivered nothing in this transaction."""
        piles = (pile.events(tx, page) for pile in self._piles)
        for event in heapq.merge(*piles, key=lambda event: event.seq):
            event.addressee = self._id
            yield event

    def shelve(self, db: Database) -> None:
        for pile in self._piles:
            if pile.to_shelve:
                pile.shelve(db)


class _Pile:
    """The events of a wait's name that are kept for one addressee."""

    def __init__(self, claim: Claim, interest: Interest, addressee: str) -> None:
        self._claim, self._wanted = claim, interest.filter
        self._name = f"{addressee}\0{interest.event}"
        self._values = {"id": addressee, "event": interest.event, "restarts": claim.restarts}
        self._has_shelved = False
        #: Set if `events` has stopped short, because these are to be shelved first.
        self.to_shelve: list[int] = []

    @property
    def is_long(self) -> bool:
        """Whether a wait of this claim has used its shelves, and none has come to their end."""
        return self._name in self._claim.bookmarks

    def has_any(self, tx: Tx) -> bool:
        return self.is_long or bool(tx.run(_ANY_IN_INBOX, **self._values).scalar())

    def events(self, tx: Tx, page: int) -> Iterator[StoredEvent]:
        self.to_shelve = []
        yield from self._shelved(tx, page)
        prefix = shape_prefix(self._name, self._wanted.shape)
        rest = sorted(tx.run(_UNSHELVED, **self._values, prefix=prefix).scalars())
        if len(rest) >= LONG and not self._has_shelved:
            self.to_shelve = rest
        else:
            self._claim.bookmarks.pop(self._name, None)
            yield from events_numbered(tx, rest)

    def _shelved(self, tx: Tx, page: int) -> Iterator[StoredEvent]:
        # The bookmark spares the walk past what is taken, whose index entries PostgreSQL keeps.
        bookmarks, text = self._claim.bookmarks, self._wanted.text
        after = bookmarks.get(self._name, {}).get(text, 0)
        own = [keyed_bucket(each, tx.db.vault.keyed) for each in self._wanted.buckets(self._name)]
        groups = [[shelf] for shelf in own] if len(own) <= _FEW_SHELVES else [own]
        walks = (self._walk(tx, group, after, page) for group in groups)
        is_first = True
        for event in heapq.merge(*walks, key=lambda event: event.seq):
            if may_match(self._wanted, event):
                if is_first:
                    bookmarks.setdefault(self._name, {})[text], is_first = event.seq - 1, False
                yield event

    def _walk(self, tx: Tx, group: list[str], after: int, page: int) -> Iterator[StoredEvent]:
        query = _ON_ONE_SHELF if len(group) == 1 else _SHELVED
        where = {**self._values, "shelf": group[0], "shelves": group}
        limit = page + 1  # The first is most likely the one that the last wait took.
        while rows := tx.run(query, **where, after=after, limit=limit).all():
            shelves.remove(tx, [(row.shelf, row.event_seq) for row in rows if not row.is_there])
            yield from events_numbered(tx, [row.event_seq for row in rows if row.is_there])
            if len(rows) < limit:
                return
            after, limit = rows[-1].event_seq, min(2 * limit, _PAGE)

    def shelve(self, db: Database) -> None:
        self._claim.bookmarks[self._name], self._has_shelved = {}, True
        for at in range(0, len(self.to_shelve), _SHELVED_AT_ONCE):
            seqs = self.to_shelve[at : at + _SHELVED_AT_ONCE]
            _shelve(db, self._claim, self._name, self._wanted.shape, seqs)


@transaction
def _shelve(tx: Tx, claim: Claim, name: str, shape: str, seqs: list[int]) -> None:
    """Locks the execution."""
    lock_claim(tx, claim)
    entries = []
    for event in events_numbered(tx, seqs):
        try:
            shelf = bucket_for(name, shape, None if shape == "[]" else event.payload())
        except UnreadableValueError:  # Another process may be able to tell where it belongs.
            continue
        shelf = shelf and keyed_bucket(shelf, tx.db.vault.keyed)
        entries.append((shelf or shape_prefix(name, shape), event.seq))
    shelves.put(tx, entries)
