"""`aio.result`."""

from __future__ import annotations

import time
from collections.abc import Collection
from typing import Any, NamedTuple

from celery import exceptions, states

from celery_durable.backends.reads.executions import get_execution
from celery_durable.backends.store import SqlStore
from celery_durable.core.durations import Duration, parse_duration
from celery_durable.core.states import Status
from celery_durable.core.values.boundary import by_known_class
from celery_durable.errors import (
    ExecutionCancelledError,
    ExecutionNotFoundError,
    StepError,
    UsageError,
    WaitTimeoutError,
)
from celery_durable.runtime.async_calls.started import Started
from celery_durable.runtime.client.waiting import await_for, look_for_ends, poll_for
from celery_durable.runtime.off_loop import in_thread
from celery_durable.runtime.runtime import Runtime


class ResultTimeoutError(WaitTimeoutError, exceptions.TimeoutError):  # type: ignore[misc]
    """Also what `AsyncResult.get` raises, so that code which has moved from there catches it."""


class ResultCancelledError(ExecutionCancelledError, exceptions.TaskRevokedError):  # type: ignore[misc]
    """Likewise."""


class _Outcome(NamedTuple):
    value: Any = None
    error: BaseException | None = None
    has_ended: bool = True


async def result(runtime: Runtime, started: Started, timeout: Duration | None) -> Any:
    seconds = None if timeout is None else parse_duration(timeout, "timeout")
    began = time.monotonic()

    def left() -> float | None:
        return None if seconds is None else max(began + seconds - time.monotonic(), 0)

    async def value_of(one: Started) -> Any:
        if one.members is not None:
            return [await value_of(member) for member in one.members]
        # An execution may be retried between its end and our reading it.
        while outcome := await in_thread(lambda: _look_at(runtime.store, one)) or await poll_for(
            runtime, _look, one, left(), about=one.id
        ):
            if isinstance(outcome.error, (WaitTimeoutError, exceptions.TimeoutError)):
                raise _as_failure(one.id, outcome.error) from outcome.error
            if outcome.error is not None:
                raise outcome.error
            if outcome.has_ended:
                return outcome.value
            wait = await_for(runtime, look_for_ends, one.id, left(), about=one.id, hurry=True)
            if await wait is None:
                break
        raise ResultTimeoutError(
            f"{one.id!r} has not ended within {seconds:g} s. If it is an execution, "
            "executions.explain says what it is waiting for."
        )

    return await value_of(started)


def _as_failure(task_id: str, timeout: BaseException) -> StepError:
    """Raised as it is, the task's own timeout would tell the caller that it is still running."""
    kind = type(timeout)
    return StepError(
        f"{task_id!r} has failed with {kind.__name__}: {timeout}",
        key=getattr(timeout, "key", None),
        error_type=f"{kind.__module__}.{kind.__qualname__}",
    )


def _look(store: SqlStore, asked: Collection[Started]) -> dict[Started, _Outcome]:
    return {each: outcome for each in asked if (outcome := _look_at(store, each))}


def _look_at(store: SqlStore, started: Started) -> _Outcome | None:
    """None while there is neither an execution nor a result, and one may yet come."""
    if store.in_transaction():
        raise UsageError(
            "aio.result was called inside an open transaction, whose starts and sends no worker "
            "can see yet. Await it after the commit, or outside aio.using() and atomic()."
        )
    if outcome := _own_outcome(store, started):
        return outcome
    if started.is_unreadable:
        raise UsageError(
            f"{started.id!r} is a plain task, whose result only a result_backend could keep. Set "
            "one and do not ignore the result, or make the task durable."
        )
    while started.parent is not None:
        started = started.parent
        if earlier := _own_outcome(store, started):
            return earlier if earlier.error is not None else None
    return None


def _own_outcome(store: SqlStore, started: Started) -> _Outcome | None:
    try:
        row = get_execution(store, started.id)
    except ExecutionNotFoundError:
        if started.is_stored_at_once:
            raise
        return _in_the_backend(started)
    if row.ended_at is None:
        return _Outcome(has_ended=False)
    if row.status == Status.COMPLETED:
        return _Outcome(store.values.load_to_show(row.result))
    error = store.values.load_failure(row.error)
    if row.status == Status.CANCELLED:
        reason = getattr(error, "reason", None)
        error = ResultCancelledError(str(error), execution_id=started.id, reason=reason)
    # One such as SystemExit would stop the caller's loop.
    return _Outcome(error=error if isinstance(error, Exception) else by_known_class(error))


def _in_the_backend(started: Started) -> _Outcome | None:
    found = None if started.find is None else started.find()
    if found is None or not found.ready():
        return None
    if found.state == states.SUCCESS:
        return _Outcome(found.result)
    error = found.result
    return _Outcome(error=error if isinstance(error, Exception) else by_known_class(error))
