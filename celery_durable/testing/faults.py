"""The points at which something can go wrong, in a user's words, and striking at one of them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from celery_durable.core.engine.hooks import Attempt, Hook, Outcome
from celery_durable.core.keys import TASK_KEY, show_key
from celery_durable.core.records import Claim, Record
from celery_durable.core.states import Kind

#: The store's operations that a pass checkpoints with, and what each does.
CHECKPOINTS = {
    "record": "recorded",
    "record_and_send": "sent the event of",
    "record_and_reply": "gave the reply",
    "subscribe": "began the wait",
    "store_map": "stored the children of",
    "advance_map": "started children of",
    "poll": "checked the wait",
    "close_wait": "closed the wait",
    "withdraw_wait": "withdrew the wait",
    "forget_wait": "reopened the wait",
    "append_output": "stored its output",
    "take": "asked for the limit of",
    "give_back": "gave back a permit",
    "park": "parked",
    "back_off": "scheduled its retry",
    "continue_as_new": "continued as new",
    "replace": "replaced itself",
    "mark_failing": "recorded its failure",
    "finish": "recorded its end",
}
_STEPS = (Kind.STEP, Kind.TRANSACTION, Kind.UNDO)
_RERUN = (
    "The step's function had run, so it ran again. Make it safe to repeat: pass it "
    "ctx.idempotency_key(...), or use ctx.atomic or ctx.transaction for database writes."
)
_REPLAY = "The task's function ran again from the top. Look for a side effect outside a step."
_REORDER = "That changes only the order in which work runs. Look for code that relies on it."


class Crash(BaseException):
    """The death of the worker that runs a pass."""


class Faults(Hook):
    """Lists the points that a run passes, and strikes at the first one that `aim` accepts."""

    def __init__(self, aim: Callable[[list[str]], bool] | None = None) -> None:
        self.points: list[str] = []
        #: What was done, and what to look for.
        self.struck: tuple[str, str] | None = None
        #: Whether a worker is running a message. Only a worker crashes.
        self.working = False
        #: A dead worker records nothing more, whatever its `finally` blocks try.
        self.dead = False
        #: The tokens of the message that is running, by execution, which a crash leaves behind.
        self.claims: dict[str, int] = {}
        self._aim = aim

    def strikes(self, point: str, advice: str = _REORDER) -> bool:
        if self._aim is None or self.struck:
            return False
        self.points.append(point)
        if self._aim(self.points):
            self.struck = point, advice
        return self.struck is not None

    def checkpoint(
        self, name: str, operation: Callable[..., Any], claim: Claim, /, *args: Any, **kwargs: Any
    ) -> Any:
        self._note(claim)  # A task's own limit is asked for before its pass begins.
        subject = args[0] if args else None
        if name == "give_back" and not (claim.tickets or {}).keys() & set(args[0]):
            return None  # It writes nothing.
        key, action = getattr(subject, "key", None), CHECKPOINTS[name]
        if name == "take":
            key = "its task" if subject == TASK_KEY else subject
        is_step = name == "record" and isinstance(subject, Record) and subject.kind in _STEPS
        if key:
            action += f"{' step' if is_step else ' at' if name == 'park' else ''} {show_key(key)!r}"
        has_run = is_step or (name == "append_output" and args[0][-1].step is not None)
        advice = _RERUN if has_run else _REPLAY
        self._may_crash(f"before {claim.task} {action}", advice)
        outcome = operation(claim, *args, **kwargs)
        if not is_step:  # A step's transaction has yet to commit.
            self._may_crash(f"after {claim.task} {action}", advice)
        return outcome

    @contextmanager
    def around_pass(self, claim: Claim, outcome: Outcome) -> Iterator[None]:
        self._note(claim)
        yield

    @contextmanager
    def around_step(self, claim: Claim, attempt: Attempt) -> Iterator[None]:
        yield
        key = show_key(attempt.record.key)
        self._may_crash(f"after {claim.task} recorded step {key!r}", _REPLAY)

    def _note(self, claim: Claim) -> None:
        if self.working:
            self.claims[claim.id] = claim.token

    def _may_crash(self, when: str, advice: str) -> None:
        if self.dead or (self.working and self.strikes(f"the worker crashes just {when}", advice)):
            self.dead = True
            raise Crash
