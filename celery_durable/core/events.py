"""Event definitions, and the check that an event passes before it is stored."""

from __future__ import annotations

import dataclasses
import hashlib
import json
import uuid
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Generic, NamedTuple, TypeVar, overload

import pydantic
from pydantic_core import to_json

from celery_durable.core.names import brief, check_name, did_you_mean
from celery_durable.core.policy import Policy
from celery_durable.core.records import Envelope
from celery_durable.core.values.boundary import Values
from celery_durable.core.values.shapes import Schema
from celery_durable.errors import (
    EventValidationError,
    UnknownEventError,
    UnreadableValueError,
    UsageError,
)

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)

#: What a sender may give in the place of its schema's own type: the fields, or JSON text.
RawPayload = Mapping[Any, Any] | str | bytes

RESERVED_PREFIX = "celery_durable."
_PROBLEMS_SHOWN = 5


@dataclass(frozen=True)
class Event(Generic[T_co]):
    """An event, as a wait receives it."""

    name: str
    payload: T_co
    id: str
    sent_at: datetime


class EventType(Generic[T]):
    """An event's name with the schema of its payload. Make one with `define_event`."""

    def __init__(self, name: str, schema: Any) -> None:
        self.name = name
        self.schema = schema
        self._schema = Schema(schema)
        try:
            self._adapter: pydantic.TypeAdapter[T] = pydantic.TypeAdapter(schema)
        except (pydantic.PydanticUserError, TypeError) as error:
            raise UsageError(
                f"The schema of event {name!r} must be a type that pydantic validates, such as a "
                f"model, a dataclass or a TypedDict, not {brief(schema)}: {error}"
            ) from None

    def __repr__(self) -> str:
        return f"EventType({self.name!r}, {self.schema!r})"

    def __str__(self) -> str:
        return self.name


_definitions: dict[str, EventType[Any]] = {}


@overload
def define_event(name: str, schema: type[T]) -> EventType[T]: ...
@overload
def define_event(name: str, schema: object) -> EventType[Any]: ...
def define_event(name: str, schema: object) -> EventType[Any]:
    """Give an event a schema: any type that pydantic validates.

    A sender parses text or bytes as JSON if they do not fit the schema as they are, and a strict
    schema takes its own JSON. If only the dispatcher has the definition, a bad payload fails the
    send's result with `EventValidationError`. A task validates a payload when it first reads it,
    and later passes get the same value.
    """
    definition: EventType[Any] = EventType(event_name(name), schema)
    _definitions[definition.name] = definition
    return definition


def event_name(event: object) -> str:
    name = event.name if isinstance(event, EventType) else check_name(event, "event name")
    if name.startswith(RESERVED_PREFIX):
        raise UsageError(
            f"Event names that start with {RESERVED_PREFIX!r} are reserved: rename it."
        )
    return name


def child_event(child_id: str) -> str:
    """The name of the event by which a child tells its parent that it has ended."""
    return f"{RESERVED_PREFIX}child.{hashlib.sha256(child_id.encode()).hexdigest()[:32]}"


def require_defined(name: str, policy: Policy) -> None:
    if policy.strict_events and name not in _definitions:
        raise UnknownEventError(
            f"Event {name!r} is not defined, and durable_strict_events is on."
            f"{did_you_mean(name, _definitions)} Call define_event({name!r}, schema) in a module "
            "that this process imports.",
            event=name,
        )


def read_payload(values: Values, event: EventType[Any], text: str) -> Any:
    """A stored payload, validated. Raises `UnreadableValueError` if only other code can tell."""
    payload = values.load(text, event.schema)
    if type(payload) is event.schema and hasattr(payload, "__pydantic_validator__"):
        return payload  # The sender's instance is already its validators' output.
    is_json = not values.needs_code(text)
    if dataclasses.is_dataclass(payload) and not hasattr(payload, "__pydantic_validator__"):
        is_json = is_json or type(payload) is event.schema
        payload = {f.name: getattr(payload, f.name) for f in dataclasses.fields(payload)}
    try:
        try:
            return event._adapter.validate_python(payload)
        except pydantic.ValidationError as error:
            # A strict schema takes text for a UUID or a time only from JSON.
            if is_json and any(map(_is_about_type, error.errors())):
                return _validate_as_json(event, payload, error)
            raise
    except Exception as error:  # A validator is the user's code: it may raise anything.
        raise EventValidationError(
            f"The payload of event {event.name!r} does not fit its schema: {problems_of(error)}. "
            "Correct the payload and send it again.",
            event=event.name,
        ) from None


def _is_about_type(problem: Any) -> bool:
    return bool(problem["type"].endswith(("_type", "is_instance_of")))


def _validate_as_json(event: EventType[Any], payload: Any, first: pydantic.ValidationError) -> Any:
    try:
        return event._adapter.validate_json(to_json(payload))
    except pydantic.ValidationError as error:
        # Of the two, the one that says most exactly what is wrong.
        ranked = [(each.error_count(), -len(each.errors()[0]["loc"])) for each in (first, error)]
        raise (error if ranked[1] < ranked[0] else first) from None
    except ValueError:  # It has no JSON form.
        raise first from None


def problems_of(error: BaseException) -> str:
    """What a schema has against a value."""
    if isinstance(error, EventValidationError) and error.__context__ is not None:
        error = error.__context__
    if not isinstance(error, pydantic.ValidationError):
        return f"{type(error).__name__}: {brief(str(error), 200)}"
    return "; ".join(
        f"{brief('.'.join(map(str, problem['loc'])) or 'payload')}: {brief(problem['msg'], 200)}"
        for problem in error.errors()[:_PROBLEMS_SHOWN]
    )


def is_defined(name: str) -> bool:
    return name in _definitions


def json_schema_of(name: str) -> dict[str, Any]:
    """For an event that is defined. Empty if its type has no such form."""
    try:
        return _definitions[name]._adapter.json_schema()
    except pydantic.PydanticUserError:
        return {}


def invalid_places(values: Values, name: str, payload: object) -> list[tuple[int | str, ...]]:
    """Where the schema of an event that is defined finds fault with a payload."""
    try:
        read_payload(values, _definitions[name], values.dump(payload, "payload"))
    except EventValidationError as error:
        if isinstance(cause := error.__context__, pydantic.ValidationError):
            return [problem["loc"] for problem in cause.errors()]
    return []


def schema_rejection(values: Values, name: str, payload: str) -> str | None:
    """Why the definition known to this process refuses a payload, if it does."""
    try:
        if name in _definitions:
            read_payload(values, _definitions[name], payload)
    except EventValidationError as error:
        return str(error)
    except UnreadableValueError:  # That is for its waiter to judge.
        pass
    return None


class Recipient(NamedTuple):
    """Stands for a signature that was given as `to=`."""

    #: The id for the execution that it may start.
    id: str
    start: str


def make_envelope(
    values: Values,
    event: object,
    payload: object,
    to: object,
    event_id: object,
    *,
    send_id: str | None = None,
    validate: bool = True,
) -> Envelope:
    """Check and encode an event. Without `validate`, its schema is left to the dispatcher."""
    name = event_name(event)
    require_defined(name, values.policy)
    definition = event if isinstance(event, EventType) else _definitions.get(name)
    # With no schema it is read as plain data, so a lost class is no surprise.
    text = values.dump(
        payload, "payload", definition and definition.schema, None if definition else []
    )
    checked = definition if validate else None
    if checked and isinstance(payload, (bytes, str)):
        text = _as_json_if_needed(values, checked, payload, text)
    elif checked:
        read_payload(values, checked, text)
    send_id = check_name(send_id or str(uuid.uuid4()), "task id")
    to, start = to if isinstance(to, Recipient) else (to, None)
    return Envelope(
        send_id=send_id,
        name=name,
        payload=text,
        addressee=None if to is None else check_name(to, "execution id (to=)"),
        event_id=send_id if event_id is None else check_name(event_id, "event_id"),
        checked=checked is not None,
        start=start,
    )


def _as_json_if_needed(values: Values, event: EventType[Any], raw: bytes | str, text: str) -> str:
    """A webhook's body is JSON text. Where the schema wants more than text, it is parsed."""
    try:
        read_payload(values, event, text)
    except EventValidationError as invalid:
        try:
            parsed = json.loads(raw)
        except (ValueError, RecursionError):
            raise invalid from None
        text = values.dump(parsed, "payload")
        read_payload(values, event, text)
    return text
