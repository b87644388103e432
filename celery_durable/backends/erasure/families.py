"""An execution with its descendants, and what each must have finished before it can be erased."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import sqlalchemy as sa

from celery_durable.backends.db.database import Database, Tx, autocommit, transaction
from celery_durable.backends.db.sealed import shown
from celery_durable.backends.db.sql import NOW, Row, arg, chunks, many
from celery_durable.backends.executions.endings import not_found
from celery_durable.backends.limits.reviews import review_batch
from celery_durable.backends.retention.rounds import count, has_any
from celery_durable.backends.schema import (
    events,
    executions,
    holds,
    merge_chores,
    reviews,
    steps,
    tickets,
)
from celery_durable.backends.waits.arrears import release_for
from celery_durable.backends.waits.delivery import PENDING
from celery_durable.backends.waits.dispatch import dispatch_one
from celery_durable.core.events import child_event

E, S, V, C = executions.c, steps.c, events.c, merge_chores.c

#: Work on an ended execution that others depend on, such as a successor or the next in line.
LOOSE_ENDS = (
    has_any(C.execution_id == E.id).label("has_chores"),
    has_any(holds.c.execution_id == E.id).label("has_holds"),
    sa.or_(has_any(tickets.c.execution_id == E.id), has_any(reviews.c.execution_id == E.id)).label(
        "has_tickets"
    ),
)
_MEMBERS = sa.select(
    *(E.id, E.seq, E.parent_id, E.task, E.status, E.merge, E.created_at, E.ended_at),
    *(E.ending, E.restarts, E.passes, E.claim, E.run_at, E.is_bare, E.fingerprint, *LOOSE_ENDS),
    # One whose key is lost can never be reported, and must still be erasable.
    shown(sa.case((E.run_at.is_not(None), E.canvas)).label("canvas")),
    count(V.addressee == E.id).label("events"),
    (count(S.execution_id == E.id) + sa.func.coalesce(E.emitted - E.dropped, 0)).label("own"),
)
_ROOT = _MEMBERS.where(E.id == arg("id"))
_THESE = _MEMBERS.where(E.seq.in_(many("seqs")))
_CHILDREN = sa.select(E.seq, E.parent_id).where(E.parent_id.in_(many("ids")))
_CHILD = executions.alias("child").c
# The record of a child still has its id, and the times between which it lived.
_BELOW_PRUNED_CHILDREN = sa.select(E.seq).where(
    S.execution_id.in_(many("ids")),
    E.parent_id == S.child_id,
    E.created_at.between(S.created_at, S.updated_at),
    ~has_any(_CHILD.id == S.child_id, _CHILD.seq < E.seq),
)


@autocommit
def read_family(tx: Tx, execution_id: str) -> list[Row]:
    """Youngest first, so each comes before its parent, and the execution itself comes last."""
    level = list(tx.run(_ROOT, id=execution_id))
    if not level:
        raise not_found(tx, execution_id)
    family: list[Row] = []
    while level:
        family += level
        parents = {row.id: row.seq for row in level}
        seqs: set[int] = set()
        for ids in chunks(list(parents)):
            # An older one is a namesake's child.
            seqs.update(seq for seq, id_ in tx.run(_CHILDREN, ids=ids) if seq > parents[id_])
            seqs.update(tx.run(_BELOW_PRUNED_CHILDREN, ids=ids).scalars())
        level = [row for part in chunks(sorted(seqs)) for row in tx.run(_THESE, seqs=part)]
    return sorted(family, key=lambda row: -row.seq)


class Obstacle(NamedTuple):
    execution_id: str
    #: The rest of a sentence about it.
    what: str
    #: Whether the erasure may go ahead without it, once it has waited in vain.
    is_optional: bool = False


def locked(execution_id: str) -> Obstacle:
    return Obstacle(execution_id, "is locked, or is being changed, by another transaction")


def obstacles(db: Database, family: Sequence[Row]) -> Iterator[Obstacle]:
    """For executions that have all ended. It does what it can to clear each that it gives."""
    for row in family:
        if row.run_at is not None:
            has_sequel = any(map(json.loads(row.canvas).get, _SEQUELS))
            what = "has ended, but no worker has reported that to Celery yet"
            yield Obstacle(row.id, what, is_optional=row.claim is None and not has_sequel)
        if row.has_holds:
            release_for(db, [row.id])
            yield Obstacle(row.id, "has events held for it")
        if row.has_tickets:
            review_batch(db, [row.id], if_free=True)
            yield Obstacle(row.id, "has yet to give back a permit")
        if row.has_chores:
            _hurry_chores(db, row.id)
            yield Obstacle(row.id, "has yet to hand over to the next execution of its merge=")
    # Those below it tell parents that are erased too.
    for seq in _undispatched_ends(db, family[-1]):
        dispatch_one(db, seq)
        yield Obstacle(family[-1].id, "has ended, but its parent has not been told yet")


_SEQUELS = ("callbacks", "errbacks", "chain", "chord")
_ITS_CHORES = sa.select(C.id, C.digest).where(C.execution_id == arg("id"))
_FREE_CHORES = _ITS_CHORES.with_for_update(skip_locked=True)
_HURRY = merge_chores.update().where(C.id == arg("id")).values(due_at=NOW)


@transaction
def _hurry_chores(tx: Tx, execution_id: str) -> None:
    """Locks those that are free. After an end by the first release, one may be a day away."""
    for chore in tx.run(_FREE_CHORES, id=execution_id).all():
        tx.run(_HURRY, id=chore.id)
        tx.post_commit.merges[chore.digest] = None


_UNDISPATCHED = sa.select(V.seq).where(V.addressee == arg("id"), V.name == arg("event"), PENDING)


@autocommit
def _undispatched_ends(tx: Tx, child: Row) -> Sequence[int]:
    if child.parent_id is None:
        return ()
    return tx.run(_UNDISPATCHED, id=child.parent_id, event=child_event(child.id)).scalars().all()
