"""Telling a fault of the deploy from a failure of the task. Only a failure is undone."""

from __future__ import annotations

import asyncio

from celery_durable.core.engine.replay import THEN_RETRY, Pass
from celery_durable.core.engine.tries import falls_short
from celery_durable.core.engine.undos import missed_undos
from celery_durable.core.interrupts import Interrupt, RetryTask, Unwind
from celery_durable.core.keys import show_key
from celery_durable.core.values.boundary import summary
from celery_durable.errors import ReplayMismatchError, WaitTimeoutError


def has_gone_astray(current: Pass) -> bool:
    """Whether a pass that has raised did so where an earlier one went on.

    One that has done new work may only have lost its place to a removed wait, so it takes more.
    """
    return falls_short(current) and (
        current.replaying or current.began_in_a_handler or bool(missed_undos(current))
    )


def fault_of_deploy(current: Pass, raised: BaseException) -> ReplayMismatchError | None:
    """The error to stop with, unless the task has really failed."""
    if isinstance(raised, ReplayMismatchError) and _is_own(current, raised):
        return raised
    if current.degraded and isinstance(raised, (AttributeError, TypeError)):
        problem = (
            f"{current.degraded} The task then raised {summary(raised)}. Put "
            "back what is lacking, or import it in the task's module."
        )
    elif raised is current.branching.mistake and _could_be_undone(current):
        problem = str(raised)
    elif has_gone_astray(current) and _could_be_undone(current):
        problem = _raised_too_soon(raised)
    else:
        return None
    mismatch = current.mismatch_error(problem)
    mismatch.__cause__ = raised
    return mismatch


def stop_unless_expected(current: Pass, handling: BaseException) -> None:
    """A bug on the way back must not run the task's `except` block, which may well refund."""
    if not is_expected(current, handling) and falls_short(current):
        current.mismatch(_raised_too_soon(handling))


def is_expected(current: Pass, error: BaseException) -> bool:
    if current.raised.get(error) or isinstance(error, (WaitTimeoutError, asyncio.CancelledError)):
        return True
    members = getattr(error, "exceptions", None)  # From a `TaskGroup`.
    return isinstance(members, tuple) and all(is_expected(current, each) for each in members)


def _raised_too_soon(raised: BaseException) -> str:
    return (
        f"Replay raised {summary(raised)} before it came to where an earlier pass had got. Look "
        "for a change to the task, or for code outside steps that decides differently now."
    )


def obstacle(current: Pass, raised: BaseException | None) -> ReplayMismatchError | None:
    """For a replay that looks for undos: what has cut it short, if the deploy has."""
    cause = raised.cause if isinstance(raised, RetryTask) else raised
    if cause is None or (isinstance(cause, Interrupt) and not isinstance(cause, Unwind)):
        return None
    if current.is_past:  # It ought to end in its retry, or at least not before its last record.
        is_short = cause is raised and current.position < current.last_recorded
    else:
        is_short = falls_short(current)
    if not (is_short or _is_own(current, cause)):
        return None
    problem = str(cause).partition(THEN_RETRY)[0] if _is_own(current, cause) else summary(cause)
    if isinstance(cause, Unwind):
        key = show_key(next(reversed(current.used), ""))
        problem = f"{key!r}, which is not recorded. Put a call that is new under ctx.patched."
    mismatch = ReplayMismatchError(
        "Replay could not come to every step that has an undo, so none has run. Mend the code, "
        f"then call executions.cancel({current.claim.id!r}). It stopped at: {problem}",
        execution_id=current.claim.id,
    )
    mismatch.__cause__ = None if isinstance(cause, Unwind) else cause
    return mismatch


def class_is_always_late(current: Pass, key: str) -> ReplayMismatchError:
    return current.mismatch_error(
        f"The class of the error of {show_key(key)!r} is made anew on each pass, after the error "
        "has been raised, so no `except` can name it. Make its owner, such as a boto3 session, at "
        "module level, or catch a base class.",
        key,
    )


def _is_own(current: Pass, error: BaseException) -> bool:
    return isinstance(error, ReplayMismatchError) and error.execution_id == current.claim.id


def _could_be_undone(current: Pass) -> bool:
    """With nothing at stake, the error itself says more than a mismatch would."""
    return current.claim.parent_id is not None or any(step.undoable for step in current.history)
