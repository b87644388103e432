"""Removing what is past its retention, in small batches, and never waiting for a lock.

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
from celery_durable.backends.db.sql import NOW, Query, Row, arg, args, chunks, many, word
from celery_durable.backends.events.namesakes import disown, lock_addressed
from celery_durable.backends.schema import (
    events,
    executions,
    matches,
    shelves,
    steps,
    store,
    subscriptions,
)
from celery_durable.backends.waits.marks import lower_marks
from celery_durable.core.durations import to_micros
from celery_durable.core.events import RESERVED_PREFIX
from celery_durable.core.states import KEPT, EventStatus, Status

E, S, V, M, F = executions.c, steps.c, events.c, matches.c, shelves.c

BATCH = 200
#: A batch ends early at this many dependent rows, but always takes one execution or event whole.
_BATCH_ROWS = 5000
_START_OVER_EVERY = to_micros(86400)
#: Rows beyond this many wait for the walk from the start.
_MOST_AGAIN = 1000
_CUTOFF = NOW - arg("age", sa.BigInteger)


class Pruned(NamedTuple):
    executions: int = 0
    events: int = 0


@dataclass
class _Walk:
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
class _Round:
    executions: _Walk
    events: _Walk
    now: int
    dry_run: bool


class _Batch(NamedTuple):
    #: What was looked at, and the `seq` of the rows that were removed, kept, or left for now.
    rows: list[Row]
    removed: list[int]
    kept: list[int]
    again: list[int]
    #: The children and the events of the executions that were removed.
    children: Sequence[int] = ()
    events: Sequence[int] = ()


def prune_in_batches(
    db: Database, retention: float | None, event_retention: float | None, *, dry_run: bool = False
) -> Iterator[Pruned]:
    """One batch for each item taken. No lock is held in between."""
    if retention is None and event_retention is None:
        return
    this = _begin(db, dry_run)
    before = _as_text(this)
    if retention is not None:
        yield from _prune_executions(db, this, to_micros(retention))
    if event_retention is not None:
        yield from _prune_events(db, this, to_micros(event_retention))
    if not dry_run and _as_text(this) != before:
        _save(db, _as_text(this))


_NOTES = sa.select(store.c.pruned, NOW)
_LOCK_NOTES = sa.select(store.c.id).with_for_update(skip_locked=True)
_SAVE = store.update().values(args(store, "pruned"))


@autocommit
def _begin(tx: Tx, dry_run: bool) -> _Round:
    text, now = tx.run(_NOTES).one()
    known = [_Walk(**each) for each in json.loads(text)] if text and not dry_run else [_Walk()] * 2
    first, second = (
        walk if 0 <= now - walk.began_at < _START_OVER_EVERY else _Walk(now, looked_at=now)
        for walk in known
    )
    return _Round(first, second, now, dry_run)


def _as_text(this: _Round) -> str:
    walks = (this.executions, this.events)
    return json.dumps([{**vars(walk), "again": walk.again[:_MOST_AGAIN]} for walk in walks])


@transaction
def _save(tx: Tx, text: str) -> None:
    """Locks the store's row, if it is free. Notes that are lost only cost a second look."""
    if tx.run(_LOCK_NOTES).first():
        tx.run(_SAVE, pruned=text)


_ENDED = sa.select(E.id).where(E.ended_at >= arg("since", sa.BigInteger))


def _freed(db: Database, walk: _Walk, now: int, query: Query) -> list[int]:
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


def _note(walk: _Walk, batch: _Batch, now: int) -> None:
    walk.again += batch.again
    if batch.kept and not walk.has_kept:
        walk.has_kept, walk.looked_at = True, now


def _in_batches(seqs: list[int], prune: Callable[[list[int]], _Batch]) -> Iterator[_Batch]:
    """For rows that are named. `prune` may add to `seqs`, and may stop before its last row."""
    while seqs:
        asked = sorted(seqs[-BATCH:])
        del seqs[-BATCH:]
        batch = prune(asked)
        if batch.rows:
            seqs += (seq for seq in asked if seq > batch.rows[-1].seq)
            yield batch


def _fitting(rows: Sequence[Row]) -> list[Row]:
    weight = 0
    for index, row in enumerate(rows):
        weight += row.weight
        if index and weight > _BATCH_ROWS:
            return list(rows[:index])
    return list(rows)


def _count(where: sa.ColumnElement[bool]) -> sa.ScalarSelect[int]:
    return sa.select(sa.func.count()).where(where).scalar_subquery()


def _has_any(*where: sa.ColumnElement[bool]) -> sa.ColumnElement[bool]:
    """Like EXISTS, which in a select list PostgreSQL may answer by hashing the whole table."""
    return sa.select(sa.literal_column("1")).where(*where).limit(1).scalar_subquery().is_not(None)


def _locking(column: sa.Column[Any]) -> Query:
    return sa.select(column).where(column.in_(many("all"))).with_for_update(skip_locked=True)


def _lock(tx: Tx, query: Query, owners: Sequence[object]) -> Counter[Any]:
    """Lock those rows of each owner that are free, and count them."""
    return Counter(tx.run(query, all=list(owners)).scalars() if owners else ())


_PARENT = executions.alias("parent")
# A parent that is retried may resume its child, or cancel it by its id.
_NEEDS_ITS_CHILD = sa.or_(
    _PARENT.c.ended_at.is_(None),
    sa.and_(_PARENT.c.status != word(Status.COMPLETED), _PARENT.c.ended_at > _CUTOFF),
)
_OLD_EXECUTIONS = sa.select(
    *(E.id, E.seq, E.ended_at),
    E.run_at.is_(None).label("reported"),
    _has_any(_PARENT.c.id == E.parent_id, _PARENT.c.seq < E.seq, _NEEDS_ITS_CHILD).label("needed"),
    _count(S.execution_id == E.id).label("weight"),
)
_NEXT_EXECUTIONS = (
    _OLD_EXECUTIONS.where(E.ended_at <= _CUTOFF, E.ended_at >= arg("ended_at"))
    .where(sa.or_(E.ended_at > arg("ended_at"), E.seq > arg("seq")))
    .order_by(E.ended_at, E.seq)
    .limit(BATCH)
)
_THESE_EXECUTIONS = _OLD_EXECUTIONS.where(E.seq.in_(many("seqs")), E.ended_at + 0 <= _CUTOFF)
_THESE_EXECUTIONS = _THESE_EXECUTIONS.order_by(E.seq)
_CHILDREN = sa.select(E.seq).where(E.parent_id.in_(many("ids")))
_LOCK_EXECUTIONS = _locking(E.seq).add_columns(E.ended_at, E.run_at)
_LOCK_STEPS = _locking(S.execution_id)
# One at a time: for a list, MySQL may scan the table, and then waits for every row that is locked.
_DELETE_STEPS = steps.delete().where(S.execution_id == arg("id"))
# What is left of a crowd's index. See `waits.open_waits`.
_UNSUBSCRIBE = subscriptions.delete().where(subscriptions.c.execution_id == arg("id"))
_DELETE_EXECUTION = executions.delete().where(E.id == arg("id"))


def _prune_executions(db: Database, this: _Round, age: int) -> Iterator[Pruned]:
    walk = this.executions
    freed = _freed(db, walk, this.now, _CHILDREN)

    def prune(query: Query, **which: Any) -> _Batch:
        batch = _remove_executions(db, query, this, age=age, **which)
        _note(walk, batch, this.now)
        freed.extend(batch.children)
        this.events.again += (seq for seq in batch.events if seq <= this.events.place[1])
        return batch

    while (batch := prune(_NEXT_EXECUTIONS, ended_at=walk.place[0], seq=walk.place[1])).rows:
        walk.place = [batch.rows[-1].ended_at, batch.rows[-1].seq]
        yield Pruned(executions=len(batch.removed))
    if walk.place[1]:  # It has passed all that ended at that moment.
        walk.place = [walk.place[0] + 1, 0]
    for batch in _in_batches(freed, lambda seqs: prune(_THESE_EXECUTIONS, seqs=seqs)):
        yield Pruned(executions=len(batch.removed))


@transaction
def _remove_executions(tx: Tx, query: Query, this: _Round, /, **which: Any) -> _Batch:
    """Locks the executions that are free, so that none is retried while it is being removed."""
    rows = _fitting(tx.run(query, **which).all())
    kept = [row.seq for row in rows if row.needed]
    free = [row for row in rows if row.reported and not row.needed]
    if this.dry_run:
        return _Batch(rows, [row.seq for row in free], kept, [])
    addressed: dict[str, list[int]] = {}
    if free:
        # One that has been retried since it was read has another end, or none.
        locked = set(map(tuple, tx.run(_LOCK_EXECUTIONS, all=[row.seq for row in free])))
        free = [row for row in free if (row.seq, row.ended_at, None) in locked]
        own_steps = _lock(tx, _LOCK_STEPS, [row.id for row in free])
        addressed = lock_addressed(tx, [row.id for row in free if own_steps[row.id] == row.weight])
    disowned = [seq for seqs in addressed.values() for seq in seqs]
    disown(tx, disowned)
    tx.run_each(_UNSUBSCRIBE, ({"id": each} for each in addressed))
    tx.run_each(_DELETE_STEPS, ({"id": each} for each in addressed))
    tx.run_each(_DELETE_EXECUTION, ({"id": each} for each in addressed))
    children: Sequence[int] = ()
    if addressed and (kept or this.executions.has_kept):
        children = tx.run(_CHILDREN, ids=list(addressed)).scalars().all()
    removed = [row.seq for row in rows if row.id in addressed]
    again = [row.seq for row in rows if not row.needed and row.id not in addressed]
    return _Batch(rows, removed, kept, again, children, disowned)


_LIVE = E.ended_at.is_(None)
_CHILDS_END = V.name.between(RESERVED_PREFIX, f"{RESERVED_PREFIX}~")
_UNREAD = sa.and_(
    V.status.in_([word(status) for status in KEPT]),
    # A parent that has ended may yet be retried, and must then learn how its children ended.
    _has_any(E.id == V.addressee, sa.or_(_LIVE, _CHILDS_END)),
)
# If its waiter's schema refuses it, the wait looks for the next event among those stored.
_MAY_BE_REFUSED = sa.and_(
    ~V.checked,
    _has_any(
        M.event_seq == V.seq,
        S.execution_id == M.execution_id,
        S.key == M.key,
        S.typed,
        E.id == M.execution_id,
        _LIVE,
    ),
)
_EVENTS = sa.select(
    V.seq,
    V.name,
    (V.sent_at <= _CUTOFF).label("old"),
    (V.status == word(EventStatus.PENDING)).label("pending"),
    _UNREAD.label("unread"),
    _MAY_BE_REFUSED.label("holds"),
    (_count(M.event_seq == V.seq) + _count(F.event_seq == V.seq)).label("weight"),
).order_by(V.seq)
_NEXT_EVENTS = _EVENTS.where(V.seq > arg("after")).limit(BATCH)
_THESE_EVENTS = _EVENTS.where(V.seq.in_(many("seqs")))
_NEXT_IS_OLD = sa.select(V.sent_at <= _CUTOFF).where(V.seq > arg("after")).order_by(V.seq).limit(1)
_STILL_HOLDING = sa.select(V.seq).where(V.seq.in_(many("seqs")), _MAY_BE_REFUSED)
_ADDRESSED = sa.select(V.seq).where(V.addressee.in_(many("ids")))
_LOCK_EVENTS, _LOCK_MATCHES, _LOCK_SHELVED = map(_locking, (V.seq, M.event_seq, F.event_seq))
_DELETE_MATCHES = matches.delete().where(M.event_seq == arg("seq"))
_DELETE_SHELVED = shelves.delete().where(F.event_seq == arg("seq"))
_DELETE_EVENT = events.delete().where(V.seq == arg("seq"))


def _prune_events(db: Database, this: _Round, age: int) -> Iterator[Pruned]:
    """Walks the events in the order sent, up to the first batch with none that is old."""
    walk = this.events
    _release_holds(db, walk)
    freed = [seq for seq in _freed(db, walk, this.now, _ADDRESSED) if seq <= walk.place[1]]

    last_removed = 0

    def prune(query: Query, **which: Any) -> _Batch:
        nonlocal last_removed
        batch = _remove_events(db, query, this, age=age, **which)
        last_removed = max([last_removed, *batch.removed])
        _note(walk, batch, this.now)
        return batch

    for batch in _in_batches(freed, lambda seqs: prune(_THESE_EVENTS, seqs=seqs)):
        yield Pruned(events=len(batch.removed))
    if _next_is_old(db, walk.place[1], age):
        while (batch := prune(_NEXT_EVENTS, after=walk.place[1])).rows:
            walk.place = [0, batch.rows[-1].seq]
            yield Pruned(events=len(batch.removed))
    if last_removed and not this.dry_run:
        yield from (Pruned() for _ in lower_marks(db, last_removed))


@autocommit
def _next_is_old(tx: Tx, after: int, age: int) -> bool:
    return bool(tx.run(_NEXT_IS_OLD, after=after, age=age).scalar())


@autocommit
def _release_holds(tx: Tx, walk: _Walk) -> None:
    """Go back to the first event that no longer keeps the later ones of its name."""
    seqs = list(walk.holds.values())
    if seqs and (ended := set(seqs) - set(tx.run(_STILL_HOLDING, seqs=seqs).scalars())):
        walk.place = [0, min(walk.place[1], min(ended) - 1)]
        walk.holds = {name: seq for name, seq in walk.holds.items() if seq not in ended}


@transaction
def _remove_events(tx: Tx, query: Query, this: _Round, /, **which: Any) -> _Batch:
    """Locks the events that are free."""
    rows, holds = list(tx.run(query, **which)), this.events.holds
    while rows and not rows[-1].old:
        rows.pop()
    rows = _fitting(rows)
    kept, free = set(), []
    for row in rows:
        if row.holds:
            holds[row.name] = min(row.seq, holds.get(row.name, row.seq))
        if row.unread or (row.name in holds and holds[row.name] <= row.seq):
            kept.add(row.seq)
        elif row.old and not row.pending:
            free.append(row)
    if not this.dry_run:
        locked = _lock(tx, _LOCK_EVENTS, [row.seq for row in free])
        weighty = [row.seq for row in free if row.weight and row.seq in locked]
        matched, shelved = _lock(tx, _LOCK_MATCHES, weighty), _lock(tx, _LOCK_SHELVED, weighty)
        own = matched + shelved
        free = [row for row in free if row.seq in locked and own[row.seq] >= row.weight]
        tx.run_each(_DELETE_MATCHES, ({"seq": row.seq} for row in free))
        tx.run_each(_DELETE_SHELVED, ({"seq": row.seq} for row in free if row.seq in shelved))
        tx.run_each(_DELETE_EVENT, ({"seq": row.seq} for row in free))
    removed = [row.seq for row in free]
    again = sorted({row.seq for row in rows}.difference(kept, removed))
    return _Batch(rows, removed, sorted(kept), again)


@transaction
def remove_event(tx: Tx, seq: int) -> None:
    """For an event that only tested the way, and that no wait can have taken."""
    tx.run(_DELETE_EVENT, seq=seq)
