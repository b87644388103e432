"""Undoing the steps of an execution that fails or is cancelled."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from celery_durable.core.engine.attempts import run_to_outcome
from celery_durable.core.engine.hooks import Call
from celery_durable.core.engine.replay import Pass
from celery_durable.core.keys import undo_key
from celery_durable.core.logs import logger
from celery_durable.core.states import Kind, StepStatus
from celery_durable.errors import ReplayMismatchError


def undo_all(current: Pass, deaths: str | None = None) -> None:
    """Newest first, each as a step of its own. One that fails is recorded, and the rest run.

    If the next undo keeps killing its process, `deaths` is the error that it fails with.
    """
    current.begin_undoing()
    missed = [
        (record.key, Call(_unreachable, (record.key,), {}))
        for record in current.history
        if record.undoable and record.result is not None and record.key not in current.undos
    ]
    for key, call in [*missed, *reversed(current.undos.items())]:
        own_key = undo_key(key)
        record = current.history.get(own_key) or current.draft(
            own_key, Kind.UNDO, StepStatus.RETRYING
        )
        if deaths and record.status == StepStatus.RETRYING:
            logger.error("Undoing step %r of %r keeps killing its process.", key, current.claim.id)
            record = current.save(record._replace(status=StepStatus.FAILED, error=deaths))
            current.claim.recoveries, deaths = 0, None
        undo = call._replace(fn=without_result(call.fn))
        in_task = call.in_task or current.host.in_task
        done = in_task(functools.partial(run_to_outcome, current, record, undo))
        if done.failure is not None:
            error = current.values.describe_failure(done.record.error)
            message = "Undoing step %r of %r failed: %r"
            logger.error(message, key, current.claim.id, str(error), extra={"key": key})


def without_result(undo: Callable[..., Any]) -> Callable[..., Any]:
    """Nobody reads an undo's result, so one that cannot be stored must not make it a failure."""

    async def finish(awaitable: Any) -> None:
        await awaitable

    return lambda *args: finish(value) if hasattr(value := undo(*args), "__await__") else None


def _unreachable(key: str) -> None:
    raise ReplayMismatchError(
        f"Step {key!r} was recorded with an undo, but replay did not reach it, so that function is "
        "unknown. Undo its work by hand.",
        key=key,
    )
