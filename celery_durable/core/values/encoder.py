"""Turns a value into a tree of JSON types. `codec` describes the format."""

from __future__ import annotations

import base64
import json
import math
from collections import deque
from collections.abc import Callable, Mapping
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from typing import Any, NamedTuple
from uuid import UUID

from kombu.utils.json import JSONEncoder
from pydantic import BaseModel, TypeAdapter

from celery_durable.core.names import brief, is_instance
from celery_durable.core.values import objects
from celery_durable.core.values.annotations import Classes
from celery_durable.core.values.classes import class_name, note_of_namesakes
from celery_durable.core.values.refusals import is_database_object, why_refused
from celery_durable.core.values.tags import MAX_DEPTH, TYPE, VALUE, is_tag
from celery_durable.core.values.variants import variant_of
from celery_durable.errors import LimitExceededError, SerializationError

#: The name of the value that holds a task's arguments.
ARGUMENTS = "arguments"
# Python's default limit on parsing integers, which a reader may have even if this process has not.
_TOO_MANY_DIGITS = 10**4300
_WORTH_REMEMBERING = 256
_NO_FORM = object()
_KOMBU = JSONEncoder()

# None at the root, else (parent, key); a _Field key is shown as an attribute.
_Path = tuple[Any, Any] | None


class _Field(str):
    __slots__ = ()


class Loss(NamedTuple):
    """A part of a value that is stored, but will come back as less than it was."""

    path: str
    type: str
    loses: str


class Encoder:
    """One walk over one value."""

    def __init__(self, what: str, limit: int | None, annotation: Any, *, notes: bool) -> None:
        #: The first loss of each type.
        self.losses: dict[type, Loss] = {}
        #: Whether any note was written, or would have been. See `variants`.
        self.noted = False
        self._notes = notes
        self._what = what
        self._limit = limit
        self._classes = Classes(annotation)
        # Never more than the text's real size, so it refuses early and never wrongly.
        self._size = 0
        self._open: set[int] = set()
        self._done: dict[int, tuple[Any, Any, int, int]] = {}
        self._unsupported: list[SerializationError] | None = None

    def walk(self, value: Any, path: _Path = None) -> Any:
        cls = type(value)
        if cls is str:
            self._spend(len(value) + 1)
        elif cls is int:
            if value.bit_length() > 64:
                self._check_big_int(value, path)
        elif cls is float:
            if not math.isfinite(value):
                raise self._not_finite(value, path)
        elif cls is dict:
            return self._nested(self._dict, value, path)
        elif cls is list:
            return self._nested(self._list, value, path)
        elif value is not None and cls is not bool:
            return self._other(value, path)
        return value

    def too_large(self) -> LimitExceededError:
        return LimitExceededError(
            f"The {self._what} is larger than {self._limit:,} bytes as JSON. Keep large data "
            "elsewhere and pass a reference to it, or raise durable_max_value_bytes.",
            limit=self._limit,
        )

    def _spend(self, size: int) -> None:
        self._size += size
        if self._limit is not None and self._size > self._limit:
            raise self.too_large()

    def _tag(self, name: str, node: Any) -> dict[str, Any]:
        self._spend(26 + (len(node) if type(node) is str else 0))
        return {TYPE: name, VALUE: node}

    def _nested(self, convert: Callable[[Any, _Path], Any], value: Any, path: _Path) -> Any:
        identity, depth, start = id(value), len(self._open), self._size
        # A part met again is charged for but not walked, so that sharing cannot cost much time.
        if (done := self._done.get(identity)) and depth <= done[3]:
            self._spend(done[2])
            return done[1]
        if identity in self._open:
            raise self._error(path, "contains itself. Break the cycle, or refer to it by an id.")
        if depth >= MAX_DEPTH:
            raise LimitExceededError(
                f"The {self._what} is nested more than {MAX_DEPTH} deep. Flatten it.",
                limit=MAX_DEPTH,
            )
        self._open.add(identity)
        try:
            node = convert(value, path)
        finally:
            self._open.remove(identity)
        if self._size - start > _WORTH_REMEMBERING and not self._unsupported:
            # Holding the value keeps its id from being reused.
            self._done[identity] = (value, node, self._size - start, depth)
        return node

    def _list(self, value: Any, path: _Path) -> list[Any]:
        self._spend(2 * len(value))
        return [self.walk(item, (path, index)) for index, item in enumerate(value)]

    def _tuple(self, value: Any, path: _Path) -> Any:
        return self._tag("tuple", self._list(value, path))

    def _set(self, value: Any, path: _Path) -> Any:
        name = "frozenset" if isinstance(value, frozenset) else "set"
        return self._tag(name, sorted(self._list(value, path), key=_set_order))

    def _dict(self, value: Any, path: _Path) -> Any:
        self._spend(4 * len(value))
        keys = [self.walk(key, path) for key in value]
        items = [self.walk(item, (path, key)) for key, item in value.items()]
        if all(type(key) is str for key in keys):
            node = dict(zip(keys, items, strict=True))
            if not is_tag(node):
                return node
        return self._tag("dict", [list(pair) for pair in zip(keys, items, strict=True)])

    def _other(self, value: Any, path: _Path) -> Any:
        cls = type(value)
        if issubclass(cls, Enum) or objects.has_fields(cls):
            return self._nested(self._instance, value, path)
        node = self._simpler(value, path)
        if node is None:
            return self._nested(self._foreign, value, path)
        return self._noted(value, node, path)

    def _noted(self, value: Any, node: Any, path: _Path) -> Any:
        note, loses = variant_of(value)
        if note is not None:
            self.noted = True
            if self._notes:
                # A release that knows no notes reads this as a root model whose class is missing.
                node = self._tag("root", {"class": "", "fields": {"root": node}, "as": note})
            else:
                loses = "its class, order or time zone, for which the size limit leaves no room"
        if loses is not None:
            self._lose(value, path, loses)
        return node

    def _lose(self, value: Any, path: _Path, loses: str) -> None:
        if self._what == ARGUMENTS and _is_of_a_canvas(value):
            return
        if self._what in (ARGUMENTS, "payload") and _is_form_data(value):
            return  # What a view passes is meant to arrive as a dict.
        if (cls := type(value)) not in self.losses:
            self.losses[cls] = Loss(self._where(path), cls.__name__, loses)

    def _simpler(self, value: Any, path: _Path) -> Any:
        """The node of the standard type that it is, or derives from. None if there is none."""
        cls = type(value)
        if issubclass(cls, str):
            return self.walk(str.__str__(value), path)
        if issubclass(cls, int):
            return self.walk(int.__int__(value), path)
        if issubclass(cls, float):
            return self.walk(float.__float__(value), path)
        if issubclass(cls, dict):
            if _is_form_data(value):
                value = {key: each[0] if len(each) == 1 else each for key, each in value.lists()}
            return self._nested(self._dict, value, path)
        if issubclass(cls, list):
            return self._nested(self._list, value, path)
        if issubclass(cls, tuple):
            return self._nested(self._tuple, value, path)
        if issubclass(cls, (set, frozenset)):
            return self._nested(self._set, value, path)
        return self._scalar(value, path)

    def _scalar(self, value: Any, path: _Path) -> Any:
        if isinstance(value, datetime):
            return self._tag("datetime", datetime.isoformat(value))
        if isinstance(value, date):
            return self._tag("date", date.isoformat(value))
        if isinstance(value, time):
            return self._tag("time", time.isoformat(value))
        if isinstance(value, timedelta):
            return self._tag("timedelta", [value.days, value.seconds, value.microseconds])
        if isinstance(value, Decimal):
            if not value.is_finite():
                raise self._not_finite(value, path)
            return self._tag("decimal", Decimal.__str__(value))
        if isinstance(value, UUID):
            return self._tag("uuid", str(value))
        if isinstance(value, (bytes, bytearray, memoryview)):
            if self._limit is not None and len(value) > self._limit:
                raise self.too_large()
            return self._tag("bytes", base64.b64encode(bytes(value)).decode())
        return None

    def _foreign(self, value: Any, path: _Path) -> Any:
        form = self._kombu_form(value, path)
        if form is not _NO_FORM:
            return self._from_kombu(value, form, path)
        if isinstance(value, (Mapping, deque)):
            convert = self._list if isinstance(value, deque) else self._dict
            return self._noted(value, convert(value, path), path)
        return self._refuse(path, why_refused(value))

    def _kombu_form(self, value: Any, path: _Path) -> Any:
        """What `__json__`, a lazy string or a type registered with kombu turns into."""
        try:
            return _KOMBU.default(value)
        except Exception as error:
            if isinstance(error, TypeError) and "is not JSON serializable" in str(error):
                return _NO_FORM
            problem = f"failed in its own JSON encoder: {type(error).__name__} {brief(str(error))}."
            raise self._error(path, f"{problem} Fix that encoder, or use plain data.") from error

    def _from_kombu(self, value: Any, form: Any, path: _Path) -> Any:
        if isinstance(form, dict) and is_tag(form):
            return self._tag("kombu", [str(form[TYPE]), self.walk(form[VALUE], path)])
        self._lose(value, path, "its class")
        return self.walk(form, path)

    def _instance(self, value: Any, path: _Path) -> Any:
        cls = type(value)
        # Celery's JSON writes these as their base type, and never asks for another form.
        is_native = isinstance(value, (str, int, float, tuple))
        form = _NO_FORM if is_native else self._kombu_form(value, path)
        is_registered = isinstance(form, dict) and is_tag(form)
        if is_registered or (form is not _NO_FORM and cls not in self._classes.mentioned):
            return self._from_kombu(value, form, path)
        if is_database_object(value):
            return self._foreign(value, path)
        found = self._classes.find(class_name(cls))
        origin = getattr(cls, "__pydantic_generic_metadata__", {}).get("origin")
        if found is not None and found in (cls, origin):
            if isinstance(value, Enum):
                member = self.walk(value.value, path)
                return self._tag("enum", {**self._named(cls), "value": member})
            return self._object(value, found, path)
        if is_native and isinstance(value, Enum):
            self._lose(value, path, "its class, which is not at module level")
            return self.walk(value.value, path)
        if is_native:
            return self._noted(value, self._tuple(value, path), path)
        return self._refuse(
            path,
            f"is a {cls.__qualname__}, a class that could not be found again on replay. Annotate "
            "the function's return type with it, or move the class to module level.",
        )

    def _named(self, cls: Any) -> dict[str, Any]:
        note = note_of_namesakes(cls)
        self.noted |= bool(note)
        return {"class": class_name(cls), **(note if self._notes else {})}

    def _object(self, value: Any, cls: type, path: _Path) -> Any:
        fields = objects.fields_of(value)
        node: dict[str, Any] = {**self._named(type(value)), "fields": {}}
        for name, item in fields.items():
            self._spend(len(name) + 4)
            node["fields"][name] = self._field(cls, name, item, (path, _Field(name)))
        if dumped := [name for name, each in node["fields"].items() if _is_dumped(each)]:
            self.noted = True
            if self._notes:
                node["steady"] = dumped
        if state := self._state(objects.state_of(value, fields), path):
            node["state"] = state
        if not isinstance(value, BaseModel):
            return self._tag("namedtuple" if isinstance(value, tuple) else "object", node)
        if value.model_extra:
            node["extra"] = self._dict(value.model_extra, path)
        if unset := [name for name in fields if name not in value.model_fields_set]:
            node["unset"] = unset
        return self._tag("root" if value.__pydantic_root_model__ else "object", node)

    def _field(self, cls: type, name: str, value: Any, path: _Path) -> Any:
        # Unsupported parts are collected, not raised, so that the whole field has passed the
        # size check before pydantic is asked to dump it.
        outer, start, losses = self._unsupported, self._size, self.losses.copy()
        unsupported = self._unsupported = []
        try:
            node = self.walk(value, path)
        finally:
            self._unsupported = outer
        if not unsupported:
            return node
        form, back = _pydantic_form(self._classes.fields(cls).get(name), value)
        if form is _NO_FORM:
            if outer is None:
                raise unsupported[0]
            outer.append(unsupported[0])
            return None
        # Equal values may still differ, as a time in its zone does from one at its offset.
        other = Encoder(self._what, None, None, notes=self._notes)
        other._classes, other._unsupported = self._classes, []
        is_whole = other.walk(back) == node and other.losses.keys() >= self.losses.keys() - losses
        self._size, self.losses = start, losses
        if not is_whole:
            self._lose(value, path, "what pydantic's JSON leaves out, such as a time zone")
        return {TYPE: "pydantic", VALUE: self.walk(form, path)}

    def _state(self, state: dict[str, Any], path: _Path) -> dict[str, Any]:
        """Keep the private attributes that are data; a lock or a client is left out."""
        kept = {}
        outer, self._unsupported = self._unsupported, None
        for name, item in state.items():
            start = self._size
            try:
                kept[name] = self.walk(item, (path, _Field(name)))
            except SerializationError:
                self._size = start
                self._lose(item, (path, _Field(name)), "everything, as it is no field and no data")
        self._unsupported = outer
        return kept

    def _check_big_int(self, value: int, path: _Path) -> None:
        try:
            digits = len(str(value)) if abs(value) < _TOO_MANY_DIGITS else None
        except ValueError:  # this process has a lower limit
            digits = None
        if digits is None:
            raise self._error(
                path, "is an integer with too many digits for Python's JSON. Store it as hex text."
            )
        self._spend(digits - 1)

    def _refuse(self, path: _Path, problem: str) -> Any:
        if self._unsupported is None:
            raise self._error(path, problem)
        if not self._unsupported:
            self._unsupported.append(self._error(path, problem))
        return None

    def _not_finite(self, value: object, path: _Path) -> SerializationError:
        return self._error(path, f"is {brief(value)}, which JSON cannot hold. Use None or text.")

    def _error(self, path: _Path, problem: str) -> SerializationError:
        where = self._where(path)
        return SerializationError(f"{where} {problem}", path=where)

    def _where(self, path: _Path) -> str:
        steps = ""
        while path is not None:
            path, key = path
            steps = (f".{key}" if type(key) is _Field else f"[{brief(key, 40)}]") + steps
        return self._what + steps


def _is_form_data(value: Any) -> bool:
    return is_instance(value, "django.utils.datastructures", "MultiValueDict")


def _is_of_a_canvas(value: object) -> bool:
    """A signature, or its lazy list. A plain task gets these as a dict and a list too."""
    is_lazy_list = is_instance(value, "celery.utils.functional", "_regen")
    return is_lazy_list or is_instance(value, "celery.canvas", "Signature")


def _set_order(node: Any) -> tuple[int, Any]:
    if type(node) in (int, float):
        return 0, node
    return (1, node) if type(node) is str else (2, json.dumps(node))


def _is_dumped(node: Any) -> bool:
    return type(node) is dict and is_tag(node) and node[TYPE] == "pydantic"


def _pydantic_form(annotation: Any, value: object) -> tuple[Any, Any]:
    """A field as pydantic dumps it and as it validates that, provided that it comes back equal."""
    try:
        adapter = TypeAdapter(annotation)
        text = adapter.dump_json(value, warnings=False)
        back = adapter.validate_json(text)
        return json.loads(text) if back == value else _NO_FORM, back
    except Exception:
        return _NO_FORM, None
