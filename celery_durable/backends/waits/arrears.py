"""Giving executions the events and hints that were held while their rows were locked."""

from __future__ import annotations

from collections.abc import Collection

import sqlalchemy as sa

from celery_durable.backends.db.database import Database, Tx, autocommit, transaction
from celery_durable.backends.db.sql import arg, many, word
from celery_durable.backends.executions.holds import drop_holds, locked_by_others
from celery_durable.backends.schema import events, holds
from celery_durable.backends.waits.delivery import EVENTS, PENDING, read_events
from celery_durable.backends.waits.dispatch import BATCH_EVENTS, BATCH_EXECUTIONS
from celery_durable.backends.waits.offers import mark_dispatched, offer, stuck, without_held
from celery_durable.core.logs import logger
from celery_durable.core.states import EventStatus
from celery_durable.errors import StoreUnavailableError

V, H = events.c, holds.c


def release_holds(db: Database) -> bool:
    """One batch for each group of executions that are free again. True if there was any."""
    after, released = "", False
    while owed := _owed_after(db, after):
        after = owed[-1]
        released |= release_for(db, set(owed) - _still_locked(db, owed))
    return released


def release_for(db: Database, ids: Collection[str]) -> bool:
    """One batch for these executions, but for those whose events the database refuses."""
    free = set(ids) - db.refused_owed.current()
    try:
        while free and (others := _release(db, free)):
            free -= others
    except StoreUnavailableError as error:
        if error.fault != "refusal" or error.refused == "all":
            raise
        if len(free) > 1:
            each = sorted(free)
            return release_for(db, each[::2]) | release_for(db, each[1::2])
        execution_id = free.pop()
        message = "The events for %r are held back, and will be tried again: %s"
        logger.error(message, execution_id, error, extra={"execution_id": execution_id})
        db.refused_owed.add(execution_id, db.policy.redeliver_after)
    return bool(free)


_OWED = (
    sa.select(H.execution_id)
    .where(H.execution_id > arg("after"))
    .distinct()
    .order_by(H.execution_id)
    .limit(BATCH_EXECUTIONS)
)
_still_locked = autocommit(locked_by_others)


@autocommit
def _owed_after(tx: Tx, after: str) -> list[str]:
    return list(tx.run(_OWED, after=after).scalars())


_OLDEST = (
    sa.select(H.event_seq)
    .where(H.execution_id.in_(many("ids")))
    .distinct()
    .order_by(H.event_seq)
    .limit(BATCH_EVENTS)
)
# The first release knows no holds. If it ends a fan-out, those passed over are still owed.
_FANNED_OUT = sa.and_(V.status == word(EventStatus.DISPATCHED), V.fanned_bucket.is_not(None))
_THESE = (
    EVENTS.add_columns(V.due_at)
    .where(sa.or_(PENDING, _FANNED_OUT), V.seq.in_(many("seqs")))
    .with_for_update()
    .with_hint(events, "FORCE INDEX (PRIMARY)", "mysql")
)


@transaction
def _release(tx: Tx, ids: Collection[str]) -> set[str]:
    """Locks their oldest held events, then them. If some are stuck, it only gives those."""
    seqs = list(tx.run(_OLDEST, ids=list(ids)).scalars())
    batch = read_events(tx, _THESE, seqs=seqs) if seqs else []
    if others := stuck(tx, batch, ids):
        return others
    locked, taken = offer(tx, batch, ids)
    if seqs:
        drop_holds(tx, ids, seqs)
    # One that is still being fanned out is marked at the end of that.
    pending = [event for event in batch if event.row.status == EventStatus.PENDING]
    finished = without_held(tx, [event for event in pending if event.row.due_at is None])
    mark_dispatched(tx, finished, locked, taken)
    return set()
