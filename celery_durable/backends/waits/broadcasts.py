"""Finding the stored broadcasts that a wait may take: by `lookback`, or sent while it was not open.

There may be very many to search, so that is done without the execution's lock, and the database
passes over those that cannot match. Only the newest few are searched under the lock.

Dispatchers pass over a wait until it has been offered these. So an event whose send was still in
flight during the search could be missed by both. The dispatcher therefore sets it aside for the
wait. An older release's dispatcher does not, but such an event is among the newest.
"""

from __future__ import annotations

import functools
import heapq
import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import sqlalchemy as sa

from celery_durable.backends.db.database import Database, Tx
from celery_durable.backends.db.sealed import is_sealed
from celery_durable.backends.db.sql import Query, arg, many, word
from celery_durable.backends.events import shelves
from celery_durable.backends.executions.checkpoints import THIS_STEP
from celery_durable.backends.schema import events, matches, steps
from celery_durable.backends.waits.delivery import EVENTS, StoredEvent, read_events
from celery_durable.core.filters.matcher import Filter
from celery_durable.core.states import EventStatus

S, V, M = steps.c, events.c, matches.c

#: How many of the newest events are left to the search under the lock.
NEWEST = 200
_PAGE = 100
_NO_END = 2**62
#: Each search of a window reads all of it, so the next asks for this many times as much.
_GROWTH = 50

LAST_SEQ = sa.select(sa.func.coalesce(sa.func.max(V.seq), 0)).scalar_subquery()
_REACH = sa.select(S.since, S.earliest, LAST_SEQ).where(THIS_STEP)
_FROM, _TO = arg("low", sa.BigInteger), arg("high", sa.BigInteger)
_BY_NAME = "FORCE INDEX (durable_events_by_name)"
_BEFORE_NEWEST = (
    sa.select(V.sent_at)
    .with_hint(events, _BY_NAME, "mysql")
    .where(V.name == arg("event"), V.sent_at >= _FROM)
    .order_by(V.sent_at.desc())
    .offset(arg("newest", sa.Integer))
    .limit(1)
)
_IS_BROADCAST = sa.and_(
    V.addressee.is_(None),
    V.name == arg("event"),
    V.status.in_([word(EventStatus.DISPATCHED), word(EventStatus.PENDING)]),
)
_OWN_MATCH = (
    sa.select(M.event_seq)
    .where(M.event_seq == V.seq, M.execution_id == arg("id"), M.key == arg("key"))
    .scalar_subquery()
)
_THESE = EVENTS.where(V.seq.in_(many("seqs"))).with_hint(events, "FORCE INDEX (PRIMARY)", "mysql")


@functools.cache
def _search(patterns: int, *, by_time: bool) -> Query:
    found = (V.payload.regexp_match(arg(f"pattern{n}", sa.Text)) for n in range(patterns))
    # A CASE is tried in order, cheapest first, and tempts no planner to use another index.
    lacks = (sa.and_(~is_sealed(V.payload), ~each) for each in found)
    reasons = (~_IS_BROADCAST, *lacks, _OWN_MATCH.is_not(None))
    may_match = sa.case(*((reason, 0) for reason in reasons), else_=1) == 1
    query = sa.select(V.seq).where(may_match).limit(arg("limit", sa.BigInteger))
    after = arg("after", sa.BigInteger)
    if not by_time:
        return query.where(V.seq > after, V.seq <= _TO).order_by(V.seq)
    window = (V.name == arg("event"), V.sent_at.between(_FROM, _TO), V.seq + 0 > after)
    return query.with_hint(events, _BY_NAME, "mysql").where(*window).order_by(V.seq + 0)


def events_numbered(tx: Tx, seqs: Iterable[int]) -> Iterator[StoredEvent]:
    """A page at a time, and only once it is asked for."""
    remaining = iter(seqs)
    while page := list(itertools.islice(remaining, _PAGE)):
        yield from read_events(tx, _THESE, seqs=page)


def may_match(wanted: Filter, event: StoredEvent) -> bool:
    try:
        return wanted.matches(event.payload())
    except Exception:  # `deliver` knows what to do with a payload that cannot be read.
        return True


class Broadcasts:
    """One wait's search. `patterns` are those of its filter, or fewer."""

    def __init__(
        self, db: Database, id: str, key: str, event: str, wanted: Filter, patterns: Sequence[str]
    ) -> None:
        self._db, self._wanted, self._patterns = db, wanted, len(patterns)
        self._values = {"id": id, "key": key, "event": event}
        self._values |= {f"pattern{n}": pattern for n, pattern in enumerate(patterns)}
        self._shelf = shelves.set_aside_for(id, key)
        #: The parts to search without the lock, and with it.
        self._older: list[dict[str, Any]] = []
        self._newest: list[dict[str, Any]] = []
        db.work(self._divide, atomic=False)

    def _divide(self, tx: Tx) -> None:
        since, earliest, last = tx.run(_REACH, **self._values).one()
        split = max(since, last - NEWEST)
        self._older = [_numbered(since, split)] if split > since else []
        self._newest = [_numbered(split, _NO_END)]
        if earliest is not None:
            moment = tx.run(_BEFORE_NEWEST, **self._values, low=earliest, newest=NEWEST).scalar()
            self._older += [] if moment is None else [_sent(earliest, moment)]
            self._newest.append(_sent(earliest if moment is None else moment + 1, _NO_END))

    def older(self, *, one_by_one: bool) -> Iterator[list[int]]:
        """The numbers of matching events, in order. Locks nothing."""
        merged = heapq.merge(*map(self._candidates, self._older))
        seqs = (seq for seq, _ in itertools.groupby(merged))
        while page := list(itertools.islice(seqs, _PAGE)):
            if found := self._db.work(functools.partial(self._matching, page), atomic=False):
                yield from ([seq] for seq in found) if one_by_one else [found]

    def _matching(self, seqs: list[int], tx: Tx) -> list[int]:
        return [event.seq for event in events_numbered(tx, seqs) if may_match(self._wanted, event)]

    def _candidates(self, part: dict[str, Any]) -> Iterator[int]:
        limit = _PAGE
        while True:
            seqs = self._db.work(functools.partial(self._read, part, limit), atomic=False)
            yield from seqs
            if len(seqs) < limit:
                return
            part, limit = {**part, "after": seqs[-1]}, limit * _GROWTH

    def _read(self, part: dict[str, Any], limit: int, tx: Tx) -> list[int]:
        query = _search(self._patterns, by_time="low" in part)
        return list(tx.run(query, **self._values, **part, limit=limit).scalars())

    def newest(self, tx: Tx) -> set[int]:
        """What `older` may not have seen. The caller has locked the execution."""
        found = {seq for part in self._newest for seq in self._read(part, _NO_END, tx)}
        return found.union(shelves.read(tx, self._shelf) if self._older else ())


def _numbered(after: int, last: int) -> dict[str, Any]:
    return {"after": after, "high": last}


def _sent(first: int, last: int) -> dict[str, Any]:
    return {"after": 0, "low": first, "high": last}
