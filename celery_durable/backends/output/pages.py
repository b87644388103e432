"""Reading output for any number of followers, in two statements."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

import sqlalchemy as sa

from celery_durable.backends.db.database import Tx, autocommit
from celery_durable.backends.db.sql import PerDialect, arg, many
from celery_durable.backends.dialects import Dialect
from celery_durable.backends.schema import executions, output
from celery_durable.core.output import Item

E, T = executions.c, output.c

#: Within every driver's limit on parameters.
_MOST_IDS = 10_000
#: What one read fetches, for all its followers together; and the least and most for each.
_ITEMS, _ITEMS_EACH = 20_000, (20, 1000)
_SIZE, _SIZE_EACH = 16 * 2**20, (2**14, 2**20)


class Head(NamedTuple):
    """How far an execution has got. Its items are those after `dropped`, up to `emitted`."""

    id: str
    seq: int
    created_at: int
    ended_at: int | None
    dropped: int
    emitted: int


class Span(NamedTuple):
    """The items of the execution `seq` that come after one number, up to another."""

    seq: int
    after: int
    last: int


_HEADS = sa.select(
    *(E.id, E.seq, E.created_at, E.ended_at),
    *(sa.func.coalesce(column, 0).label(column.name) for column in (E.dropped, E.emitted)),
).where(E.id.in_(many("ids")))


@autocommit
def read_heads(tx: Tx, ids: Iterable[str]) -> dict[str, Head]:
    """Those that exist."""
    wanted = list(set(ids))
    parts = (wanted[at : at + _MOST_IDS] for at in range(0, len(wanted), _MOST_IDS))
    return {row[0]: Head(*row) for part in parts for row in tx.run(_HEADS, ids=part).fetchall()}


# The spans come as one JSON value, so that the statement is the same however many there are.
_SPANS = {
    "postgresql": "(SELECT CAST(value ->> 0 AS bigint) AS seq, CAST(value ->> 1 AS bigint) AS low, "
    "CAST(value ->> 2 AS bigint) AS high, ordinality - 1 AS place "
    "FROM json_array_elements(CAST(CAST(:p_spans AS text) AS json)) WITH ORDINALITY) AS span",
    "mysql": "(SELECT seq, low, high, place - 1 AS place FROM JSON_TABLE(:p_spans, '$[*]' COLUMNS "
    "(place FOR ORDINALITY, seq BIGINT PATH '$[0]', low BIGINT PATH '$[1]', "
    "high BIGINT PATH '$[2]')) AS spans) AS span",
    "sqlite": "(SELECT json_extract(value, '$[0]') AS seq, json_extract(value, '$[1]') AS low, "
    "json_extract(value, '$[2]') AS high, key AS place FROM json_each(:p_spans)) AS span",
}
_COLUMNS = ", ".join(f"item.{name}" for name in Item._fields)
_TABLES = (
    "durable_executions AS owner {join} durable_output AS head {join} durable_output AS item "
    "WHERE owner.seq = span.seq "
    "AND head.execution_id = owner.id AND head.answers = '' AND head.number = span.low + 1 "
    "AND item.execution_id = owner.id AND item.answers = '' "
    "AND item.number > span.low AND item.number <= span.high "
    "AND item.size_before < head.size_before + :p_size"
)


def _build(dialect: Dialect) -> sa.Executable:
    """Each database has its own way to be told to look up one span at a time."""
    spans = _SPANS[dialect.name]
    if dialect.name == "postgresql":
        each = f"SELECT {_COLUMNS} FROM {_TABLES.format(join='CROSS JOIN')} OFFSET 0"  # noqa: S608
        rest = f"{spans} CROSS JOIN LATERAL ({each}) AS item"
    else:
        join = "STRAIGHT_JOIN" if dialect.name == "mysql" else "CROSS JOIN"
        rest = f"{spans} {join} {_TABLES.format(join=join)}"
    return (
        sa.text(f"SELECT span.place, {_COLUMNS} FROM {rest}")  # noqa: S608 - all of it is above
        .bindparams(arg("spans", sa.Text), arg("size", sa.BigInteger))
        .columns(sa.column("place", sa.Integer), *(T[name] for name in Item._fields))
    )


_ITEMS_IN_SPANS = PerDialect(_build)


@autocommit
def read_items(tx: Tx, spans: Collection[Span]) -> dict[Span, list[Item]]:
    """The start of each span. One whose first item has just been dropped is left out."""
    asked = list(spans)
    count, size = _share(_ITEMS, _ITEMS_EACH, len(asked)), _share(_SIZE, _SIZE_EACH, len(asked))
    cut = [(seq, after, min(last, after + count)) for seq, after, last in asked]
    found = defaultdict(list)
    for place, *item in tx.run(_ITEMS_IN_SPANS, spans=json.dumps(cut), size=size).fetchall():
        found[asked[place]].append(Item(*item))
    return {span: sorted(items) for span, items in found.items()}


def _share(whole: int, bounds: tuple[int, int], among: int) -> int:
    return min(max(whole // among, bounds[0]), bounds[1])
