"""Looking for text in executions' ids, labels and arguments.

This is done in Python: a stored value is escaped, and may be encrypted.
"""

from __future__ import annotations

import unicodedata
from collections.abc import Iterator, Sequence
from datetime import date, time
from types import SimpleNamespace
from typing import Any

from celery_durable.backends.reads.details import whole_values
from celery_durable.backends.reads.labels import read_labels
from celery_durable.backends.store import SqlStore
from celery_durable.insight.merges import with_items


def look_for(store: SqlStore, text: str, rows: Sequence[Any]) -> Iterator[tuple[Any, bool, int]]:
    """Each row in turn, whether it has the text, and the size of its arguments."""
    wanted, by_seq = _folded(text), {row.seq: row for row in rows}
    labels = read_labels(store, list(by_seq))
    for seq, stored in whole_values(store, "arguments", list(by_seq)):
        row = by_seq[seq]
        whole = with_items(store, SimpleNamespace(**{**row._asdict(), "arguments": stored}))
        arguments = store.values.load(whole, plain=True)
        values = [*arguments["args"], *arguments["kwargs"].values(), *labels.get(seq, {}).values()]
        yield row, wanted in _folded("\0".join(_texts([row.id, values]))), len(whole)


def _texts(unseen: list[Any]) -> Iterator[str]:
    while unseen:
        value = unseen.pop()
        if isinstance(value, dict):
            unseen += [*value, *value.values()]
        elif isinstance(value, (list, tuple)):
            unseen += value
        elif isinstance(value, (date, time)):
            yield from (str(value), value.isoformat())
        elif value is not None and not (isinstance(value, int) and value.bit_length() > 2000):
            yield str(value)


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()
