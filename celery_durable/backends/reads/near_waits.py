"""The waits that an event may have been meant for. Every query has a limit."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Any

import sqlalchemy as sa

from celery_durable.backends.db.database import Tx, autocommit
from celery_durable.backends.db.sealed import shown
from celery_durable.backends.db.sql import NOW, Query, Row, arg, many, word
from celery_durable.backends.old_hashes import buckets_to_search
from celery_durable.backends.schema import executions, holds, steps, subscriptions
from celery_durable.core.filters.matcher import bucket_for, name_prefix
from celery_durable.core.states import Kind, Status, StepStatus

E, S, B = executions.c, steps.c, subscriptions.c

#: How many executions, or subscriptions, each search looks at.
DEPTH = 2000
_MOST_WAITS = 2 * DEPTH
_PAST_THE_END = "z"

_MISSED = (
    sa.select(
        E.id, E.ended_at, S.execution_id, S.key, S.status, S.event, shown(S.filter), S.deadline
    )
    .add_columns(S.since, S.earliest, S.addressed_only, S.created_at)
    .where(S.execution_id == E.id, S.event.is_not(None))
    .where(S.status.in_([word(StepStatus.WAITING), word(StepStatus.TIMED_OUT)]))
    .where(S.kind.in_([word(kind) for kind in (Kind.EVENT, Kind.STREAM, Kind.CANCEL_ON)]))
    .limit(_MOST_WAITS)
)


def _of(ids: Query) -> Query:
    return _MISSED.where(E.id == ids.limit(DEPTH).subquery().c[0])


_OF_ONE = _MISSED.where(E.id == arg("id"))
_OF_NEWEST = _of(sa.select(E.id).order_by(E.seq.desc()))
_OF_WAITING = _of(sa.select(E.id).where(E.status == word(Status.WAITING)).order_by(E.seq.desc()))
_SUBSCRIBERS = sa.select(B.execution_id)
_IN_BUCKETS = _of(_SUBSCRIBERS.where(B.bucket.in_(many("buckets"))))
_OF_A_NAME = _of(_SUBSCRIBERS.where(B.bucket > arg("after"), B.bucket < arg("before")))


@autocommit
def waits_of(tx: Tx, execution_id: str) -> Sequence[Row]:
    """Those that are open, that timed out, or that its end has closed."""
    return tx.run(_OF_ONE, id=execution_id).all()


@autocommit
def recent_waits(tx: Tx) -> list[Row]:
    """The same, of the newest executions and of the newest that are waiting."""
    return [*tx.run(_OF_NEWEST), *tx.run(_OF_WAITING)]


@autocommit
def subscribed_waits(
    tx: Tx, names: Collection[str], payloads: Sequence[tuple[str, str, Any]]
) -> list[Row]:
    """Of any age: some for each name, and those in the bucket of each name, shape and payload."""
    buckets = list(buckets_to_search(tx.db, filter(None, (bucket_for(*each) for each in payloads))))
    found = list(tx.run(_IN_BUCKETS, buckets=buckets)) if buckets else []
    for prefix in map(name_prefix, names):
        found += tx.run(_OF_A_NAME, after=prefix, before=prefix + _PAST_THE_END)
    return [row for row in found if row.event in names]


_OWNERS = sa.select(
    E.id,
    E.status,
    NOW.label("now"),
    sa.exists().where(holds.c.execution_id == E.id).label("has_holds"),
).where(E.id.in_(many("ids")))


@autocommit
def owners_of(tx: Tx, ids: Collection[str]) -> dict[str, Row]:
    return {row.id: row for row in tx.run(_OWNERS, ids=list(ids))}
