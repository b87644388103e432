"""The values that a history leaves in the store, and reading them with few round trips.

A pass holds recorded values until they fill a budget, so a small history is all in memory. Of the
rest it holds only the last few that it used, and those that it expects to need next.
"""

from __future__ import annotations

import bisect
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from celery_durable.core.interrupts import ClaimLost
from celery_durable.core.keys import split
from celery_durable.core.records import LeftOut, Record
from celery_durable.core.states import Kind

#: In bytes. The values that come with the history, those that a pass adds, and those that it has
#: just used each get this much room. What is read ahead gets twice as much.
BUDGET = 4 * 2**20
#: A value up to this size is always held: it takes little more than its record does.
TINY = 512
_MOST_KEYS = 1000

#: A record's values, by field.
Texts = dict[str, str]
#: Gives the values under these keys, in one round trip.
Read = Callable[[Sequence[str]], Mapping[str, Texts]]


class _Place(NamedTuple):
    """Replay goes through each lane in order, but may take turns among lanes in any way."""

    #: A kind of record, or one stream's turns.
    lane: tuple[str, str]
    rank: tuple[int, str]
    #: Of the fields that are left out.
    sizes: dict[str, int]


class _Cache:
    """Drops the oldest entries once it is full, but never the newest."""

    def __init__(self, room: int) -> None:
        self.entries: dict[str, Texts] = {}
        self._room = room

    def put(self, key: str, texts: Texts) -> None:
        self.take(key)
        self.entries[key] = texts
        self._room -= sum(map(len, texts.values()))
        while self._room < 0 and len(self.entries) > 1:
            self.take(next(iter(self.entries)))

    def take(self, key: str) -> Texts:
        texts = self.entries.pop(key, {})
        self._room += sum(map(len, texts.values()))
        return texts


class LargeValues:
    """However the task asks for them, reading ahead wastes a value at most once between uses."""

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self._places: dict[str, _Place] = {}
        #: The ranks in each lane, sorted, and the last one that had to be fetched.
        self._lanes: dict[tuple[str, str], list[tuple[int, str]]] = {}
        self._last_missed: dict[tuple[str, str], tuple[int, str]] = {}
        self._used = _Cache(BUDGET)
        self._ahead = _Cache(2 * BUDGET)
        #: The keys that were read ahead, and have not been asked for since.
        self._unasked: set[str] = set()

    def note(self, record: Record, value: LeftOut, text: str | None = None) -> None:
        """Learn of a value that is left out. With its `text`, the next use needs no read."""
        key = record.key
        if key not in self._places:
            lane, rank = (str(record.kind), ""), (record.position, key)
            if record.kind == Kind.TURN:
                stream, turn = split(key)
                lane, rank = (lane[0], stream), (int(turn), key)
            self._places[key] = _Place(lane, rank, {})
            bisect.insort(self._lanes.setdefault(lane, []), rank)
        self._places[key].sizes[value.field] = value.size
        for cache in (self._ahead, self._used):  # What they have may be out of date.
            if key in cache.entries:
                texts = cache.take(key)
                texts.pop(value.field, None)
                if texts:
                    cache.put(key, texts)
        if text is not None:
            self._used.put(key, {**self._used.take(key), value.field: text})

    def text(self, value: LeftOut, read: Read) -> str:
        key = value.key
        texts = self._ahead.take(key) | self._used.take(key)
        if value.field not in texts:
            texts = self._fetch(key, read)
        if value.field not in texts:
            raise ClaimLost(f"the {value.field} of {key!r} is no longer recorded")
        self._unasked.discard(key)
        self._used.put(key, texts)
        return texts[value.field]

    def _fetch(self, key: str, read: Read) -> Texts:
        others = self._likely_after(key)
        found = read([key, *others])
        self._unasked.update(others)
        for other in others:
            self._ahead.put(other, found.get(other, {}))
        return found.get(key, {})

    def _likely_after(self, key: str) -> list[str]:
        """Its neighbours, in the direction that its lane is being read in: undos go backwards."""
        lane, rank, sizes = self._places[key]
        ranks = self._lanes[lane]
        at = bisect.bisect_left(ranks, rank)
        is_backwards = rank < self._last_missed.get(lane, rank) or at == len(ranks) - 1
        self._last_missed[lane] = rank
        room = 2 * BUDGET // max(len(self._lanes), 2) - sum(sizes.values())
        onward = range(at - 1, -1, -1) if is_backwards else range(at + 1, len(ranks))
        keys = []
        for index in onward[: _MOST_KEYS - 1]:
            other = ranks[index][1]
            room -= sum(self._places[other].sizes.values())
            if room < 0:
                break
            if other not in self._unasked and other not in self._used.entries:
                keys.append(other)
        return keys
