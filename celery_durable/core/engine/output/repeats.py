"""Telling the body's new emits from those that an earlier pass has stored.

An emit has no key. Counting them would not do: a deploy may add or remove one, and a retry may go
another way. So each leaves a mark with its place and a hash of its value, and stands for one emit
of any later pass.
"""

from __future__ import annotations

import operator
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from celery_durable.core.output import Mark


class Likeness(NamedTuple):
    """None of these has a space in it."""

    #: A hash of how far the body had got.
    place: str
    #: A hash of the value.
    digest: str
    #: Changes with each retry.
    try_: str


class BodyEmit(NamedTuple):
    value: str
    #: The last key that the body had come to.
    key: str
    likeness: Likeness
    #: Whether an earlier pass has come this way, and gone on.
    was_passed: bool

    def mark(self, number: int) -> Mark:
        return Mark(number, self.key, note=" ".join(self.likeness))


_UNCHANGED = operator.attrgetter("place", "digest")
#: A deploy has changed the keys before it.
_MOVED = operator.attrgetter("digest")
#: Its value is not the same on every pass. After a retry, another value is another emit.
_REWORDED = operator.attrgetter("place", "try_")
_RULES = (_UNCHANGED, _MOVED, _REWORDED)


class Repeats:
    """The marks of earlier passes that no emit of this pass has taken yet."""

    def __init__(self, marks: Iterable[Mark]) -> None:
        self._taken: set[int] = set()
        self._numbers: dict[object, list[int]] = defaultdict(list)
        for mark in sorted(marks, reverse=True):  # So that the oldest is taken first.
            if mark.note is not None:
                likeness = Likeness(*mark.note.split())
                for rule in _RULES:
                    self._numbers[rule, rule(likeness)].append(mark.number)

    def new_among(self, emits: Sequence[BodyEmit]) -> Sequence[BodyEmit]:
        """All get a closer match before any gets a looser one."""
        for rule in _RULES:
            emits = [
                emit
                for emit in emits
                if (rule is _MOVED and not emit.was_passed)
                or not self._take((rule, rule(emit.likeness)))
            ]
        return emits

    def _take(self, alike: object) -> bool:
        numbers = self._numbers.get(alike)
        while numbers:
            if (number := numbers.pop()) not in self._taken:
                self._taken.add(number)
                return True
        return False
