"""The values and exceptions of generated tasks, and a text for all that a task can tell of one."""

import dataclasses
import uuid
from collections import defaultdict
from datetime import datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import pydantic

from celery_durable import define_event


class Clock:
    """The host's clock, which here moves with the store's."""

    store = None

    @classmethod
    def now(cls):
        return datetime.now(timezone.utc) + timedelta(microseconds=cls.store.skew)


class Basket(pydantic.BaseModel):
    items: set[str]


@dataclasses.dataclass
class Crate:
    items: frozenset[str]


class Offer(pydantic.BaseModel):
    expires: datetime
    items: set[str]
    token: uuid.UUID = pydantic.Field(default_factory=uuid.uuid4)

    @pydantic.field_validator("expires")
    @classmethod
    def is_still_open(cls, expires):
        if expires < Clock.now():
            raise ValueError("it has expired")
        return expires


EVENTS = {
    "never": "replay.never",
    "note": "replay.note",
    "offer": define_event("replay.offer", Offer),
}

_MAKERS = {
    "plain": lambda value: value,
    "set": set,
    "frozenset": frozenset,
    "model": lambda members: Basket(items=members),
    "dataclass": lambda members: Crate(frozenset(members)),
    "defaultdict": lambda members: defaultdict(list, {member: [1] for member in members}),
    # The day before summer time begins in Berlin.
    "zoned": lambda zone, hour: datetime(2027, 3, 27, hour, tzinfo=ZoneInfo(zone)),
    "tuple": lambda recipes: tuple(map(make, recipes)),
    "dict": lambda recipes: dict(enumerate(map(make, recipes))),
}


def make(recipe):
    return _MAKERS[recipe[0]](*recipe[1:])


def payload(event, recipe):
    if event == "note":
        return make(recipe)
    return {"expires": (Clock.now() + timedelta(hours=12)).isoformat(), "items": list("wxyz")}


class DeclinedError(Exception):
    """Its argument names one run of one step."""


_made = {}


def class_made_at_run_time(play):
    """As botocore makes its own: on first use, so another process may not have it yet."""
    if play not in _made:
        _made.clear()
        _made[play] = type(f"Refused_{play}", (DeclinedError,), {})
    return _made[play]


def throw(kind, run, play):
    if kind == "caused":
        raise DeclinedError(run) from KeyError("cause")
    if kind == "while_handling":
        try:
            raise OSError(5, "context")
        except OSError:
            raise DeclinedError(run)  # noqa: B904
    raise (DeclinedError if kind == "plain" else class_made_at_run_time(play))(run)


def describe(value, order=list):
    """What differs from one play to the next is put «thus». `order` is applied to sets."""

    def each(values):
        return ", ".join(describe(value, order) for value in values)

    if isinstance(value, (set, frozenset)):
        return f"{'frozen' * isinstance(value, frozenset)}set({each(order(value))})"
    if isinstance(value, dict):
        return f"dict({getattr(value, 'default_factory', None)}, {each(value.items())})"
    if isinstance(value, (list, tuple)):
        return f"{type(value).__name__}({each(value)})"
    if isinstance(value, Offer):
        return f"Offer(«{value.expires} {value.token}», {each([value.items])})"
    if isinstance(value, (Basket, Crate)):
        return f"{type(value).__name__}({each([value.items])})"
    if isinstance(value, datetime):
        return f"{value}, and a day later {value + timedelta(days=1)}"
    if isinstance(value, BaseException):
        name = type(value).__name__.partition("_")[0]
        return f"{name}({value}, {each([value.__cause__, value.__context__])})"
    if hasattr(value, "sent_at"):
        return f"Event(«{value.id} {value.sent_at}», {each([value.payload])})"
    return repr(value)
