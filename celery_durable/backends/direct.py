"""Running prebuilt statements straight on psycopg 3, at about half of SQLAlchemy's cost.

SQLAlchemy still compiles them, once. It also runs them whenever someone listens to its events, so
tracing tools see every statement.
"""

from __future__ import annotations

import re
import weakref
from collections import namedtuple
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from operator import itemgetter
from typing import Any

import sqlalchemy as sa

from celery_durable.backends.sql import ARG_PREFIX, skew

_PARAMETER = re.compile(r"%\((\w+)\)s|IN \(__\[POSTCOMPILE_(\w+)[^\]]*\]\)")
_row_class: Any = namedtuple
_CURSOR = "celery_durable_cursor"


class Result:
    """The part of SQLAlchemy's result that prebuilt statements use."""

    def __init__(
        self, rows: list[Any], make: Callable[[Any], Any] = tuple, rowcount: int = 0
    ) -> None:
        self._rows = rows
        self._make = make
        self.rowcount = rowcount

    def __iter__(self) -> Iterator[Any]:
        return map(self._make, self._rows)

    def all(self) -> list[Any]:
        return list(self)

    def fetchall(self) -> list[Any]:
        """Plain tuples, for a caller that needs no names."""
        return self._rows

    def first(self) -> Any:
        return next(iter(self), None)

    def one(self) -> Any:
        [row] = self
        return row

    def scalar(self) -> Any:
        return self._rows[0][0] if self._rows else None

    def scalar_one(self) -> Any:
        return self.one()[0]

    def scalars(self) -> Result:
        return Result(self._rows, itemgetter(0))


class _Compiled:
    def __init__(self, statement: Any, dialect: sa.Dialect, offset: int = 0) -> None:
        compiled = statement.compile(dialect=dialect, column_keys=[])
        names: dict[str, int] = {}

        def number(found: re.Match[str]) -> str:
            position = offset + names.setdefault(found[1] or found[2], len(names) + 1)
            return f"${position}" if found[1] else f"= ANY(${position})"

        self.sql = _PARAMETER.sub(number, compiled.string).replace("%%", "%").encode()
        self.names = [name.removeprefix(ARG_PREFIX) for name in names]
        given = ("skew", *(name for name in names if name.startswith(ARG_PREFIX)))
        self.constants = {name: compiled.binds[name].value for name in names if name not in given}
        self.row: Any = None

    def parameters(self, values: Mapping[str, Any]) -> list[Any]:
        known = {**values, **self.constants, "skew": skew.get()}
        # psycopg would send an enum's name, not its value.
        return [str(v) if isinstance(v, str) else v for v in map(known.__getitem__, self.names)]


#: None for a statement that was seen once. Only one that comes again is worth compiling.
_compiled: weakref.WeakKeyDictionary[Any, _Compiled | None] = weakref.WeakKeyDictionary()


_combined: dict[tuple[Any, ...], tuple[bytes, list[_Compiled]]] = {}


def _combine(statements: Sequence[Any], dialect: sa.Dialect) -> tuple[bytes, list[_Compiled]]:
    parts: list[_Compiled] = []
    for statement in statements:
        parts.append(_Compiled(statement, dialect, sum(len(part.names) for part in parts)))
    clauses = b", ".join(b"w%d AS (%s)" % (n, part.sql) for n, part in enumerate(parts))
    return b"WITH " + clauses + b" SELECT", parts


class Direct:
    def __init__(self, connection: sa.Connection, cursor: Any) -> None:
        self._connection = connection
        self._cursor = cursor

    @classmethod
    def on(cls, connection: sa.Connection) -> Direct | None:
        """For one of the store's own connections, if its driver allows it."""
        driver: Any = connection.dialect.loaded_dbapi
        if not hasattr(driver, "RawCursor") or connection.dispatch.before_cursor_execute:
            return None
        info = connection.info
        if _CURSOR not in info:
            info[_CURSOR] = driver.RawCursor(connection.connection.driver_connection)
        return cls(connection, info[_CURSOR])

    def run(self, statement: Any, rows: Sequence[Mapping[str, Any]]) -> Result | None:
        """None if this statement is left to SQLAlchemy."""
        compiled = _compiled.get(statement)
        if compiled is None:
            if statement not in _compiled:
                _compiled[statement] = None
                return None
            compiled = _compiled[statement] = _Compiled(statement, self._connection.dialect)
        cursor = self._cursor
        with self._errors():
            if len(rows) > 1:
                cursor.executemany(compiled.sql, [compiled.parameters(row) for row in rows])
                return Result([])
            cursor.execute(compiled.sql, compiled.parameters(rows[0]))
            if not cursor.pgresult.nfields:
                return Result([], rowcount=cursor.rowcount)
            if compiled.row is None:
                columns = [column.name for column in cursor.description]
                compiled.row = _row_class("Row", columns, rename=True)._make
            return Result(cursor.fetchall(), compiled.row, cursor.rowcount)

    def run_as_one(self, writes: Sequence[tuple[Any, Mapping[str, Any]]]) -> None:
        statements = tuple(statement for statement, _ in writes)
        if statements not in _combined:
            _combined[statements] = _combine(statements, self._connection.dialect)
        sql, parts = _combined[statements]
        each = (part.parameters(values) for part, (_, values) in zip(parts, writes, strict=True))
        with self._errors():
            self._cursor.execute(sql, [parameter for some in each for parameter in some])

    def command(self, sql: str) -> None:
        with self._errors():
            self._cursor.execute(sql, prepare=False)

    @contextmanager
    def _errors(self) -> Iterator[None]:
        """Raise the driver's errors as SQLAlchemy would."""
        try:
            yield
        except self._connection.dialect.loaded_dbapi.Error as error:
            dropped = bool(self._cursor.connection.closed)
            if dropped:  # Its idle neighbours in the pool are most likely gone too.
                self._connection.engine.dispose()
            raise sa.exc.DBAPIError("", None, error, connection_invalidated=dropped) from error
