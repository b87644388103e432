"""Exceptions that end a pass. `except Exception` in a task does not catch an `Interrupt`."""

from __future__ import annotations

from dataclasses import dataclass

from celery_durable.core.records import NextRun, Park, Start
from celery_durable.errors import StoreUnavailableError


class Interrupt(BaseException):
    """Unwinds the task's stack so that the runner can take over."""


@dataclass(eq=False)
class Suspend(Interrupt):
    """The execution cannot go on yet, and is to be parked."""

    park: Park
    cause: BaseException | None = None


@dataclass(eq=False)
class RetryTask(Interrupt):
    """The task asked for Celery's retry."""

    retry: NextRun
    cause: BaseException | None


@dataclass(eq=False)
class ContinueAsNew(Interrupt):
    """The execution starts over with new arguments, or as another task."""

    fresh: NextRun | Start


class Unwind(Interrupt):
    """The execution has failed or is cancelled, and replay has reached its last record."""


class ReplayAgain(Interrupt):
    """This pass has raised a recorded exception before the process had its class. Now it has."""


class ClaimLost(Interrupt):
    """This pass may write nothing more. That is no failure: another pass takes over."""


@dataclass(eq=False)
class StoreRefused(Interrupt):
    """The store has refused a write. That is no failure of the task, which must not catch it."""

    error: StoreUnavailableError
    #: Whether the task has returned, and only its end was refused.
    is_at_end: bool = False


class Conflict(Exception):  # noqa: N818
    """A step's transaction lost to another and left nothing behind, so it may simply run again."""
