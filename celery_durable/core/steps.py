"""Running a step until its outcome is recorded."""

from __future__ import annotations

import asyncio
import inspect
from collections.abc import Awaitable, Callable
from typing import Any

from celery_durable.core import codec
from celery_durable.core.failures import encode_failure
from celery_durable.core.interrupts import ClaimLost
from celery_durable.core.names import brief
from celery_durable.core.records import Record
from celery_durable.core.replay import Pass
from celery_durable.core.states import Kind, StepStatus
from celery_durable.errors import StoreUnavailableError, UsageError


def run_step(
    current: Pass,
    key: object,
    fn: Callable[..., Any],
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
) -> Any:
    if not callable(fn):
        raise UsageError(
            f"Step {brief(key)} needs a function, but got {brief(fn)}. Pass the function and its "
            "arguments without calling it: ctx.step(key, fn, arg)."
        )
    key, record = current.enter(key, Kind.STEP)
    cause = None
    if record is None or record.status == StepStatus.RETRYING:
        current.go_live(side_effect=True)
        draft = record or current.draft(key, Kind.STEP, StepStatus.RETRYING)
        record, cause = _attempt(current, draft, fn, args, kwargs)
        current.save(record)
    if record.result is None:
        current.raise_failure(record, cause)
    return codec.decode(record.result, hint=codec.ReturnOf(fn))


def _attempt(
    current: Pass,
    draft: Record,
    fn: Callable[..., Any],
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
) -> tuple[Record, Exception | None]:
    limit = current.store.policy.max_value_bytes
    result = error = cause = None
    current.step = draft.key
    try:
        value = fn(*args, **kwargs)
        if inspect.isawaitable(value):
            value = asyncio.run(_await(value))
        result = codec.encode(value, what="result", limit=limit, hint=codec.ReturnOf(fn))
    except current.host.signals:
        raise
    except StoreUnavailableError as outage:
        current.stop(ClaimLost(str(outage)))
    except Exception as failure:
        error, cause = encode_failure(failure, limit), failure
    finally:
        current.step = None
    status = StepStatus.COMPLETED if cause is None else StepStatus.FAILED
    return draft._replace(
        status=status, result=result, error=error, attempts=draft.attempts + 1
    ), cause


async def _await(awaitable: Awaitable[Any]) -> Any:
    return await awaitable
