"""What pruning executions and pruning events share: batches, and notes of how far each has got.

Each round walks on from where the last one stopped, so rows that must be kept are passed once.
Most are kept for an execution, and are looked at again when that one ends or is pruned. A walk from
the start, once a day, finds whatever else has become free.
"""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import sqlalchemy as sa

from celery_durable.backends.db.database import Database, Tx, autocommit, transaction
from celery_durable.backends.db.sql import NOW, Query, Row, arg, args, chunks, many
from celery_durable.backends.schema import (
    executions,
    store,
)
from celery_durable.core.durations import to_micros

E = executions.c

BATCH = 200
#: A batch ends early at this many dependent rows, but always takes one execution or event whole.
_BATCH_ROWS = 5000
_START_OVER_EVERY = to_micros(86400)
#: Rows beyond this many wait for the walk from the start.
_MOST_AGAIN = 1000
CUTOFF = NOW - arg("age", sa.BigInteger)


class Pruned(NamedTuple):
    executions: int = 0
    events: int = 0


@dataclass
class Walk:
    """How far the rounds have got through one table."""

    began_at: int = 0
    #: The last row passed: its `ended_at`, if it has one, and its `seq`.
    place: list[int] = field(default_factory=lambda: [0, 0])
    #: Whether a row was kept for some execution, and when such ends were last looked for.
    has_kept: bool = False
    looked_at: int = 0
    #: The `seq` of rows that were passed, but may be free by the next round.
    again: list[int] = field(default_factory=list)
    #: For each event name, the first event that a waiter may yet refuse.
    holds: dict[str, int] = field(default_factory=dict)


@dataclass
class Round:
    executions: Walk
    events: Walk
    now: int
    dry_run: bool


class Batch(NamedTuple):
    #: What was looked at, and the `seq` of the rows that were removed, kept, or left for now.
    rows: list[Row]
    removed: list[int]
    kept: list[int]
    again: list[int]
    #: The children and the events of the executions that were removed.
    children: Sequence[int] = ()
    events: Sequence[int] = ()


_NOTES = sa.select(store.c.pruned, NOW)
_LOCK_NOTES = sa.select(store.c.id).with_for_update(skip_locked=True)
_SAVE = store.update().values(args(store, "pruned"))


@autocommit
def begin(tx: Tx, dry_run: bool) -> Round:
    text, now = tx.run(_NOTES).one()
    known = [Walk(**each) for each in json.loads(text)] if text and not dry_run else [Walk()] * 2
    first, second = (
        walk if 0 <= now - walk.began_at < _START_OVER_EVERY else Walk(now, looked_at=now)
        for walk in known
    )
    return Round(first, second, now, dry_run)


def as_text(this: Round) -> str:
    walks = (this.executions, this.events)
    return json.dumps([{**vars(walk), "again": walk.again[:_MOST_AGAIN]} for walk in walks])


@transaction
def save(tx: Tx, text: str) -> None:
    """Locks the store's row, if it is free. Notes that are lost only cost a second look."""
    if tx.run(_LOCK_NOTES).first():
        tx.run(_SAVE, pruned=text)


_ENDED = sa.select(E.id).where(E.ended_at >= arg("since", sa.BigInteger))


def freed_rows(db: Database, walk: Walk, now: int, query: Query) -> list[int]:
    """Take from the notes the rows to look at again. Add those of executions that have ended."""
    seqs, walk.again = set(walk.again), []
    if walk.has_kept:
        seqs.update(_of_ended(db, query, walk.looked_at))
        walk.looked_at = now
    return sorted(seqs)


@autocommit
def _of_ended(tx: Tx, query: Query, since: int) -> list[int]:
    ended = tx.run(_ENDED, since=since).scalars().all()
    return [seq for ids in chunks(ended) for seq in tx.run(query, ids=ids).scalars()]


def note(walk: Walk, batch: Batch, now: int) -> None:
    walk.again += batch.again
    if batch.kept and not walk.has_kept:
        walk.has_kept, walk.looked_at = True, now


def in_batches(seqs: list[int], prune: Callable[[list[int]], Batch]) -> Iterator[Batch]:
    """For rows that are named. `prune` may add to `seqs`, and may stop before its last row."""
    while seqs:
        asked = sorted(seqs[-BATCH:])
        del seqs[-BATCH:]
        batch = prune(asked)
        if batch.rows:
            seqs += (seq for seq in asked if seq > batch.rows[-1].seq)
            yield batch


def fitting(rows: Sequence[Row], weigh: Callable[[Row], int] = lambda row: row.weight) -> list[Row]:
    weight = 0
    for index, row in enumerate(rows):
        weight += weigh(row)
        if index and weight > _BATCH_ROWS:
            return list(rows[:index])
    return list(rows)


def count(where: sa.ColumnElement[bool]) -> sa.ScalarSelect[int]:
    return sa.select(sa.func.count()).where(where).scalar_subquery()


def has_any(*where: sa.ColumnElement[bool]) -> sa.ColumnElement[bool]:
    """Like EXISTS, which in a select list PostgreSQL may answer by hashing the whole table."""
    return sa.select(sa.literal_column("1")).where(*where).limit(1).scalar_subquery().is_not(None)


def locking(column: sa.Column[Any]) -> Query:
    return sa.select(column).where(column.in_(many("all"))).with_for_update(skip_locked=True)


def lock(tx: Tx, query: Query, owners: Sequence[object]) -> Counter[Any]:
    """Lock those rows of each owner that are free, and count them."""
    return Counter(tx.run(query, all=list(owners)).scalars() if owners else ())
