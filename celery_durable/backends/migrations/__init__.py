"""Checking the schema on first use. Alembic is imported only when there is something to migrate."""

from __future__ import annotations

import io
import logging
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import sqlalchemy as sa

from celery_durable.backends import schema
from celery_durable.backends.dialects import Dialect
from celery_durable.backends.migrations import alterations
from celery_durable.core.keyring import Keyring
from celery_durable.core.names import brief
from celery_durable.errors import ConfigurationError, UsageError

if TYPE_CHECKING:
    from alembic.config import Config

VERSION_TABLE = "durable_version"
#: Revisions are numbered, and each file's name starts with its number.
VERSIONS = [Path(__file__).parent / "versions"]

#: After this, the server frees the tables from a migrator that has frozen.
_STALL_SECONDS = 30

_VERSION = sa.select(sa.column("version_num", sa.String)).select_from(sa.table(VERSION_TABLE))
_STORE = sa.select(
    schema.store.c.id,
    schema.store.c.oldest_revision,
    sa.type_coerce(schema.store.c.secret, sa.Text).label("secret"),
)
_alembic_lock = threading.Lock()


def _after_fork() -> None:
    """A worker may fork while its sweeper migrates."""
    global _alembic_lock  # noqa: PLW0603
    _alembic_lock = threading.Lock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)


def head() -> str:
    return revisions()[-1]


def revisions() -> list[str]:
    return sorted(path.name[:4] for folder in VERSIONS for path in folder.glob("[0-9]*.py"))


def revision_of(connection: sa.Connection) -> str | None:
    if not sa.inspect(connection).has_table(VERSION_TABLE):
        return None
    return connection.execute(_VERSION).scalar()


def is_behind(connection: sa.Connection) -> bool:
    return (revision_of(connection) or "") < head()


def store_id(connection: sa.Connection, within: str | None = None) -> str | None:
    """Safe in any transaction: no statement fails if the tables are missing."""
    if not sa.inspect(connection).has_table(schema.store.name, within):
        return None
    table = sa.table(schema.store.name, sa.column("id", sa.String), schema=within)
    return connection.execute(sa.select(table)).scalar()


def check(connection: sa.Connection, shown_url: str, command: str) -> tuple[str, str]:
    """Make sure that this code may use the tables. Gives the store's id, and secret as stored."""
    found, wanted = revision_of(connection), head()
    if found is None or found < wanted:
        state = f"is at revision {found}, not {wanted}" if found else "has no tables yet"
        raise ConfigurationError(
            f"The store at {shown_url} {state}. Run: {command}", setting="durable_auto_migrate"
        )
    store = connection.execute(_STORE).one()
    if store.oldest_revision > wanted:
        raise ConfigurationError(
            f"The store at {shown_url} is at revision {found}, which this version of "
            f"celery-durable (revision {wanted}) cannot use. Upgrade it in this process."
        )
    return str(store.id), str(store.secret)


def as_sql(url: sa.URL, since: str | None) -> str:
    if since is not None and since not in revisions():
        raise UsageError(
            f"There is no revision {brief(since)}. Use one of {', '.join(revisions())}."
        )
    text = io.StringIO()
    apart = alterations.in_a_script if since else alterations.in_a_new_store
    config = _config(url=url, output_buffer=text, literal_binds=True, apart=apart)
    with _alembic() as command:
        command.upgrade(config, f"{since or 'base'}:head", sql=True)
    return text.getvalue()


@contextmanager
def _alembic() -> Iterator[Any]:
    """Alembic keeps the running migration in module-level state, and narrates it at length."""
    narrator = logging.getLogger("alembic")
    with _alembic_lock:
        level = narrator.level
        narrator.setLevel(logging.WARNING)
        try:
            from alembic import command, context, op

            # The caller may be in a migration of its own, whose state Alembic would clear.
            with _restored(vars(context)), _restored(vars(op)):
                yield command
        finally:
            narrator.setLevel(level)


@contextmanager
def _restored(names: dict[str, Any]) -> Iterator[None]:
    before = dict(names)
    try:
        yield
    finally:
        names.update(before)


def upgrade(dialect: Dialect, connection: sa.Connection, keyring: Keyring) -> None:
    """Locks out other migrators; the first one does the work. The connection autocommits.

    If the keyring encrypts, so does the store from now on, and its secret is never written plain.
    """
    seal = keyring.seal if keyring.seals else None
    with _alembic() as command:
        connection.exec_driver_sql(dialect.begin(_STALL_SECONDS))
        try:
            with dialect.migrating(connection):
                while is_behind(connection):
                    apart = _apart(dialect, connection)
                    with suppress(_Overtaken):
                        command.upgrade(
                            _config(connection=connection, seal=seal, apart=apart), "head"
                        )
            connection.exec_driver_sql("COMMIT")
        except BaseException:
            with suppress(sa.exc.SQLAlchemyError):
                connection.exec_driver_sql("ROLLBACK")
            raise


class _Overtaken(Exception):  # noqa: N818
    """Another migrator has completed a revision meanwhile."""


def _apart(dialect: Dialect, connection: sa.Connection) -> Callable[[alterations.Change], None]:
    def apart(change: alterations.Change) -> None:
        revision = revision_of(connection)
        alterations.between_locks(dialect, connection, change)
        dialect.commit_alteration(connection, _STALL_SECONDS)
        if revision_of(connection) != revision:
            raise _Overtaken

    return apart if revision_of(connection) else alterations.in_a_new_store


def _config(**attributes: Any) -> Config:
    from alembic.config import Config

    config = Config(attributes=attributes)
    for option, value in {
        "script_location": str(Path(__file__).parent),
        "version_locations": "\n".join(map(str, VERSIONS)),
        "path_separator": "newline",
    }.items():
        config.set_main_option(option, value.replace("%", "%%"))
    return config
