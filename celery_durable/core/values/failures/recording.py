"""Turns an exception into its record."""

from __future__ import annotations

import builtins
import contextlib
import json
from collections.abc import Callable
from typing import Any

from pydantic_core import ValidationError

from celery_durable.core.names import brief
from celery_durable.core.values.codec import decode, encode, to_text
from celery_durable.core.values.encoder import Loss
from celery_durable.core.values.failures.classes import Record, identity
from celery_durable.core.values.failures.frames import users_frames, users_traceback
from celery_durable.core.values.failures.unstored import Unstored, remains_of
from celery_durable.core.values.objects import filled_slots
from celery_durable.errors import LimitExceededError

GROUP: Any = getattr(builtins, "BaseExceptionGroup", ())  # from Python 3.11
_MAX_DEPTH = 20
_MAX_PARTS = 10_000
_MAX_STAND_IN = 2_000
#: With less room than this for each part, the chain and the frames are left out.
_ROOM_FOR_CHAIN = 1_000
_CUT = " ...[cut]... "


def encode_failure(
    exc: BaseException,
    limit: int,
    handling: BaseException | None = None,
    losses: list[Loss] | None = None,
) -> str:
    """Record an exception in `limit` bytes, cutting its message last. Never raises.

    Its chain is recorded as far as `handling`, which its caller had caught and will catch again.
    """
    message = printed(str, exc)
    trace = printed(users_traceback, exc)
    bare = {**identity(type(exc)), "message": message[: limit + 1], "args": [{"message": True}]}
    if to_text(bare)[1] > limit:
        # Half, to leave room for the attributes and the traceback.
        length = limit // 2
        while length and to_text({**bare, "message": _cut(message, length)})[1] > limit // 2:
            length //= 2
        bare["message"] = _cut(message, length)
    room = limit
    while room >= 16:
        with contextlib.suppress(Exception):
            recorder = _Recorder(room, limit, handling)
            record = {**recorder.with_chain(exc, message), "message": bare["message"]}
            for shown in (_cut(trace, room), _cut(trace, min(room, limit // 16))):
                text, size = to_text({**record, "traceback": shown})
                if size <= limit:
                    if losses is not None:
                        losses += recorder.losses
                    return text
        room //= 4
    return to_text(bare)[0]


class _Recorder:
    """One attempt at a record, with at most `room` bytes for each part."""

    def __init__(self, room: int, limit: int, handling: BaseException | None) -> None:
        #: Of the outermost exception's own attributes.
        self.losses: list[Loss] = []
        self._room = room
        self._limit = limit
        self._size = 0
        self._parts_left = min(room, _MAX_PARTS)
        self._open: list[int] = []
        self._handling = handling

    def with_chain(self, exc: BaseException, message: str) -> Record:
        record = self._record(exc, message)
        if self._room < _ROOM_FOR_CHAIN:
            return record
        self._open.append(id(exc))
        cause, context = exc.__cause__, exc.__context__
        chain = {
            "frames": users_frames(exc),
            "cause": self._link(cause),
            "context": "cause" if cause is not None and context is cause else self._link(context),
            "suppress": exc.__suppress_context__,
        }
        self._open.pop()
        return record | {name: each for name, each in chain.items() if each}

    def _link(self, exc: BaseException | None) -> Record | str | None:
        if exc is None or not self._may_enter(exc):
            return None
        return "handled" if exc is self._handling else self.with_chain(exc, printed(str, exc))

    def _may_enter(self, value: object) -> bool:
        return id(value) not in self._open and len(self._open) < _MAX_DEPTH and self._parts_left > 0

    def _record(self, exc: Any, message: str) -> Record:
        record = {**identity(type(exc)), "message": _cut(message, self._room)}
        attributes = _attributes(exc)
        args = exc.args
        self._parts_left -= 1
        self._open.append(id(exc))
        if isinstance(exc, GROUP):
            members = exc.exceptions[: max(self._room // 64, 1)]
            record["group"] = [self.with_chain(each, printed(str, each)) for each in members]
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
        if not self._open:
            self.losses = [
                Loss(f"error.{name}", type(value).__name__, "all but its text and plain attributes")
                for name, value in attributes.items()
                if "text" in (part := record["attributes"][name]) and "http" not in part
            ]
        return record

    def _parts(self, values: dict[str, Any], message: str) -> Record:
        return {name: self._part(value, message) for name, value in values.items()}

    def _part(self, value: Any, message: str) -> Record:
        if type(value) is str and value == message:
            return {"message": True}
        self._parts_left -= 1
        if type(value) is Unstored:
            return self._unencodable(value, message)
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

    def _unencodable(self, value: Any, message: str) -> Record:
        if self._may_enter(value):
            if isinstance(value, BaseException):
                return {"error": self._record(value, printed(str, value))}
            self._open.append(id(value))
            try:
                if type(value) in (list, tuple) and len(value) <= self._parts_left:
                    return {type(value).__name__: [self._part(item, message) for item in value]}
                if type(value) is dict and all(type(name) is str for name in value):
                    return {"dict": self._parts(value, message)}
            finally:
                self._open.pop()
        length = min(self._room, _MAX_STAND_IN)
        text, shown = printed(str, value), printed(repr, value)
        remains = remains_of(value, self._room)
        return {"text": _cut(text, length), "repr": _cut(shown, length), **remains}


def printed(show: Callable[[Any], str], value: object) -> str:
    try:
        return str.__str__(show(value))
    except Exception:
        return f"<unprintable {type(value).__name__}>"


def _cut(text: str, length: int) -> str:
    if len(text) <= length:
        return text
    half = (length - len(_CUT)) // 2
    return text[:half] + _CUT + text[-half:] if half > 0 else text[:length]


def _attributes(exc: BaseException) -> dict[str, Any]:
    found = dict(vars(exc))
    # A driver such as psycopg offers plain data here in place of its native handles.
    with contextlib.suppress(Exception):
        state = exc.__reduce__()[2]
        if isinstance(state, dict):
            found.update({name: state[name] for name in found if name in state})
    found.update(filled_slots(exc))
    if isinstance(exc, AttributeError):
        found.pop("obj", None)  # the whole object that lacked the attribute
    return found
