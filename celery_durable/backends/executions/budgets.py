"""Reading many steps in one statement, without more of their values than a budget allows.

Drivers take in a whole reply before they give its first row, so only the query can set a bound.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import sqlalchemy as sa
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.functions import FunctionElement

from celery_durable.backends.db.sql import Query, arg, word
from celery_durable.backends.schema import steps
from celery_durable.core import large_values
from celery_durable.core.records import VALUES

#: In the place of a value that is left out come this and its size. No stored value starts with it.
MARK = "#"


class _Bytes(FunctionElement[int]):
    type = sa.BigInteger()
    inherit_cache = True


@compiles(_Bytes)
def _compile_bytes(element: _Bytes, compiler: Any, **options: Any) -> str:
    text = compiler.process(element.clauses, **options)
    is_sqlite = compiler.dialect.name == "sqlite"  # It has OCTET_LENGTH only from 3.43.
    return f"LENGTH(CAST({text} AS BLOB))" if is_sqlite else f"OCTET_LENGTH({text})"


def marked(column: sa.Column[str], *conditions: sa.ColumnElement[bool], over: Any) -> Any:
    """The column, with `MARK` for a value over that size if the conditions hold too."""
    chosen: Any = word(MARK).concat(_Bytes(column))
    for condition in (*conditions, _Bytes(column) > over):  # Only CASE fixes the order of tests.
        chosen = sa.case((condition, chosen), else_=column)
    return sa.type_coerce(chosen, column.type).label(column.name)


def within_budget(names: Iterable[str], which: sa.ColumnElement[bool]) -> Query:
    """These columns of those steps. Run it with `budget()`.

    A column whose values pass the budget together has only its tiny ones. They are added up only
    once one turns out not to be tiny.
    """

    def column(name: str) -> Any:
        whole = steps.c[name]
        if name not in VALUES:
            return whole
        total = sa.select(sa.func.sum(_Bytes(whole))).where(which).correlate(None).scalar_subquery()
        return marked(whole, total > arg("room", sa.BigInteger), over=arg("tiny", sa.BigInteger))

    return sa.select(*map(column, names)).where(which)


def budget(statements: int = 1) -> dict[str, int]:
    """The arguments for each of the statements that share one."""
    return {"room": large_values.BUDGET // statements, "tiny": large_values.TINY}


def size_in(text: str | None) -> int:
    """The size of the value that this stands for, or 0 if it is the value itself."""
    return int(text[1:]) if text and text[0] == MARK else 0
