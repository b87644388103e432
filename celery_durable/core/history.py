"""All that an execution has recorded, as one pass holds it."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from celery_durable.core.keys import SEPARATOR
from celery_durable.core.records import Record

_KEY, _POSITION = map(Record._fields.index, ("key", "position"))
_as_record: Callable[[Sequence[Any]], Record] = functools.partial(tuple.__new__, Record)


class History:
    """The records of an execution, by key.

    It keeps them as plain tuples, which Python's garbage collector ignores. Thousands of live
    `Record`s would set off a full collection, which takes longer than their replay.
    """

    def __init__(self, rows: Iterable[Sequence[Any]] = ()) -> None:
        self._rows = {row[_KEY]: row for row in rows}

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
        key, kind, status, *rest = record
        self._rows[key] = (key, str(kind), str(status), *rest)  # An enum would keep it tracked.

    def clear(self) -> None:
        self._rows.clear()

    def last_position(self, *, derived: bool) -> int:
        """`derived` is whether to count the keys that the library made."""
        rows = self._rows.items()
        return max([0, *[row[_POSITION] for key, row in rows if derived or SEPARATOR not in key]])
