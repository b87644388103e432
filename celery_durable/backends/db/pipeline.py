"""Running prebuilt statements straight on psycopg 3, with as few round trips as their order allows.

A statement is held back until someone reads a result, so writes travel with the next read or with
the commit. SQLAlchemy still compiles each one, once. Its events do not fire for them.
"""

from __future__ import annotations

import functools
import re
import weakref
from collections import namedtuple
from collections.abc import Callable, Iterator, Mapping, Sequence
from operator import itemgetter
from typing import TYPE_CHECKING, Any

import sqlalchemy as sa

from celery_durable.backends.db.sealed import results_of
from celery_durable.backends.db.sql import ARG_PREFIX, skew
from celery_durable.backends.db.watchdog import Watch
from celery_durable.core.keyring import PREFIX

if TYPE_CHECKING:
    from celery_durable.backends.db.libpq import Request, Wire

_PARAMETER = re.compile(r"%\((\w+)\)s|IN \(__\[POSTCOMPILE_(\w+)[^\]]*\]\)")
_row_class: Any = namedtuple
_WIRE = "celery_durable_wire"


class _Compiled:
    def __init__(self, statement: Any, dialect: sa.Dialect) -> None:
        compiled = statement.compile(dialect=dialect, column_keys=[])
        names: dict[str, int] = {}

        def number(found: re.Match[str]) -> str:
            position = names.setdefault(found[1] or found[2], len(names) + 1)
            return f"${position}" if found[1] else f"= ANY(${position})"

        self._sql = _PARAMETER.sub(number, compiled.string).replace("%%", "%").encode()
        given = {name for name in names if name == "skew" or name.startswith(ARG_PREFIX)}
        # A constant is named after its column, as an argument may be, so it goes by its number.
        self._names = [
            name.removeprefix(ARG_PREFIX) if name in given else f"${names[name]}" for name in names
        ]
        self._constants = {
            f"${names[name]}": compiled.binds[name].value for name in names.keys() - given
        }
        self._sealed = results_of(statement)
        #: Gives a tuple the names of this statement's columns.
        self.make_row: Callable[[Any], Any] = tuple

    def request(self, values: Mapping[str, Any]) -> Request:
        known = {**values, **self._constants, "skew": skew.get()}
        ordered = map(known.__getitem__, self._names)
        # psycopg would send an enum's name, not its value.
        return self._sql, [str(value) if isinstance(value, str) else value for value in ordered]

    def opened(self, rows: list[tuple[Any, ...]]) -> list[tuple[Any, ...]]:
        """What SQLAlchemy would have the columns' types do."""
        sealed = [
            (place, column)
            for place, column in self._sealed
            if any(text.startswith(PREFIX) for text in filter(None, map(itemgetter(place), rows)))
        ]
        if not sealed:
            return rows
        changed = [list(row) for row in rows]
        for place, column in sealed:
            for row in changed:
                row[place] = column.read(row[place])
        return list(map(tuple, changed))

    def learn_columns(self, reply: Any) -> None:
        if self.make_row is tuple:
            columns = [reply.fname(index).decode() for index in range(reply.nfields)]
            self.make_row = functools.partial(
                tuple.__new__, _row_class("Row", columns, rename=True)
            )


#: None for a statement that was seen once. Only one that comes again is worth compiling.
_compiled: weakref.WeakKeyDictionary[Any, _Compiled | None] = weakref.WeakKeyDictionary()


class Result:
    """The part of SQLAlchemy's result that prebuilt statements use."""

    def __init__(self, compiled: _Compiled, flush: Callable[[], None]) -> None:
        self._compiled = compiled
        self._flush = flush
        self._rows: list[tuple[Any, ...]] | None = None
        self._rowcount = 0
        self._is_opened = False
        self._only_first_column = False

    def fill(self, reply: Any, rows: list[tuple[Any, ...]]) -> None:
        self._compiled.learn_columns(reply)
        self._rows, self._rowcount = rows, reply.command_tuples or 0

    def fetchall(self) -> list[tuple[Any, ...]]:
        """Plain tuples, for a caller that needs no names."""
        if self._rows is None:
            self._flush()
        assert self._rows is not None
        if not self._is_opened:  # Not in `fill`, whose error would go to whoever flushes.
            self._rows, self._is_opened = self._compiled.opened(self._rows), True
        return self._rows

    @property
    def rowcount(self) -> int:
        self.fetchall()
        return self._rowcount

    def __iter__(self) -> Iterator[Any]:
        rows = self.fetchall()
        return map(itemgetter(0) if self._only_first_column else self._compiled.make_row, rows)

    def all(self) -> list[Any]:
        return list(self)

    def first(self) -> Any:
        return next(iter(self), None)

    def one(self) -> Any:
        [row] = self
        return row

    def scalars(self) -> Result:
        self._only_first_column = True
        return self

    def scalar(self) -> Any:
        return self.scalars().first()

    def scalar_one(self) -> Any:
        return self.scalars().one()


class Pipeline:
    """For one unit of work, on one of the store's own connections."""

    def __init__(self, connection: sa.Connection, wire: Wire, watch: Watch) -> None:
        self._connection = connection
        self._watch = watch
        self._wire = wire
        self._requests: list[Request] = []
        #: By the position of the request that each is for.
        self._results: dict[int, Result] = {}

    @classmethod
    def on(cls, connection: sa.Connection, watch: Watch) -> Pipeline | None:
        """None if the driver does not allow it."""
        if connection.dialect.driver != "psycopg":
            return None
        info = connection.info
        if _WIRE not in info:
            from celery_durable.backends.db.libpq import Wire

            driver: Any = connection.connection.driver_connection
            info[_WIRE] = Wire(driver) if Wire.is_supported() else None
        return cls(connection, info[_WIRE], watch) if info[_WIRE] else None

    def run(self, statement: Any, rows: Sequence[Mapping[str, Any]]) -> Result | None:
        """None if this statement is left to SQLAlchemy, for which the connection is then free."""
        compiled = _compiled.get(statement)
        if compiled is None:
            if statement not in _compiled:
                _compiled[statement] = None
                self.flush()
                return None
            compiled = _compiled[statement] = _Compiled(statement, self._connection.dialect)
        self._requests += map(compiled.request, rows)
        result = self._results[len(self._requests) - 1] = Result(compiled, self.flush)
        return result

    def commit_last(self) -> None:
        """Outside BEGIN: the last statement commits alone, and travels with the next if it can."""
        if request := self._wire.committing(self._requests[-1]):
            self._requests[-1] = request
        else:
            self.flush()

    def command(self, sql: str) -> None:
        self._requests += [(part, ()) for part in sql.encode().split(b"; ")]

    def flush(self) -> None:
        """Send what was held back, and raise the driver's errors as SQLAlchemy would."""
        requests, results = self._requests, self._results
        if not requests:
            return
        self._requests, self._results = [], {}
        self._watch.ask()
        try:
            replies = self._wire.exchange(requests)
        except self._connection.dialect.loaded_dbapi.Error as error:
            dropped = self._wire.is_broken
            if dropped:  # Its idle neighbours in the pool are most likely gone too.
                self._connection.engine.dispose()
            raise sa.exc.DBAPIError("", None, error, connection_invalidated=dropped) from error
        self._watch.answered()
        for position, result in results.items():
            result.fill(replies[position], self._wire.rows(replies[position]))
