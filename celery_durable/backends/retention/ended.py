"""Pruning the executions that have ended."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import sqlalchemy as sa

from celery_durable.backends.db.database import Database, Tx, transaction
from celery_durable.backends.db.sql import Query, arg, many, word
from celery_durable.backends.events.namesakes import disown, lock_addressed
from celery_durable.backends.executions.labels import DELETE_LABELS
from celery_durable.backends.retention.rounds import (
    BATCH,
    CUTOFF,
    Batch,
    Pruned,
    Round,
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
    executions,
    labels,
    merge_chores,
    output,
    output_marks,
    steps,
    subscriptions,
)
from celery_durable.core.states import Status

E, S = executions.c, steps.c

_PARENT = executions.alias("parent")
# A parent that is retried may resume its child, or cancel it by its id.
_NEEDS_ITS_CHILD = sa.or_(
    _PARENT.c.ended_at.is_(None),
    sa.and_(_PARENT.c.status != word(Status.COMPLETED), _PARENT.c.ended_at > CUTOFF),
)
_OLD_EXECUTIONS = sa.select(
    *(E.id, E.seq, E.ended_at),
    sa.and_(E.run_at.is_(None), ~has_any(merge_chores.c.execution_id == E.id)).label("reported"),
    has_any(_PARENT.c.id == E.parent_id, _PARENT.c.seq < E.seq, _NEEDS_ITS_CHILD).label("needed"),
    count(S.execution_id == E.id).label("weight"),
    sa.func.coalesce(E.emitted - E.dropped, 0).label("kept_items"),
    has_any(output.c.execution_id == E.id).label("has_output"),
    count(labels.c.execution_seq == E.seq).label("labels"),
)
_NEXT_EXECUTIONS = (
    _OLD_EXECUTIONS.where(E.ended_at <= CUTOFF, E.ended_at >= arg("ended_at"))
    .where(sa.or_(E.ended_at > arg("ended_at"), E.seq > arg("seq")))
    .order_by(E.ended_at, E.seq)
    .limit(BATCH)
)
_THESE_EXECUTIONS = _OLD_EXECUTIONS.where(E.seq.in_(many("seqs")), E.ended_at + 0 <= CUTOFF)
_THESE_EXECUTIONS = _THESE_EXECUTIONS.order_by(E.seq)
_CHILDREN = sa.select(E.seq).where(E.parent_id.in_(many("ids")))
_LOCK_EXECUTIONS = locking(E.seq).add_columns(E.ended_at, E.run_at)
_LOCK_STEPS = locking(S.execution_id)
# One at a time: for a list, MySQL may scan the table, and then waits for every row that is locked.
_DELETE_STEPS = steps.delete().where(S.execution_id == arg("id"))
# What is left of a crowd's index. See `waits.open_waits`.
_UNSUBSCRIBE = subscriptions.delete().where(subscriptions.c.execution_id == arg("id"))
_DELETE_OUTPUT = [
    table.delete().where(table.c.execution_id == arg("id")) for table in (output, output_marks)
]
_DELETE_EXECUTION = executions.delete().where(E.id == arg("id"))


def prune_executions(db: Database, this: Round, age: int) -> Iterator[Pruned]:
    walk = this.executions
    freed = freed_rows(db, walk, this.now, _CHILDREN)

    def prune(query: Query, **which: Any) -> Batch:
        batch = _remove_executions(db, query, this, age=age, **which)
        note(walk, batch, this.now)
        freed.extend(batch.children)
        this.events.again += (seq for seq in batch.events if seq <= this.events.place[1])
        return batch

    while (batch := prune(_NEXT_EXECUTIONS, ended_at=walk.place[0], seq=walk.place[1])).rows:
        walk.place = [batch.rows[-1].ended_at, batch.rows[-1].seq]
        yield Pruned(executions=len(batch.removed))
    if walk.place[1]:  # It has passed all that ended at that moment.
        walk.place = [walk.place[0] + 1, 0]
    for batch in in_batches(freed, lambda seqs: prune(_THESE_EXECUTIONS, seqs=seqs)):
        yield Pruned(executions=len(batch.removed))


@transaction
def _remove_executions(tx: Tx, query: Query, this: Round, /, **which: Any) -> Batch:
    """Locks the executions that are free, so that none is retried while it is being removed."""
    found = tx.run(query, **which).all()
    rows = fitting(found, lambda row: row.weight + row.kept_items + row.labels)
    kept = [row.seq for row in rows if row.needed]
    free = [row for row in rows if row.reported and not row.needed]
    if this.dry_run:
        return Batch(rows, [row.seq for row in free], kept, [])
    addressed: dict[str, list[int]] = {}
    if free:
        # One that has been retried since it was read has another end, or none.
        locked = set(map(tuple, tx.run(_LOCK_EXECUTIONS, all=[row.seq for row in free])))
        free = [row for row in free if (row.seq, row.ended_at, None) in locked]
        own_steps = lock(tx, _LOCK_STEPS, [row.id for row in free])
        addressed = lock_addressed(tx, [row.id for row in free if own_steps[row.id] == row.weight])
    disowned = [seq for seqs in addressed.values() for seq in seqs]
    disown(tx, disowned)
    tx.run_each(_UNSUBSCRIBE, ({"id": each} for each in addressed))
    tx.run_each(_DELETE_STEPS, ({"id": each} for each in addressed))
    for delete in _DELETE_OUTPUT:
        tx.run_each(delete, ({"id": r.id} for r in free if r.has_output and r.id in addressed))
    tx.run_each(DELETE_LABELS, ({"seq": r.seq} for r in free if r.labels and r.id in addressed))
    tx.run_each(_DELETE_EXECUTION, ({"id": each} for each in addressed))
    children: Sequence[int] = ()
    if addressed and (kept or this.executions.has_kept):
        children = tx.run(_CHILDREN, ids=list(addressed)).scalars().all()
    removed = [row.seq for row in rows if row.id in addressed]
    again = [row.seq for row in rows if not row.needed and row.id not in addressed]
    return Batch(rows, removed, kept, again, children, disowned)
