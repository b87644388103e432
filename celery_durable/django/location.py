"""Django's `default` database, as a place for the store."""

from __future__ import annotations

from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

import sqlalchemy as sa

from celery_durable.backends.db.urls import parse_url
from celery_durable.backends.dialects import DIALECTS
from celery_durable.errors import ConfigurationError
from celery_durable.runtime.framework import Location

_DRIVERS = {
    "psycopg": "psycopg",
    "psycopg2": "psycopg2",
    "pymysql": "pymysql",
    "MySQLdb": "mysqldb",
}
#: These suit Django's ORM, and say nothing of how to reach the database.
_ORM_ONLY = ("cursor_factory", "context", "prepare_threshold", "conv", "charset")


def driver_url(wrapper: Any) -> sa.URL:
    if wrapper.vendor == "sqlite":
        return sa.make_url("sqlite://")
    if wrapper.vendor not in ("postgresql", "mysql"):
        raise ConfigurationError(
            f"Django's default database ({wrapper.settings_dict['ENGINE']}) cannot be the store. "
            "Set CELERY_DURABLE_DATABASE_URL to a PostgreSQL, MySQL or SQLite database.",
            setting="durable_database_url",
        )
    return sa.make_url(f"{wrapper.vendor}+{_DRIVERS[wrapper.Database.__name__]}://")


def in_memory(wrapper: Any) -> bool:
    return bool(wrapper.vendor == "sqlite" and wrapper.is_in_memory_db())


def _sqlite_path(name: object) -> str:
    """Django lets SQLite read the name as a URI."""
    text = str(name)
    return url2pathname(urlsplit(text).path) if text.startswith("file:") else text


def names_database(url: object, vendor: str, name: object) -> bool:
    """Hosts are not compared, because one host has many spellings."""
    parsed = parse_url(url)
    if DIALECTS[parsed.get_backend_name()].name != vendor or not parsed.database:
        return False
    if vendor == "sqlite":
        return Path(parsed.database).resolve() == Path(_sqlite_path(name)).resolve()
    return parsed.database == name


def role_of(wrapper: Any) -> dict[str, str]:
    """As a setting. Django sets it once for each session, which a pooler does not keep for it."""
    role = wrapper.settings_dict["OPTIONS"].get("assume_role")
    return {"role": role} if role and wrapper.vendor == "postgresql" else {}


def locate(wrapper: Any) -> Location:
    """It does not connect."""
    url, settings = driver_url(wrapper), wrapper.settings_dict
    if wrapper.vendor == "sqlite":
        path = None if in_memory(wrapper) else _sqlite_path(settings["NAME"])
        return Location(url.set(database=path), native=True)
    params = {k: v for k, v in wrapper.get_connection_params().items() if k not in _ORM_ONLY}
    if role := role_of(wrapper).get("role"):
        escaped = role.replace("\\", "\\\\").replace(" ", "\\ ")
        params["options"] = f"{params.get('options', '')} -c role={escaped}".strip()
    # The parameters override the URL, which is here to be shown.
    host, port = str(settings["HOST"] or ""), str(settings["PORT"] or "")
    shown = url.set(
        username=settings["USER"] or None,
        host=host if host and not host.startswith("/") else None,
        port=int(port) if port.isdigit() else None,
        database=settings["NAME"] or None,
    )
    return Location(shown, params, native=True)
