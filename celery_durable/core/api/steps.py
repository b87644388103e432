"""The four ways to run a step."""

from __future__ import annotations

from collections.abc import Callable, Coroutine, Mapping
from typing import Any, Concatenate, ParamSpec, TypeVar, overload

from celery_durable.core.durations import Duration, parse_duration
from celery_durable.core.engine.attempts import Attempt, Call, run_to_outcome
from celery_durable.core.engine.parallel import run_side_by_side
from celery_durable.core.engine.replay import Pass
from celery_durable.core.names import brief
from celery_durable.core.records import Record
from celery_durable.core.retries import RetryPolicy
from celery_durable.core.states import Kind, StepStatus
from celery_durable.core.values import codec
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
    ) -> None:
        if not (retry is None or isinstance(retry, RetryPolicy)):
            raise UsageError(f"retry must be a RetryPolicy(attempts=...), not {brief(retry)}.")
        if not (undo is None or callable(undo)):
            raise UsageError(f"undo must be a function of the step's result, not {brief(undo)}.")
        self._pass = current
        self._retry = retry
        self._timeout = None if timeout is None else parse_duration(timeout, "timeout")
        self._undo = undo
        if self._timeout == 0:
            raise UsageError("A step's timeout must be longer than zero. For no limit, pass None.")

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
        """Run `fn` until its outcome is recorded. Later passes get that outcome."""
        plain = type(key) is str and self._undo is None and callable(fn)
        if plain and (result := self._pass.replay_step(key)) is not None:
            return codec.decode(result, hint=codec.ReturnOf(fn))
        return self._run(key, Call(fn, args, kwargs, self._retry, self._timeout))

    def transaction(
        self, key: str, fn: Callable[Concatenate[Any, P], T], /, *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """A step whose writes commit with its checkpoint. `fn` first gets a `Connection`."""
        scope = self._pass.store.step_transaction
        result: T = self._run(key, Call(fn, args, kwargs, self._retry, self._timeout, scope))
        return result

    def atomic(self, key: str, fn: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """A step whose writes through Django's ORM commit with its checkpoint."""
        scope = self._pass.host.atomic
        result: T = self._run(key, Call(fn, args, kwargs, self._retry, self._timeout, scope))
        return result

    def parallel(
        self, steps: Mapping[str, Callable[[], Coroutine[Any, Any, T] | T]], /
    ) -> dict[str, T]:
        """Run steps side by side. Once all have an outcome, raises the first failure, if any."""
        if not isinstance(steps, Mapping):
            raise UsageError('ctx.parallel takes a dict of functions: {"key": lambda: fn(arg)}.')
        calls = {key: Call(fn, (), {}, self._retry, self._timeout) for key, fn in steps.items()}
        done = {key: Attempt(self._enter(key, call)) for key, call in calls.items()}
        try:
            run_side_by_side(self._pass, calls, done)
        finally:
            for key, step in done.items():
                self._remember_undo(step.record, calls[key])
        if failed := [key for key, step in done.items() if step.record.result is None]:
            self._pass.raise_failure(*done[failed[0]], also=failed)
        return {key: self._outcome(step, calls[key]) for key, step in done.items()}

    def _run(self, key: str, call: Call) -> Any:
        done = run_to_outcome(self._pass, self._enter(key, call), call)
        self._remember_undo(done.record, call)
        return self._outcome(done, call)

    def _enter(self, key: str, call: Call) -> Record:
        if not callable(call.fn):
            raise UsageError(
                f"Step {brief(key)} needs a function, but got {brief(call.fn)}. Pass the function "
                "and its arguments without calling it: ctx.step(key, fn, arg)."
            )
        kind = Kind.TRANSACTION if call.scope else Kind.STEP
        key, record = self._pass.enter(key, kind)
        if record is None or record.status == StepStatus.RETRYING:
            record = record or self._pass.draft(key, kind, StepStatus.RETRYING)
            record = record._replace(undoable=self._undo is not None)
        return record

    def _remember_undo(self, record: Record, call: Call) -> None:
        if self._undo is not None and record.result is not None:
            result = codec.decode(record.result, hint=codec.ReturnOf(call.fn))
            # Undoing ORM writes is exactly once too. A `transaction` has no connection to give.
            scope = call.scope if call.scope is self._pass.host.atomic else None
            self._pass.undos[record.key] = Call(self._undo, (result,), {}, call.retry, None, scope)

    def _outcome(self, done: Attempt, call: Call) -> Any:
        if done.record.result is None:
            self._pass.raise_failure(done.record, done.failure)
        return codec.decode(done.record.result, hint=codec.ReturnOf(call.fn))
