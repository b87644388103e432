"""Backlogs: the many unread turns that a stream may carry through `continue_as_new`.

Each generation reads only a few of them. So they are left out of its history, and replay reads them
when it comes to them. Otherwise every generation would read them all.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping

import sqlalchemy as sa

from celery_durable.backends.db.database import Database, Tx, autocommit
from celery_durable.backends.db.sql import Row, arg, chunks, word
from celery_durable.backends.executions import histories
from celery_durable.backends.executions.claims import confirm, retry_on_outage
from celery_durable.backends.executions.fences import wait_at_fence
from celery_durable.backends.executions.lookups import THESE_STEPS
from celery_durable.backends.schema import steps
from celery_durable.core.history import History
from celery_durable.core.keys import derive
from celery_durable.core.records import Claim
from celery_durable.core.states import Kind, StepStatus

S = steps.c

#: A stream with more turns than this in the present generation has a backlog.
LONG = 50

_ITS = S.execution_id == arg("id")
_STREAMS = (
    sa.select(S.key, S.spent, S.filled)
    .with_hint(steps, "FORCE INDEX (durable_steps_open)", "mysql")
    .where(_ITS, S.status == word(StepStatus.WAITING), S.event.is_not(None))
    .where(S.kind == word(Kind.STREAM), S.filled - S.spent > arg("long", sa.Integer))
)
_OUTLINE = sa.select(S.key, S.kind, S.status, S.spent).with_hint(
    steps, "FORCE INDEX (PRIMARY)", "mysql"
)
_AFTER = _OUTLINE.where(_ITS, S.key > arg("after"))
_BETWEEN = _AFTER.where(S.key < arg("before"))
_THESE = _OUTLINE.where(THESE_STEPS)


def history(db: Database, claim: Claim) -> History:
    """All that is recorded, but for the backlogs, which it notes in the claim."""
    keys = _keys_to_read(db, claim) if claim.generation else None
    if keys is None:
        return histories.history(db, claim)
    found = History()
    for record in histories.records(db, claim, keys):
        found.add(record)
    confirm(db, claim)  # Or those may not have been all.
    return found


@retry_on_outage
@autocommit
def _keys_to_read(tx: Tx, claim: Claim) -> list[str] | None:
    """None if there is no backlog."""
    if claim.recoveries:
        wait_at_fence(tx, claim.id)
    streams = tx.run(_STREAMS, id=claim.id, long=LONG).all()
    claim.backlogs = {stream.key: stream.filled for stream in streams}
    if not streams:
        return None
    keys = {row.key for row in _without_turns(tx, claim.id, claim.backlogs)}
    keys.update(derive(key, filled + 1) for key, filled in claim.backlogs.items())
    return sorted(keys.union(filter(None, [claim.parked_on])))


def outline(tx: Tx, execution_id: str, turns: Mapping[str, int]) -> list[Row]:
    """Every key, but for a backlog's turns after those read. The caller has locked the row."""
    streams = tx.run(_STREAMS, id=execution_id, long=LONG).all()
    rows = _without_turns(tx, execution_id, [stream.key for stream in streams])
    for key, spent, _ in streams:
        read = [derive(key, turn + 1) for turn in range(spent, turns.get(key, spent))]
        rows += (row for keys in chunks(read) for row in tx.run(_THESE, id=execution_id, keys=keys))
    return rows


def _without_turns(tx: Tx, execution_id: str, streams: Collection[str]) -> list[Row]:
    """A stream's turns lie together in the order of keys, so this jumps over them."""
    rows: list[Row] = []
    after = ""
    for key in sorted(streams, key=lambda key: derive(key, "")):
        rows += tx.run(_BETWEEN, id=execution_id, after=after, before=derive(key, ""))
        after = derive(key, "z")
    return [*rows, *tx.run(_AFTER, id=execution_id, after=after)]
