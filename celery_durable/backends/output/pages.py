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


# What is wanted comes as one JSON list, so that the statement is the same for any number of spans.
# It names each item: for a range in a join, MySQL would read all of the execution's items.
_FIELDS = ("place", "seq", "head_number", "item_number")
_WANTED = {
    "postgresql": (
        "CAST(value ->> {at} AS bigint) AS {name}",
        "(SELECT {} FROM json_array_elements(CAST(CAST(:p_wanted AS text) AS json)))",
    ),
    "mysql": ("{name} BIGINT PATH '$[{at}]'", "JSON_TABLE(:p_wanted, '$[*]' COLUMNS ({}))"),
    "sqlite": ("json_extract(value, '$[{at}]') AS {name}", "(SELECT {} FROM json_each(:p_wanted))"),
}
_ITEM = "execution_id = owner.id AND {0}.answers = '' AND {0}.number = wanted.{0}_number"
#: Each is one row, by a whole unique key: its name, its table and that key.
_LOOKUPS = (
    ("owner", executions.name, "owner.seq = wanted.seq"),
    ("head", output.name, "head." + _ITEM.format("head")),
    ("item", output.name, "item." + _ITEM.format("item")),
)
#: How each database is told to do just those, whatever it believes of the tables' sizes.
_JOINS = {
    "postgresql": "CROSS JOIN LATERAL (SELECT * FROM {1} AS {0} WHERE {2} OFFSET 0) AS {0}",
    "mysql": "STRAIGHT_JOIN {1} AS {0} FORCE INDEX (PRIMARY) ON {2}",
    "sqlite": "CROSS JOIN {1} AS {0} ON {2}",
}


def _build(dialect: Dialect) -> sa.Executable:
    field, table = _WANTED[dialect.name]
    wanted = table.format(", ".join(field.format(at=at, name=n) for at, n in enumerate(_FIELDS)))
    joins = " ".join(_JOINS[dialect.name].format(*lookup) for lookup in _LOOKUPS)
    columns = ", ".join(f"item.{name}" for name in Item._fields)
    sql = (
        f"SELECT wanted.place, {columns} FROM {wanted} AS wanted {joins} "  # noqa: S608 - all ours
        "WHERE item.size_before < head.size_before + :p_size"
    )
    return (
        sa.text(sql)
        .bindparams(arg("wanted", sa.Text), arg("size", sa.BigInteger))
        .columns(sa.column("place", sa.Integer), *(T[name] for name in Item._fields))
    )


_WANTED_ITEMS = PerDialect(_build)


@autocommit
def read_items(tx: Tx, spans: Collection[Span]) -> dict[Span, list[Item]]:
    """The start of each span. One whose first item has just been dropped is left out."""
    asked = list(spans)
    count, size = _share(_ITEMS, _ITEMS_EACH, len(asked)), _share(_SIZE, _SIZE_EACH, len(asked))
    wanted = [
        (place, seq, after + 1, number)
        for place, (seq, after, last) in enumerate(asked)
        for number in range(after + 1, min(last, after + count) + 1)
    ]
    found = defaultdict(list)
    for place, *item in tx.run(_WANTED_ITEMS, wanted=json.dumps(wanted), size=size).fetchall():
        found[asked[place]].append(Item(*item))
    return {span: sorted(items) for span, items in found.items()}


def _share(whole: int, bounds: tuple[int, int], among: int) -> int:
    return min(max(whole // among, bounds[0]), bounds[1])
