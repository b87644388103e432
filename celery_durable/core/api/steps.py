"""The four ways to run a step."""

from __future__ import annotations

from collections.abc import Callable, Coroutine, Mapping
from typing import Any, Concatenate, NoReturn, ParamSpec, TypeVar, overload

from celery_durable.core.durations import Duration, parse_duration
from celery_durable.core.engine import permits, recall
from celery_durable.core.engine.attempts import run_to_outcome
from celery_durable.core.engine.hooks import Attempt, Call
from celery_durable.core.engine.parallel import run_side_by_side
from celery_durable.core.engine.replay import Pass
from celery_durable.core.engine.undos import ReadLater
from celery_durable.core.limits import Limits, as_list
from celery_durable.core.names import brief
from celery_durable.core.records import LeftOut, Record
from celery_durable.core.retries import RetryPolicy
from celery_durable.core.states import Kind, StepStatus
from celery_durable.core.values.annotations import ReturnOf
from celery_durable.errors import UsageError

P = ParamSpec("P")
T = TypeVar("T")


class Steps:
    """What `ctx.options(...)` gives."""

    def __init__(
        self,
        current: Pass,
        retry: RetryPolicy | None = None,
        timeout: Duration | None = None,
        undo: Callable[[Any], object] | None = None,
        limit: Limits | None = None,
    ) -> None:
        if not (retry is None or isinstance(retry, RetryPolicy)):
            raise UsageError(f"retry must be a RetryPolicy(attempts=...), not {brief(retry)}.")
        if not (undo is None or callable(undo)):
            raise UsageError(f"undo must be a function of the step's result, not {brief(undo)}.")
        self._pass = current
        self._retry = retry
        self._timeout = timeout
        self._undo = undo
        self._limits = () if limit is None else as_list(limit)
        # One that is worked out from the clock may have run out since its step was recorded.
        if timeout is not None and not len(current.history):
            self._seconds()

    @overload
    def step(
        self,
        key: str,
        fn: Callable[P, Coroutine[Any, Any, T]],
        /,
        *args: P.args,
        **kwargs: P.kwargs,
    ) -> T: ...
    @overload
    def step(self, key: str, fn: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T: ...
    def step(self, key: str, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        """Run `fn` until its outcome is recorded. Later passes get that outcome.

        `fn` may be `async def`. If it then fails or times out, the asyncio tasks that it started
        are cancelled, and have two seconds to clean up. If it succeeds they are left alone, but may
        stand still until the next async step. Each worker thread has one event loop, and a gevent
        worker has one in all. Django's async ORM has a connection for each loop, which is closed
        after the step if it is broken or past `CONN_MAX_AGE`.

        A failure is raised on every pass with the same class, arguments, attributes and chain:

        - A class that is made at run time, as botocore's are, is caught by its name and its bases.
          One that is not loaded comes as a `StepError` that its loaded bases also catch.
        - An httpx or requests `response` keeps its status, headers and body, but no cookie and no
          request header. Any other attribute that is not data keeps its text and numbers.
        - In the chain, text that is named like a secret is masked, and a context hidden by `from
          None` keeps only its class. The traceback has only your frames.
        - `asyncio.CancelledError` and `SystemExit` are failures too. Celery sees them as
          `StepError`.
        """
        return self._run(key, fn, args, kwargs)

    def transaction(
        self, key: str, fn: Callable[Concatenate[Any, P], T], /, *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """A step whose writes commit with its checkpoint. `fn` first gets a `Connection`.

        `fn` must not commit or roll back. If it raises, its writes are rolled back and the
        exception is recorded. It may be called again after a crash, a deadlock or a serialization
        failure.

        The connection has the database's isolation level, which `fn` cannot change, and
        `durable_database_timeout` does not cover its SQL. Whatever `fn` sets, such as a role or a
        `search_path`, ends with the step, as do temporary tables and advisory locks. On MySQL and
        SQLite, that takes a new connection for each step.
        """
        result: T = self._run(key, fn, args, kwargs, self._pass.store.step_transaction)
        return result

    def atomic(self, key: str, fn: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """A step whose writes through Django's ORM commit with its checkpoint."""
        result: T = self._run(key, fn, args, kwargs, self._pass.host.atomic)
        return result

    def parallel(
        self, steps: Mapping[str, Callable[[], Coroutine[Any, Any, T] | T]], /
    ) -> dict[str, T]:
        """Run steps side by side. Once all have an outcome, raises the first failure, if any.

        Up to 32 run at once: plain functions in threads, and coroutines on the task's event loop,
        where one that blocks holds up the others. The first failure is the first in the order
        given.
        """
        if not isinstance(steps, Mapping):
            raise UsageError('ctx.parallel takes a dict of functions: {"key": lambda: fn(arg)}.')
        attempts = {
            key: self._attempt(self._enter(key, fn, Kind.STEP), Call(fn, (), {}))
            for key, fn in steps.items()
        }
        try:
            if self._pass.branching.run_steps:
                self._pass.branching.run_steps(attempts.values())
            else:
                run_side_by_side(self._pass, attempts.values())
        finally:
            for attempt in attempts.values():
                self._remember_undo(attempt)
        if failed := [key for key, attempt in attempts.items() if attempt.record.result is None]:
            self._raise([attempts[key] for key in failed])
        results = {}
        for key in list(attempts):  # Each text goes as its value comes.
            attempt = attempts.pop(key)
            results[key] = self._result(attempt.record, attempt.call.fn)
        return results

    def _run(self, key: str, fn: Any, args: Any, kwargs: Any, scope: Any = None) -> Any:
        record = self._enter(key, fn, Kind.TRANSACTION if scope else Kind.STEP)
        if record.result is None or self._undo is not None:
            attempt = self._attempt(record, Call(fn, args, kwargs, scope=scope))
            if self._pass.branching.run_steps:
                self._pass.branching.run_steps([attempt])
            else:
                attempt = run_to_outcome(self._pass, record, attempt.call)
            self._remember_undo(attempt)
            if (record := attempt.record).result is None:
                self._raise([attempt])
        return self._result(record, fn)

    def _enter(self, key: str, fn: object, kind: Kind) -> Record:
        """The step's record. One that has yet to succeed or fail for good is `RETRYING`."""
        if not callable(fn):
            raise UsageError(
                f"Step {brief(key)} needs a function, but got {brief(fn)}. Pass the function "
                "and its arguments without calling it: ctx.step(key, fn, arg)."
            )
        key, record = self._pass.enter(key, kind)
        if record is None:
            return self._pass.draft(key, kind, StepStatus.RETRYING, undoable=self._undo is not None)
        # An async body closes a step that is cancelled before it starts.
        if record.result is None and record.status in (StepStatus.RETRYING, StepStatus.CLOSED):
            return record._replace(status=StepStatus.RETRYING, undoable=self._undo is not None)
        if record.undoable and self._undo is None and record.result is not None:
            self._pass.removed_undos.append(key)
        return record

    def _attempt(self, record: Record, call: Call) -> Attempt:
        runs = record.status == StepStatus.RETRYING and not self._pass.claim.ending
        if self._limits and record.status == StepStatus.RETRYING:
            call = call._replace(demands=permits.demands_in(self._pass, self._limits))
            permits.refuse_wait_for_itself(self._pass, call.demands, record.key)
        if self._retry is not None or self._timeout is not None:
            call = call._replace(retry=self._retry, timeout=self._seconds() if runs else None)
        return Attempt(record, call)

    def _seconds(self) -> float | None:
        seconds = None if self._timeout is None else parse_duration(self._timeout, "timeout")
        if seconds == 0:
            raise UsageError("A step's timeout must be longer than zero. For no limit, pass None.")
        return seconds

    def _raise(self, failed: list[Attempt]) -> NoReturn:
        keys = [attempt.record.key for attempt in failed]
        self._pass.raised.throw(self._first_failure(failed), keys, len(self._pass.used))

    def _first_failure(self, failed: list[Attempt]) -> BaseException:
        """The first pass too gets the recorded failure, so it sees just what replays will."""
        record, original = failed[0].record, failed[0].failure
        for attempt in failed:  # Its traceback holds the attempt, and a cycle is freed late.
            attempt.failure = None
        failure = recall.failure(self._pass, record, own=True, is_new=original is not None)
        return failure if original is None else failure.with_traceback(original.__traceback__)

    def _remember_undo(self, attempt: Attempt) -> None:
        call = attempt.call
        record = self._pass.history.get(attempt.record.key)  # Only what is recorded is undone.
        if self._undo is not None and record and record.result is not None:
            # Read even if it is not kept, so that replay stops at one that has become unreadable.
            result = self._result(attempt.record, call.fn)
            if isinstance(record.result, LeftOut):
                result = ReadLater(ReturnOf(call.fn).resolve())
            # Undoing ORM writes is exactly once too. A `transaction` has no connection to give.
            scope = call.scope if call.scope is self._pass.host.atomic else None
            undo = Call(self._undo, (result,), {}, call.retry, None, scope)
            self._pass.undos[record.key] = undo._replace(
                in_task=self._pass.host.as_here(),
                demands=permits.demands_again(self._pass, self._limits, record.key),
                around=dict(self._pass.permits),
            )

    def _result(self, record: Record, fn: object) -> Any:
        return recall.value(self._pass, recall.Source.of(self._pass, record), ReturnOf(fn))
