"""Running a step's function until its outcome is recorded."""

from __future__ import annotations

import functools
import inspect
import random
import re
import sys
import time
from contextlib import ExitStack
from typing import Any

from celery_durable.core.durations import Deadline, to_micros
from celery_durable.core.engine import permits, refusals, timeouts
from celery_durable.core.engine.hooks import Attempt, Call, enter_all
from celery_durable.core.engine.output.spool import Run
from celery_durable.core.engine.replay import Pass
from celery_durable.core.interrupts import ClaimLost, Conflict, StoreRefused, Suspend
from celery_durable.core.keys import show_key, undo_key
from celery_durable.core.logs import logger
from celery_durable.core.records import Park, Record
from celery_durable.core.retries import pause_after
from celery_durable.core.states import Status, StepStatus
from celery_durable.core.values.annotations import ReturnOf
from celery_durable.errors import (
    LimitExceededError,
    ReplayMismatchError,
    SerializationError,
    StoreUnavailableError,
    UsageError,
)

_MOST_CONFLICTS = 10
_LATER_SECONDS = 5
#: How each version of Python refuses `await`, `async with` and `async for`.
_NOT_ASYNC = re.compile(r"in 'await' expr|can't be awaited|asynchronous context|__a(enter|iter)__")


def run_to_outcome(current: Pass, record: Record, call: Call) -> Attempt:
    """Attempt a step until it succeeds or fails for good. A backoff ends the pass."""
    attempt = Attempt(record, call)
    while attempt.record.status == StepStatus.RETRYING:
        if backing_off(current, attempt.record):
            park_for(current, attempt.record)
        if call.demands and not permits.take_for_step(current, record.key, call.demands):
            permits.park_in_line(current, record.key)
        current.before_new_work(side_effect=True)
        with begin_attempt(current, attempt):
            run_function(current, attempt, sys.exc_info()[1])
            record_attempt(current, attempt)
    return attempt


def begin_attempt(current: Pass, attempt: Attempt) -> ExitStack[Any]:
    """Count the step's next attempt, and enter the hooks around it."""
    if not (key := attempt.record.key).isascii():
        current.call(current.store.check_key, undo_key(key) if attempt.record.undoable else key)
    attempt.record = attempt.record._replace(attempts=attempt.record.attempts + 1, deadline=None)
    attempt.fn, attempt.failure = attempt.call.fn, None
    return enter_all(hook.around_step(current.claim, attempt) for hook in current.host.hooks)


def backing_off(current: Pass, record: Record) -> bool:
    return record.deadline is not None and record.deadline > current.claim.now


def park_for(current: Pass, record: Record) -> None:
    current.before_new_work()
    park = Park(Status.RETRYING, None, Deadline(at=record.deadline))
    cause = current.values.load_failure(current.text(record.error), record.key)
    current.stop(Suspend(park, cause))


def run_function(current: Pass, attempt: Attempt, handling: BaseException | None) -> None:
    """Run the function once. Only a transactional step that succeeds is recorded here.

    `handling` is what the task had caught when it called the step.
    """
    began = time.monotonic()
    try:
        attempt.record = (_commit_together if attempt.call.scope else _invoke)(current, attempt)
    except StoreUnavailableError as error:
        if error.fault == "contention" and attempt.call.fn is current.host.cancel:
            _try_later(current, attempt.record, error)
        if error.fault != "refusal":
            current.stop(ClaimLost(str(error)))
        _cut_short(current, attempt, error)
    except StoreRefused as refused:
        _cut_short(current, attempt, refused.error)
    except BaseException as failure:
        steers = isinstance(failure, current.host.control_flow) and not current.undoing
        if steers or not current.is_failure(failure):
            raise
        record = attempt.record._replace(status=StepStatus.FAILED, duration=_since(began))
        attempt.record = record._replace(error=current.values.dump_step_failure(failure, handling))
        attempt.failure = failure


def _since(began: float) -> int:
    return to_micros(time.monotonic() - began)


def _cut_short(current: Pass, attempt: Attempt, refusal: StoreUnavailableError) -> None:
    """The store has refused a start or a send of the function's, or its transaction's record."""
    if not current.undoing:
        current.claim.unsaved.append(attempt.record)
        current.stop(StoreRefused(refusal))
    # Nobody retries an execution that is ending, so the undo is held as for a fault of the deploy.
    current.stopped, execution_id = None, current.claim.id
    attempt.failure = ReplayMismatchError(
        f"{refusal} Then call executions.cancel({execution_id!r}), which runs this undo again.",
        execution_id=execution_id,
        by_the_store=True,
    )
    text = current.values.dump_failure(attempt.failure)
    attempt.record = attempt.record._replace(status=StepStatus.FAILED, error=text)


def record_attempt(current: Pass, attempt: Attempt) -> None:
    """Record an attempt, with its backoff if there is to be another."""
    call, failure = attempt.call, attempt.failure
    if failure is None and call.scope:
        current.keep(attempt.record)
        if call.demands:
            current.call(current.store.give_back, [attempt.record.key])
        return
    try:
        if failure is not None and _may_be_repeated(failure):
            _plan_next(current, attempt, failure)
        _save(current, attempt)
    except StoreRefused:
        current.claim.unsaved.append(attempt.record)
        raise


def _may_be_repeated(failure: BaseException) -> bool:
    """A result that cannot be stored means that the function did its work: never repeat that."""
    if isinstance(failure, ReplayMismatchError):
        return not failure.by_the_store
    return not isinstance(failure, (SerializationError, LimitExceededError))


def _plan_next(current: Pass, attempt: Attempt, failure: BaseException) -> None:
    record = attempt.record
    pause = pause_after(attempt.call.retry, record.attempts - record.spent, failure)
    if pause is not None:
        try:
            current.call(current.store.confirm)  # For the time.
        finally:
            deadline = current.claim.now + to_micros(pause)
            attempt.record = record._replace(status=StepStatus.RETRYING, deadline=deadline)


def _save(current: Pass, attempt: Attempt) -> None:
    """A failure that is too large for the server is cut, as one is that is too large for us."""
    stopped = current.stopped
    try:
        current.save(attempt.record)
    except StoreRefused as refused:
        if attempt.failure is None or not refusals.is_too_long(refused.error, attempt.record.error):
            raise
        if current.stopped is refused:
            current.stopped = stopped
        error = current.values.dump_failure(attempt.failure, refusals.SHORT_FAILURE)
        attempt.record = attempt.record._replace(error=error)
        current.save(attempt.record)


def _invoke(current: Pass, attempt: Attempt, *first: Any) -> Record:
    record, call, fn = attempt.record, attempt.call, attempt.fn
    if call.scope is current.host.atomic and inspect.iscoroutinefunction(fn):
        raise UsageError(
            "ctx.atomic cannot run a coroutine function: Django's async ORM writes on another "
            "connection, outside the transaction. Make it a plain `def`."
        )
    began = time.monotonic()
    with current.inside(Run(record.key, record.attempts, call.scope is not None)):
        bound = functools.partial(fn, *first, *call.args, **call.kwargs)
        try:
            value = timeouts.call(bound, show_key(record.key), call.timeout, current.host)
        except (TypeError, AttributeError) as error:
            if first and not isinstance(error, UsageError) and _NOT_ASYNC.search(str(error)):
                raise UsageError(
                    f"{error}. ctx.transaction gives its function a blocking Connection, even in "
                    "an async task. Make the function a plain `def`, and use the connection "
                    "without `await` or `async`."
                ) from error
            raise
    duration = _since(began)
    result = current.values.dump(value, "result", ReturnOf(call.fn))
    return record._replace(
        status=StepStatus.COMPLETED, result=result, error=None, duration=duration
    )


def _commit_together(current: Pass, attempt: Attempt) -> Record:
    """Run the function and record it in one transaction, again if another one was in the way."""
    record, call = attempt.record, attempt.call
    assert call.scope is not None
    conflicts = 0
    while True:
        has_begun = False
        try:
            with current.store.transaction_turn(), call.scope() as connection:
                has_begun = True
                done = _invoke(current, attempt, *(() if connection is None else [connection]))
                # Last, so that the execution is locked only for the moment of the commit.
                current.call(current.store.record, done)
                current.call(lambda _: current.output.save_in_transaction())
        except Exception as error:
            # It may have committed all the same: the reply was lost, or a hook after it raised.
            found = current.call(current.store.recorded, record.key)
            if found and found.status == StepStatus.COMPLETED:
                message = "Step %r committed, but then this was raised: %r"
                logger.warning(message, record.key, error, extra={"key": record.key})
                return found
            is_passing = isinstance(error, StoreUnavailableError) and error.fault != "refusal"
            if not (is_passing or isinstance(error, Conflict)):
                raise
            conflicts += 1
            if conflicts == _MOST_CONFLICTS:
                if is_passing and not has_begun:
                    _try_later(current, record, error)
                raise (error.args[0] if isinstance(error, Conflict) else error) from None
            # Rivals that all tried again at once would meet again.
            time.sleep(random.uniform(0, min(0.005 * 2**conflicts, 1)))
        else:
            return done


def _try_later(current: Pass, record: Record, error: Exception) -> None:
    """For a step that has done nothing, while the store answers but has no connection or lock free.

    Giving the claim up would count as a death, and a few of those undo the execution.
    """
    message = "Step %r cannot run yet, and will try again: %s"
    logger.warning(message, show_key(record.key), error, extra={"key": show_key(record.key)})
    until = Deadline(after=to_micros(_LATER_SECONDS))
    current.stop(Suspend(Park(Status.RETRYING, None, until), error))
