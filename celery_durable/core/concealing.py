"""With encryption keys, users' values stay in the store: no message or log line quotes one.

Nothing is encrypted for the broker or the log. They get `HIDDEN`, and the store has the rest.
Any exception's message may quote a value, so only its class and its place are told.
"""

from __future__ import annotations

import logging
import os
import traceback
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from celery_durable.errors import BrokenSealError, ConfigurationError, StoreUnavailableError

HIDDEN = "<encrypted>"
#: In the place of a call's `argsrepr` and `kwargsrepr`.
ARGUMENTS = {"argsrepr": f"({HIDDEN})", "kwargsrepr": f"{{{HIDDEN}}}"}
#: These speak of settings and servers, and never of a value.
_HARMLESS = (ConfigurationError, StoreUnavailableError, BrokenSealError)

_holders: weakref.WeakSet[object] = weakref.WeakSet()
#: Whether the app of the pass that this thread is in has keys. None outside a pass.
in_pass: ContextVar[bool | None] = ContextVar("celery_durable_conceals", default=None)


def note(holder: object, *, has_keys: bool) -> None:
    """Outside a pass there is no telling whose a log line is, so one app's keys count for all."""
    (_holders.add if has_keys else _holders.discard)(holder)


@contextmanager
def for_pass(*, has_keys: bool) -> Iterator[None]:
    outer = in_pass.set(has_keys)
    try:
        yield
    finally:
        in_pass.reset(outer)


def is_on() -> bool:
    return bool(_holders) if (known := in_pass.get()) is None else known


def private(text: str, instead: str = HIDDEN) -> str:
    """For text that may quote a value."""
    return instead if is_on() else text


def shown(error: BaseException, form: Callable[[object], str] = repr) -> str:
    return _without_values(error, form) if is_on() else form(error)


def traceback_of(error: BaseException) -> str:
    if not is_on():
        return "".join(traceback.format_exception(error))
    parts = []
    for each in reversed(_chain(error)):
        # No source lines, which may have a literal value in them.
        frames = [
            f'  File "{frame.f_code.co_filename}", line {line}, in {frame.f_code.co_name}\n'
            for frame, line in traceback.walk_tb(each.__traceback__)
        ]
        ending = f"{type(each).__name__}: {_harmless_text(each) or HIDDEN}\n"
        parts.append("".join(["Traceback (most recent call last):\n", *frames, ending]))
    return "\nThat led to another exception:\n\n".join(parts)


def _without_values(error: BaseException, form: Callable[[object], str]) -> str:
    if isinstance(error, _HARMLESS):
        return form(error)
    text = f"{type(error).__name__}({_harmless_text(error) or HIDDEN})"
    cause = next((each for each in _chain(error)[1:] if _harmless_text(each)), None)
    return text if cause is None else f"{text}, from {_without_values(cause, form)}"


def _harmless_text(error: BaseException) -> str | None:
    if isinstance(error, OSError) and type(error.errno) is int and 0 < error.errno < 256:
        return os.strerror(error.errno)
    return str(error) if isinstance(error, _HARMLESS) else None


def _chain(error: BaseException) -> list[BaseException]:
    """The exception, and then what led to it."""
    found = {id(error): error}
    while True:
        earlier = error.__cause__ if error.__suppress_context__ else error.__context__
        if earlier is None or id(earlier) in found:
            return list(found.values())
        found[id(earlier)] = error = earlier


class _Told(str):
    """Reads the same under `%r` and `%s`."""

    __slots__ = ()
    __repr__ = str.__str__


def clean(record: logging.LogRecord) -> bool:
    """A logging filter for the exceptions of a record. It runs before any handler sees them."""
    if is_on():
        if isinstance(record.args, tuple):
            record.args = tuple(
                _Told(shown(each, str)) if isinstance(each, BaseException) else each
                for each in record.args
            )
        if record.exc_info and (error := record.exc_info[1]) is not None:
            record.exc_info, record.exc_text = None, traceback_of(error).rstrip()
    return True
