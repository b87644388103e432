"""Exceptions as stored JSON text, so that every pass raises the same one.

A record holds the class's name, `message`, `traceback`, `args` and `attributes`. Each argument or
attribute is a part: `{"value": ...}` in the codec's format, `{"message": true}` for text equal to
the message, `{"error": record}`, a `list`, `tuple` or `dict` of parts, or the `text` and `repr` of
something that could not be stored.
"""

from __future__ import annotations

import builtins
import contextlib
import json
import traceback
from collections.abc import Callable
from types import MemberDescriptorType
from typing import Any

from pydantic_core import PydanticCustomError, ValidationError

from celery_durable.core.names import brief, stored_under
from celery_durable.core.values.annotations import loaded_class
from celery_durable.core.values.codec import decode, encode, to_text
from celery_durable.errors import LimitExceededError, StepError

_Record = dict[str, Any]

_GROUP: Any = getattr(builtins, "BaseExceptionGroup", ())  # from Python 3.11
_MAX_DEPTH = 20
_MAX_PARTS = 10_000
_MAX_STAND_IN = 2_000
_CUT = " ...[cut]... "
_ABSENT = object()


@stored_under("celery_durable.core.failures")
class Unstored(str):
    """Prints like the part of an exception that it replaces, which could not be stored."""

    shown = "<unstored>"

    def __repr__(self) -> str:
        return self.shown

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(
            f"{brief(self.shown)} was not stored with its exception, so it has no {name!r}. Catch "
            "the exception inside the step, and return or raise the plain data that you need."
        )


def encode_failure(exc: BaseException, limit: int) -> str:
    """Record an exception in `limit` bytes, cutting its message last. Never raises."""
    message = _printed(str, exc)
    trace = _printed(lambda error: "".join(traceback.format_exception(error)), exc)
    bare = {**_identity(exc), "message": message[: limit + 1], "args": [{"message": True}]}
    if to_text(bare)[1] > limit:
        # Half, to leave room for the attributes and the traceback.
        length = limit // 2
        while length and to_text({**bare, "message": _cut(message, length)})[1] > limit // 2:
            length //= 2
        bare["message"] = _cut(message, length)
    room = limit
    while room >= 16:
        with contextlib.suppress(Exception):
            record = _Recorder(room, limit).record(exc, message)
            record["message"] = bare["message"]
            for shown in (_cut(trace, room), _cut(trace, min(room, limit // 16))):
                text, size = to_text({**record, "traceback": shown})
                if size <= limit:
                    return text
        room //= 4
    return to_text(bare)[0]


def decode_failure(text: str, key: str | None = None) -> Exception:
    """Give the recorded exception, or a `StepError` if its class is not loaded."""
    return _restore(json.loads(text), key)


class _Recorder:
    """One attempt at a record, with at most `room` bytes for each part."""

    def __init__(self, room: int, limit: int) -> None:
        self._room = room
        self._limit = limit
        self._size = 0
        self._parts_left = min(room, _MAX_PARTS)
        self._open: list[int] = []

    def record(self, exc: Any, message: str) -> _Record:
        record = {**_identity(exc), "message": _cut(message, self._room)}
        attributes = _attributes(exc)
        args = exc.args
        self._open.append(id(exc))
        if isinstance(exc, _GROUP):
            members = exc.exceptions[: max(self._room // 64, 1)]
            record["group"] = [self.record(each, _printed(str, each)) for each in members]
            del attributes["exceptions"]
            if args[1:] in ((exc.exceptions,), (list(exc.exceptions),)):
                args = None
        elif isinstance(exc, ValidationError):
            record["title"] = exc.title
            lines = exc.errors(include_url=False)[: max(self._room // 64, 1)]
            record["lines"] = [self._parts(dict(line), message) for line in lines]
        if args is not None:
            record["args"] = [self._part(arg, message) for arg in args]
        record["attributes"] = self._parts(attributes, message)
        self._open.pop()
        return record

    def _parts(self, values: dict[str, Any], message: str) -> _Record:
        return {name: self._part(value, message) for name, value in values.items()}

    def _part(self, value: Any, message: str) -> _Record:
        if type(value) is str and value == message:
            return {"message": True}
        self._parts_left -= 1
        try:
            text = encode(value, limit=self._room)
            tree = json.loads(text)
            decode(text)  # a part that cannot be read would cost the exception its class
        except LimitExceededError:
            shown = brief(value, min(self._room, _MAX_STAND_IN))
            cut = _cut(value, self._room // 2) if isinstance(value, str) else shown
            return {"text": cut, "repr": shown}
        except Exception:
            return self._unencodable(value, message)
        self._size += len(text)
        if self._size > self._limit:
            raise OverflowError  # ends this attempt before it fills memory
        return {"value": tree}

    def _unencodable(self, value: Any, message: str) -> _Record:
        if id(value) not in self._open and len(self._open) < _MAX_DEPTH and self._parts_left > 0:
            if isinstance(value, Exception):
                return {"error": self.record(value, _printed(str, value))}
            self._open.append(id(value))
            try:
                if type(value) in (list, tuple) and len(value) <= self._parts_left:
                    return {type(value).__name__: [self._part(item, message) for item in value]}
                if type(value) is dict and all(type(name) is str for name in value):
                    return {"dict": self._parts(value, message)}
            finally:
                self._open.pop()
        length = min(self._room, _MAX_STAND_IN)
        text, shown = _printed(str, value), _printed(repr, value)
        return {"text": _cut(text, length), "repr": _cut(shown, length)}


def _identity(exc: BaseException) -> _Record:
    return {"module": str(type(exc).__module__), "qualname": type(exc).__qualname__}


def _printed(show: Callable[[Any], str], value: object) -> str:
    try:
        return str.__str__(show(value))
    except Exception:
        return f"<unprintable {type(value).__name__}>"


def _cut(text: str, length: int) -> str:
    if len(text) <= length:
        return text
    half = (length - len(_CUT)) // 2
    return text[:half] + _CUT + text[-half:] if half > 0 else text[:length]


def _slots(cls: type) -> dict[str, Any]:
    """`__slots__`, and the fields of classes written in C, such as OSError's errno."""
    return {
        name: member
        for base in reversed(cls.__mro__)
        for name, member in vars(base).items()
        if isinstance(member, MemberDescriptorType) and not name.startswith("__")
    }


def _attributes(exc: BaseException) -> dict[str, Any]:
    found = dict(vars(exc))
    # A driver such as psycopg offers plain data here in place of its native handles.
    with contextlib.suppress(Exception):
        state = exc.__reduce__()[2]
        if isinstance(state, dict):
            found.update({name: state[name] for name in found if name in state})
    for name, member in _slots(type(exc)).items():
        with contextlib.suppress(AttributeError):
            found[name] = member.__get__(exc)
    if isinstance(exc, AttributeError):
        found.pop("obj", None)  # the whole object that lacked the attribute
    return found


def _restore(record: _Record, key: str | None) -> Exception:
    message = record["message"]
    cls = loaded_class(record["module"], record["qualname"])
    if cls is not None and issubclass(cls, Exception):
        with contextlib.suppress(Exception):
            exc = _build(cls, record, key)
            if _printed(str, exc) != message:
                with contextlib.suppress(Exception):
                    return _build(_with_message(cls, message), record, key)
            return exc
    return StepError(message, key=key, error_type=f"{record['module']}.{record['qualname']}")


def _with_message(cls: type, message: str) -> type[Exception]:
    """A namesake subclass, for a class that computes its text from what could not be stored."""
    names = {"__module__": cls.__module__, "__qualname__": cls.__qualname__}
    return type(cls.__name__, (cls,), {**names, "__str__": lambda self: message})


def _build(cls: type[Exception], record: _Record, key: str | None) -> Exception:
    def read(part: _Record) -> Any:
        return _read_part(part, record["message"], key)

    attributes = {name: read(part) for name, part in record.get("attributes", {}).items()}
    args = tuple(read(part) for part in record.get("args", ()))
    exc: Exception
    if "group" in record:
        members = [_restore(member, key) for member in record["group"]]
        title = attributes.pop("message")
        exc = _GROUP.__new__(cls, title, members)
        args = args if "args" in record else (title, members)
    elif "lines" in record:
        lines = [read({"dict": line}) for line in record["lines"]]
        exc = _validation_error(cls, record, lines)
    else:
        exc = _allocate(cls)
    object.__setattr__(exc, "args", args)
    _set_attributes(exc, attributes)
    return exc


def _allocate(cls: type[Exception]) -> Exception:
    """Make an instance without the class's own constructor, whose signature may be anything."""
    base: Any = cls
    # `__base__` follows the memory layout, which the method resolution order may not.
    while isinstance(vars(base).get("__new__", staticmethod(id)), staticmethod):
        base = base.__base__
    exc: Exception = base.__new__(cls)
    return exc


def _set_attributes(exc: Exception, attributes: dict[str, Any]) -> None:
    slots = _slots(type(exc))
    read_only = {}
    for name, value in attributes.items():
        if name not in slots:
            vars(exc)[name] = value
        # An empty C field reads as None, but OSError prints one that was set to None.
        elif getattr(exc, name, _ABSENT) is not value:
            try:
                slots[name].__set__(exc, value)
            except (AttributeError, TypeError):
                read_only[name] = value
    if read_only:  # such as psycopg2's pgcode
        with contextlib.suppress(Exception):
            exc.__setstate__(read_only)


def _read_part(part: _Record, message: str, key: str | None) -> Any:
    if "value" in part:
        return decode(json.dumps(part["value"]))
    if "message" in part:
        return message
    if "error" in part:
        return _restore(part["error"], key)
    if "list" in part:
        return [_read_part(item, message, key) for item in part["list"]]
    if "tuple" in part:
        return tuple(_read_part(item, message, key) for item in part["tuple"])
    if "dict" in part:
        return {name: _read_part(item, message, key) for name, item in part["dict"].items()}
    stand_in = Unstored(part["text"])
    stand_in.shown = part["repr"]
    return stand_in


def _validation_error(cls: Any, record: _Record, lines: list[Any]) -> Exception:
    """Rebuild pydantic's error, which keeps its data out of reach and words its own messages."""

    def rewords(line: Any, mode: str) -> bool:
        try:
            error = cls.from_exception_data("", [line], mode)
            return bool(error.errors()[0]["msg"] != line["msg"])
        except Exception:  # a custom type
            return True

    mode = min(("python", "json"), key=lambda mode: sum(rewords(line, mode) for line in lines))
    for line in lines:
        if rewords(line, mode):
            line["type"] = PydanticCustomError(line["type"], line["msg"], line.get("ctx"))
    hide_input = "input_value=" not in record["message"]
    exc: Exception = cls.from_exception_data(record["title"], lines, mode, hide_input)
    return exc
