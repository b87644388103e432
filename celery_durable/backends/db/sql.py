"""Parts for statements, which are built once at import and compiled once per database."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, TypeVar

import sqlalchemy as sa
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.functions import FunctionElement

from celery_durable.backends.dialects import DIALECTS, Dialect

if TYPE_CHECKING:
    from typing_extensions import Unpack

    Row = sa.Row[Unpack[tuple[Any, ...]]]
    Rows = sa.CursorResult[Unpack[tuple[Any, ...]]]
    Query = sa.Select[Unpack[tuple[Any, ...]]]
else:
    Row, Rows, Query = sa.Row, sa.CursorResult, sa.Select

T = TypeVar("T")

#: Keeps the names of arguments apart from those of columns.
ARG_PREFIX = "p_"
#: Microseconds added to the database's clock: the one override of time, for tests.
skew: ContextVar[int] = ContextVar("celery_durable_skew", default=0)


class _Clock(FunctionElement[int]):
    type = sa.BigInteger()
    inherit_cache = True


@compiles(_Clock)
def _compile_clock(element: _Clock, compiler: Any, **options: Any) -> str:
    return DIALECTS[compiler.dialect.name].clock


NOW = _Clock() + sa.bindparam("skew", callable_=skew.get, type_=sa.BigInteger)


def arg(name: str, type_: Any = None) -> sa.BindParameter[Any]:
    """A value given to `Tx.run` by name."""
    return sa.bindparam(ARG_PREFIX + name, type_=type_)


def args(table: sa.Table, *names: str) -> dict[str, Any]:
    return {name: arg(name, table.c[name].type) for name in names}


def many(name: str) -> sa.BindParameter[Any]:
    """A list given to `Tx.run` by name, for `IN`."""
    return sa.bindparam(ARG_PREFIX + name, expanding=True)


def chunks(values: Sequence[T]) -> Iterator[list[T]]:
    """Lists for `many` that stay within every driver's limit on parameters."""
    return (list(values[at : at + 1000]) for at in range(0, len(values), 1000))


def word(value: str) -> sa.ColumnElement[Any]:
    """One of our own constants, inline: a planner cannot match a parameter to a partial index."""
    return sa.literal_column(f"'{value}'", sa.String)


def later(name: str) -> sa.ColumnElement[Any]:
    """Now plus an argument."""
    return NOW + arg(name, sa.BigInteger)


#: A `Deadline`, given as `after` and `at`. NULL if both are.
DEADLINE = sa.func.coalesce(arg("at", sa.BigInteger), later("after"))


class PerDialect:
    """A statement whose form depends on the database."""

    def __init__(self, build: Callable[[Dialect], sa.Executable]) -> None:
        self._build = build
        self._built: dict[str, sa.Executable] = {}

    def on(self, dialect: Dialect) -> sa.Executable:
        if dialect.name not in self._built:
            self._built[dialect.name] = self._build(dialect)
        return self._built[dialect.name]


class Returning:
    """A write to one row that gives back columns. MySQL has to read them in a second statement."""

    def __init__(self, write: sa.Update, read: Query) -> None:
        self.write = write
        self.read = read
        self.both = write.returning(*read.selected_columns)


def is_just(column: sa.ColumnElement[Any], name: str) -> sa.ColumnElement[bool]:
    """`column == arg(name)`. Where a few values fill it, PostgreSQL would pass over its index."""
    return sa.and_(column == arg(name), column.between(arg(name), arg(name)))
