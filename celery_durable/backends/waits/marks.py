"""Keeping each wait's `since` at or below the newest event, once that has been pruned.

A restore can tell the next number only from the rows. A wait whose `since` were above them all
would take the first new events for old ones.
"""

from __future__ import annotations

from collections.abc import Iterator

import sqlalchemy as sa

from celery_durable.backends.db.database import Database, Tx, transaction
from celery_durable.backends.db.sql import arg, args, word
from celery_durable.backends.executions.holds import locked_by_others
from celery_durable.backends.schema import events, steps
from celery_durable.core.states import StepStatus

S = steps.c

_PAGE = 500
_NEWEST = sa.select(sa.func.max(events.c.seq))
_IS_ABOVE = sa.and_(
    S.status == word(StepStatus.WAITING),
    S.event.is_not(None),
    S.since > arg("since"),
    S.since <= arg("pruned"),
)
_OWNERS = (
    sa.select(S.execution_id)
    .where(_IS_ABOVE, S.execution_id > arg("after"))
    .distinct()
    .order_by(S.execution_id)
    .limit(_PAGE)
)
_LOWER = steps.update().where(_IS_ABOVE, S.execution_id == arg("id")).values(args(steps, "since"))


def lower_marks(db: Database, pruned: int) -> Iterator[None]:
    """One batch for each item taken, after events up to `pruned` have been removed."""
    after: str | None = ""
    while after is not None and (after := _lower_page(db, pruned, after)) is not None:
        yield


@transaction
def _lower_page(tx: Tx, pruned: int, after: str) -> str | None:
    """Locks the free executions. No event lies between a wait's old mark and its new one."""
    newest = tx.run(_NEWEST).scalar() or 0
    if newest >= pruned:
        return None
    bounds = {"since": newest, "pruned": pruned}
    ids = list(tx.run(_OWNERS, **bounds, after=after).scalars())
    locked = locked_by_others(tx, ids)
    tx.run_each(_LOWER, ({**bounds, "id": each} for each in ids if each not in locked))
    return ids[-1] if len(ids) == _PAGE else None
