"""The one door through which users' values and exceptions enter and leave a store.

Writing raises `SerializationError` or `LimitExceededError`: the value is invalid, in any process.
Reading raises `UnreadableValueError`: it was valid, and a process with other code may read it.
"""

from __future__ import annotations

import functools
import json
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from celery_durable.core import concealing
from celery_durable.core.logs import logger, subject
from celery_durable.core.names import stored_under
from celery_durable.core.policy import Policy
from celery_durable.core.values import codec, shapes
from celery_durable.core.values.encoder import ARGUMENTS, Loss
from celery_durable.core.values.failures.classes import by_known_class
from celery_durable.core.values.failures.frames import users_frames
from celery_durable.core.values.failures.recording import encode_failure, printed
from celery_durable.core.values.failures.restoring import decode_failure
from celery_durable.core.values.reading import Reading
from celery_durable.errors import (
    LimitExceededError,
    ReplayMismatchError,
    SerializationError,
    UnreadableValueError,
)

__all__ = ["ErrorInfo", "Values", "as_plain", "by_known_class", "summary"]

_PREVIEW_SIZE = 256
_NAMED_FIRST = re.compile(r'\{"module": ?"[^"\\]*", ?"qualname": ?"[^"\\]*"')
_LONGEST_LATE_CANCEL = 1000
_BEFORE_PAYLOAD, _AFTER_PAYLOAD = '{"args":[', '],"kwargs":{},"triggered":true}'
_BEFORE_ITEMS, _AFTER_ITEMS = '{"args":[[', ']],"kwargs":{}}'


@stored_under("celery_durable.core.failures")
@dataclass(frozen=True)
class ErrorInfo:
    """A recorded failure, for display."""

    type: str
    message: str
    traceback: str | None

    def __str__(self) -> str:
        return f"{self.type}: {self.message}" if self.message else self.type


def _no_store(text: str) -> str:
    raise TypeError("Only a store's `values` can key a hash.")


@dataclass(frozen=True)
class Values:
    """A store's `values`. An `annotation` is a type that helps to find the value's classes."""

    policy: Policy
    #: Gives 64 hexadecimal digits for a text, which cannot be guessed from them. Use it for every
    #: hash of a user's value that is stored outside a sealed column.
    keyed: Callable[[str], str] = _no_store

    def dump(
        self, value: Any, what: str, annotation: Any = None, losses: list[Loss] | None = None
    ) -> str:
        """`what` names the value in errors. What it will lose is logged, or added to `losses`."""
        found = [] if losses is None else losses
        limit = self.policy.max_value_bytes
        text = codec.encode(value, what=what, limit=limit, annotation=annotation, losses=found)
        if losses is None:
            _warn_of(found, "Use plain data, a dataclass or a pydantic model.")
        return text

    def dump_whole(self, value: Any, annotation: Any) -> str:
        """Its text, or none at all if it would not come back as it is."""
        losses: list[Loss] = []
        try:
            text = self.dump(value, "value", annotation, losses)
        except (SerializationError, LimitExceededError):
            return ""
        return "" if losses else text

    def overlay(self, old: str, new: str) -> str:
        """`new`, with the values of `old` in each place where it has one of the same kind."""
        return codec.to_text(shapes.overlay(json.loads(old), json.loads(new)))[0]

    def needs_code(self, text: str | None) -> bool:
        """False for plain JSON, which every process reads alike."""
        return text is not None and codec.may_have_tags(text)

    def load(
        self,
        text: str | None,
        annotation: Any = None,
        *,
        plain: bool = False,
        reading: Reading | None = None,
    ) -> Any:
        """With `plain`, no class is needed: objects come as dicts, and tuples and sets as lists."""
        if text is None:
            return None
        try:
            return codec.decode(text, annotation=annotation, plain=plain, reading=reading)
        except Exception as error:  # A default's factory, or a key's hash, is the user's code.
            raise UnreadableValueError(str(error)) from error.__cause__

    def load_to_show(self, text: str | None, annotation: Any = None) -> Any:
        """As plain data, if its classes no longer fit it."""
        try:
            return self.load(text, annotation)
        except UnreadableValueError:
            return self.load(text, plain=True)

    def load_for_celery(self, text: str | None) -> Any:
        """In a form that Celery's JSON can carry, for the result backend and the canvas."""
        value = self.load(text, plain=True)
        return codec.kombu_safe(value) if text and codec.may_have_tags(text) else value

    def preview(self, text: str) -> str:
        """The start of a stored value, for a message's headers."""
        return text[:_PREVIEW_SIZE] + ("..." if len(text) > _PREVIEW_SIZE else "")

    def fingerprint(self, arguments: Mapping[str, Any]) -> str:
        """A stored hash, by which a repeated start is told from a different one."""
        return codec.fingerprint(codec.encode(arguments, what=ARGUMENTS, notes=False))

    def dump_arguments(self, args: Iterable[Any], kwargs: Mapping[str, Any]) -> str:
        return self.dump({"args": list(args), "kwargs": kwargs}, ARGUMENTS)

    def arguments_to_show(
        self, text: str, annotation: Any = None
    ) -> tuple[list[Any], dict[str, Any]]:
        arguments = self.load_to_show(text, annotation)
        return arguments["args"], arguments["kwargs"]

    def payload_as_arguments(self, payload: str) -> str:
        """For a trigger, whose one argument is an event's payload, exactly as it was stored."""
        return _BEFORE_PAYLOAD + payload + _AFTER_PAYLOAD

    def triggering_payload(self, arguments: str) -> str | None:
        triggered = arguments.endswith(_AFTER_PAYLOAD)
        return arguments[len(_BEFORE_PAYLOAD) : -len(_AFTER_PAYLOAD)] if triggered else None

    def as_batch(self, items: Iterable[str]) -> str:
        """Arguments that are one list of these stored values."""
        return _BEFORE_ITEMS + ",".join(items) + _AFTER_ITEMS

    def in_batch(self, arguments: str) -> str:
        """The items of a batch, as one part for `as_batch`."""
        return arguments[len(_BEFORE_ITEMS) : -len(_AFTER_ITEMS)]

    def each_in_batch(self, arguments: str) -> list[str] | None:
        """None if the arguments are not just one list."""
        stored = json.loads(arguments)
        if stored["kwargs"] or [type(each) for each in stored["args"]] != [list]:
            return None
        return [codec.to_text(item)[0] for item in stored["args"][0]]

    def dump_failure(self, error: BaseException, limit: int | None = None) -> str:
        """Never raises: what is too large is cut."""
        return encode_failure(error, limit or self.policy.max_value_bytes)

    def dump_step_failure(self, error: BaseException, handling: BaseException | None) -> str:
        """`handling` is what the task had caught when it ran the step."""
        losses: list[Loss] = []
        text = encode_failure(error, self.policy.max_value_bytes, handling, losses)
        _warn_of(losses, "If the task needs more, catch the exception inside the step.")
        return text

    def load_failure(
        self, text: str | None, key: str | None = None, reading: Reading | None = None
    ) -> BaseException:
        """The exception, or one that stands in for it. Raises only if a task is `reading`."""
        try:
            return decode_failure(text or "", key, reading)
        except ValueError as error:
            raise UnreadableValueError(str(error)) from error.__cause__

    def is_mismatch(self, text: str | None, execution_id: str) -> bool:
        """Whether it is the error with which a deploy has stopped that execution."""
        if text is None or ReplayMismatchError.__name__ not in text:
            return False
        error = self.load_failure(text)
        return isinstance(error, ReplayMismatchError) and error.execution_id == execution_id

    def shorten_failure(self, text: str, length: int) -> str:
        """Enough for `is_mismatch`, and for `describe_failure` to give the start of its message."""
        if ReplayMismatchError.__name__ in text:
            return text
        error = self.describe_failure(text)
        return json.dumps({"qualname": error.type, "message": error.message[:length]})

    def failure_class(self, text: str) -> str | None:
        """Its module and name. The start of the text may do; None says that it does not."""
        if named := _NAMED_FIRST.match(text):
            text = named[0] + "}"
        try:
            record = json.loads(text)
        except ValueError:
            return None
        return f"{record.get('module', '')}.{record['qualname']}"

    def failure_key(self, text: str) -> str | None:
        """The `key` that an error of ours names, such as that of a wait which has timed out."""
        key = json.loads(text).get("attributes", {}).get("key", {}).get("value")
        return key if isinstance(key, str) else None

    def with_late_cancel(self, text: str, reason: str) -> str:
        """The error of a failing execution, with the reason of the first cancel that came after."""
        record = json.loads(text)
        record.setdefault("late_cancel", reason[:_LONGEST_LATE_CANCEL])
        return codec.to_text(record)[0]

    def late_cancel(self, text: str | None) -> str | None:
        return json.loads(text).get("late_cancel") if text else None

    def describe_failure(self, text: str | None) -> ErrorInfo:
        """It needs no class."""
        record = json.loads(text or "")
        name = record["qualname"].rpartition(".")[2]
        return ErrorInfo(name, record["message"], record.get("traceback"))


def _warn_of(losses: Iterable[Loss], fix: str) -> None:
    for loss in losses:
        # Once for each execution. Outside one, there is no telling a repeat from a new caller.
        told = set() if subject.get() is None else _told_of(subject.get())
        if loss.type not in told:
            told.add(loss.type)
            # A path has the keys of dicts in it.
            path = concealing.private(loss.path, "A part of a value")
            loses = concealing.private(loss.loses, "its class or some of what it holds")
            logger.warning(
                "%s is a %s, which is stored without %s. %s", path, loss.type, loses, fix
            )


@functools.lru_cache(maxsize=256)
def _told_of(execution_id: str) -> set[str]:
    return set()


def summary(error: BaseException) -> str:
    """Its class and message, and the user's line that raised it."""
    frames = users_frames(error)
    place = f" at {Path(frames[-1][0]).name}:{frames[-1][1]}" if frames else ""
    return f"{type(error).__name__} ({printed(str, error)[:300]}){place}"


def as_plain(value: Any, *, for_celery: bool = False) -> Any:
    """What a value that is not being stored would load as, with `plain` or for Celery."""
    plain = codec.decode(codec.encode(value), plain=True)
    return codec.kombu_safe(plain) if for_celery else plain
