"""Undoing the steps of an execution that fails or is cancelled."""

from __future__ import annotations

import functools
from typing import Any

from celery_durable.core.engine.attempts import Call, run_to_outcome
from celery_durable.core.engine.replay import Pass
from celery_durable.core.keys import undo_key
from celery_durable.core.logs import logger
from celery_durable.core.states import Kind, StepStatus
from celery_durable.core.values.failures import describe_failure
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
        run = functools.partial(run_to_outcome, current, record, _discarding_result(call))
        done = current.host.around(run)
        if done.failure is not None:
            error = describe_failure(done.record.error or "")
            logger.error(
                "Undoing step %r of %r failed: %r",
                key,
                current.claim.id,
                str(error),
                extra={"key": key},
            )


def _discarding_result(call: Call) -> Call:
    """Nobody reads an undo's result, so one that cannot be stored must not make it a failure."""

    async def finish(awaitable: Any) -> None:
        await awaitable

    def undo(*args: Any) -> Any:
        value = call.fn(*args)
        return finish(value) if hasattr(value, "__await__") else None

    return call._replace(fn=undo)


def _unreachable(key: str) -> None:
    raise ReplayMismatchError(
        f"Step {key!r} was recorded with an undo, but replay did not reach it, so that function is "
        "unknown. Undo its work by hand.",
        key=key,
    )
