"""Turns a record back into an exception."""

from __future__ import annotations

import contextlib
import json
import sys
from typing import Any

from pydantic_core import PydanticCustomError

from celery_durable.core.values.codec import decode
from celery_durable.core.values.failures import unstored
from celery_durable.core.values.failures.classes import Record, class_for, stand_in
from celery_durable.core.values.failures.frames import as_traceback
from celery_durable.core.values.failures.recording import GROUP, printed
from celery_durable.core.values.objects import slots_of
from celery_durable.core.values.reading import Reading
from celery_durable.errors import SerializationError, StepError

_ABSENT = object()


def decode_failure(
    text: str, key: str | None = None, reading: Reading | None = None
) -> BaseException:
    """Give the recorded exception, or a `StepError` if nothing is known of its class."""
    return _Restorer(key, reading).restore(json.loads(text))


class _Restorer:
    def __init__(self, key: str | None, reading: Reading | None) -> None:
        self._key = key
        self._reading = reading
        #: The exceptions whose parts are being read, innermost first. None until one is made.
        self._owners: list[BaseException | None] = []

    def restore(self, record: Record) -> BaseException:
        exc = self._instance(record)
        # Code seldom branches on the chain, so a class that is gone from it stops nothing.
        lenient = _Restorer(self._key, None)
        cause, context = lenient._link(record.get("cause")), record.get("context")
        # Not plain assignments, which a frozen dataclass would refuse.
        for name, value in {
            "__cause__": cause,
            "__context__": cause if context == "cause" else lenient._link(context),
            "__suppress_context__": "suppress" in record,
        }.items():
            object.__setattr__(exc, name, value)
        return exc.with_traceback(as_traceback(record.get("frames", ())))

    def _link(self, link: Record | str | None) -> BaseException | None:
        if link == "handled":
            return sys.exc_info()[1]
        return self.restore(link) if isinstance(link, dict) else None

    def _instance(self, record: Record) -> BaseException:
        message = record["message"]
        if (cls := class_for(record, self._key, self._reading)) is not None:
            try:
                exc = self._build(cls, record)
            except Exception as error:
                if self._reading is not None and isinstance(error, SerializationError):
                    raise
            else:
                # A class may compute its text from what could not be stored.
                if printed(str, exc) != message:
                    with contextlib.suppress(Exception):
                        return self._build(stand_in([cls], record), record)
                return exc
        name = f"{record['module']}.{record['qualname']}"
        return StepError(message, key=self._key, error_type=name)

    def _build(self, cls: type[BaseException], record: Record) -> BaseException:
        message = record["message"]
        exc = None if "group" in record or "lines" in record else _allocate(cls)
        self._owners.insert(0, exc)
        try:
            attributes = self._read({"dict": record.get("attributes", {})}, message)
            args = self._read({"tuple": record.get("args", ())}, message)
            members = [self.restore(member) for member in record.get("group", ())]
            lines = [self._read({"dict": line}, message) for line in record.get("lines", ())]
        finally:
            del self._owners[0]
        if "group" in record:
            title = attributes.pop("message")
            exc = GROUP.__new__(cls, title, members)
            args = args if "args" in record else (title, members)
        elif "lines" in record:
            exc = _validation_error(cls, record, lines)
        assert exc is not None
        object.__setattr__(exc, "args", args)
        _set_attributes(exc, attributes)
        return exc

    def _read(self, part: Record, message: str) -> Any:
        if "value" in part:
            return decode(json.dumps(part["value"]), reading=self._reading)
        if "message" in part:
            return message
        if "error" in part:
            return self.restore(part["error"])
        if "list" in part:
            return [self._read(item, message) for item in part["list"]]
        if "tuple" in part:
            return tuple(self._read(item, message) for item in part["tuple"])
        if "dict" in part:
            return {name: self._read(item, message) for name, item in part["dict"].items()}
        owner = dict(enumerate(self._owners)).get(part.get("owner", -1))
        return unstored.rebuild(part) if owner is None else owner


def _allocate(cls: type[BaseException]) -> BaseException:
    """Make an instance without the class's own constructor, whose signature may be anything."""
    base: Any = cls
    # `__base__` follows the memory layout, which the method resolution order may not.
    while isinstance(vars(base).get("__new__", staticmethod(id)), staticmethod):
        base = base.__base__
    exc: BaseException = base.__new__(cls)
    return exc


def _set_attributes(exc: BaseException, attributes: dict[str, Any]) -> None:
    cls: type = type(exc)
    slots = slots_of(cls)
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


def _validation_error(cls: Any, record: Record, lines: list[Any]) -> Exception:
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
