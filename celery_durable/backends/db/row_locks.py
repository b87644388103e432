"""Locking rows in a caller's transaction on MySQL, and not the gaps beside them.

Under REPEATABLE READ, InnoDB also locks the gaps in each index that a write searches, so that
nobody can insert a neighbour until the caller commits. Only a row that is found by its primary key
is locked alone. So the keys are looked up first, on a connection of our own.
"""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from typing import Any

import sqlalchemy as sa

from celery_durable.backends.db.database import Database, Statement, Tx
from celery_durable.backends.db.outer_transactions import joining
from celery_durable.backends.db.sql import PerDialect, Query, Rows, arg

_NEXT_SEES_ALL = sa.text("SET TRANSACTION ISOLATION LEVEL READ UNCOMMITTED")


def read_uncommitted(db: Database, query: Query, /, **values: Any) -> Rows:
    """On our own connection. It takes no lock, and sees what the caller has written so far."""

    def unit(tx: Tx) -> Rows:
        tx.run(_NEXT_SEES_ALL)
        # An answer from the query cache would leave the level in force for another statement.
        return tx.run(query.prefix_with("SQL_NO_CACHE"), **values)

    with joining(db, None):
        return db.work(unit, atomic=False)


def without_gap_locks(tx: Tx) -> Tx:
    """For a unit that locks each execution before it reads or writes anything else of it.

    Nobody else then has changes to those rows, so `read_uncommitted` gives just what the caller's
    transaction would see, if it had no older snapshot.
    """
    return _ByPrimaryKey(tx) if tx.db.dialect.gap_locks and tx.db.outer_transaction() else tx


class _ByPrimaryKey(Tx):
    """A statement runs once for each row that it finds. The result is that of the last."""

    def __init__(self, tx: Tx) -> None:
        vars(self).update(vars(tx))

    def _run(self, statement: Statement, rows: Sequence[Mapping[str, Any]], **_: bool) -> Rows:
        built: Any = statement
        if isinstance(statement, PerDialect):
            built = statement.on(self.db.dialect)
        if isinstance(built, sa.Insert):
            return super()._run(built, rows)
        if isinstance(built, sa.Select) and not _locks(built, self.connection.dialect):
            return read_uncommitted(self.db, built, **rows[0])
        keys, of_one = _by_primary_key(built)
        result = None
        for values in rows:
            for key in read_uncommitted(self.db, keys, **values).all():
                named = {f"row_{name}": part for name, part in key._asdict().items()}
                result = super()._run(of_one, [{**values, **named}])
        return super()._run(built.where(sa.false()), rows[:1]) if result is None else result


@functools.lru_cache
def _locks(query: Query, dialect: sa.Dialect) -> bool:
    return " FOR UPDATE" in str(query.compile(dialect=dialect))


@functools.lru_cache
def _by_primary_key(statement: Any) -> tuple[Query, Any]:
    """The query for the keys of its rows, and the statement for the row with one of those keys."""
    is_query = isinstance(statement, sa.Select)
    [table] = statement.get_final_froms() if is_query else [statement.table]
    of_one = statement.where(*(part == arg(f"row_{part.name}") for part in table.primary_key))
    if is_query:
        of_one = of_one.with_hint(table, "FORCE INDEX (PRIMARY)")
    elif isinstance(statement, sa.Update):  # A DELETE takes no hint.
        of_one = of_one.with_hint("FORCE INDEX (PRIMARY)")
    return sa.select(*table.primary_key).where(statement.whereclause), of_one
