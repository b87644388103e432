"""`using`: starts and sends that commit with the caller's SQLAlchemy transaction."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING, Any

import sqlalchemy as sa
from celery import Celery

from celery_durable.backends.db.outer_transactions import (
    OuterConnection,
    UsingBlock,
    for_the_store,
    joining,
)
from celery_durable.backends.db.steps import StepTransaction
from celery_durable.backends.db.urls import show_url
from celery_durable.backends.store import SqlStore
from celery_durable.errors import ConfigurationError, UsageError
from celery_durable.runtime.compat.commits import after_each_commit, before_each_rollback
from celery_durable.runtime.runtime import runtime_of

if TYPE_CHECKING:
    from sqlalchemy.orm import Session, scoped_session

_ATTRIBUTE = "_celery_durable_joined"
_reached: weakref.WeakKeyDictionary[sa.Engine, SqlStore] = weakref.WeakKeyDictionary()


@contextmanager
def using(
    session_or_connection: Session | scoped_session[Any] | sa.Connection,
    *,
    app: Celery | None = None,
) -> Iterator[None]:
    """Starts and sends in this block take effect if, and when, that transaction commits.

    The commit is yours to make, and may come after the block. `executions.cancel` and `retry` join
    too. A connection to another database raises `ConfigurationError`, and one in `AUTOCOMMIT`
    raises `UsageError`.

    - For a session with several binds, pass the connection to the store's database, such as
      `session.connection(bind_arguments={"mapper": Order})`.
    - A `schema_translate_map` does not apply to the store's tables.
    - After a two-phase commit, workers are told if the same connection committed it. Otherwise they
      find the rows after `durable_redeliver_after`.
    - A deadlock or serialization failure raises `StoreUnavailableError`, with the driver's error as
      its `__cause__`. Above READ COMMITTED, PostgreSQL fails a cancel in that way if the execution
      has changed since your first query.
    """
    store = runtime_of(app).store
    connection, current = _connection_of(session_or_connection), store.outer_transaction()
    if isinstance(current, StepTransaction) and current.connection is connection:
        yield
        return
    check_joinable(store, connection)
    with joining(store, _Given(store, session_or_connection)):
        yield


def check_joinable(store: SqlStore, connection: sa.Connection) -> None:
    begun = connection.in_transaction()
    try:
        _check_same_database(store, connection)
        if _autocommits(connection):
            raise UsageError("using() needs a transaction, but this connection is in AUTOCOMMIT.")
    finally:
        if not begun:  # The checks began one, and the caller may yet call `begin`.
            connection.rollback()


class _Given(UsingBlock):
    """A session has a new connection after each commit, so it is asked every time."""

    def borrow(self, schema: str | None = None) -> AbstractContextManager[sa.Connection]:
        return _follow(_connection_of(self._target)).borrow(schema)

    def has_snapshot(self) -> bool:
        return _follow(_connection_of(self._target)).has_snapshot()

    def on_commit(self, callback: Callable[[], object]) -> None:
        _follow(_connection_of(self._target)).on_commit(callback)


def _follow(connection: sa.Connection) -> OuterConnection:
    """Join a connection, and learn of its commits and rollbacks."""
    outer: OuterConnection | None = vars(connection).get(_ATTRIBUTE)
    if outer is None:
        outer = vars(connection)[_ATTRIBUTE] = OuterConnection(connection)
        before_each_rollback(connection, outer.rolled_back)
        after_each_commit(connection, outer.committed)
    return outer


def _autocommits(connection: sa.Connection) -> bool:
    driver: Any = connection.connection.driver_connection
    if hasattr(driver, "get_autocommit"):
        return bool(driver.get_autocommit())
    if connection.dialect.name == "sqlite":
        # Applications turn the driver's transactions off in order to say BEGIN themselves.
        connection.exec_driver_sql("SELECT 1").close()
        manual = driver.isolation_level is None or getattr(driver, "autocommit", None) is True
        return manual and not driver.in_transaction
    # asyncpg has no such setting. SQLAlchemy's adapter keeps it.
    return getattr(connection.connection.dbapi_connection, "autocommit", None) is True


def _connection_of(given: Any) -> sa.Connection:
    if hasattr(given, "run_sync"):
        raise UsageError(
            "using() needs a synchronous session. With an AsyncSession or AsyncConnection, write "
            "`async with aio.using(session):`."
        )
    connection = given.connection() if hasattr(given, "get_bind") else given
    if not isinstance(connection, sa.Connection):
        raise UsageError(
            f"using() takes a SQLAlchemy Session or Connection, not {type(given).__name__}. "
            "Django's atomic() needs no using()."
        )
    return connection


def _check_same_database(store: SqlStore, connection: sa.Connection) -> None:
    if _reached.get(connection.engine) is store:
        return
    with for_the_store(connection):
        reached = store.is_reached_by(connection, on_any_path=True)
    if not reached:
        url = connection.engine.url
        is_in_memory = url.get_backend_name() == "sqlite" and url.database in (None, "", ":memory:")
        theirs = "a database in memory of its own" if is_in_memory else show_url(url)
        which = ", and it must be a file or a server" if is_in_memory else ""
        raise ConfigurationError(
            f"using() was given a connection to {theirs}, but the store is {store.shown_url}. "
            f"Only one database can commit both{which}. {store.how_to_share}",
            setting="durable_database_url",
        )
    _reached[connection.engine] = store
