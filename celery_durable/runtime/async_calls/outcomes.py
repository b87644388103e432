"""`aio.result`."""

from __future__ import annotations

from typing import Any

from celery import exceptions

from celery_durable.backends.reads.executions import get_execution
from celery_durable.backends.store import SqlStore
from celery_durable.core.durations import Duration, parse_duration
from celery_durable.core.states import Status
from celery_durable.core.values.boundary import by_known_class
from celery_durable.errors import ExecutionCancelledError, UsageError, WaitTimeoutError
from celery_durable.runtime.client.waiting import await_for, look_for_ends
from celery_durable.runtime.off_loop import in_thread
from celery_durable.runtime.runtime import Runtime


class ResultTimeoutError(WaitTimeoutError, exceptions.TimeoutError):  # type: ignore[misc]
    """Also what `AsyncResult.get` raises, so that code which has moved from there catches it."""


class ResultCancelledError(ExecutionCancelledError, exceptions.TaskRevokedError):  # type: ignore[misc]
    """Likewise."""


async def result(runtime: Runtime, execution_id: str, timeout: Duration | None) -> Any:
    seconds = None if timeout is None else parse_duration(timeout, "timeout")
    outcome = await in_thread(lambda: _outcome(runtime.store, execution_id))
    while outcome is None:  # A retry may come between its end and our reading it.
        if (
            await await_for(
                runtime, look_for_ends, execution_id, seconds, about=execution_id, hurry=True
            )
            is None
        ):
            raise ResultTimeoutError(
                f"The execution {execution_id!r} has not ended within {seconds:g} s. "
                "executions.explain says what it is waiting for."
            )
        outcome = await in_thread(lambda: _outcome(runtime.store, execution_id))
    value, error = outcome
    if error is not None:
        raise error
    return value


def _outcome(store: SqlStore, execution_id: str) -> tuple[Any, BaseException | None] | None:
    if store.in_transaction():
        raise UsageError(
            "aio.result was called inside an open transaction, whose starts and sends no worker "
            "can see yet. Await it after the commit, outside aio.using() or atomic()."
        )
    row = get_execution(store, execution_id)
    if row.ended_at is None:
        return None
    if row.status == Status.COMPLETED:
        return store.values.load_to_show(row.result), None
    error = store.values.load_failure(row.error)
    if row.status == Status.CANCELLED:
        reason = getattr(error, "reason", None)
        return None, ResultCancelledError(str(error), execution_id=execution_id, reason=reason)
    # One such as SystemExit would stop the caller's loop.
    return None, error if isinstance(error, Exception) else by_known_class(error)
