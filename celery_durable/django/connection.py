"""Running the store's statements on Django's connection, inside Django's transaction."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any

import sqlalchemy as sa
from django.db import transaction

from celery_durable.backends.db.outer_transactions import for_the_store
from celery_durable.django.location import driver_url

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
    def __init__(self, wrapper: Any) -> None:
        self._wrapper = wrapper
        self.uncommitted = in_callers_atomic(wrapper)

    @contextmanager
    def borrow(self) -> Iterator[sa.Connection]:
        driver = self._wrapper.connection
        if self.uncommitted and not getattr(driver, "in_transaction", True):
            raise transaction.TransactionManagementError(
                "SQLite has rolled this transaction back, so what is written now would commit "
                "alone. Let database errors escape the atomic block."
            )
        # The savepoint keeps the caller's transaction usable after an error of ours.
        with (
            transaction.atomic(self._wrapper.alias),
            lend(self._wrapper) as connection,
            for_the_store(connection),
        ):
            yield connection

    def on_commit(self, callback: Callable[[], object]) -> None:
        self._wrapper.on_commit(callback)
