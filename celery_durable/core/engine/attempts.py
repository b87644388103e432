"""Running a step's function until its outcome is recorded."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, NamedTuple

from celery_durable.core.durations import Deadline, to_micros
from celery_durable.core.engine import timeouts
from celery_durable.core.engine.replay import Pass
from celery_durable.core.interrupts import ClaimLost, Conflict, Suspend
from celery_durable.core.keys import show_key
from celery_durable.core.logs import logger
from celery_durable.core.records import Park, Record
from celery_durable.core.retries import RetryPolicy, pause_after
from celery_durable.core.states import Status, StepStatus
from celery_durable.core.values import codec
from celery_durable.core.values.failures import decode_failure, encode_failure
from celery_durable.errors import (
    LimitExceededError,
    SerializationError,
    StoreUnavailableError,
    UsageError,
)

_MOST_CONFLICTS = 10


class Call(NamedTuple):
    """A step's function, and how to run it."""

    fn: Callable[..., Any]
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    retry: RetryPolicy | None = None
    timeout: float | None = None
    #: Opens a transaction. What it gives, if anything, is the function's first argument.
    scope: Callable[[], AbstractContextManager[Any]] | None = None


class Attempt(NamedTuple):
    record: Record
    failure: Exception | None = None


def run_to_outcome(current: Pass, record: Record, call: Call) -> Attempt:
    """Attempt a step until it has an outcome. A backoff ends the pass."""
    done = Attempt(record)
    while done.record.status == StepStatus.RETRYING:
        if backing_off(current, done.record):
            park_for(current, done.record)
        current.go_live(side_effect=True)
        done = conclude(current, attempt(current, done.record, call), call)
    return done


def backing_off(current: Pass, record: Record) -> bool:
    return record.deadline is not None and record.deadline > current.claim.now


def park_for(current: Pass, record: Record) -> None:
    current.go_live()
    park = Park(Status.RETRYING, None, Deadline(at=record.deadline))
    current.stop(Suspend(park, decode_failure(record.error or "", record.key)))


def attempt(current: Pass, record: Record, call: Call) -> Attempt:
    """Run the function once. Only a transactional step is recorded here."""
    record = record._replace(attempts=record.attempts + 1, deadline=None)
    try:
        run = _commit_together if call.scope else _invoke
        return Attempt(run(current, record, call))
    except StoreUnavailableError as outage:
        current.stop(ClaimLost(str(outage)))
    except Exception as failure:
        if isinstance(failure, current.host.signals) and not current.undoing:
            raise
        error = encode_failure(failure, current.store.policy.max_value_bytes)
        return Attempt(record._replace(status=StepStatus.FAILED, error=error), failure)


def conclude(current: Pass, done: Attempt, call: Call) -> Attempt:
    """Record an attempt, with its backoff if there is to be another."""
    record, failure = done
    # A result that cannot be stored means that the function did its work: never repeat that.
    if failure and not isinstance(failure, (SerializationError, LimitExceededError)):
        pause = pause_after(call.retry, record.attempts - record.spent, failure)
        if pause is not None:
            current.call(current.store.confirm)
            deadline = current.claim.now + to_micros(pause)
            record = record._replace(status=StepStatus.RETRYING, deadline=deadline)
    if failure is None and call.scope:
        current.keep(record)
    else:
        current.save(record)
    current.host.recorded(record)
    return Attempt(record, failure)


def _invoke(current: Pass, record: Record, call: Call, *first: Any) -> Record:
    fn = current.host.stand_in(record.key, call.fn)
    if call.scope is current.host.atomic and inspect.iscoroutinefunction(fn):
        raise UsageError(
            "ctx.atomic cannot run a coroutine function: Django's async ORM writes on another "
            "connection, outside the transaction. Make it a plain `def`."
        )
    with current.inside(record.key):
        bound = functools.partial(fn, *first, *call.args, **call.kwargs)
        value = timeouts.call(bound, show_key(record.key), call.timeout)
    limit = current.store.policy.max_value_bytes
    result = codec.encode(value, what="result", limit=limit, hint=codec.ReturnOf(call.fn))
    return record._replace(status=StepStatus.COMPLETED, result=result, error=None)


def _commit_together(current: Pass, record: Record, call: Call) -> Record:
    assert call.scope is not None
    conflicts = 0
    while True:
        try:
            with call.scope() as connection:
                done = _invoke(current, record, call, *(() if connection is None else [connection]))
                # Last, so that the execution is locked only for the moment of the commit.
                current.call(current.store.record, done)
        except Exception as error:
            # It may have committed all the same: the reply was lost, or a hook after it raised.
            found = current.call(current.store.recorded, record.key)
            if found and found.status == StepStatus.COMPLETED:
                logger.warning(
                    "Step %r committed, but then this was raised: %r",
                    record.key,
                    error,
                    extra={"key": record.key},
                )
                return found
            if not isinstance(error, (Conflict, StoreUnavailableError)):
                raise
            conflicts += 1
            if conflicts == _MOST_CONFLICTS:
                raise (error.args[0] if isinstance(error, Conflict) else error) from None
        else:
            return done
