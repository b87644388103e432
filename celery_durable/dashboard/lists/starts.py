"""One line of text for a stored value, of which only the start may have been read."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from celery_durable.core.values.boundary import Values
from celery_durable.errors import DurableError

UNREADABLE = "(cannot be read)"
_LINE = 160
_TOKEN = re.compile(r'(?P<text>"(?:[^"\\]|\\u....|\\[^u])*)(?P<closed>")?|[\[\]{},]')
_CLOSERS = {"[": "]", "{": "}"}
_MOST_TRIES = 30


def load_start(values: Values, start: str) -> tuple[Any, bool]:
    """As much of the value as can be made out, or None, and whether that is all of it."""
    for number, text in enumerate(_attempts(start)):
        with suppress(DurableError):
            return values.load(text, plain=True), number == 0
    return None, False


def _attempts(start: str) -> Iterator[str]:
    """The text itself, and then ever shorter starts of it with their brackets closed."""
    yield start
    closers, closed = "", []
    for token in _TOKEN.finditer(start):
        if token["text"] and not token["closed"]:
            closed.append(f'{start[: token.end()]}…"{closers}')
        elif token[0] == ",":
            closed.append(start[: token.start()] + closers)
        elif not token["text"]:
            closers = _CLOSERS[token[0]] + closers if token[0] in _CLOSERS else closers[1:]
            closed.append(start[: token.end()] + closers)
    yield from closed[::-1][:_MOST_TRIES]


def arguments_line(
    values: Values, start: str, *, is_wrapped: bool, but: Iterable[tuple[str, Any]] = ()
) -> str:
    """As they would be written in a call, but for those that these labels show already."""
    stored, is_whole = load_start(values, start)
    if not isinstance(stored, dict):
        return UNREADABLE
    args, kwargs = stored.get("args", []), stored.get("kwargs", {})
    if is_wrapped:  # The wrapper of a plain task gets that task's name, and then its arguments.
        args, kwargs = args[1] if args[1:] else [], args[2] if args[2:] else {}
    parts = [*map(as_text, args), *(f"{name}={as_text(each)}" for name, each in kwargs.items())]
    for name, value in but:
        if (part := f"{name}={as_text(value)}" if name in kwargs else as_text(value)) in parts:
            parts.remove(part)
    return one_line(", ".join(parts), is_whole=is_whole)


def error_parts(values: Values, start: str) -> tuple[str, str]:
    """Its type, and the start of its message."""
    record, _ = load_start(values, start)
    if not (isinstance(record, dict) and "qualname" in record):
        return UNREADABLE, ""
    return record["qualname"].rpartition(".")[2], one_line(record.get("message", ""))


def as_text(value: Any) -> str:
    if isinstance(value, dict):
        pairs = (f"{as_text(key)}: {as_text(each)}" for key, each in value.items())
        return "{" + ", ".join(pairs) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(as_text, value)) + "]"
    is_json = value is None or isinstance(value, (str, bool))
    return json.dumps(value, ensure_ascii=False) if is_json else str(value)


def one_line(text: str, length: int = _LINE, *, is_whole: bool = True) -> str:
    line = " ".join(text.split())
    return line if is_whole and len(line) <= length else line[:length] + "…"
