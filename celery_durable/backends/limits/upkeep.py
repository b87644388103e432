"""The sweeper's work on limits: timers, a deploy's new numbers, and permits that nobody freed."""

from __future__ import annotations

from collections.abc import Mapping

import sqlalchemy as sa

from celery_durable.backends.db.database import Database, Tx, transaction
from celery_durable.backends.db.sql import NOW, arg
from celery_durable.backends.limits.desk import Desk
from celery_durable.backends.limits.gates import spelt
from celery_durable.backends.limits.reviews import review_batch
from celery_durable.backends.schema import executions, gates, tickets
from celery_durable.core.records import Terms

E, G, T = executions.c, gates.c, tickets.c

_BATCH = 50
_DUE = (
    sa.select(G.id)
    .where(G.due_at <= NOW)
    .order_by(G.due_at)
    .limit(_BATCH)
    .with_for_update(skip_locked=True)
)


@transaction
def serve_due(tx: Tx) -> bool:
    """Locks the gates that are due and free. False if there is none."""
    if ids := tx.run(_DUE).scalars().all():
        Desk(tx, ids).close()
    return bool(ids)


# Two ranges of the index, so that the gates which have the right numbers are not read.
_NAMED = sa.select(G.id).where(G.name == arg("name")).limit(_BATCH)
_OUTDATED = [_NAMED.where(G.declared < arg("terms")), _NAMED.where(G.declared > arg("terms"))]


@transaction
def renumber(tx: Tx, declared: Mapping[str, Terms]) -> bool:
    """Give a batch of gates the numbers that this deploy declares. False if none needs them."""
    replies = [
        (terms, tx.run(query, name=name, terms=spelt(terms)))
        for name, terms in declared.items()
        for query in _OUTDATED
    ]
    outdated = {gate: terms for terms, reply in replies for gate in reply.scalars()}
    desk = Desk(tx, outdated, if_free=True)
    for gate in list(desk.gates.values()):
        if gate.declared is not None:
            desk.renumber(gate.id, outdated[gate.id], is_declared=True)
    desk.close()
    return bool(desk.gates)


_PAGE = 1000
_IS_LIVE = sa.select(E.id).where(E.id == T.execution_id, E.ended_at.is_(None), E.limited)
_HOLDERS = (
    sa.select(T.place, T.execution_id, _IS_LIVE.scalar_subquery().label("live"))
    .where(T.line.is_(None), T.place >= arg("place"))
    .order_by(T.line, T.place)
    .limit(_PAGE)
)


def free_abandoned(db: Database, place: int) -> int:
    """The first release ends an execution and leaves its permits. Looks at a page of holders.

    Gives the place to go on from next time.
    """
    page = db.work(lambda tx: tx.run(_HOLDERS, place=place).all(), atomic=False)
    if ended := {row.execution_id for row in page if row.live is None}:
        review_batch(db, ended, if_free=True)
    return max(page[-1].place, place + 1) if len(page) == _PAGE else 0
