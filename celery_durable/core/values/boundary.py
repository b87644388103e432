"""The one door through which users' values and exceptions enter and leave a store.

Writing raises `SerializationError` or `LimitExceededError`: the value is invalid, in any process.
Reading raises `UnreadableValueError`: it was valid, and a process with other code may read it.
"""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from celery_durable.core.names import stored_under
from celery_durable.core.policy import Policy
from celery_durable.core.values import codec
from celery_durable.core.values.failures import decode_failure, encode_failure
from celery_durable.errors import UnreadableValueError

_PREVIEW_SIZE = 256
_BEFORE_PAYLOAD, _AFTER_PAYLOAD = '{"args":[', '],"kwargs":{},"triggered":true}'


@stored_under("celery_durable.core.failures")
@dataclass(frozen=True)
class ErrorInfo:
    """A recorded failure, for display."""

    type: str
    message: str
    traceback: str | None

    def __str__(self) -> str:
        return f"{self.type}: {self.message}" if self.message else self.type


@dataclass(frozen=True)
class Values:
    """A store's `values`. An `annotation` is a type that helps to find the value's classes."""

    policy: Policy

    def dump(self, value: Any, what: str, annotation: Any = None) -> str:
        """`what` names the value in errors."""
        return codec.encode(
            value, what=what, limit=self.policy.max_value_bytes, annotation=annotation
        )

    def load(self, text: str | None, annotation: Any = None, *, plain: bool = False) -> Any:
        """With `plain`, no class is needed: objects come as dicts, and tuples and sets as lists."""
        try:
            return None if text is None else codec.decode(text, annotation=annotation, plain=plain)
        except ValueError as error:
            raise UnreadableValueError(str(error)) from error.__cause__

    def load_for_celery(self, text: str | None) -> Any:
        """In a form that Celery's JSON can carry, for the result backend and the canvas."""
        value = self.load(text, plain=True)
        return codec.kombu_safe(value) if text and codec.TAG_MARK in text else value

    def preview(self, text: str) -> str:
        """The start of a stored value, for a message's headers."""
        return text[:_PREVIEW_SIZE] + ("..." if len(text) > _PREVIEW_SIZE else "")

    def fingerprint(self, arguments: Mapping[str, Any]) -> str:
        """A stored hash, by which a repeated start is told from a different one."""
        return codec.fingerprint(codec.encode(arguments, what="arguments"))

    def dump_arguments(self, args: Iterable[Any], kwargs: Mapping[str, Any]) -> str:
        return self.dump({"args": list(args), "kwargs": kwargs}, "arguments")

    def load_arguments(self, text: str) -> tuple[list[Any], dict[str, Any]]:
        arguments = self.load(text)
        return arguments["args"], arguments["kwargs"]

    def payload_as_arguments(self, payload: str) -> str:
        """For a trigger, whose one argument is an event's payload, exactly as it was stored."""
        return _BEFORE_PAYLOAD + payload + _AFTER_PAYLOAD

    def triggering_payload(self, arguments: str) -> str | None:
        triggered = arguments.endswith(_AFTER_PAYLOAD)
        return arguments[len(_BEFORE_PAYLOAD) : -len(_AFTER_PAYLOAD)] if triggered else None

    def dump_failure(self, error: BaseException, limit: int | None = None) -> str:
        """Never raises: what is too large is cut."""
        return encode_failure(error, limit or self.policy.max_value_bytes)

    def load_failure(self, text: str | None, key: str | None = None) -> Exception:
        """The exception, or a `StepError` for `key` if its class is not loaded."""
        return decode_failure(text or "", key)

    def describe_failure(self, text: str | None) -> ErrorInfo:
        """It needs no class."""
        record = json.loads(text or "")
        name = record["qualname"].rpartition(".")[2]
        return ErrorInfo(name, record["message"], record.get("traceback"))


def as_plain(value: Any, *, for_celery: bool = False) -> Any:
    """What a value that is not being stored would load as, with `plain` or for Celery."""
    plain = codec.decode(codec.encode(value), plain=True)
    return codec.kombu_safe(plain) if for_celery else plain
