"""Finding the executions that a broadcast may concern, at a cost that follows the matches."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

import sqlalchemy as sa

from celery_durable.backends.db.database import Tx
from celery_durable.backends.db.sql import arg, many
from celery_durable.backends.schema import subscriptions
from celery_durable.backends.waits.delivery import StoredEvent
from celery_durable.core.filters.matcher import bucket_for, name_prefix

B = subscriptions.c

# A bucket is three hashes in a row: of the event's name, of the filter's shape (the paths that it
# compares for equality), and of the values there.
_NAME_AND_SHAPE = 32
_PAST_THE_END = "z"
_LAST_BUCKET = (
    sa.select(B.bucket)
    .where(B.bucket < arg("before"))
    .order_by(B.bucket.desc())
    .limit(1)
    .correlate(None)
    .scalar_subquery()
)
_NEXT_SHAPE = (
    sa.select(B.bucket, B.shape, _LAST_BUCKET.label("last"))
    .where(B.bucket > arg("after"), B.bucket < arg("before"))
    .order_by(B.bucket)
    .limit(1)
)
_LIMIT = arg("limit", sa.Integer)
_SUBSCRIBERS = sa.select(B.execution_id).where(B.bucket.in_(many("buckets"))).limit(_LIMIT)
_PAGE = (
    sa.select(B.execution_id)
    .where(B.bucket == arg("bucket"), B.execution_id > arg("after"))
    .order_by(B.execution_id)
    .limit(_LIMIT)
)


def _shapes(tx: Tx, name: str) -> Iterator[str]:
    """The few shapes in use for a name: one jump through the index for each."""
    after = prefix = name_prefix(name)
    while row := tx.run(_NEXT_SHAPE, after=after, before=prefix + _PAST_THE_END).first():
        yield row.shape
        after = row.bucket[:_NAME_AND_SHAPE] + _PAST_THE_END
        if row.last < after:
            return


def buckets_of(tx: Tx, batch: Iterable[StoredEvent]) -> dict[int, set[str]]:
    """The buckets that each valid broadcast falls in."""
    shapes: dict[str, list[str]] = {}
    found: dict[int, set[str]] = {}
    for event in batch:
        if event.addressee is None and not event.rejection:
            if event.name not in shapes:
                shapes[event.name] = list(_shapes(tx, event.name))
            payload: Any = event.payload()
            buckets = (bucket_for(event.name, shape, payload) for shape in shapes[event.name])
            found[event.seq] = {bucket for bucket in buckets if bucket}
    return found


def subscribers(tx: Tx, buckets: set[str], limit: int) -> list[str]:
    return list(tx.run(_SUBSCRIBERS, buckets=[*buckets], limit=limit).scalars()) if buckets else []


def subscribers_after(tx: Tx, bucket: str, execution_id: str, limit: int) -> list[str]:
    return list(tx.run(_PAGE, bucket=bucket, after=execution_id, limit=limit).scalars())
