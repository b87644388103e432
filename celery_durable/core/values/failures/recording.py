"""Turns an exception into its record."""

from __future__ import annotations

import builtins
import contextlib
import json
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from pydantic_core import ValidationError

from celery_durable.core.names import brief, is_instance, is_lazy_text
from celery_durable.core.values.codec import decode, encode, to_text
from celery_durable.core.values.encoder import Loss
from celery_durable.core.values.failures.classes import Record, identity
from celery_durable.core.values.failures.frames import users_frames, users_traceback
from celery_durable.core.values.failures.masking import MASK, Masker, is_secret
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
            recorder = _Recorder(exc, room, limit, handling, Masker(trace))
            record = {**recorder.with_chain(exc, _ROOT), "message": bare["message"]}
            for shown in (_cut(trace, room), _cut(trace, min(room, limit // 16))):
                text, size = to_text({**record, "traceback": shown})
                if size <= limit:
                    if losses is not None and recorder.losses:
                        losses.append(_as_one(recorder.losses))
                    return text
        room //= 4
    return to_text(bare)[0]


class _Place(NamedTuple):
    """Where a part is in the exception."""

    path: str
    #: Whether it is in the chain, which is masked, and whose losses are not reported.
    is_linked: bool = False
    is_secret: bool = False

    def at(self, key: object, *, attribute: bool = False, also: str | None = None) -> _Place:
        path = self.path + (f".{key}" if attribute else f"[{brief(key, 40)}]")
        hides = self.is_linked and (is_secret(key) or is_secret(also))
        return _Place(path, self.is_linked, self.is_secret or hides)


_ROOT, _LINK = _Place("error"), _Place("", is_linked=True)


class _Recorder:
    """One attempt at a record, with at most `room` bytes for each part."""

    def __init__(
        self,
        exc: BaseException,
        room: int,
        limit: int,
        handling: BaseException | None,
        masker: Masker,
    ) -> None:
        self.losses: list[Loss] = []
        self._room = room
        self._limit = limit
        self._size = 0
        self._parts_left = min(room, _MAX_PARTS)
        self._open: list[int] = []
        #: The exceptions whose parts are being recorded, innermost first.
        self._owners: list[int] = []
        self._handling = handling
        self._loose_end = _loose_end(exc, handling)
        self._masker = masker

    def with_chain(self, exc: BaseException, place: _Place) -> Record:
        record = self._record(exc, place)
        if self._room < _ROOM_FOR_CHAIN:
            return record
        self._open.append(id(exc))
        cause, context, hides = exc.__cause__, exc.__context__, exc.__suppress_context__
        if exc is self._loose_end:
            context = self._handling
        is_cause = cause is not None and context is cause
        chain = {
            "frames": users_frames(exc),
            "cause": self._link(cause),
            "context": "cause" if is_cause else self._link(context, hidden=hides),
            "suppress": hides,
        }
        self._open.pop()
        return record | {name: each for name, each in chain.items() if each}

    def _link(self, exc: BaseException | None, *, hidden: bool = False) -> Record | str | None:
        if exc is None or not self._may_enter(exc):
            return None
        if exc is self._handling:
            return "handled"
        if hidden:  # `from None` is how code keeps an error that quotes a secret out of its logs.
            return {**identity(type(exc)), "message": MASK, "args": [{"message": True}]}
        return self.with_chain(exc, _LINK)

    def _may_enter(self, value: object) -> bool:
        return id(value) not in self._open and len(self._open) < _MAX_DEPTH and self._parts_left > 0

    def _record(self, exc: Any, place: _Place) -> Record:
        message = printed(str, exc)
        shown = _cut(message, self._room)
        record = {**identity(type(exc)), "message": self._masked(shown, place)}
        attributes = _attributes(exc)
        args = exc.args
        self._parts_left -= 1
        self._open.append(id(exc))
        self._owners.insert(0, id(exc))
        if isinstance(exc, GROUP):
            members = enumerate(exc.exceptions[: max(self._room // 64, 1)])
            inner = place.at("exceptions", attribute=True)
            record["group"] = [self.with_chain(each, inner.at(index)) for index, each in members]
            del attributes["exceptions"]
            if args[1:] in ((exc.exceptions,), (list(exc.exceptions),)):
                args = None
        elif isinstance(exc, ValidationError):
            record["title"] = exc.title
            lines = enumerate(exc.errors(include_url=False)[: max(self._room // 64, 1)])
            inner = place.at("errors()", attribute=True)
            record["lines"] = [self._parts(line, message, inner.at(index)) for index, line in lines]
        record["attributes"] = self._parts(attributes, message, place, attribute=True)
        if args is not None:
            # An argument is often an attribute too, and only the attribute has a name to judge by.
            secrets = {id(each): name for name, each in attributes.items() if is_secret(name)}
            inner = place.at("args", attribute=True)
            record["args"] = [
                self._part(arg, message, inner.at(index, also=secrets.get(id(arg))))
                for index, arg in enumerate(args)
            ]
        self._open.pop()
        del self._owners[0]
        return record

    def _parts(
        self, values: Mapping[str, Any], message: str, place: _Place, *, attribute: bool = False
    ) -> Record:
        return {
            name: self._part(value, message, place.at(name, attribute=attribute))
            for name, value in values.items()
        }

    def _part(self, value: Any, message: str, place: _Place) -> Record:
        if type(value) is str and value == message:
            return {"message": True}
        self._parts_left -= 1
        if type(value) is Unstored:
            return self._unencodable(value, message, place)
        losses: list[Loss] = []
        try:
            text = encode(value, what=place.path, limit=self._room, losses=losses)
            tree = json.loads(text)
            if place.is_linked:
                tree = self._masker.tree(tree, secret=place.is_secret)
            decode(
                json.dumps(tree)
            )  # a part that cannot be read would cost the exception its class
        except LimitExceededError:
            self._lose(value, place, "most of its content, for which the size limit leaves no room")
            shown = brief(value, min(self._room, _MAX_STAND_IN))
            cut = _cut(value, self._room // 2) if isinstance(value, str) else shown
            return {"text": self._masked(cut, place), "repr": self._masked(shown, place)}
        except Exception:
            return self._unencodable(value, message, place)
        self._size += len(text)
        if self._size > self._limit:
            raise OverflowError  # ends this attempt before it fills memory
        if not place.is_linked:  # Django words each of its errors in lazy text.
            self.losses += [loss for loss in losses if loss.type != "__proxy__"]
        return {"value": tree}

    def _unencodable(self, value: Any, message: str, place: _Place) -> Record:
        if self._may_enter(value):
            if isinstance(value, BaseException):
                return {"error": self._record(value, place)}
            self._open.append(id(value))
            try:
                if type(value) in (list, tuple, set, frozenset) and len(value) <= self._parts_left:
                    items = [self._part(each, message, place.at(n)) for n, each in enumerate(value)]
                    return {"tuple" if type(value) is tuple else "list": items}
                if type(value) is dict and all(type(name) is str for name in value):
                    return {"dict": self._parts(value, message, place)}
            finally:
                self._open.pop()
        length = min(self._room, _MAX_STAND_IN)
        text, shown = (
            self._masker.text(_cut(printed(show, value), length), secret=place.is_secret)
            for show in (str, repr)
        )
        part: Record = {"text": text, "repr": shown}
        if id(value) in self._owners:  # Django's ValidationError is in its own `error_list`.
            return part | {"owner": self._owners.index(id(value))}
        if not place.is_secret:
            part |= remains_of(value, self._room, self._masker, text + shown)
        if "http" not in part:
            self._lose(value, place, "anything but its text and plain attributes")
        elif part["http"].get("body", "") is None:
            self._lose(value, place, "its body, which was unread or too large")
        return part

    def _masked(self, text: str, place: _Place) -> str:
        return self._masker.text(text, secret=place.is_secret) if place.is_linked else text

    def _lose(self, value: object, place: _Place, loses: str) -> None:
        if not place.is_linked and type(value) is not Unstored:
            self.losses.append(Loss(place.path, type(value).__name__, loses))


def _loose_end(exc: BaseException, handling: BaseException | None) -> BaseException | None:
    """Where its chain should lead on to `handling`. Python links the two only within one thread."""
    if handling is None or (first := _first_in_chain(exc)) is _first_in_chain(handling):
        return None
    return first


def _first_in_chain(exc: BaseException) -> BaseException:
    seen = {id(exc)}
    while exc.__context__ is not None and id(exc.__context__) not in seen:
        exc = exc.__context__
        seen.add(id(exc))
    return exc


def _as_one(losses: list[Loss]) -> Loss:
    first, others = losses[0], ", ".join(each.path for each in losses[1:6])
    return first._replace(loses=f"{first.loses} (also not whole: {others})") if others else first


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
    is_djangos = is_instance(exc, "django.core.exceptions", "ValidationError")
    if is_djangos and is_lazy_text(text := found.get("message")) and not printed(str, text):
        # A message with a plural has no text until it is given its number.
        found["message"] = printed(lambda _: (text % found["params"]).replace("%", "%%"), text)
    return found
