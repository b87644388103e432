"""Settings for a PostgreSQL connection that goes through a pooler, and so has no session to keep.

They are made again in each transaction, in the round trip of its first statement.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

_IDLE = 0


def install(connection: Any, settings: Mapping[str, str]) -> None:
    """Add these to what each transaction of this driver connection begins with."""
    cursors = connection.cursor_factory or type(connection.cursor())
    settings = {**getattr(cursors, "settings", {}), **settings}
    calls = (f"set_config({_quoted(n)}, {_quoted(value)}, true)" for n, value in settings.items())
    fields = {"settings": settings, "preamble": f"SELECT {', '.join(calls)}"}
    bases = (cursors,) if issubclass(cursors, _WithPreamble) else (_WithPreamble, cursors)
    connection.cursor_factory = type("Cursor", bases, fields)


def of(connection: Any) -> str | None:
    return getattr(connection.cursor_factory, "preamble", None)


def _quoted(text: str) -> str:
    """With no percent sign, which a driver would take for a parameter."""
    escaped = text.replace("\\", "\\\\").replace("'", "''").replace("%", "\\x25")
    return f"E'{escaped}'"


class _WithPreamble:
    preamble: str
    connection: Any

    def execute(self, query: str, *values: Any, **options: Any) -> Any:
        execute = super().execute  # type: ignore[misc]
        if self.connection.info.transaction_status != _IDLE:
            return execute(query, *values, **options)
        if query.startswith("BEGIN"):
            return execute(f"{query}; {self.preamble}", *values, **options)
        if not hasattr(self.connection, "pipeline"):  # psycopg2 sends them as one transaction.
            return execute(f"{self.preamble}; {query}", *values, **options)
        with self.connection.pipeline():
            execute(self.preamble)
            return execute(query, *values, **options)
