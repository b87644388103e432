"""Which error ends an async body's pass, when there are several or they come in a group."""

from __future__ import annotations

from enum import IntEnum

from celery_durable.core.engine.replay import Pass
from celery_durable.core.interrupts import ClaimLost, Interrupt, StoreRefused
from celery_durable.errors import DurableError, StoreUnavailableError


class Aborted(Interrupt):
    """Unwinds the branches when the pass ends with an error that the task is not to catch."""


class Gravity(IntEnum):
    #: A park or a failure, which the runner will store.
    ORDINARY = 0
    NO_STORE = 1
    DEATH = 2


def gravity(current: Pass, error: BaseException) -> Gravity:
    if isinstance(error, (ClaimLost, StoreRefused, StoreUnavailableError)):
        return Gravity.NO_STORE
    is_ordinary = isinstance(error, Interrupt) or current.is_failure(error)
    return Gravity.ORDINARY if is_ordinary else Gravity.DEATH


def is_from_outside(current: Pass, error: BaseException) -> bool:
    """Whether the worker has raised it into the pass, as it does a time limit."""
    return not isinstance(error, (Interrupt, DurableError, *current.host.control_flow))


def steering_in(current: Pass, error: BaseException) -> BaseException | None:
    """Celery's `Retry` and the like, and what ends a pass, out of a `TaskGroup`'s wrapping."""
    if isinstance(error, (Interrupt, *current.host.control_flow)):
        return error
    members = getattr(error, "exceptions", None)
    found = [steering_in(current, each) for each in members] if isinstance(members, tuple) else []
    return found[0] if found and all(found) else None
