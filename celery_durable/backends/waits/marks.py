"""Keeping each wait's `since` at or below the newest event, once that has been pruned.

A restore can tell the next number only from the rows. A wait whose `since` were above them all
would take the first new events for old ones.
"""

from __future__ import annotations

from collections.abc import Iterator

import sqlalchemy as sa

from celery_durable.backends.db.database import Database, Tx, transaction
from celery_durable.backends.db.sql import arg, args, word
from celery_durable.backends.executions.checkpoints import THIS_STEP
from celery_durable.backends.schema import events, steps
from celery_durable.core.states import StepStatus

S = steps.c

_PAGE = 500
_NEWEST = sa.select(sa.func.max(events.c.seq))
_ABOVE = (
    sa.select(S.execution_id, S.key)
    .where(S.status == word(StepStatus.WAITING), S.event.is_not(None))
    .where(S.execution_id >= arg("id"), S.since > arg("since"), S.since <= arg("pruned"))
    .order_by(S.execution_id)
    .limit(_PAGE)
    .with_for_update(skip_locked=True)
)
_LOWER = steps.update().where(THIS_STEP).values(args(steps, "since"))


def lower_marks(db: Database, pruned: int) -> Iterator[None]:
    """One batch for each item taken, after events up to `pruned` have been removed."""
    after: str | None = ""
    while after is not None and (after := _lower_page(db, pruned, after)) is not None:
        yield


@transaction
def _lower_page(tx: Tx, pruned: int, after: str) -> str | None:
    """Locks the waits that are free. No event lies between a wait's old mark and its new one."""
    newest = tx.run(_NEWEST).scalar() or 0
    if newest >= pruned:
        return None
    waits = tx.run(_ABOVE, id=after, since=newest, pruned=pruned).all()
    tx.run_each(_LOWER, ({"id": id_, "key": key, "since": newest} for id_, key in waits))
    return waits[-1].execution_id if len(waits) == _PAGE else None
