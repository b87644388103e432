"""Running the store's statements on Django's connection, inside Django's transaction."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any

import sqlalchemy as sa
from django.db import transaction

from celery_durable.backends.db.database import Database
from celery_durable.backends.db.outer_transactions import for_the_store
from celery_durable.backends.db.steps import bounded_ends, with_settings
from celery_durable.backends.dialects.sessions import SESSIONS, Settings, keeps_a_snapshot
from celery_durable.django.location import driver_url
from celery_durable.runtime.lent_connections import turn_at

_lent: ContextVar[Any] = ContextVar("celery_durable_lent")


def _lent_connection() -> Any:
    return _lent.get()


@cache
def _engine(url: sa.URL) -> sa.Engine:
    """An engine that neither sets up, commits, rolls back nor closes the connection it is lent."""
    options = {"use_native_hstore": False} if url.get_backend_name() == "postgresql" else {}
    dialect = sa.create_engine(url, **options).dialect
    for method in ("do_begin", "do_commit", "do_rollback", "do_close", "do_terminate"):
        setattr(dialect, method, lambda connection: None)
    pool = sa.NullPool(_lent_connection, dialect=dialect, reset_on_return=None)
    engine = sa.Engine(pool, dialect, url, hide_parameters=True)
    with engine.connect() as connection:
        dialect.initialize(connection)
    return engine


@contextmanager
def lend(wrapper: Any) -> Iterator[sa.Connection]:
    # A transaction that is marked for rollback would take our writes with it, in silence.
    wrapper.validate_no_broken_transaction()
    wrapper.cursor().close()  # It connects, or raises in a test that may not use the database.
    token = _lent.set(wrapper.connection)
    try:
        with _engine(driver_url(wrapper)).connect() as connection:
            yield connection
    finally:
        _lent.reset(token)


def in_callers_atomic(wrapper: Any) -> bool:
    """The blocks that wrap a `TestCase` do not count: to the code under test there are none."""
    return any(not block._from_testcase for block in wrapper.atomic_blocks)


class DjangoTransaction:
    def __init__(self, db: Database, wrapper: Any, *, is_of_test: bool, settings: Settings) -> None:
        """Our statements run with `settings`, whatever the session has."""
        self._db = db
        self._wrapper = wrapper
        self._is_of_test = is_of_test
        self._settings = settings
        self.uncommitted = in_callers_atomic(wrapper)

    @contextmanager
    def borrow(self, schema: str | None = None) -> Iterator[sa.Connection]:
        driver = self._wrapper.connection
        if self.uncommitted and not getattr(driver, "in_transaction", True):
            raise transaction.TransactionManagementError(
                "SQLite has rolled this transaction back, so what is written now would commit "
                "alone. Let database errors escape the atomic block."
            )
        savepoint = self._in_savepoint(schema)
        with turn_at(self._wrapper), bounded_ends(self._db, driver, savepoint) as connection:
            yield connection

    @contextmanager
    def _in_savepoint(self, schema: str | None) -> Iterator[sa.Connection]:
        """It keeps the caller's transaction usable after an error of ours."""
        with (
            transaction.atomic(self._wrapper.alias),
            lend(self._wrapper) as connection,
            for_the_store(connection, schema),
        ):
            latest = SESSIONS[self._db.dialect.name].read(connection) if self._settings else {}
            with with_settings(self._db, connection, self._settings, latest):
                yield connection

    def has_snapshot(self) -> bool:
        if self._is_of_test:  # Our own connection would not see the test's data.
            return False
        with lend(self._wrapper) as connection:
            return keeps_a_snapshot(connection)

    def on_commit(self, callback: Callable[[], object]) -> None:
        self._wrapper.on_commit(callback)
