"""Every error that the library raises."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Literal

__all__ = [
    "ConfigurationError",
    "DuplicateKeyError",
    "DurableError",
    "EventNotFoundError",
    "EventValidationError",
    "ExecutionCancelledError",
    "ExecutionNotFoundError",
    "IdempotencyConflictError",
    "LimitExceededError",
    "NoReplyError",
    "ReplayMismatchError",
    "SerializationError",
    "StepError",
    "StepTimeoutError",
    "StoreUnavailableError",
    "UnknownEventError",
    "UsageError",
    "WaitTimeoutError",
]


class DurableError(Exception):
    """The base of every error here. Its fields are attributes, and None where they do not apply."""

    def __init__(
        self, message: str = "", stored: Mapping[str, Any] | None = None, /, **fields: Any
    ) -> None:
        fields = {**(stored or {}), **fields}
        # Celery's result backend keeps only `args`, and rebuilds an error as `cls(*args)`.
        super().__init__(*((message, fields) if fields else (message,)))
        vars(self).update(fields)

    def __str__(self) -> str:
        return str(self.args[0])

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.args[0]!r})"


class UsageError(DurableError, ValueError, TypeError):
    """A call was given a bad argument, or was made where it cannot work."""


class ConfigurationError(DurableError, ValueError):
    """A setting is wrong, or the store is not set up."""

    setting: str | None = None


class MissingKeyError(ConfigurationError):
    """A value is encrypted with a key that this process does not have."""

    key_id: str | None = None


#: Why a statement of the store failed. Each database's dialect tells them apart.
#:   outage      The server cannot be reached, or cannot serve anyone just now.
#:   contention  Another transaction was in the way, so the same work may succeed at once.
#:   refusal     The server answered no, and would do so again.
Fault = Literal["outage", "contention", "refusal"]
#: What a refusal is of: a value that it cannot hold, a row that breaks a rule, or all such writes.
Refused = Literal["value", "row", "all"]


class StoreUnavailableError(DurableError):
    """The database could not be reached, or refused a statement."""

    url: str | None = None
    fault: Fault = "outage"
    refused: Refused | None = None


class EncryptionKeyError(ConfigurationError, StoreUnavailableError):
    """The store holds what this process cannot open. Like any refusal, it undoes nothing."""

    fault: Fault = "refusal"
    key_id: str | None = None
    #: Whether the value has been changed, so that no key would open it.
    is_damaged: bool = False


class SerializationError(DurableError, ValueError, TypeError):
    """A value cannot be stored as JSON."""

    path: str | None = None


class UnreadableValueError(SerializationError):
    """A stored value is sound, but the code in this process cannot read it."""


class BrokenSealError(SerializationError):
    """An encrypted value has been changed since it was written."""

    key_id: str | None = None


class LimitExceededError(DurableError, ValueError):
    """Something is larger, longer or more frequent than its limit allows."""

    limit: int | None = None


class DuplicateKeyError(DurableError):
    """One key was used twice in a pass."""

    key: str | None = None


class ReplayMismatchError(DurableError):
    """The code no longer fits what is recorded under a key, or the store has refused a write."""

    key: str | None = None
    execution_id: str | None = None
    by_the_store: bool | None = None


class StepError(DurableError):
    """Stands in for a recorded failure whose own class cannot be found, or would mislead."""

    key: str | None = None
    error_type: str | None = None


class StepTimeoutError(DurableError):
    """A step ran past its timeout."""

    key: str | None = None
    timeout: float | None = None


class WaitTimeoutError(DurableError):
    """A wait reached its timeout."""

    key: str | None = None
    event: str | None = None
    #: For an ask's own timeout, the id with which to ask again. None for one that was the reply.
    event_id: str | None = None


class NoReplyError(DurableError):
    """No execution can still answer an event that was asked."""

    event: str | None = None
    event_id: str | None = None
    execution_id: str | None = None


class EventValidationError(DurableError, ValueError):
    """A payload does not fit its event's schema."""

    event: str | None = None


class EventNotFoundError(DurableError, LookupError):
    """An event that was stored is gone, so it has no receipt."""


class UnknownEventError(DurableError):
    """In strict mode, an event has no definition."""

    event: str | None = None


class IdempotencyConflictError(DurableError):
    """A task id was started again with other arguments."""

    execution_id: str | None = None


class ExecutionNotFoundError(DurableError, LookupError):
    """No execution has this id."""

    execution_id: str | None = None


class ExecutionCancelledError(DurableError):
    """The execution was cancelled."""

    execution_id: str | None = None
    reason: str | None = None
