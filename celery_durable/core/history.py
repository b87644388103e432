"""All that an execution has recorded, as one pass holds it."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from celery_durable.core import large_values
from celery_durable.core.keys import SEPARATOR
from celery_durable.core.records import VALUES, LeftOut, Record

_KEY, _POSITION = map(Record._fields.index, ("key", "position"))
_values_of = operator.itemgetter(*map(Record._fields.index, VALUES))
_as_record: Callable[[Sequence[Any]], Record] = functools.partial(tuple.__new__, Record)


class History:
    """The records of an execution, by key.

    It keeps them as plain tuples, which Python's garbage collector ignores. Thousands of live
    `Record`s would set off a full collection, which takes longer than their replay.
    """

    def __init__(self, rows: Iterable[Sequence[Any]] = ()) -> None:
        self._rows = {row[_KEY]: row for row in rows}
        #: What is left of the budget for the values that are added.
        self._room = large_values.BUDGET
        self.large = large_values.LargeValues()

    def like(self, rows: Iterable[Sequence[Any]]) -> History:
        """Another view of the same stored records."""
        other = History(rows)
        other.large = self.large
        return other

    def __iter__(self) -> Iterator[Record]:
        return map(_as_record, self._rows.values())

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, key: str) -> Record:
        return _as_record(self._rows[key])

    def get(self, key: str) -> Record | None:
        row = self._rows.get(key)
        return None if row is None else _as_record(row)

    def add(self, record: Record) -> None:
        """Note a record that is stored. Its values that do not fit the budget are left out."""
        if old := self._rows.get(record.key):
            self._room += sum(map(_cost, _values_of(old)))
        for field, value in zip(VALUES, _values_of(record), strict=True):
            if value is not None and (held := self.hold(record, field, value)) is not value:
                changed: dict[str, Any] = {field: held}
                record = record._replace(**changed)
        self._put(record)

    def add_as_it_is(self, record: Record) -> None:
        """For one that the store has already fitted to a budget."""
        for value in _values_of(record):
            if isinstance(value, LeftOut):
                self.large.note(record, value)
        self._put(record)

    def hold(self, record: Record, field: str, value: str | LeftOut) -> str | LeftOut:
        """What to keep of a value that is stored in that field of the record."""
        if isinstance(value, LeftOut):
            self.large.note(record, value)
            return value
        if (cost := _cost(value)) <= self._room:
            self._room -= cost
            return value
        left_out = LeftOut(record.key, field, len(value))
        self.large.note(record, left_out, value)
        return left_out

    def forget_turns(self, stream: str) -> None:
        prefix = stream + SEPARATOR
        self._rows = {key: row for key, row in self._rows.items() if not key.startswith(prefix)}

    def _put(self, record: Record) -> None:
        key, kind, status, *rest = record
        self._rows[key] = (key, str(kind), str(status), *rest)  # An enum would keep it tracked.

    def clear(self) -> None:
        self._rows.clear()
        self.large.clear()

    def last_position(self, *, derived: bool) -> int:
        """`derived` is whether to count the keys that the library made."""
        rows = self._rows.items()
        return max([0, *[row[_POSITION] for key, row in rows if derived or SEPARATOR not in key]])


def _cost(value: object) -> int:
    return len(value) if isinstance(value, str) and len(value) > large_values.TINY else 0
