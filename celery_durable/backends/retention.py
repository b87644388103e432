"""Removing what is past its retention, in small batches."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import sqlalchemy as sa

from celery_durable.backends.db.database import Database, Tx, transaction
from celery_durable.backends.db.sql import NOW, Row, arg, many, word
from celery_durable.backends.events.namesakes import disown_events
from celery_durable.backends.schema import events, executions, matches, steps
from celery_durable.core.durations import to_micros
from celery_durable.core.events import RESERVED_PREFIX
from celery_durable.core.states import KEPT, EventStatus, Status

E, S, V, M = executions.c, steps.c, events.c, matches.c

BATCH = 200
#: A batch ends early at this many dependent rows, but always takes one execution or event whole.
_BATCH_ROWS = 5000
_CUTOFF = NOW - arg("age", sa.BigInteger)


class Pruned(NamedTuple):
    executions: int = 0
    events: int = 0


def prune_in_batches(
    db: Database, retention: float | None, event_retention: float | None, *, dry_run: bool = False
) -> Iterator[Pruned]:
    """One batch for each item taken. No lock is held in between."""
    position: Row | None = None
    while retention is not None:
        count, position = _prune_executions(db, to_micros(retention), position, dry_run)
        if position is None:
            break
        yield Pruned(executions=count)
    after: int | None = 0
    held: set[str] = set()
    while event_retention is not None and after is not None:
        count, after = _prune_events(db, to_micros(event_retention), after, held, dry_run)
        if after is not None:
            yield Pruned(events=count)


def _fitting(rows: list[Row]) -> list[Row]:
    weight = 0
    for index, row in enumerate(rows):
        weight += row.weight
        if index and weight > _BATCH_ROWS:
            return rows[:index]
    return rows


_PARENT = executions.alias("parent")
# A parent that is retried may resume its child, or cancel it by its id.
_NEEDS_ITS_CHILD = sa.or_(
    _PARENT.c.ended_at.is_(None),
    sa.and_(_PARENT.c.status != word(Status.COMPLETED), _PARENT.c.ended_at > _CUTOFF),
)
_OLD_EXECUTIONS = (
    sa.select(
        E.id,
        E.seq,
        E.ended_at,
        sa.select(sa.func.count()).where(S.execution_id == E.id).scalar_subquery().label("weight"),
    )
    .where(
        E.ended_at <= _CUTOFF,
        E.ended_at >= arg("ended_at"),
        sa.or_(E.ended_at > arg("ended_at"), E.seq > arg("seq")),
        # Celery has been told of its end.
        E.run_at.is_(None),
        ~sa.exists().where(_PARENT.c.id == E.parent_id, _PARENT.c.seq < E.seq, _NEEDS_ITS_CHILD),
    )
    .order_by(E.ended_at, E.seq)
    .limit(BATCH)
    .with_for_update(skip_locked=True)
)
_DELETE_STEPS = steps.delete().where(S.execution_id.in_(many("ids")))
_DELETE_EXECUTIONS = executions.delete().where(E.id.in_(many("ids")))


@transaction
def _prune_executions(tx: Tx, age: int, after: Row | None, dry_run: bool) -> tuple[int, Row | None]:
    """Locks the executions, so that none is retried while its steps are being removed."""
    start = {"ended_at": after.ended_at, "seq": after.seq} if after else {"ended_at": 0, "seq": 0}
    rows = _fitting(list(tx.run(_OLD_EXECUTIONS, age=age, **start)))
    if rows and not dry_run:
        ids = [row.id for row in rows]
        disown_events(tx, ids)
        tx.run(_DELETE_STEPS, ids=ids)
        tx.run(_DELETE_EXECUTIONS, ids=ids)
    return len(rows), rows[-1] if rows else None


_LIVE = E.ended_at.is_(None)
_CHILDS_END = V.name.between(RESERVED_PREFIX, f"{RESERVED_PREFIX}~")
_UNREAD = sa.and_(
    V.status.in_([word(status) for status in KEPT]),
    # A parent that has ended may yet be retried, and must then learn how its children ended.
    sa.exists().where(E.id == V.addressee, sa.or_(_LIVE, _CHILDS_END)).correlate(events),
)
# If its waiter's schema refuses it, the wait looks for the next event among those stored.
_MAY_BE_REFUSED = sa.and_(
    ~V.checked,
    sa.exists().where(
        M.event_seq == V.seq,
        S.execution_id == M.execution_id,
        S.key == M.key,
        S.typed,
        E.id == M.execution_id,
        _LIVE,
    ),
)
_OLDEST_EVENTS = (
    sa.select(
        V.seq,
        V.name,
        (V.sent_at <= _CUTOFF).label("old"),
        sa.or_(V.status == word(EventStatus.PENDING), _UNREAD).label("needed"),
        _MAY_BE_REFUSED.label("holds"),
        sa.select(sa.func.count()).where(M.event_seq == V.seq).scalar_subquery().label("weight"),
    )
    .where(V.seq > arg("after"))
    .order_by(V.seq)
    .limit(BATCH)
)
_FIRST_IS_OLD = sa.select(V.sent_at <= _CUTOFF).order_by(V.seq).limit(1)
_DELETE_MATCHES = matches.delete().where(M.event_seq.in_(many("seqs")))
_DELETE_EVENTS = events.delete().where(V.seq.in_(many("seqs")))


@transaction
def _prune_events(
    tx: Tx, age: int, after: int, held: set[str], dry_run: bool
) -> tuple[int, int | None]:
    """Walks the events in the order sent, up to the first batch with none that is old."""
    if not after and not tx.run(_FIRST_IS_OLD, age=age).scalar():
        return 0, None
    rows = _fitting([row for row in tx.run(_OLDEST_EVENTS, age=age, after=after) if row.old])
    seqs = []
    for row in rows:
        if row.holds:
            held.add(row.name)
        if not row.needed and row.name not in held:
            seqs.append(row.seq)
    if seqs and not dry_run:
        tx.run(_DELETE_MATCHES, seqs=seqs)
        tx.run(_DELETE_EVENTS, seqs=seqs)
    return len(seqs), rows[-1].seq if rows else None


@transaction
def remove_event(tx: Tx, seq: int) -> None:
    """For an event that only tested the way, and that no wait can have taken."""
    tx.run(_DELETE_EVENTS, seqs=[seq])
