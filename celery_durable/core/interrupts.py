"""Signals that end a pass. They are not `Exception`s, so `except Exception` lets them through."""

from __future__ import annotations

from celery_durable.core.records import Park, Retry


class Interrupt(BaseException):
    """Unwinds the task's stack so that the runner can take over."""


class Suspend(Interrupt):
    """The execution cannot go on yet."""

    def __init__(self, park: Park, cause: BaseException | None = None) -> None:
        super().__init__(park)
        self.park = park
        self.cause = cause


class Continue(Interrupt):
    """The execution starts over with new arguments."""

    def __init__(self, fresh: Retry) -> None:
        super().__init__(fresh)
        self.fresh = fresh


class Unwind(Interrupt):
    """The execution is ending, and replay has reached the end of what is recorded."""


class ClaimLost(Interrupt):
    """This pass may write nothing more. That is no failure: another pass takes over."""


class Conflict(Exception):  # noqa: N818
    """A step's transaction lost to another and left nothing behind, so it may simply run again."""
