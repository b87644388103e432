"""Keeping a harness's store in a database that the test names, and harming nothing that is there.

The harness takes the store only if it is empty, pruning has not made it so, and no other harness
has it. So whatever it holds at the end is the test's, and may be deleted.
"""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import sqlalchemy as sa

from celery_durable.backends import migrations, schema
from celery_durable.backends.db.urls import MEMORY, parse_url
from celery_durable.core.keyring import Keyring
from celery_durable.errors import ConfigurationError, UsageError
from celery_durable.testing.store import TABLES, HarnessStore

#: The server frees these if the test is killed.
_LOCKS = {
    "postgresql": "SELECT pg_try_advisory_xact_lock(hashtext(concat('harness', current_schema())))",
    "mysql": "SELECT GET_LOCK(CONCAT('harness', MD5(DATABASE())), 0)",
}
_PRUNED = sa.select(schema.store.c.id).where(schema.store.c.pruned.is_not(None))
#: Stores that this process has taken, and has not emptied since, as when a test left a lock.
#: Each by its URL and id, with whether it was encrypted before.
_unemptied: dict[tuple[sa.URL, str | None], bool] = {}


def check_url(given: object) -> sa.URL:
    try:
        url = parse_url(given)
    except ConfigurationError as error:
        raise ConfigurationError(str(error).removeprefix("durable_")) from None
    if url == MEMORY:
        raise ConfigurationError(
            "database_url names a database in memory, which your engine and the harness cannot "
            "share. Give both a file, such as f'sqlite:///{tmp_path}/test.db'."
        )
    if not url.database or "uri" in url.query:  # The driver would choose one.
        raise ConfigurationError(
            "database_url must name its database plainly, as in postgresql://user@host/test or "
            "sqlite:///test.db, since the harness writes and deletes rows there."
        )
    return url


@contextmanager
def borrowed(store: HarnessStore) -> Iterator[None]:
    url = store.connections.url
    with _alone(store), closing(store):
        with _diagnosed(store), store.connections.borrow(spare=True) as connection:
            if (url, migrations.store_id(connection)) not in _unemptied:
                _refuse_used(store, connection)  # First, or a real store would be migrated.
            if migrations.is_behind(connection):
                migrations.upgrade(store.dialect, connection, Keyring())  # Tests' keys may differ.
        this = (url, store.open())
        if this in _unemptied:
            store.empty(unmark=not _unemptied[this])
        _unemptied.setdefault(this, store.vault.is_encrypted)
        try:
            yield
        finally:
            store.empty(unmark=not _unemptied[this])
            del _unemptied[this]


def _refuse_used(store: HarnessStore, connection: sa.Connection) -> None:
    existing = sa.inspect(connection).get_table_names()
    for name in sorted(table.name for table in TABLES if table.name in existing):
        if connection.execute(sa.select(1).select_from(sa.table(name)).limit(1)).first():
            raise ConfigurationError(
                f"database_url names {store.shown_url}, which has rows in {name} and so may be a "
                "real store. The harness would run its tasks and then delete them. Name a database "
                "that only tests use. If a killed test left the rows, create that database anew."
            )
    if migrations.revision_of(connection) in (None, "0001"):  # It has no such column yet.
        return
    if connection.execute(_PRUNED).first():
        raise ConfigurationError(
            f"database_url names {store.shown_url}, which has been pruned and so may be a real "
            "store that is empty only for now. Name a database that only harnesses use."
        )


@contextmanager
def _alone(store: HarnessStore) -> Iterator[None]:
    lock = _file_lock if store.dialect.name == "sqlite" else _server_lock
    with lock(store) as is_ours:
        if not is_ours:
            raise UsageError(
                f"Another harness is using {store.shown_url}, and each would run the other's "
                "tasks. Give each process of a parallel run its own database, and do not call "
                "explore in a test that has the durable fixture."
            )
        yield


@contextmanager
def _server_lock(store: HarnessStore) -> Iterator[bool]:
    """Not on a connection of the store's, which the server would end for being idle."""
    url = store.connections.url
    options = {k: v for k, v in store.dialect.connect_args(url).items() if k not in url.query}
    with _diagnosed(store):
        connection = sa.create_engine(url, poolclass=sa.NullPool, connect_args=options).connect()
    with connection:
        try:
            yield bool(connection.exec_driver_sql(_LOCKS[store.dialect.name]).scalar())
        finally:
            if store.dialect.name == "mysql":  # Closing frees it too, but only some time later.
                connection.exec_driver_sql("DO RELEASE_LOCK(CONCAT('harness', MD5(DATABASE())))")


@contextmanager
def _file_lock(store: HarnessStore) -> Iterator[bool]:
    """On a file beside the database, since a lock on that would stop the test's own writes."""
    path = Path(f"{Path(store.connections.url.database or '').resolve()}.durable-harness-lock")
    with closing(sqlite3.connect(path, timeout=0, check_same_thread=False)) as connection:
        is_ours = False
        with suppress(sqlite3.OperationalError):
            connection.execute("BEGIN EXCLUSIVE")
            is_ours = True
        try:
            yield is_ours
        finally:
            if is_ours:
                with suppress(OSError):  # Windows keeps a file that is open.
                    path.unlink()


@contextmanager
def _diagnosed(store: HarnessStore) -> Iterator[None]:
    try:
        yield
    except sa.exc.DBAPIError as error:
        failure = store.diagnose(error)
        failure.args = (str(failure).replace("durable_database_url", "database_url"),)
        raise failure from None
