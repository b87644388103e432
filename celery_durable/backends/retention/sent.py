"""Pruning the events that nobody can need any more."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import sqlalchemy as sa

from celery_durable.backends.db.database import Database, Tx, autocommit, transaction
from celery_durable.backends.db.sql import Query, arg, chunks, many, word
from celery_durable.backends.events.mailboxes import is_mailbox
from celery_durable.backends.retention.rounds import (
    BATCH,
    CUTOFF,
    Batch,
    Pruned,
    Round,
    Walk,
    count,
    fitting,
    freed_rows,
    has_any,
    in_batches,
    lock,
    locking,
    note,
)
from celery_durable.backends.schema import (
    events,
    executions,
    matches,
    merge_chores,
    shelves,
    steps,
)
from celery_durable.backends.waits.marks import lower_marks
from celery_durable.core.events import RESERVED_PREFIX
from celery_durable.core.states import KEPT, EventStatus

E, S, V, M, F = executions.c, steps.c, events.c, matches.c, shelves.c

_LIVE = E.ended_at.is_(None)
_CHILDS_END = V.name.between(RESERVED_PREFIX, f"{RESERVED_PREFIX}~")
_UNREAD = sa.and_(
    V.status.in_([word(status) for status in KEPT]),
    # A parent that has ended may yet be retried, and must then learn how its children ended.
    has_any(E.id == V.addressee, sa.or_(_LIVE, _CHILDS_END)),
)
# One that was sent to a signature may have to go to another execution. See `merges.mail`.
_MAY_BE_PASSED_ON = sa.and_(
    V.start != word(""),
    sa.or_(is_mailbox(V.addressee), has_any(merge_chores.c.execution_id == V.addressee)),
)
# If its waiter's schema refuses it, the wait looks for the next event among those stored.
_MAY_BE_REFUSED = sa.and_(
    ~V.checked,
    has_any(
        M.event_seq == V.seq,
        S.execution_id == M.execution_id,
        S.key == M.key,
        S.typed,
        E.id == M.execution_id,
        _LIVE,
    ),
)
# A broadcast that was set aside for a stream, which may have paused in a mailbox's older events.
_MAIL = events.alias("mail").c
_IS_SET_ASIDE = sa.and_(V.addressee.is_(None), has_any(F.event_seq == V.seq))
_NAMES_IN_MAILBOXES = sa.select(_MAIL.name).where(is_mailbox(_MAIL.addressee))
_HOLDS = sa.or_(_MAY_BE_REFUSED, sa.and_(_IS_SET_ASIDE, V.name.in_(_NAMES_IN_MAILBOXES)))
_EVENTS = sa.select(
    *(V.seq, V.name, V.addressee),
    (V.sent_at <= CUTOFF).label("old"),
    (V.status == word(EventStatus.PENDING)).label("pending"),
    sa.or_(_UNREAD, _MAY_BE_PASSED_ON).label("unread"),
    _HOLDS.label("holds"),
    (count(M.event_seq == V.seq) + count(F.event_seq == V.seq)).label("weight"),
).order_by(V.seq)
_NEXT_EVENTS = _EVENTS.where(V.seq > arg("after")).limit(BATCH)
_THESE_EVENTS = _EVENTS.where(V.seq.in_(many("seqs")))
_NEXT_IS_OLD = sa.select(V.sent_at <= CUTOFF).where(V.seq > arg("after")).order_by(V.seq).limit(1)
_STILL_HOLDING = sa.select(V.seq).where(V.seq.in_(many("seqs")), _HOLDS)
_ADDRESSED = sa.select(V.seq).where(V.addressee.in_(many("ids")))
_LOCK_EVENTS = locking(V.seq).add_columns(V.addressee)
_LOCK_MATCHES, _LOCK_SHELVED = map(locking, (M.event_seq, F.event_seq))
_DELETE_MATCHES = matches.delete().where(M.event_seq == arg("seq"))
_DELETE_SHELVED = shelves.delete().where(F.event_seq == arg("seq"))
_DELETE_EVENT = events.delete().where(V.seq == arg("seq"))


def prune_events(db: Database, this: Round, age: int) -> Iterator[Pruned]:
    """Walks the events in the order sent, up to the first batch with none that is old."""
    walk = this.events
    _release_holds(db, walk)
    freed = [seq for seq in freed_rows(db, walk, this.now, _ADDRESSED) if seq <= walk.place[1]]

    last_removed = 0

    def prune(query: Query, **which: Any) -> Batch:
        nonlocal last_removed
        batch = _remove_events(db, query, this, age=age, **which)
        last_removed = max([last_removed, *batch.removed])
        note(walk, batch, this.now)
        return batch

    for batch in in_batches(freed, lambda seqs: prune(_THESE_EVENTS, seqs=seqs)):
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
def _release_holds(tx: Tx, walk: Walk) -> None:
    """Go back to the first event that no longer keeps the later ones of its name."""
    seqs = list(walk.holds.values())
    if seqs and (ended := set(seqs) - set(tx.run(_STILL_HOLDING, seqs=seqs).scalars())):
        walk.place = [0, min(walk.place[1], min(ended) - 1)]
        walk.holds = {name: seq for name, seq in walk.holds.items() if seq not in ended}


@transaction
def _remove_events(tx: Tx, query: Query, this: Round, /, **which: Any) -> Batch:
    """Locks the events that are free."""
    rows, holds = list(tx.run(query, **which)), this.events.holds
    while rows and not rows[-1].old:
        rows.pop()
    rows = fitting(rows)
    kept, free = set(), []
    for row in rows:
        if row.holds:
            holds[row.name] = min(row.seq, holds.get(row.name, row.seq))
        if row.unread or (row.name in holds and holds[row.name] <= row.seq):
            kept.add(row.seq)
        elif row.old and not row.pending:
            free.append(row)
    if not this.dry_run:
        # One that has been passed on since it was read has another addressee.
        found = tx.run(_LOCK_EVENTS, all=[row.seq for row in free]) if free else ()
        locked = set(map(tuple, found))
        free = [row for row in free if (row.seq, row.addressee) in locked]
        weighty = [row.seq for row in free if row.weight]
        matched, shelved = lock(tx, _LOCK_MATCHES, weighty), lock(tx, _LOCK_SHELVED, weighty)
        own = matched + shelved
        free = [row for row in free if own[row.seq] >= row.weight]
        delete_events(tx, [row.seq for row in free], [r.seq for r in free if r.seq in shelved])
    removed = [row.seq for row in free]
    again = sorted({row.seq for row in rows}.difference(kept, removed))
    return Batch(rows, removed, sorted(kept), again)


def delete_events(tx: Tx, seqs: Sequence[int], shelved: Sequence[int]) -> None:
    """With their matches. The caller has locked them, and says which may be on shelves."""
    deletes = ((_DELETE_MATCHES, seqs), (_DELETE_SHELVED, shelved), (_DELETE_EVENT, seqs))
    for delete, some in deletes:
        for part in chunks(some):
            tx.run_each(delete, ({"seq": seq} for seq in part))


@transaction
def remove_event(tx: Tx, seq: int) -> None:
    """For an event that only tested the way, and that no wait can have taken."""
    tx.run(_DELETE_EVENT, seq=seq)
