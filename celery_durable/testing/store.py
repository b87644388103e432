"""The real store, with the few hooks that a harness needs."""

from __future__ import annotations

import functools
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import sqlalchemy as sa

from celery_durable.backends import schema
from celery_durable.backends.db.connections import Connections
from celery_durable.backends.db.database import Tx
from celery_durable.backends.db.outer_transactions import OuterTransaction
from celery_durable.backends.store import SqlStore
from celery_durable.runtime import framework
from celery_durable.testing.faults import CHECKPOINTS, Faults

#: Those that a test fills, in an order in which they can be emptied.
TABLES = [table for table in reversed(schema.metadata.sorted_tables) if table is not schema.store]
_NAME_IT = (
    "A harness keeps its own store, whatever durable_database_url says. To keep it in your test "
    "database, use Harness(app, database_url=...) or explore(..., database_url=...), or define a "
    "pytest fixture durable_test_database_url that returns the URL."
)
#: Private databases that are free, each with a blank copy. Compiled statements stay with them.
_idle: list[tuple[Connections, sqlite3.Connection]] = []


class _AfterCommit:
    """Runs once: at the commit, or in a Django `TestCase`, where none comes, at the next drain."""

    def __init__(self, store: SqlStore, callback: Callable[[], object]) -> None:
        self.store = store
        self._callbacks = [callback]

    def __call__(self) -> None:
        if self._callbacks:
            self._callbacks.pop()()


class HarnessStore(SqlStore):
    how_to_share = _NAME_IT

    def __init__(self, faults: Faults, *args: Any) -> None:
        super().__init__(*args)
        for name in CHECKPOINTS:
            setattr(self, name, functools.partial(faults.checkpoint, name, getattr(self, name)))

    def _on_commit(self, outer: OuterTransaction, callback: Callable[[], object]) -> None:
        outer.on_commit(_AfterCommit(self, callback))

    def run_held_callbacks(self) -> None:
        for callback in framework.current.held_callbacks():
            if isinstance(callback, _AfterCommit) and callback.store is self:
                callback()

    @contextmanager
    def private(self) -> Iterator[None]:
        """Use a blank database in memory."""
        if _idle:
            self.connections, blank = _idle.pop()
        else:
            self.open(migrate=True)
            sa.event.listen(self.connections.engine, "handle_error", _explain_missing_table)
            blank = sqlite3.connect(":memory:", check_same_thread=False)
            with self._driver() as driver:
                driver.backup(blank)
        try:
            yield
        finally:
            with self._driver() as driver:
                driver.rollback()
                blank.backup(driver)
            _idle.append((self.connections, blank))

    @contextmanager
    def shared(self) -> Iterator[None]:
        """Use the framework's test database. If its tables were empty, leave them so."""

        def in_use(tx: Tx) -> bool:
            firsts = (sa.select(t.c.seq).limit(1) for t in (schema.executions, schema.events))
            return any(tx.run(first).first() for first in firsts)

        was_in_use = self.work(in_use)
        yield
        if not was_in_use:
            self.empty(unmark=True)

    def empty(self, *, unmark: bool) -> None:
        """With `unmark`, the store also stops being encrypted."""

        def unit(tx: Tx) -> None:
            for table in TABLES:
                tx.run(table.delete())
            tx.run(schema.store.update().values(pruned=sa.null()))

        self.work(unit)
        if unmark:
            self.work(lambda tx: self.vault.unmark(tx.connection), atomic=False)

    @contextmanager
    def _driver(self) -> Iterator[Any]:
        with self.connections.borrow() as connection:
            yield connection.connection.driver_connection


def _explain_missing_table(context: sa.engine.ExceptionContext) -> None:
    """In the arguments, since a result's `get()` keeps nothing else of an exception."""
    if (error := context.sqlalchemy_exception) and "no such table" in error.args[0]:
        error.args = (f"{error.args[0]}. {_NAME_IT}",)
