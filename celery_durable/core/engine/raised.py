"""Knowing a recorded failure again when the task passes it on, without keeping it alive.

A failure holds its stored text and its frames' variables, and a task may catch thousands. Built-in
exceptions allow no weak reference, and an attribute would be recorded and shown with the rest. So
the note is kept on the dict that holds the exception's attributes.
"""

from __future__ import annotations

import sys
from collections.abc import Iterable
from typing import Any, NamedTuple, NoReturn

from celery_durable.core.interrupts import Interrupt, RetryTask
from celery_durable.core.keys import split

#: Not plain access to `__dict__`, which a class may refuse.
_ATTRIBUTES = vars(BaseException)["__dict__"]


class Raised(NamedTuple):
    #: Those under which a retry is to clear it.
    keys: Iterable[str]
    #: What the task had caught at the time.
    handling: BaseException | None
    #: How many keys the pass had come to.
    place: int


class _Noted(dict[str, Any]):
    __slots__ = ("by", "raised")
    by: RaisedFailures
    raised: Raised

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        """A copy of the exception has no note."""
        return dict, (dict(self),)


class RaisedFailures:
    """The recorded failures that one pass has raised."""

    #: One of the keys of the last one.
    latest_key = ""

    def __init__(self) -> None:
        #: By the user's key: the `place` at which its failure was first raised.
        self.places: dict[str, int] = {}

    def get(self, error: BaseException) -> Raised | None:
        noted = _ATTRIBUTES.__get__(error)
        return noted.raised if isinstance(noted, _Noted) and noted.by is self else None

    def note(self, failure: BaseException, keys: Iterable[str], place: int) -> None:
        """For one that the task is given, and may raise itself."""
        self.latest_key = next(iter(keys), "")
        for key in keys:
            self.places.setdefault(split(key)[0], place)
        noted = _Noted(_ATTRIBUTES.__get__(failure))
        noted.by, noted.raised = self, Raised(keys, sys.exc_info()[1], place)
        _ATTRIBUTES.__set__(failure, noted)

    def throw(self, failure: BaseException, keys: Iterable[str], place: int) -> NoReturn:
        """The caller must have `failure` in no variable, or its traceback would be a cycle."""
        self.note(failure, keys, place)
        context = failure.__context__
        try:
            raise failure
        finally:
            if context is not None:  # Raising has put in its place what the task is handling.
                object.__setattr__(failure, "__context__", context)
            del failure


def drop_frames(raised: BaseException | None) -> None:
    """Free the variables of a task that was only interrupted. Nobody reads that traceback."""
    if isinstance(raised, Interrupt) and not isinstance(raised, RetryTask):
        raised.__traceback__ = raised.__context__ = None
