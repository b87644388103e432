"""Finding a filter's fields in a payload that spells, nests or writes them in another way."""

from __future__ import annotations

import difflib
import functools
import itertools
import json
import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta
from decimal import Decimal
from typing import Any, NamedTuple
from uuid import UUID

from celery_durable.core.filters.conditions import MISSING, Condition, look_up, token
from celery_durable.core.names import MAX_NAME, brief

_MOST_FIELDS = 500
_ID_WORDS = {"id", "ids", "uuid", "guid", "pk", "key", "ref", "reference", "number", "no"}
_OWNER_WORDS = {"account", "customer", "email", "name", "order", "owner", "user", "username"}
#: Fields that many executions' filters share, and so do not say whose an event is.
_SHARED_WORDS = {
    *("status", "state", "type", "kind", "action", "result", "outcome", "decision"),
    *("version", "currency", "amount", "total", "price", "cents", "quantity", "count"),
}
_NUMBER = re.compile(r"\s*[-+]?[0-9]{1,40}(\.[0-9]{1,40})?\s*")
_DIGITS = re.compile("[0-9]+")
#: A value this long is no coincidence, under whatever name it comes.
_DISTINCTIVE = 8
#: Names that are this much alike are taken for one, misspelt.
SIMILARITY = 0.8


class Field(NamedTuple):
    #: The keys that lead to it.
    place: tuple[Any, ...]
    value: Any

    @property
    def path(self) -> str:
        return ".".join(map(str, self.place))


def plain(name: str) -> str:
    """A name without its case and punctuation."""
    return re.sub(r"[\W_]", "", name[:MAX_NAME].casefold())


@functools.lru_cache(maxsize=4096)
def _words(path: str) -> tuple[str, ...]:
    spaced = re.sub("(?<=[a-z0-9])(?=[A-Z])", " ", path)
    return tuple(re.findall(r"[^\W_]+", spaced.casefold())) or ("",)


def is_an_id(path: str) -> bool:
    return _words(path[-MAX_NAME:])[-1] in _ID_WORDS


def is_identifying(condition: Condition) -> bool:
    """Whether its value tells one execution's events from another's."""
    if condition.op != "$eq" or _words(condition.path[-MAX_NAME:])[-1] in _SHARED_WORDS:
        return False
    return not any(each is None or isinstance(each, bool) for each in condition.operand)


def names_an_owner(condition: Condition) -> bool:
    """Whether an identifying field is surely one execution's, as a region or a carrier is not."""
    if _words(condition.path[-MAX_NAME:])[-1] in _ID_WORDS | _OWNER_WORDS:
        return True
    codes = (_text(each) for each in condition.operand if isinstance(each, (int, str, UUID)))
    return any(re.search("[0-9@]", each) for each in codes)


def as_a_number(value: object) -> Decimal | None:
    """Also for text such as "19.90"."""
    text = _text(value)
    return Decimal(text) if _NUMBER.fullmatch(text) else None


def _text(value: object) -> str:
    if isinstance(value, str):
        return value
    is_huge = isinstance(value, int) and value.bit_length() > 200
    return "" if is_huge or token(value) is None else str(value)


def is_same(one: object, other: object) -> bool:
    """Whether a person would take them for one value: 1020, "1020 " and "ORD-1020"."""
    texts = _text(one), _text(other)
    numbers = [number for each in texts if (number := as_a_number(each)) is not None]
    if len(numbers) == 2:
        return numbers[0] == numbers[1]
    if numbers:
        return _DIGITS.findall(texts[0]) == _DIGITS.findall(texts[1])
    return plain(texts[0]) == plain(texts[1]) != ""


def agrees(condition: Condition, value: object) -> bool:
    """Whether the value meets the condition, or would if it were written in another way."""
    if condition.accepts(value):
        return True
    if condition.op == "$eq":
        return any(is_same(each, value) for each in condition.operand)
    return (number := as_a_number(value)) is not None and condition.accepts(number)


def search_text(value: object) -> str | None:
    """Lower-case letters or digits that the stored text of the same value must hold."""
    if isinstance(value, (bytes, timedelta)) or not (text := _text(value).lower()):
        return None
    if (number := as_a_number(text)) is not None:
        return str(abs(int(number)))
    runs = _DIGITS.findall(text) or re.findall("[a-z]+", text)
    return max(runs, key=len, default=None)


def unwrapped(payload: Any) -> Any:
    """What a payload holds, if it is JSON that was encoded twice."""
    if isinstance(payload, (str, bytes)):
        with suppress(ValueError, RecursionError):
            inner = json.loads(payload)
            json.dumps(inner, allow_nan=False)  # No payload can hold NaN or infinity.
            return inner
    return payload


def namesakes(path: str, payload: Any) -> list[Field]:
    """The fields that have this whole path, however spelt and nested. Shallowest first."""
    wanted = plain(path)

    def has_it(field: Field) -> bool:
        words = _words(field.path[-MAX_NAME:])
        return any("".join(words[start:]) == wanted for start in range(len(words)))

    return list(filter(has_it, _fields(payload)))


def look_alike(condition: Condition, payload: Any) -> Field | None:
    """Where a payload has what the condition is about, though not at its path."""
    payload = unwrapped(payload)
    if named := namesakes(condition.path, payload):
        return next((each for each in named if agrees(condition, each.value)), named[0])
    related = namesakes(condition.path.rpartition(".")[2], payload)
    others = []
    if is_identifying(condition):
        related = related or [each for each in _fields(payload) if _misspells(condition.path, each)]
        others = [each for each in _fields(payload) if _may_stand_for(condition.path, each)]
        others = others or [Field((), payload)] * (token(payload) is not None)
    agreeing = (each for each in (*related, *others) if agrees(condition, each.value))
    return next(itertools.chain(agreeing, related, filter(_is_id_field, others)), None)


def _misspells(path: str, field: Field) -> bool:
    name = str(field.place[-1])[:MAX_NAME]
    return token(field.value) is not None and _are_alike(path.rpartition(".")[2], name)


@functools.lru_cache(maxsize=4096)
def _are_alike(wanted: str, name: str) -> bool:
    return bool(difflib.get_close_matches(plain(wanted), [plain(name)], 1, SIMILARITY))


def _is_id_field(field: Field) -> bool:
    return is_an_id(field.path) or not field.place


def _may_stand_for(path: str, field: Field) -> bool:
    words, wanted = set(_words(field.path[-MAX_NAME:])), set(_words(path[-MAX_NAME:]))
    if token(field.value) is None:
        return False
    # A bare "id" may be the order's. A "customer_id" is not.
    is_related = (words & wanted) - _ID_WORDS or set(_words(str(field.place[-1]))) <= _ID_WORDS
    return bool(is_related) or len(_text(field.value)) >= _DISTINCTIVE


class Difference:
    """A condition that a payload fails."""

    def __init__(self, condition: Condition, payload: Any) -> None:
        self.condition, self._payload = condition, payload
        self.value = look_up(payload, condition.path)
        #: Where the payload has the field, if not at its path.
        self.alike = look_alike(condition, payload) if self.value is MISSING else None
        if self.alike is not None:
            self.value = self.alike.value
        #: Whether the value is right, and only its place or its form is not.
        self.agrees = self.value is not MISSING and agrees(condition, self.value)

    @property
    def has_a_value(self) -> bool:
        """An empty or missing id names nobody."""
        return self.value is not MISSING and self.value is not None and bool(_text(self.value))

    def __str__(self) -> str:
        path, payload = brief(self.condition.path), self._payload
        if not isinstance(payload, (dict, list)) or not payload:
            found = f"no fields: its payload is {brief(payload)}"
        elif self.value is not MISSING:
            found = f"{brief(self.alike.path) if self.alike else path} = {brief(self.value)}"
        else:
            found = f"no such field, only {brief(list(itertools.islice(payload, 20)))}"
        return f"expected {path} = {self.condition.expected()}; the event has {found}"


def _fields(payload: Any) -> Iterator[Field]:
    """Shallowest first."""

    def walk() -> Iterator[Field]:
        parents = deque([Field((), payload)])
        while parents:
            place, parent = parents.popleft()
            if isinstance(parent, (dict, list)):
                for key, value in parent.items() if isinstance(parent, dict) else enumerate(parent):
                    yield (field := Field((*place, key), value))
                    parents.append(field)

    return itertools.islice(walk(), _MOST_FIELDS)
