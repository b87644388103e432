"""`using`: starts and sends that commit with the caller's SQLAlchemy transaction."""

from __future__ import annotations

import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import sqlalchemy as sa
from celery import Celery

from celery_durable.backends import migrations
from celery_durable.backends.joining import follow, joining
from celery_durable.backends.store import SqlStore
from celery_durable.backends.urls import show_url
from celery_durable.errors import ConfigurationError, UsageError
from celery_durable.runtime.runtime import runtime_of

if TYPE_CHECKING:
    from sqlalchemy.orm import Session, scoped_session

_store_ids: weakref.WeakKeyDictionary[sa.Engine, str] = weakref.WeakKeyDictionary()


@contextmanager
def using(
    session_or_connection: Session | scoped_session[Any] | sa.Connection,
    *,
    app: Celery | None = None,
) -> Iterator[None]:
    """Starts and sends in this block take effect if, and when, that transaction commits."""
    store = runtime_of(app).store
    store.open()
    connection = _connection_of(session_or_connection)
    _check_same_database(store, connection)
    driver = connection.connection.dbapi_connection
    autocommit = getattr(driver, "autocommit", None)
    if autocommit is True or getattr(driver, "autocommit_mode", None) is True:
        raise UsageError("using() needs a transaction, but this connection is set to AUTOCOMMIT.")
    with joining(store, follow(connection)):
        yield


def _connection_of(given: Any) -> sa.Connection:
    if not isinstance(given, sa.Connection) and hasattr(given, "sync_session"):
        raise UsageError(
            "using() needs a synchronous session. With an AsyncSession, call it from a function "
            "that you pass to `await session.run_sync(...)`."
        )
    connection = given.connection() if hasattr(given, "get_bind") else given
    if not isinstance(connection, sa.Connection):
        raise UsageError(
            f"using() takes a SQLAlchemy Session or Connection, not {type(given).__name__}. "
            "Django's atomic() needs no using()."
        )
    return connection


def _check_same_database(store: SqlStore, connection: sa.Connection) -> None:
    if _store_ids.get(connection.engine) == store.id:
        return
    if migrations.store_id(connection) != store.id:
        raise ConfigurationError(
            f"using() was given a connection to {show_url(connection.engine.url)}, but the store "
            f"is {store.shown_url}. Only one database can commit both: set durable_database_url "
            "to the application's.",
            setting="durable_database_url",
        )
    _store_ids[connection.engine] = store.id
