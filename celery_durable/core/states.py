"""The words for where an execution, a step and an event stand."""

from __future__ import annotations

from enum import Enum


class Word(str, Enum):
    """A member equals, hashes and prints as its text on every Python version."""

    def __str__(self) -> str:
        return str.__str__(self)

    def __repr__(self) -> str:
        return str.__repr__(self)

    __hash__ = str.__hash__


class Status(Word):
    PENDING = "pending"
    RUNNING = "running"
    WAITING = "waiting"
    SLEEPING = "sleeping"
    RETRYING = "retrying"
    COMPLETED = "completed"
    FAILED = "failed"
    CANCELLED = "cancelled"


PARKED = frozenset({Status.WAITING, Status.SLEEPING, Status.RETRYING})
ENDED = frozenset({Status.COMPLETED, Status.FAILED, Status.CANCELLED})

TRANSITIONS: dict[Status, frozenset[Status]] = {
    Status.PENDING: frozenset({Status.RUNNING, Status.CANCELLED}),
    Status.RUNNING: frozenset(Status),
    **dict.fromkeys(PARKED, frozenset({Status.PENDING, Status.RUNNING, Status.CANCELLED})),
    Status.COMPLETED: frozenset(),
    Status.FAILED: frozenset({Status.PENDING}),
    Status.CANCELLED: frozenset({Status.PENDING}),
}


class StepStatus(Word):
    WAITING = "waiting"
    SLEEPING = "sleeping"
    RETRYING = "retrying"
    COMPLETED = "completed"
    FAILED = "failed"
    TIMED_OUT = "timed_out"
    CLOSED = "closed"
    UNDONE = "undone"


UNSETTLED = frozenset({StepStatus.WAITING, StepStatus.SLEEPING, StepStatus.RETRYING})


class Kind(Word):
    """What a key stands for. Replay refuses a key whose kind has changed."""

    STEP = "step"
    TRANSACTION = "transaction"
    SLEEP = "sleep"
    EVENT = "event"
    STREAM = "stream"
    #: One call of a stream's `next`.
    TURN = "turn"
    CANCEL_ON = "cancel_on"
    CHILD = "child"
    ANY = "wait_any"
    ALL = "wait_all"
    MAP = "map"
    SEND = "send"
    REPLY = "reply"
    NOW = "now"
    PATCH = "patch"
    UNDO = "undo"
    PERMIT = "permit"


class Holder(Word):
    """What a ticket for a limit is for."""

    TASK = "task"
    STEP = "step"
    #: The block of a `ctx.acquire`.
    BLOCK = "block"


class TicketStatus(Word):
    WAITING = "waiting"
    #: Admitted under a rate, whose window begins only once it runs.
    GRANTED = "granted"
    HELD = "held"


class EventStatus(Word):
    PENDING = "pending"
    DISPATCHED = "dispatched"
    BUFFERED = "buffered"
    FINISHED = "finished"
    REJECTED = "rejected"


#: Still in the inbox. An event that came after the end is there for `executions.retry`.
KEPT = (EventStatus.BUFFERED, EventStatus.FINISHED)
