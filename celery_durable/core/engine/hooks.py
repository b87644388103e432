"""How a pass and its steps are watched, by the signals, tracing and the test harness."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from celery_durable.core.history import History
from celery_durable.core.records import Claim, Demand, Park, Record
from celery_durable.core.retries import RetryPolicy
from celery_durable.core.states import Kind, Status


class Call(NamedTuple):
    """A step's function, and how to run it."""

    fn: Callable[..., Any]
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    retry: RetryPolicy | None = None
    timeout: float | None = None
    #: Opens a transaction. What it gives, if anything, is the function's first argument.
    scope: Callable[[], AbstractContextManager[Any]] | None = None
    #: For an undo, what `Host.as_here` gave at its step.
    in_task: Callable[[Callable[[], Any]], Any] | None = None
    #: The limits for each attempt; and for an undo, `Pass.permits` as they were at its step.
    demands: tuple[Demand, ...] = ()
    around: Mapping[str, tuple[Demand, ...]] | None = None


class Attempt:
    """One run of a step's function. `record` and `failure` are filled in as it ends."""

    def __init__(self, record: Record, call: Call) -> None:
        self.record = record
        self.call = call
        #: What is called. A hook may put another function in its place.
        self.fn = call.fn
        self.failure: BaseException | None = None


@dataclass
class Outcome:
    """How a pass ends. It is filled in once the store has that."""

    status: Status = Status.RUNNING
    #: The exception behind a failure or a retry, if this pass raised it.
    raised: BaseException | None = None
    park: Park | None = None


class Branches(Protocol):
    """`replay.Branching` has the fields' meanings."""

    has_begun: bool
    keys_before: int
    asked: set[str]


class Progress(Protocol):
    """How far a call of the task's function has got. `replay.Pass` has the fields' meanings."""

    claim: Claim
    history: History
    used: dict[str, Kind]
    stopped: BaseException | None

    @property
    def branching(self) -> Branches: ...


class Hook:
    """The block around a pass or a step ends without error only after the commit."""

    def around_pass(self, claim: Claim, outcome: Outcome) -> AbstractContextManager[None]:
        return nullcontext()

    def around_step(self, claim: Claim, attempt: Attempt) -> AbstractContextManager[None]:
        """Around running a step's function and recording it. Replay calls no hook."""
        return nullcontext()

    def around_body(self, current: Progress) -> AbstractContextManager[None]:
        """Around each call of the task's function, before its outcome is stored."""
        return nullcontext()

    def wants_hand_over(self, current: Progress) -> bool:
        """Asked before any new work. True ends the pass, and another goes on at once."""
        return False


def enter_all(blocks: Iterable[AbstractContextManager[None]]) -> ExitStack[Any]:
    stack: ExitStack[Any] = ExitStack()
    try:
        for block in blocks:
            if type(block) is not nullcontext:  # Most are, and this runs for every step.
                stack.enter_context(block)
    except BaseException:
        with stack:
            raise
    return stack
