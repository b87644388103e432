"""Rewriting every stored value as the keyring would write it now, beside live workers."""

from __future__ import annotations

import functools
import operator
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import sqlalchemy as sa

from celery_durable.backends import schema
from celery_durable.backends.db import sealed
from celery_durable.backends.db.database import Database, Tx, autocommit, transaction
from celery_durable.backends.db.sql import Row, arg, word
from celery_durable.backends.types import JSON
from celery_durable.core.keyring import HEADER_SIZE, PLAIN, PREFIX, Keyring, key_id_of
from celery_durable.errors import BrokenSealError, MissingKeyError

PAGE_ROWS, BATCH_ROWS, BATCH_CHARACTERS = 1000, 100, 1_000_000
#: SQL copies ciphertext from the first two into later tables. The secret, in the last, tells other
#: processes whether the store is encrypted.
_ORDER = {schema.outbox: 0, schema.events: 1, schema.store: 3}
#: In the place of a key's id that is itself damaged.
_UNKNOWN = "unknown"

Key = tuple[Any, ...]


@dataclass
class Tally:
    """Values are counted by the id of the key that they were under, or by `PLAIN`."""

    rows: int = 0
    rewritten: Counter[str] = field(default_factory=Counter)
    #: Under a key that this process lacks; and changed since they were sealed.
    missing: Counter[str] = field(default_factory=Counter)
    damaged: Counter[str] = field(default_factory=Counter)
    #: Rows that another transaction had locked or changed. They need another look.
    busy: int = 0

    def add(self, other: Tally) -> None:
        self.rows += other.rows
        self.rewritten += other.rewritten
        self.missing += other.missing
        self.damaged += other.damaged
        self.busy += other.busy


def rekey_once(db: Database, *, dry_run: bool) -> Iterator[Tally]:
    """Go through every table once. A value that is current is not fetched, locked or written."""
    keys = db.keyring
    for table in sorted(
        dict.fromkeys(column.table for column in sealed.COLUMNS), key=lambda it: _ORDER.get(it, 2)
    ):
        walk, after = _Walk(table, keys, db.dialect.name), None
        while page := _read_page(db, walk, after):
            after = walk.key_of(page[-1])
            yield Tally(rows=len(page))
            for batch in _batches([row for row in page if row.size]):
                yield _foresee(walk, batch) if dry_run else _rewrite_in_turn(db, walk, batch)
            if len(page) < PAGE_ROWS:
                break


class _Walk:
    """The statements for one table, in the order of its primary key."""

    def __init__(self, table: sa.Table, keys: Keyring, dialect: str) -> None:
        self.keys, self._key, self._dialect = keys, list(table.primary_key), dialect
        self.columns = [column for column in sealed.COLUMNS if column.table is table]
        stale = {sealed.raw(column): self._is_stale(column) for column in self.columns}

        def of_stale(part: Any) -> list[Any]:
            cases = (sa.case((is_stale, part(raw))) for raw, is_stale in stale.items())
            return [case.label(f"value_{number}") for number, case in enumerate(cases)]

        sizes = (sa.func.coalesce(size.element, 0) for size in of_stale(sa.func.length))
        size = functools.reduce(operator.add, sizes).label("size")
        self.first_page = (
            sa.select(*self._key, *of_stale(_header), size).order_by(*self._key).limit(PAGE_ROWS)
        )
        self.next_page = self.first_page.where(self._compare(operator.gt, "after"))
        self.lock = (
            sa.select(*self._key, *of_stale(lambda raw: raw))
            .where(self._compare(operator.ge, "first"), self._compare(operator.le, "last"))
            # PostgreSQL takes a range of tuples for a large part of the table.
            .where(self._key[0].between(self._arguments("first")[0], self._arguments("last")[0]))
            .where(sa.or_(*stale.values()))
            .with_for_update(skip_locked=True)
        )
        kept = {it: sa.func.coalesce(arg(it.name, JSON), sealed.raw(it)) for it in self.columns}
        is_this = map(operator.eq, self._key, self._arguments("row"))
        self.write = table.update().where(*is_this).values(kept)

    def key_of(self, row: Row) -> Key:
        return tuple(row[: len(self._key)])

    def values_of(self, row: Row) -> dict[str, str]:
        """By column. The current ones are left out."""
        values = zip(self.columns, row[len(self._key) :], strict=False)
        return {column.name: text for column, text in values if text is not None}

    def _is_stale(self, column: sa.Column[Any]) -> sa.ColumnElement[bool]:
        if not self.keys.seals:
            return sealed.is_sealed(column)
        current = (f"{PREFIX}{self.keys.current_id}:", *filter(None, sealed.NO_VALUES), "")
        return sa.and_(*(_header(sealed.raw(column)) != word(text) for text in current))

    def _arguments(self, name: str) -> list[Any]:
        return [arg(f"{name}_{number}", part.type) for number, part in enumerate(self._key)]

    def _compare(self, how: Any, name: str) -> Any:
        given = self._arguments(name)
        if self._dialect != "mysql":
            return how(sa.tuple_(*self._key), sa.tuple_(*given))
        # MySQL uses no index to compare tuples.
        strictly = operator.lt if how is operator.le else operator.gt
        condition = how(self._key[-1], given[-1])
        for part, value in reversed(list(zip(self._key[:-1], given, strict=False))):
            condition = strictly(part, value) | ((part == value) & condition)
        return condition


def _header(raw: Any) -> sa.ColumnElement[str]:
    return sa.func.substr(raw, 1, HEADER_SIZE, type_=sa.Text)


def _named(name: str, key: Key) -> dict[str, Any]:
    return {f"{name}_{number}": part for number, part in enumerate(key)}


def _batches(rows: Sequence[Row]) -> Iterator[list[Row]]:
    batch: list[Row] = []
    size = 0
    for row in rows:
        if batch and (len(batch) == BATCH_ROWS or size + row.size > BATCH_CHARACTERS):
            yield batch
            batch, size = [], 0
        batch.append(row)
        size += row.size
    if batch:
        yield batch


@autocommit
def _read_page(tx: Tx, walk: _Walk, after: Key | None) -> Sequence[Row]:
    """It locks nothing, and reads only how each value begins."""
    if after is None:
        return tx.run(walk.first_page).all()
    return tx.run(walk.next_page, **_named("after", after)).all()


def _foresee(walk: _Walk, batch: list[Row]) -> Tally:
    tally = Tally()
    for row in batch:
        for header in walk.values_of(row).values():
            source = _source(header)
            can_open = source in (PLAIN, *walk.keys.key_ids)
            counts = tally.damaged if source == _UNKNOWN else tally.missing
            (tally.rewritten if can_open else counts)[source] += 1
    return tally


def _source(text: str) -> str:
    return key_id_of(text) or (_UNKNOWN if text.startswith(PREFIX) else PLAIN)


def _rewrite_in_turn(db: Database, walk: _Walk, batch: list[Row]) -> Tally:
    began = time.monotonic()
    tally = _rewrite(db, walk, [walk.key_of(row) for row in batch])
    if not db.dialect.row_locks:  # SQLite keeps no line of waiters, so workers need a gap.
        time.sleep(min(time.monotonic() - began, 1))
    return tally


@transaction
def _rewrite(tx: Tx, walk: _Walk, wanted: list[Key]) -> Tally:
    """Locks the stale rows of a short range, and waits for none, so it is in no deadlock.

    Each value is read under its row's lock, so a write that came after the page is never lost.
    """
    rows = tx.run(walk.lock, **_named("first", wanted[0]), **_named("last", wanted[-1])).all()
    tally, keys, writes = Tally(busy=len({*wanted} - set(map(walk.key_of, rows)))), walk.keys, []
    for row in rows:
        new = {}
        for name, text in walk.values_of(row).items():
            try:
                new[name], counts = keys.seal(keys.open(text)), tally.rewritten
            except (MissingKeyError, BrokenSealError) as error:
                counts = tally.missing if isinstance(error, MissingKeyError) else tally.damaged
            counts[_source(text)] += 1
        if new:
            every = {column.name: new.get(column.name) for column in walk.columns}
            writes.append(every | _named("row", walk.key_of(row)))
    tx.run_each(walk.write, writes)
    return tally
