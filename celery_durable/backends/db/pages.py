"""Inserting many numbered rows in few statements."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import sqlalchemy as sa
from sqlalchemy.sql import visitors

from celery_durable.backends.db import sequences
from celery_durable.backends.db.database import Tx
from celery_durable.backends.db.sql import ARG_PREFIX, Row, arg, many
from celery_durable.backends.dialects import DIALECTS
from celery_durable.backends.types import JSON, Sealed

Fields = Mapping[str, Any]

#: SQLite has no round trips to save.
_MOST_ROWS = {"postgresql": 1000, "mysql": 64, "sqlite": 1}
#: In MySQL's smallest usual packet, even if each takes four bytes.
_MOST_CHARACTERS = {"postgresql": 4_000_000, "mysql": 200_000, "sqlite": 0}


class PagedInsert:
    """The insert of `values` for many rows, which get their `seq` in order.

    It is only a shortcut. The caller inserts each row that it leaves out by itself, and so learns
    why: it may be a repeat, or the sequence may be behind.
    """

    def __init__(self, table: sa.Table, values: Fields, key: str, *read: str) -> None:
        """`key` is a column that tells the rows apart. The stored rows give it, and `read`."""
        self._table, self._values, self._key = table, values, key
        self._read = [table.c[name] for name in (key, *read)]
        self._of_one = sa.select(*values.values())
        self._find = sa.select(*self._read).where(table.c[key].in_(many("keys")))
        self._built: dict[int | None, sa.Executable] = {}

    def run(self, tx: Tx, rows: Sequence[Fields]) -> Iterator[Row | None]:
        """What each row is stored as, or None. A page is sent when its first row is asked for."""
        for page in _pages(tx.db.dialect.name, rows):
            stored = {row[0]: row for row in self._insert(tx, page)} if len(page) > 1 else {}
            for fields in page:
                yield stored.pop(fields[self._key], None)

    def _insert(self, tx: Tx, page: Sequence[Fields]) -> Sequence[Any]:
        size = None if tx.db.dialect.name == "postgresql" else len(page)
        if size not in self._built:
            self._built[size] = self._from_values(size) if size else self._from_json()
        rows = tx.as_stored(self._of_one, page)
        if size is None:
            return tx.run(self._built[size], rows=json.dumps(rows, ensure_ascii=False)).all()
        named = {f"{name}_{n}": it for n, row in enumerate(rows) for name, it in row.items()}
        # A repeat fails the whole statement.
        if not tx.run(self._built[size], **named).rowcount:
            return ()
        keys = [row[self._key] for row in page]
        # The outbox has no index on its key, and nothing to tell.
        return tx.run(self._find, keys=keys).all() if len(self._read) > 1 else [(k,) for k in keys]

    def _from_json(self) -> sa.Executable:
        """Rows go in by key, so that two lists which overlap take their locks in one order."""
        columns = {}

        def note(name: str, type_: Any) -> None:
            columns[name] = sa.column(name, sa.Text if isinstance(type_, sa.String) else type_)

        self._with(note)
        records = sa.func.json_to_recordset(sa.cast(arg("rows", sa.Text), sa.JSON))
        given = records.table_valued(*columns.values()).render_derived("given", with_types=True)
        drawn = sa.select(sequences.next_seq(self._table).label("seq"), given).cte("drawn")
        lowest = sa.select(sa.func.min(drawn.c.seq)).correlate(None).scalar_subquery()
        rows = (
            sa.select(drawn.c.seq, *self._with(lambda name, _: drawn.c[name]).values())
            .where(lowest > sequences.floor(self._table))
            .order_by(drawn.c[self._key], drawn.c.seq)
        )
        dialect = DIALECTS["postgresql"]
        insert = dialect.insert(self._table).from_select(["seq", *self._values], rows)
        return dialect.or_ignore(insert).returning(*self._read)

    def _from_values(self, size: int) -> sa.Executable:
        def row(n: int) -> Fields:
            return self._with(lambda name, type_: arg(f"{name}_{n}", type_))

        dialect = DIALECTS["mysql"]
        insert = dialect.insert(self._table).values([row(n) for n in range(size)])
        return dialect.or_ignore(insert).execution_options(preserve_rowcount=True)

    def _with(self, replacement: Callable[[str, Any], Any]) -> Fields:
        """The values with others for their arguments, which `as_stored` has sealed already."""

        def replace(element: Any, **_: Any) -> Any:
            if not (isinstance(element, sa.BindParameter) and element.key.startswith(ARG_PREFIX)):
                return None
            type_ = JSON if isinstance(element.type, Sealed) else element.type
            return replacement(element.key.removeprefix(ARG_PREFIX), type_)

        return {
            name: visitors.replacement_traverse(value, {}, replace)
            for name, value in self._values.items()
        }


def _pages(dialect: str, rows: Sequence[Fields]) -> Iterator[Sequence[Fields]]:
    at = 0
    while at < len(rows):
        page, room = rows[at : at + _MOST_ROWS[dialect]], _MOST_CHARACTERS[dialect]
        count = 0
        for row in page if len(page) > 1 else ():
            room -= sum(len(value) for value in row.values() if isinstance(value, str))
            if room < 0:
                break
            count += 1
        count = max(count, 1)
        if dialect == "mysql":  # Each size is a statement to compile, so only powers of two.
            count = 1 << (count.bit_length() - 1)
        yield page[:count]
        at += count
