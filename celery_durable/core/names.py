"""Keys, ids and event names, and how users' values are shown in messages."""

from __future__ import annotations

import difflib
import re
import sys
from collections.abc import Callable, Collection, Iterable, Iterator
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from types import FunctionType
from typing import Any, TypeVar
from uuid import UUID

from celery_durable.errors import LimitExceededError, UsageError

C = TypeVar("C", bound=type)

MAX_NAME = 255

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_CHEAP_REPR = (int, float, Decimal, UUID, date, time, timedelta, Enum, range, type, FunctionType)


def check_name(value: object, what: str) -> str:
    """Give the text of a key, id or event name, exactly as every database can store it."""
    if type(value) is str and 0 < len(value) <= MAX_NAME and value.isprintable():
        return value
    text = _name_text(value, what)
    if not text:
        raise UsageError(f"The {what} is empty. Give it at least one character.")
    if len(text) > MAX_NAME:
        raise _too_long(text, what)
    if _UNSTORABLE.search(text):
        raise UsageError(
            f"The {what} {brief(text)} holds a NUL or a lone surrogate, which a database cannot "
            "store in a name. Remove or escape that character."
        )
    return text


def _name_text(value: object, what: str) -> str:
    if isinstance(value, Enum):
        value = value.value
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, int) and not isinstance(value, bool):
        if value.bit_length() > 4 * MAX_NAME:  # too long, and perhaps too long for str()
            raise _too_long(value, what)
        return int.__repr__(value)
    if isinstance(value, UUID) or is_lazy_text(value):
        return str(value)
    if isinstance(value, Decimal) and value.is_finite():
        return str(value)
    raise UsageError(
        f"The {what} must be text, an integer or a UUID, not {type(value).__name__} "
        f"({brief(value)}). Pass a string that is the same every time."
    )


def _too_long(value: object, what: str) -> LimitExceededError:
    return LimitExceededError(
        f"The {what} {brief(value)} is longer than {MAX_NAME} characters. "
        "Shorten it, or use a hash of it.",
        limit=MAX_NAME,
    )


def is_instance(value: object, module: str, name: str) -> bool:
    """`isinstance` for a class of an optional library, which is never imported for this."""
    cls = getattr(sys.modules.get(module), name, None)
    return cls is not None and isinstance(value, cls)


def is_lazy_text(value: object) -> bool:
    """Whether this is one of Django's lazy strings."""
    return is_instance(value, "django.utils.functional", "Promise")


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence to append that names the closest known word, or "" if none is close."""
    by_folded = {name.casefold(): name for name in known}
    close = difflib.get_close_matches(word[:MAX_NAME].casefold(), by_folded, n=1)
    return f" Did you mean {brief(by_folded[close[0]])}?" if close else ""


def did_you_mean_task(task: str, known: Collection[str]) -> str:
    """A task is often given without its module."""
    whole = [name for name in known if name.lower().endswith(f".{task.lower()}")]
    return (
        f" Did you mean {brief(min(whole), MAX_NAME + 2)}?" if whole else did_you_mean(task, known)
    )


def check_id(value: object) -> str:
    """An `AsyncResult` or an `Execution` stands for its id."""
    return check_name(getattr(value, "id", value), "execution id")


def brief(value: object, limit: int = 80) -> str:
    """A printable repr of at most `limit` characters, which reads no more than it shows."""
    text = ""
    try:
        for piece in _pieces(value, limit):
            text += piece
            if len(text) > limit:
                break
    except Exception:  # a broken repr must not hide the error being reported
        text = f"<{type(value).__name__}>"
    if not text.isprintable():
        text = "".join(c if c.isprintable() else repr(c)[1:-1] for c in text[: limit + 1])
    return text if len(text) <= limit else (text[: max(limit - 3, 0)] + "...")[:limit]


def _pieces(value: Any, limit: int) -> Iterator[str]:
    cls = type(value)
    if issubclass(cls, (str, bytes, bytearray)):
        yield repr(value[: limit + 1])
    elif issubclass(cls, int) and value.bit_length() > 2000:
        yield f"<int of {value.bit_length():,} bits>"
    elif issubclass(cls, dict):
        yield "{"
        for index, (key, item) in enumerate(value.items()):
            yield ", " if index else ""
            yield from _pieces(key, limit)
            yield ": "
            yield from _pieces(item, limit)
        yield "}"
    elif issubclass(cls, (set, frozenset)) and not value:
        yield "set()"
    elif issubclass(cls, (list, tuple, set, frozenset)):
        ends = "[]" if issubclass(cls, list) else "()" if issubclass(cls, tuple) else "{}"
        yield ends[0]
        for index, item in enumerate(value):
            yield ", " if index else ""
            yield from _pieces(item, limit)
        yield ",)" if ends == "()" and len(value) == 1 else ends[1]
    elif issubclass(cls, BaseException):
        yield f"{cls.__name__}("
        for index, item in enumerate(value.args):
            yield ", " if index else ""
            yield from _pieces(item, limit)
        yield ")"
    elif value is None or issubclass(cls, _CHEAP_REPR):
        yield repr(value)
    else:
        # Any other repr may be huge, show a secret or, for a queryset, run a query.
        yield f"<{cls.__name__}>"


def stored_under(module: str) -> Callable[[C], C]:
    """For a class that has moved: keep the module name that stored values know it by."""

    def keep(cls: C) -> C:
        setattr(sys.modules.setdefault(module, sys.modules[cls.__module__]), cls.__name__, cls)
        cls.__module__ = module
        return cls

    return keep
