"""SQLite: one writer at a time, so a write transaction is also every row lock."""

from __future__ import annotations

import math
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import sqlite

from celery_durable.backends.dialects import green
from celery_durable.backends.dialects.base import Dialect
from celery_durable.errors import ConfigurationError

_BUSY_SECONDS = 5


class SQLite(Dialect):
    name = "sqlite"
    drivers = {"pysqlite": "sqlite3"}  # noqa: RUF012
    extra = ""
    clock = "(CAST(ROUND((julianday('now') - 2440587.5) * 86400000) AS INTEGER) * 1000)"
    tick = 1000
    row_locks = False
    contention_codes = ("locked",)
    outage_codes = ("unable to open", "disk I/O error", "database or disk is full")

    def connect_args(self, url: sa.URL) -> dict[str, Any]:
        import sqlite3

        if sqlite3.sqlite_version_info < (3, 35):
            raise ConfigurationError(
                f"This Python has SQLite {sqlite3.sqlite_version}, and 3.35 or later is needed. "
                "Upgrade it, or set durable_database_url to PostgreSQL or MySQL.",
                setting="durable_database_url",
            )
        return {"timeout": _BUSY_SECONDS, "check_same_thread": False}

    def prepare(self, connection: Any, stall_seconds: float) -> None:
        try:
            connection.execute("PRAGMA journal_mode = WAL").close()
        except connection.OperationalError as error:
            if "readonly" not in str(error):  # A backup that cannot be written can still be read.
                raise
        connection.execute("PRAGMA synchronous = FULL").close()

    def tune(self, connection: Any, lock_seconds: float) -> None:
        if green.this_pool():  # The lock may be a greenlet's, which needs this one to yield.
            lock_seconds = 0.002
        connection.execute(f"PRAGMA busy_timeout = {math.ceil(lock_seconds * 1000)}").close()

    def begin(self, stall_seconds: float | None) -> str:
        return "BEGIN IMMEDIATE"

    def code_of(self, error: BaseException) -> str:
        """Before Python 3.11, the message is all there is."""
        return "locked" if "is locked" in str(error) else str(error)

    def insert(self, table: sa.Table) -> Any:
        return sqlite.insert(table)
