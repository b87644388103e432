"""What a bulk call will do to each execution, decided before it does anything.

So a dry run is the plan itself, and what starts or fails later is no part of it. It keeps 25 bytes
for each execution, and reads their rows a batch at a time.
"""

from __future__ import annotations

import bisect
import functools
import itertools
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum
from typing import Any

from celery_durable.backends.bulk.actions import RESTARTED, Action
from celery_durable.backends.bulk.relatives import Relatives
from celery_durable.backends.db.database import Database, Tx, autocommit
from celery_durable.backends.db.sql import Row, many
from celery_durable.backends.reads.executions import SUMMARY
from celery_durable.backends.schema import executions
from celery_durable.errors import DurableError, EncryptionKeyError, StoreUnavailableError

BATCH = 100
ANCESTOR_SKIPPED = "It goes with an ancestor, which was skipped."
_THESE = SUMMARY.where(executions.c.seq.in_(many("seqs"))).order_by(executions.c.seq)


class Fate(IntEnum):
    SKIPPED = 0
    PLANNED = 1
    DONE = 2


def is_its_own(error: DurableError) -> bool:
    """Whether an error is about one execution, so that the others may go on."""
    if isinstance(error, EncryptionKeyError):
        return error.is_damaged
    if not isinstance(error, StoreUnavailableError):
        return True
    return error.fault == "refusal" and error.refused != "all"


class Plan:
    """Executions have their places in it by age, so a parent comes before its children."""

    def __init__(self, db: Database, action: Action, counted: Iterable[Any]) -> None:
        self._db, self._action = db, action
        self._seqs, self._restarts = _by_age(counted)
        self.fates = bytearray(len(self._seqs))
        #: For each, the place of the ancestor through which the action reaches it, or its own.
        self.leaders = array("q", range(len(self._seqs)))
        self.skipped: dict[str, str] = {}
        #: The statuses of those that it acts on.
        self.statuses: Counter[str] = Counter()
        self._reasons: dict[str, str] = {}
        self._made_at = 0

    def __len__(self) -> int:
        return len(self._seqs)

    def make(self) -> Iterator[int]:
        """One batch for each item taken, which is how many have been looked at."""
        for first in range(0, len(self), BATCH):
            places = range(first, min(first + BATCH, len(self)))
            rows = _read(self._db, [self._seqs[place] for place in places])
            self._db.work(functools.partial(self._decide, rows=rows), atomic=False)
            self.statuses.update(row.status for row in rows if self._is_planned(row.seq))
            self._made_at = max([self._made_at, *(row.created_at for row in rows)])
            yield places.stop

    def _decide(self, tx: Tx, rows: Sequence[Row]) -> None:
        relatives = Relatives(tx)
        for row in rows:
            place = self._place(row.seq)
            if row.restarts != self._restarts[place]:
                self.skip(row, RESTARTED)
                continue
            try:
                ancestor = self._action.plan(tx, row, relatives, self._is_planned)
            except DurableError as error:
                if not is_its_own(error):
                    raise
                self.skip(row, str(error))
                continue
            if ancestor is None or self._is_planned(ancestor.seq):
                self.fates[place] = Fate.PLANNED
                self.leaders[place] = self._place((ancestor or row).seq)
            else:
                self.skip(row, ANCESTOR_SKIPPED)

    def _place(self, seq: int) -> int:
        return bisect.bisect_left(self._seqs, seq)

    def _is_planned(self, seq: int) -> bool | None:
        place = self._place(seq)
        return bool(self.fates[place]) if place < len(self) and self._seqs[place] == seq else None

    def leading_seqs(self) -> list[int]:
        return [
            self._seqs[each] for each, fate in zip(self.leaders, self.fates, strict=True) if fate
        ]

    def skip(self, row: Row, reason: str) -> None:
        self.fates[self._place(row.seq)] = Fate.SKIPPED
        self.skipped[row.id] = self._reasons.setdefault(reason, reason)  # One copy of each.

    def is_restarted(self, place: int, row: Row) -> bool:
        return bool(row.restarts != self._restarts[place])

    def left(self) -> Iterator[dict[int, Row]]:
        """Batches of those still to do, as they are now, by place. One that is gone is dropped."""
        todo = (place for place, fate in enumerate(self.fates) if fate == Fate.PLANNED)
        while places := list(itertools.islice(todo, BATCH)):
            rows = _read(self._db, [self._seqs[place] for place in places])
            # SQLite gives the number of a row that was erased to the next.
            found = {self._place(row.seq): row for row in rows if row.created_at <= self._made_at}
            for place in set(places) - found.keys():
                self.fates[place] = Fate.SKIPPED
            yield found


@autocommit
def _read(tx: Tx, seqs: list[int]) -> Sequence[Row]:
    return tx.run(_THESE, seqs=seqs).all()


def _by_age(rows: Iterable[Any]) -> tuple[Sequence[int], Sequence[int]]:
    """The `seq` and `restarts` of each. A search gives them newest first, which needs no sort."""
    seqs, restarts = array("q"), array("q")
    for row in rows:
        seqs.append(row.seq)
        restarts.append(row.restarts)
    if all(newer > older for newer, older in itertools.pairwise(seqs)):
        return seqs[::-1], restarts[::-1]
    by_seq = dict(sorted(zip(seqs, restarts, strict=True)))
    return list(by_seq), list(by_seq.values())
