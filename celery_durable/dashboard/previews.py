"""Stored values as text to show. No class of the application's is loaded or run for this."""

from __future__ import annotations

import json
from typing import Any, NamedTuple

from celery_durable.backends.reads.executions import CLIP
from celery_durable.core.filters.matcher import Filter
from celery_durable.core.values.boundary import Values
from celery_durable.errors import UnreadableValueError

_SHOWN, _GLIMPSE = 4_000, 300
#: Lengths between which a value is indented. Indenting a huge one could multiply its size.
_ONE_LINE, _HUGE = 42, 100_000


class Value(NamedTuple):
    text: str
    #: Whether there is more than `text`.
    cut: bool


def as_json(value: Any) -> str:
    value = _with_text_keys(value)
    line = json.dumps(value, ensure_ascii=False, default=str)
    if not _ONE_LINE < len(line) < _HUGE:
        return line
    return json.dumps(value, ensure_ascii=False, default=str, indent=2)


def _with_text_keys(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _with_text_keys(item) for key, item in value.items()}
    return [_with_text_keys(item) for item in value] if isinstance(value, list) else value


def whole(values: Values, name: str, stored: str) -> str:
    if name == "error":
        error = values.describe_failure(stored)
        return error.traceback or str(error)
    try:
        return as_json(values.load(stored, plain=True))
    except (
        ValueError,
        UnreadableValueError,
    ):  # written by a newer release, or a number too long to print
        return stored


def preview(values: Values, name: str, stored: str | None) -> Value | None:
    if stored is None:
        return None
    # What the store has clipped is no longer JSON, so it is shown as it is stored.
    return _cut(stored if len(stored) > CLIP else whole(values, name, stored))


def glimpse(values: Values, stored: str) -> Value:
    """For a line in a list."""
    return _cut(stored if len(stored) > CLIP else whole(values, "value", stored), _GLIMPSE)


def one_line(value: Any) -> Value:
    """For a row of a list."""
    return _cut(json.dumps(_with_text_keys(value), ensure_ascii=False, default=str), _GLIMPSE)


def filter_preview(wanted: Filter) -> Value | None:
    return _cut(as_json(wanted.spec)) if wanted.spec else None


def _cut(text: str, length: int = _SHOWN) -> Value:
    return Value(text[:length], len(text) > length)
