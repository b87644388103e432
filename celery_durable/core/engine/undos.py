"""Undoing the steps of an execution that fails or is cancelled."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, NamedTuple, NoReturn

from celery_durable.core import concealing
from celery_durable.core.engine import permits, recall
from celery_durable.core.engine.attempts import run_to_outcome
from celery_durable.core.engine.hooks import Attempt, Call
from celery_durable.core.engine.replay import THEN_RETRY, Pass
from celery_durable.core.keys import undo_key
from celery_durable.core.logs import logger
from celery_durable.core.records import Record
from celery_durable.core.states import Kind, StepStatus
from celery_durable.errors import ReplayMismatchError


class ReadLater(NamedTuple):
    """An undo's argument, in the place of a result that the history has left out."""

    annotation: Any


def missed_undos(current: Pass) -> list[str]:
    """The steps that were recorded with an undo, which replay has not come to."""
    done = (record for record in current.history if record.undoable and record.result is not None)
    return [record.key for record in done if record.key not in current.undos]


def hold_all(current: Pass, mismatch: ReplayMismatchError) -> None:
    """Run none, since some cannot be found. A cancel runs them once the code is mended."""
    logger.error("The undos of %r are held back: %s", current.claim.id, mismatch)
    error = current.values.dump_failure(mismatch)
    for key in [*missed_undos(current), *current.undos]:
        if (record := _record_for(current, key)).status == StepStatus.RETRYING:
            current.save(record._replace(status=StepStatus.FAILED, error=error))


def _record_for(current: Pass, key: str) -> Record:
    own_key = undo_key(key)
    return current.history.get(own_key) or current.draft(own_key, Kind.UNDO, StepStatus.RETRYING)


def undo_all(current: Pass, deaths: str | None = None) -> None:
    """Newest first, each as a step of its own. One that fails is recorded, and the rest run.

    If the next undo keeps killing its process, `deaths` is the error that it fails with.
    """
    current.begin_undoing()
    current.permits = {}
    missed = [(key, _stand_in(current, key)) for key in missed_undos(current)]
    for key, call in [*missed, *reversed(current.undos.items())]:
        record = _record_for(current, key)
        if deaths and record.status == StepStatus.RETRYING:
            logger.error("Undoing step %r of %r keeps killing its process.", key, current.claim.id)
            record = current.save(record._replace(status=StepStatus.FAILED, error=deaths))
            current.claim.recoveries, deaths = 0, None
        if record.status == StepStatus.RETRYING and call.around is not None:
            permits.step_out_to(current, record.key, call.around)
        in_task = call.in_task or current.host.in_task
        done = in_task(functools.partial(_undo, current, key, record, call))
        if done.failure is not None:
            error = current.values.describe_failure(current.text(done.record.error))
            message = "Undoing step %r of %r failed: %r"
            told = concealing.private(str(error), f"{error.type}: {concealing.HIDDEN}")
            logger.error(message, key, current.claim.id, told, extra={"key": key})
            done.failure = None  # Its traceback holds the attempt, and with that the result.


def _undo(current: Pass, key: str, record: Record, call: Call) -> Attempt:
    [given] = call.args
    if isinstance(given, ReadLater) and record.status == StepStatus.RETRYING:
        source = recall.Source.of(current, current.history[key])
        try:
            call = call._replace(args=(recall.value(current, source, given.annotation),))
        except ReplayMismatchError as unreadable:  # A type's decoder may have stopped working.
            current.begin_undoing()
            call = Call(_unreadable, (current.claim.id, unreadable), {})
    return run_to_outcome(current, record, call._replace(fn=without_result(call.fn)))


def _unreadable(execution_id: str, error: ReplayMismatchError) -> NoReturn:
    raise ReplayMismatchError(
        f"{str(error).partition(THEN_RETRY)[0]} Then call executions.cancel({execution_id!r}).",
        key=error.key,
        execution_id=execution_id,
    )


def without_result(undo: Callable[..., Any]) -> Callable[..., Any]:
    """Nobody reads an undo's result, so one that cannot be stored must not make it a failure."""

    async def finish(awaitable: Any) -> None:
        await awaitable

    return lambda *args: finish(value) if hasattr(value := undo(*args), "__await__") else None


def _stand_in(current: Pass, key: str) -> Call:
    is_removed = key in current.removed_undos
    why = "the code no longer gives it one" if is_removed else "replay did not reach it"
    return Call(functools.partial(_unknown, why), (key,), {})


def _unknown(why: str, key: str) -> None:
    raise ReplayMismatchError(
        f"Step {key!r} was recorded with an undo, but {why}, so that function is unknown. Undo its "
        "work by hand.",
        key=key,
    )
