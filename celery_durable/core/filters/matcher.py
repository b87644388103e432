"""Event filters, and the index that finds the few which a payload could match.

A filter's shape is the set of paths that it tests for equality. It is stored under one bucket for
each combination of values at those paths, and a payload falls in one bucket for each shape.
"""

from __future__ import annotations

import functools
import hashlib
import itertools
import json
import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from celery_durable.core.filters.conditions import MISSING, Condition, look_up, token
from celery_durable.core.filters.syntax import flatten
from celery_durable.core.names import brief
from celery_durable.core.values.codec import decode, encode

T = TypeVar("T")

#: A keyed hash begins with this, which is no hexadecimal digit.
KEYED = "k"
_COMPACT = json.JSONEncoder(separators=(",", ":"))
_OPERATOR = re.compile(r'"\$(?!eq")')


@dataclass(frozen=True)
class Mismatch:
    """One reason why a payload did not match. `found` is None if the field is `missing`."""

    path: str
    expected: str
    found: Any = None
    missing: bool = False

    def __str__(self) -> str:
        found = "is missing" if self.missing else f"is {brief(self.found)}"
        return f"{brief(self.path)} {found}, expected {self.expected}"


class Filter:
    """Conditions that must all hold. Make one with `parse`, or from its stored `text`."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.conditions = [Condition(*entry) for entry in decode(text)]
        self._equalities = [each for each in self.conditions if each.op == "$eq"]

    @classmethod
    def parse(cls, spec: Mapping[Any, Any] | None) -> Filter:
        """Check a user's filter. None matches everything."""
        text = "[]" if spec is None else encode(flatten(spec), what="filter", notes=False)
        return cls(text if text.isascii() else _COMPACT.encode(json.loads(text)))

    def check_size(self, limit: int) -> None:
        """Raises `LimitExceededError` if it is too large to store."""
        if self.conditions and len(self.text) > limit:
            encode(self.spec, what="filter", limit=limit, notes=False)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Filter) and self.text == other.text

    def __hash__(self) -> int:
        return hash(self.text)

    def __repr__(self) -> str:
        return f"Filter({brief(self.spec)})"

    @property
    def spec(self) -> dict[str, Any]:
        """The filter as a user could write it, with dotted paths."""
        by_path: dict[str, dict[str, Any]] = {}
        for each in self.conditions:
            is_single = isinstance(each.operand, list) and len(each.operand) == 1
            operand = each.operand[0] if is_single else each.operand
            by_path.setdefault(each.path, {})[each.op] = operand
        return {path: ops["$eq"] if list(ops) == ["$eq"] else ops for path, ops in by_path.items()}

    @property
    def shape(self) -> str:
        """The sorted equality paths, as JSON text."""
        return _COMPACT.encode([each.path for each in self._equalities])

    def matches(self, payload: Any) -> bool:
        """Whether a plainly decoded payload meets every condition."""
        return all(each.accepts(look_up(payload, each.path)) for each in self.conditions)

    def mismatches(self, payload: Any) -> list[Mismatch]:
        """The conditions that the payload fails."""
        failed = []
        for each in self.conditions:
            found = look_up(payload, each.path)
            if not each.accepts(found):
                gone = found is MISSING
                failed.append(Mismatch(each.path, each.expected(), None if gone else found, gone))
        return failed

    def buckets(self, event: str) -> list[str]:
        """Every bucket in which a matching payload can fall."""
        prefix = shape_prefix(event, self.shape)
        return sorted({prefix + _values_digest(tokens) for tokens in self.combinations()})

    def combinations(self) -> Iterator[tuple[str | None, ...]]:
        """The values that a matching payload can have at the paths of its shape."""
        return itertools.product(*(each.tokens for each in self._equalities))

    @property
    def multiplies(self) -> bool:
        """Whether it has more combinations than values."""
        counts = [len(each.tokens) for each in self._equalities]
        return math.prod(counts) > sum(counts)


_EVERYTHING = Filter.parse(None)


class FilterSet(Generic[T]):
    """The same index in memory, so that a batch of events is not tried against every filter."""

    def __init__(self, filtered: Iterable[tuple[str, T]]) -> None:
        """Takes pairs of a filter's text and an item."""
        self._items: dict[str, list[tuple[int, T]]] = defaultdict(list)
        for order, (text, item) in enumerate(filtered):
            self._items[text].append((order, item))
        self._shapes: dict[str, dict[tuple[str | None, ...], set[Filter]]] = {}
        for each in map(Filter, self._items):
            # To try such a filter on every payload is cheaper than to index its combinations.
            indexed = _EVERYTHING if each.multiplies else each
            by_values = self._shapes.setdefault(indexed.shape, defaultdict(set))
            for tokens in indexed.combinations():
                by_values[tokens].add(each)

    def matching(self, payload: Any) -> list[T]:
        """The items whose filters match, in the order given."""
        found = [
            entry
            for shape, by_values in self._shapes.items()
            for each in by_values.get(_tokens_at(shape, payload), ())
            if each.matches(payload)
            for entry in self._items[each.text]
        ]
        return [item for _, item in sorted(found)]


def has_operators(text: str) -> bool:
    """False if a filter's text has only equalities, so that its buckets say all."""
    return _OPERATOR.search(text) is not None


def name_prefix(event: str) -> str:
    """How all the buckets of one event name begin."""
    return _digest(event)


def shape_prefix(event: str, shape: str) -> str:
    """How all the buckets of one event name and shape begin."""
    return name_prefix(event) + _digest(shape)


def bucket_for(event: str, shape: str, payload: Any) -> str | None:
    """The payload's bucket, or None if it can match no filter of this shape."""
    tokens = _tokens_at(shape, payload)
    if None in tokens:
        return None
    return shape_prefix(event, shape) + _values_digest(tokens)


def is_guessable(bucket: str) -> bool:
    """Whether it ends in the plain hash of some values."""
    values = bucket[32:]
    return bool(values) and values != _NO_VALUES and not values.startswith(KEYED)


def keyed_bucket(bucket: str, keyed: Callable[[str], str]) -> str:
    """Its values cannot be guessed. It keeps its shape's prefix, and sorts after all plain ones."""
    return f"{bucket[:32]}{KEYED}{keyed(bucket)[:15]}"


def _tokens_at(shape: str, payload: Any) -> tuple[str | None, ...]:
    return tuple(token(look_up(payload, path)) for path in _paths(shape))


@functools.lru_cache(maxsize=1024)
def _paths(shape: str) -> tuple[str, ...]:
    return tuple(json.loads(shape))


def _values_digest(tokens: Iterable[str | None]) -> str:
    return _digest(_COMPACT.encode(list(tokens)))


def _digest(text: str) -> str:
    # 64 bits suffice, since each hit is then checked against the filter itself.
    return hashlib.sha256(text.encode("utf-8", "surrogatepass")).hexdigest()[:16]


_NO_VALUES = _values_digest(())
