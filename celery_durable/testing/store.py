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
        tables = [t for t in reversed(schema.store.metadata.sorted_tables) if t is not schema.store]

        def in_use(tx: Tx) -> bool:
            firsts = (sa.select(t.c.seq).limit(1) for t in (schema.executions, schema.events))
            return any(tx.run(first).first() for first in firsts)

        def empty(tx: Tx) -> None:
            for table in tables:
                tx.run(table.delete())
            self.vault.unmark(tx.connection)

        was_in_use = self.work(in_use)
        yield
        if not was_in_use:
            self.work(empty)

    @contextmanager
    def _driver(self) -> Iterator[Any]:
        with self.connections.borrow() as connection:
            yield connection.connection.driver_connection
