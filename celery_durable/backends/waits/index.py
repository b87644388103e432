"""Finding the executions that a broadcast may concern, at a cost that follows the matches."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import sqlalchemy as sa

from celery_durable.backends.db.database import Tx
from celery_durable.backends.db.sealed import if_readable
from celery_durable.backends.db.sql import Query, arg, many, word
from celery_durable.backends.old_hashes import buckets_to_search
from celery_durable.backends.schema import steps, subscriptions
from celery_durable.backends.waits.delivery import StoredEvent
from celery_durable.core.filters.matcher import FilterSet, bucket_for, has_operators, name_prefix

B, S = subscriptions.c, steps.c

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


def _all_shapes() -> sa.ColumnElement[Any]:
    """`_shapes` as an array, for the name whose `prefix` is given. Only for PostgreSQL."""
    prefix, rows = arg("prefix", B.bucket.type), subscriptions.alias("shaped").c

    def first_after(bucket: Any) -> Query:
        is_later = rows.bucket > bucket, rows.bucket < prefix.concat(word(_PAST_THE_END))
        first = sa.select(rows.bucket, rows.shape).where(*is_later).order_by(rows.bucket)
        return first.limit(sa.literal_column("1"))

    found = sa.select(first_after(prefix).subquery()).cte("shapes", recursive=True)
    shape = sa.func.left(found.c.bucket, sa.literal_column(str(_NAME_AND_SHAPE)), type_=sa.String)
    following = first_after(shape.concat(word(_PAST_THE_END))).correlate(found).lateral()
    found = found.union_all(sa.select(following).select_from(found.join(following, sa.true())))
    return sa.select(sa.func.array_agg(found.c.shape)).scalar_subquery()


ALL_SHAPES = _all_shapes()
_LIMIT = arg("limit", sa.Integer)
#: If too few of those read match, it reads this many times as many.
_GROWTH = 8
_FILTER = sa.select(S.filter).where(S.execution_id == B.execution_id, S.key == B.key)
_WITH_FILTERS = sa.select(B.execution_id, if_readable(_FILTER.scalar_subquery().label("filter")))
# Without the order, a plan that was made while the table was empty walks all of its primary key.
_SUBSCRIBERS = _WITH_FILTERS.where(B.bucket.in_(many("buckets"))).order_by(B.bucket).limit(_LIMIT)
_PAGE = (
    _WITH_FILTERS.where(B.bucket == arg("bucket"), B.execution_id > arg("after"))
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
            found[event.seq] = buckets_to_search(tx.db, filter(None, buckets))
    return found


def subscribers(tx: Tx, batch: Sequence[StoredEvent], buckets: set[str], limit: int) -> list[str]:
    """The executions in these buckets that have a filter which one of the events matches."""
    return _matching(tx, _SUBSCRIBERS, batch, limit, buckets=[*buckets]) if buckets else []


def subscribers_after(
    tx: Tx, event: StoredEvent, bucket: str, execution_id: str, limit: int
) -> list[str]:
    return _matching(tx, _PAGE, [event], limit, bucket=bucket, after=execution_id)


def _matching(
    tx: Tx, query: Query, batch: Sequence[StoredEvent], limit: int, **values: Any
) -> list[str]:
    """Operators are checked here, so that an execution is locked only if it is concerned."""
    asked = limit
    while True:
        rows = tx.run(query, **values, limit=asked).all()
        # Encrypted text has no operator, so one that cannot be opened counts as a match.
        failed = _unmatched({row.filter for row in rows if has_operators(row.filter or "")}, batch)
        found = list(dict.fromkeys(row.execution_id for row in rows if row.filter not in failed))
        if len(found) >= limit or len(rows) < asked:
            return found[:limit]
        asked *= _GROWTH


def _unmatched(texts: set[str], batch: Sequence[StoredEvent]) -> set[str]:
    filters = FilterSet((text, text) for text in texts)
    for event in batch:
        if texts and event.addressee is None and not event.rejection:
            texts = texts.difference(filters.matching(event.payload()))
    return texts
