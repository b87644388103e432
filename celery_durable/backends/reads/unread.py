"""The notes that ended executions left of what they had not read, and the steps those refer to."""

from __future__ import annotations

from collections.abc import Collection, Sequence

import sqlalchemy as sa

from celery_durable.backends.db.database import Tx, autocommit
from celery_durable.backends.db.sql import Row, arg, many, word
from celery_durable.backends.schema import executions, matches, steps
from celery_durable.core.states import StepStatus

E, S, M = executions.c, steps.c, matches.c

_MOST_HOLDERS = 20_000

_NOTES = sa.select(E.id, E.status, E.unread).where(
    E.id.in_(many("ids")), E.ended_at.is_not(None), E.unread.is_not(None)
)


@autocommit
def read_notes(tx: Tx, execution_ids: Collection[str]) -> Sequence[Row]:
    return tx.run(_NOTES, ids=list(execution_ids)).all()


_TAKERS = sa.select(sa.func.count()).where(
    M.event_seq == S.event_seq, M.execution_id == S.execution_id, M.rejection.is_(None)
)
_HOLDERS = (
    sa.select(S.execution_id, S.key, S.event_seq, _TAKERS.scalar_subquery().label("takers"))
    .where(S.execution_id.in_(many("ids")), S.event_seq.in_(many("seqs")))
    .where(S.status == word(StepStatus.COMPLETED))
    .limit(_MOST_HOLDERS)
)


@autocommit
def holders_of(tx: Tx, execution_ids: Collection[str], seqs: Collection[int]) -> Sequence[Row]:
    """The steps that hold these events. `takers` is how many waits of that execution took it."""
    return tx.run(_HOLDERS, ids=list(execution_ids), seqs=list(seqs)).all()


_BY_KEY = (
    sa.select(S.key, S.kind, S.status, S.event, S.event_id, S.event_seq, S.filled, S.updated_at)
    .where(S.execution_id == arg("id"), S.key.in_(many("keys")))
    .where(sa.or_(S.event_seq.is_not(None), S.filled > 0))
    .order_by(S.position, S.event_seq)
)


@autocommit
def steps_with_events(tx: Tx, execution_id: str, keys: Collection[str]) -> Sequence[Row]:
    """Those of these subscriptions, streams and turns that have taken anything."""
    return tx.run(_BY_KEY, id=execution_id, keys=list(keys)).all()
