"""Running a step until its outcome is recorded."""

from __future__ import annotations

import asyncio
import inspect
from collections.abc import Awaitable, Callable
from contextlib import AbstractContextManager
from typing import Any

from celery_durable.core import codec
from celery_durable.core.failures import encode_failure
from celery_durable.core.interrupts import ClaimLost, Conflict
from celery_durable.core.logs import logger
from celery_durable.core.names import brief
from celery_durable.core.records import Record
from celery_durable.core.replay import Pass
from celery_durable.core.states import Kind, StepStatus
from celery_durable.errors import StoreUnavailableError, UsageError

#: Opens a transaction for a step. What it gives, if anything, is the function's first argument.
Scope = Callable[[], AbstractContextManager[Any]]
_MOST_CONFLICTS = 10


def run_step(
    current: Pass,
    key: object,
    fn: Callable[..., Any],
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
    scope: Scope | None = None,
) -> Any:
    if not callable(fn):
        raise UsageError(
            f"Step {brief(key)} needs a function, but got {brief(fn)}. Pass the function and its "
            "arguments without calling it: ctx.step(key, fn, arg)."
        )
    kind = Kind.TRANSACTION if scope else Kind.STEP
    key, record = current.enter(key, kind)
    failure = None
    if record is None or record.status == StepStatus.RETRYING:
        current.go_live(side_effect=True)
        record = record or current.draft(key, kind, StepStatus.RETRYING)
        record = record._replace(attempts=record.attempts + 1)
        try:
            if scope:
                record = _commit_together(current, record, scope, fn, args, kwargs)
            else:
                record = _invoke(current, record, fn, args, kwargs)
        except current.host.signals:
            raise
        except StoreUnavailableError as outage:
            current.stop(ClaimLost(str(outage)))
        except Exception as raised:
            failure, limit = raised, current.store.policy.max_value_bytes
            record = record._replace(status=StepStatus.FAILED, error=encode_failure(raised, limit))
        current.keep(record) if scope and not failure else current.save(record)
    if record.result is None:
        current.raise_failure(record, failure)
    return codec.decode(record.result, hint=codec.ReturnOf(fn))


def _invoke(
    current: Pass,
    record: Record,
    fn: Callable[..., Any],
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
) -> Record:
    current.step = record.key
    try:
        value = fn(*args, **kwargs)
        if inspect.isawaitable(value):
            value = asyncio.run(_await(value))
    finally:
        current.step = None
    limit = current.store.policy.max_value_bytes
    result = codec.encode(value, what="result", limit=limit, hint=codec.ReturnOf(fn))
    return record._replace(status=StepStatus.COMPLETED, result=result, error=None)


def _commit_together(
    current: Pass,
    record: Record,
    scope: Scope,
    fn: Callable[..., Any],
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
) -> Record:
    conflicts = 0
    while True:
        try:
            with scope() as connection:
                given = args if connection is None else (connection, *args)
                done = _invoke(current, record, fn, given, kwargs)
                # Last, so that the execution is locked only for the moment of the commit.
                current.call(current.store.record, done)
        except Exception as error:
            # It may have committed all the same: the reply was lost, or a hook after it raised.
            found = current.call(current.store.recorded, record.key)
            if found and found.status == StepStatus.COMPLETED:
                logger.warning("Step %r committed, but then this was raised: %r", record.key, error)
                return found
            if not isinstance(error, (Conflict, StoreUnavailableError)):
                raise
            conflicts += 1
            if conflicts == _MOST_CONFLICTS:
                raise (error.args[0] if isinstance(error, Conflict) else error) from None
        else:
            return done


async def _await(awaitable: Awaitable[Any]) -> Any:
    return await awaitable
