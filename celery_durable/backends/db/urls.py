"""Reading a database URL as people write it, and showing it without its password."""

from __future__ import annotations

import importlib.util
from pathlib import Path

import sqlalchemy as sa

from celery_durable.backends.dialects import DIALECTS
from celery_durable.core.names import brief, did_you_mean
from celery_durable.errors import ConfigurationError

MEMORY = sa.make_url("sqlite://")
_ALIASES = {"postgres": "postgresql", "sqlite3": "sqlite"}
_EXAMPLES = (
    "postgresql://user:password@host/name, mysql://user:password@host/name or sqlite:///file"
)


def _refuse(problem: str) -> ConfigurationError:
    return ConfigurationError(f"durable_database_url {problem}", setting="durable_database_url")


def parse_url(given: object) -> sa.URL:
    url = given if isinstance(given, sa.URL) else _read(given)
    scheme, _, driver = url.drivername.lower().partition("+")
    if scheme == "memory":
        return MEMORY
    scheme = _ALIASES.get(scheme, scheme)
    if scheme not in DIALECTS:
        raise _refuse(
            f"names {brief(scheme)}, which cannot be the store.{did_you_mean(scheme, DIALECTS)} "
            f"Write it like {_EXAMPLES}."
        )
    if scheme == "sqlite":
        return _sqlite_file(url)
    if "@" in (url.host or "") + (url.database or ""):
        raise _refuse("has a special character in its password. Write @ as %40 and / as %2F.")
    return url.set(drivername=f"{scheme}+{_find_driver(scheme, driver)}")


def _read(given: object) -> sa.URL:
    if not isinstance(given, str):
        raise _refuse(f"must be text, not {type(given).__name__}. Write it like {_EXAMPLES}.")
    try:
        # Quotes are left over from .env files, and "db+" from Celery's result backend.
        return sa.make_url(given.strip().strip("'\"").removeprefix("db+"))
    except (sa.exc.ArgumentError, ValueError):
        # The text is not shown: it may hold a password.
        raise _refuse(f"is not a URL. Write it like {_EXAMPLES}.") from None


def _sqlite_file(url: sa.URL) -> sa.URL:
    if url.host:
        raise _refuse("needs three slashes before a SQLite file, and four before an absolute path.")
    if url.database in (None, "", ":memory:"):
        return MEMORY
    # Made absolute now, because a worker that detaches changes its directory.
    path = Path(url.database or "").expanduser().absolute()
    if not path.parent.is_dir():
        raise _refuse(f"names the file {str(path)!r}, whose directory does not exist. Create it.")
    return url.set(drivername="sqlite", database=str(path))


def _find_driver(scheme: str, named: str) -> str:
    dialect = DIALECTS[scheme]
    if named and named not in dialect.drivers:
        raise _refuse(
            f"names the driver {brief(named)}. Use {' or '.join(dialect.drivers)}, or leave it "
            f"out: {scheme}://..."
        )
    for driver in [named] if named else dialect.drivers:
        if importlib.util.find_spec(dialect.drivers[driver]):
            return driver
    wanted = f"the {named} driver" if named else f"a driver for {scheme}"
    raise _refuse(
        f"needs {wanted}, which is not installed. Install celery-durable with its "
        f"[{dialect.extra}] extra, and start the URL with {scheme}://"
    )


def show_url(url: sa.URL) -> str:
    if url == MEMORY:
        return "memory://"
    # Options may hold a password too.
    shown = {name: value for name, value in url.query.items() if name in ("host", "unix_socket")}
    return url.set(query=shown).render_as_string(hide_password=True)
