"""Statements and `SEALED` columns: which arguments go into one, and other ways to read one.

SQL cannot look into such a column. Whatever compares or searches its values does so in Python.
"""

from __future__ import annotations

import weakref
from typing import Any

import sqlalchemy as sa

from celery_durable.backends import schema
from celery_durable.backends.db.sql import ARG_PREFIX, word
from celery_durable.backends.types import JSON, Sealed
from celery_durable.core.keyring import PREFIX
from celery_durable.errors import EncryptionKeyError

COLUMNS = [
    column
    for table in schema.metadata.tables.values()
    for column in table.c
    if isinstance(column.type, Sealed)
]
#: `clip` gives this for a value that it leaves in the database.
TOO_LARGE = f"{PREFIX}large"
#: Only a whole value can be opened, and a page may preview hundreds.
_LARGEST_CLIPPED = 256 * 1024
#: The constants that a statement may write. They are no user's, and so stay plain.
NO_VALUES = (None, "", "[]")


class Unopened(str):
    """A value that this process cannot open, as it is stored. It is written back unchanged."""

    error: EncryptionKeyError


class Note(str):
    """What `shown` gives in the place of a value that it cannot open. Nothing is to compare it."""


def opened(text: Any) -> Any:
    """Raises for what `if_readable` could not open."""
    if isinstance(text, Unopened):
        raise text.error
    return text


def if_readable(column: Any) -> sa.Label[Any]:
    """For a statement that reads many rows, one of which must not hold up the rest.

    What cannot be opened comes as `Unopened`. Any other column is selected as it is.
    """
    if isinstance(column.type, Sealed):
        return sa.type_coerce(column, Sealed(may_fail=True)).label(column.name)
    return column  # type: ignore[no-any-return]


def raw(column: Any) -> sa.Label[Any]:
    """As it is stored. To write it so, give its argument the type `JSON`."""
    return sa.type_coerce(column, JSON).label(column.name)


def is_sealed(column: Any) -> sa.ColumnElement[bool]:
    return sa.func.substr(column, 1, len(PREFIX)) == word(PREFIX)


def shown(column: Any, *, is_json: bool = True) -> sa.Label[Any]:
    """For people. For a value that cannot be opened it gives a note of why, in the same shape."""
    if not isinstance(column.type, Sealed):
        return column  # type: ignore[no-any-return]
    as_shown = Sealed(shown_as=column.name if is_json else "text")
    return sa.type_coerce(column, as_shown).label(column.name)


def clip(column: Any, length: int) -> sa.Label[Any]:
    """The start of what `shown` gives."""
    whole = sa.case((sa.func.length(column) > _LARGEST_CLIPPED, word(TOO_LARGE)), else_=column)
    start = sa.case((is_sealed(column), whole), else_=sa.func.substr(column, 1, length))
    return sa.type_coerce(start, Sealed(clip=length, shown_as=column.name)).label(column.name)


LITERAL = ""
_arguments: weakref.WeakKeyDictionary[Any, frozenset[str]] = weakref.WeakKeyDictionary()


def arguments_of(statement: Any, dialect: sa.Dialect) -> frozenset[str]:
    """The names of those that go into sealed columns, and `LITERAL` if any other value does."""
    if (found := _arguments.get(statement)) is None:
        binds = statement.compile(dialect=dialect, column_keys=[]).bind_names
        names = set()
        for bind in (each for each in binds if isinstance(each.type, Sealed)):
            if bind.key.startswith(ARG_PREFIX):
                names.add(bind.key.removeprefix(ARG_PREFIX))
            elif bind.value not in NO_VALUES:
                names.add(LITERAL)
        found = _arguments[statement] = frozenset(names)
    return found


def results_of(statement: Any) -> list[tuple[int, Sealed]]:
    """The places of the sealed columns in its rows."""
    if isinstance(statement, sa.Select):
        types = [each["type"] for each in statement.column_descriptions]
    else:
        types = [each.type for each in getattr(statement, "exported_columns", ())]
    return [(place, each) for place, each in enumerate(types) if isinstance(each, Sealed)]
