"""Settings for a PostgreSQL connection that goes through a pooler, and so has no session to keep.

They are made again in each transaction, in the round trip of its first statement.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

_IDLE = 0
LEVEL = "transaction_isolation"


def is_pooled(connection: Any) -> bool:
    """A pooler makes up a process id of its own, and shares the server's sessions."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_backend_pid()")
        return bool(cursor.fetchone()[0] != connection.info.backend_pid)


def install(connection: Any, settings: Mapping[str, str]) -> None:
    """Add these to what each transaction of this driver connection begins with."""
    settings = {**remove(connection), **settings}
    others = {name: value for name, value in settings.items() if name != LEVEL}
    # No query may come before the level, which ends with its transaction even without LOCAL.
    statements = [f"SET {LEVEL} = {quoted(settings[LEVEL])}"] if LEVEL in settings else []
    if others:
        statements.append(f"SELECT {set_config(others, local=True)}")
    cursors = connection.cursor_factory or type(connection.cursor())
    fields = {"settings": settings, "preamble": statements}
    connection.cursor_factory = type("Cursor", (_WithPreamble, cursors), fields)


def remove(connection: Any) -> Mapping[str, str]:
    """Gives the settings that were installed."""
    settings = getattr(connection.cursor_factory, "settings", {})
    if settings:
        connection.cursor_factory = connection.cursor_factory.__bases__[1]
    return settings


def of(connection: Any) -> list[str]:
    return getattr(connection.cursor_factory, "preamble", [])


def set_config(settings: Mapping[str, str], *, local: bool) -> str:
    calls = (f"set_config({quoted(n)}, {quoted(value)}, {local})" for n, value in settings.items())
    return ", ".join(calls)


def quoted(text: str) -> str:
    """With no percent sign, which a driver would take for a parameter."""
    escaped = text.replace("\\", "\\\\").replace("'", "''").replace("%", "\\x25")
    return f"E'{escaped}'"


class _WithPreamble:
    preamble: list[str]
    connection: Any

    def executemany(self, query: str, rows: Any, **options: Any) -> None:
        if self.connection.info.transaction_status != _IDLE:
            super().executemany(query, rows, **options)  # type: ignore[misc]
            return
        for row in rows:
            self.execute(query, row)

    def execute(self, query: str, *values: Any, **options: Any) -> Any:
        execute = super().execute  # type: ignore[misc]
        if self.connection.info.transaction_status != _IDLE:
            return execute(query, *values, **options)
        if query.startswith("BEGIN"):
            return execute("; ".join([query, *self.preamble]), *values, **options)
        if not hasattr(self.connection, "pipeline"):  # psycopg2 sends them as one transaction.
            return execute("; ".join([*self.preamble, query]), *values, **options)
        with self.connection.pipeline():
            for statement in self.preamble:  # On this cursor, psycopg 3.1 would give their rows.
                type(self).__bases__[1](self.connection).execute(statement)
            return execute(query, *values, **options)
