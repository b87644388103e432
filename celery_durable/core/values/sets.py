"""Sets that iterate in the same order in every process.

Python orders a set by its members' hashes, and seeds the hash of text anew in each process. A loop
that numbers its keys over such a set would give one key to different members on different passes.
"""

from __future__ import annotations

import copy
import math
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import date
from decimal import Decimal
from enum import Enum
from types import MappingProxyType
from typing import Any
from uuid import UUID

from celery_durable.core.values import objects

_COMBINING = (
    *("__or__", "__and__", "__sub__", "__xor__", "__ror__", "__rand__", "__rsub__", "__rxor__"),
    *("union", "intersection", "difference", "symmetric_difference", "copy"),
)


def has_steady_hash(member: object) -> bool:
    """Whether it is the same in every process, so that a plain set of such members will do."""
    if type(member) is tuple:
        return all(map(has_steady_hash, member))
    return type(member) in (int, bool, float, Decimal, UUID)


def is_ordered_by_chance(members: Iterable[Any]) -> bool:
    """For a set that was stored with no note. Any other keeps the order that earlier passes saw."""
    is_seeded = os.environ.get("PYTHONHASHSEED", "").isdigit()
    return not is_seeded and any(map(_has_seeded_hash, members))


def _has_seeded_hash(member: Any) -> bool:
    cls: Any = type(member)
    if cls.__hash__ is tuple.__hash__:
        return any(map(_has_seeded_hash, member))
    return cls.__hash__ in (str.__hash__, bytes.__hash__, date.__hash__, Enum.__hash__)


class _Steady:
    """Gives the stored members in their stored order, and then any others by their text."""

    _plain: Any
    _places: Mapping[Any, int] = MappingProxyType({})

    def __iter__(self) -> Iterator[Any]:
        return iter(sorted(self._plain.__iter__(self), key=self._place))

    def _place(self, member: Any) -> tuple[float, str, str]:
        if (place := self._places.get(member)) is not None:
            return place, "", ""
        return math.inf, str(member), type(member).__name__

    def __repr__(self) -> str:
        members = f"{{{', '.join(map(repr, self))}}}" if self._plain.__len__(self) else ""
        return members if members and self._plain is set else f"{self._plain.__name__}({members})"

    def __reduce__(self) -> tuple[Any, ...]:
        """Whoever unpickles it need not have this library."""
        return self._plain, (list(self),)

    def __copy__(self) -> Any:
        return steady_set(self, frozen=self._plain is frozenset)

    def __deepcopy__(self, memo: dict[int, Any]) -> Any:
        return steady_set(copy.deepcopy(list(self), memo), frozen=self._plain is frozenset)


def _keeping_order(name: str) -> Callable[..., Any]:
    def combine(self: _Steady, *others: Any) -> Any:
        result = getattr(self._plain, name)(self, *others)
        if result is NotImplemented:
            return result
        steady = (SteadyFrozenset if isinstance(result, frozenset) else SteadySet)(result)
        steady._places = self._places
        return steady

    return combine


for _name in _COMBINING:
    setattr(_Steady, _name, _keeping_order(_name))


class SteadySet(_Steady, set[Any]):
    _plain = set

    def pop(self) -> Any:
        # Sorted once for many calls, so that emptying it does not take quadratic time.
        ahead: list[Any] = vars(self).setdefault("_to_pop", [])
        while ahead and ahead[-1] not in self:
            ahead.pop()
        if not ahead:
            ahead += list(self)[::-1]
        if not ahead:
            raise KeyError("pop from an empty set")
        self.remove(member := ahead.pop())
        return member


class SteadyFrozenset(_Steady, frozenset[Any]):
    _plain = frozenset


def steady_set(members: Iterable[Any], *, frozen: bool) -> SteadySet | SteadyFrozenset:
    places = {member: place for place, member in enumerate(members)}
    steady = (SteadyFrozenset if frozen else SteadySet)(places)
    steady._places = places
    return steady


def steadied(value: Any) -> Any:
    """For a value that pydantic has just made: the same, but with steady sets."""
    cls = type(value)
    if cls in (set, frozenset):
        return steady_set(sorted(map(steadied, value), key=str), frozen=cls is frozenset)
    if cls is tuple or objects.is_namedtuple(cls):
        return tuple.__new__(cls, map(steadied, value))
    if objects.has_fields(cls):
        for name, item in objects.fields_of(value).items():
            object.__setattr__(value, name, steadied(item))
    elif isinstance(value, (dict, list, deque)):
        for key, item in list(value.items() if isinstance(value, dict) else enumerate(value)):
            value[key] = steadied(item)
    return value
