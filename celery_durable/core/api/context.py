"""The `ctx` that a durable task receives."""

from __future__ import annotations

import logging
import time
from collections.abc import Callable, Iterable, Mapping
from datetime import datetime
from functools import cached_property
from typing import Any, Generic, Literal, NoReturn, overload

from typing_extensions import ParamSpec, TypeVar

from celery_durable.core import labels
from celery_durable.core.api import emits, groups, replies
from celery_durable.core.api.children import Child
from celery_durable.core.api.handles import Awaitable, Cancellation, Stream, Subscription
from celery_durable.core.api.logger import PassLogger
from celery_durable.core.api.maps import map_children
from celery_durable.core.api.permits import Permit
from celery_durable.core.api.steps import Steps
from celery_durable.core.api.types import AllArguments, Gives, Startable
from celery_durable.core.api.waits import Timeout, outcome_or_park, parse_interest, parse_timeout
from celery_durable.core.durations import Duration, parse_duration, to_datetime
from celery_durable.core.engine.labels import set_labels
from celery_durable.core.engine.tries import was_here_before
from celery_durable.core.events import Event, EventType, RawPayload, make_envelope
from celery_durable.core.interrupts import ContinueAsNew
from celery_durable.core.keys import check_key, derive, id_for_key
from celery_durable.core.limits import Limits
from celery_durable.core.records import Interest, Record
from celery_durable.core.retries import RetryPolicy
from celery_durable.core.states import Kind, StepStatus

# The default types the payload of an event that is given by its name.
T = TypeVar("T", default=Any)
H = TypeVar("H", bound=Awaitable)
#: As a bound, it is no context from which an inline `ctx.start` is inferred to give `object`.
AnyHandle = TypeVar("AnyHandle", bound=Gives[object])
# The arguments of `continue_as_new`. With a bare `Context` they are not checked.
P = ParamSpec("P", default=...)

#: However often a step looks at `cancelled`, the store is asked at most this often.
_CANCEL_POLL_SECONDS = 0.2


class Context(Steps, Generic[P]):
    """Checkpoints for one execution. Replay goes by key, so each call needs a key of its own.

    `Context[int, str]` has a type checker check the arguments of `continue_as_new` by position, and
    `Context[[]]` says that there are none. mypy compares them with the function's parameters only
    if there are as many.

    `ctx` works only in the task's own thread, and not inside an open `atomic()` or `using` block.
    Inside a step, only `idempotency_key`, `emit`, `set_progress`, `label` and the attributes are
    available.
    """

    _cancel_polled = 0.0

    @property
    def execution_id(self) -> str:
        """The Celery task id."""
        return self._pass.claim.id

    @property
    def history_size(self) -> int:
        """How many keys are recorded up to this point: the same here on every pass."""
        return len(self._pass.used)

    @cached_property
    def logger(self) -> logging.LoggerAdapter[logging.Logger]:
        """A logger that is quiet during replay."""
        return PassLogger(self._pass)

    @property
    def cancelled(self) -> bool:
        """For a long step to poll: whether the execution has been cancelled."""
        current = self._pass
        if (
            not current.claim.ending
            and time.monotonic() - self._cancel_polled > _CANCEL_POLL_SECONDS
        ):
            self._cancel_polled = time.monotonic()
            current.call(current.store.peek)
        # A replay that only collects undos must take the path that the first pass took.
        return current.claim.ending == "cancelled" and (
            current.step is not None or not current.behind
        )

    def options(
        self,
        retry: RetryPolicy | None = None,
        timeout: Duration | None = None,
        undo: Callable[[Any], object] | None = None,
        limit: Limits | None = None,
    ) -> Steps:
        """`step`, `transaction`, `atomic` and `parallel`, with these options.

        Keep the result in a variable to share the options between steps.

        `retry` parks the execution between attempts. A step whose result cannot be stored is not
        retried, because it has done its work.

        `timeout` limits each attempt, and `retry` treats its `StepTimeoutError` like any other
        exception. A coroutine is cancelled on any pool. Prefork, solo and gevent workers also
        interrupt a plain function, or a coroutine that blocks. Code that blocks in a thread (the
        threads pool, `asyncio.to_thread`, `parallel`) gets the error when it returns, and its
        result is dropped.

        `undo(result)` runs if the execution fails or is cancelled, under the step's `retry` and
        without its `timeout`. It has what its step had active, such as a tenant, even if that
        `with` block has ended. A step that only an earlier try came to is undone too. An undo that
        fails is shown as its step's `error`.
        """
        return Steps(self._pass, retry, timeout, undo, limit)

    def acquire(self, key: str, limit: Limits, *, timeout: Timeout = None) -> Permit:
        """Wait for a permit, and hold it across waits: `with ctx.acquire(key, limit):`."""
        return Permit(self._pass, key, limit, timeout)

    def sleep(self, key: str, duration_or_datetime: Duration | datetime) -> None:
        """Park until a time that is fixed when this call is first reached.

        To wait until a moment, pass that datetime. A duration that is already negative is refused
        in the first pass, and later counts as zero.
        """
        until = parse_timeout(self._pass, self._recorded(key), duration_or_datetime, "sleep")
        key, record = self._pass.enter(key, Kind.SLEEP)
        record = record or self._pass.draft(key, Kind.SLEEP, StepStatus.SLEEPING)
        outcome_or_park(self._pass, record, until)

    def subscribe(
        self,
        key: str,
        event: str | EventType[T],
        *,
        filter: Mapping[str, Any] | None = None,
        lookback: Duration | None = None,
        addressed_only: bool = False,
    ) -> Subscription[T]:
        """Register for an event and keep running, so that even an instant reply is kept.

        `lookback` also admits the broadcasts sent within that time before this call. The database
        searches the window once, within `durable_database_timeout`. A filter's key that has dots of
        its own goes in a nested dict: `{"labels": {"app.example/name": "web"}}`. A missing field
        fails every test but `"$exists": False`.
        """
        interest = parse_interest(self._pass, event, filter, lookback, addressed_only)
        return Subscription(self._pass, key, event, interest)

    def wait_for_event(
        self,
        key: str,
        event: str | EventType[T],
        *,
        timeout: Timeout = None,
        filter: Mapping[str, Any] | None = None,
        lookback: Duration | None = None,
        addressed_only: bool = False,
    ) -> Event[T]:
        """Subscribe and wait. Gives the event, or raises `WaitTimeoutError`."""
        wanted = parse_interest(self._pass, event, filter, lookback, addressed_only)
        return self._open_timed(key, event, wanted, timeout)._wait_at_once(timeout)

    def _open_timed(
        self, key: str, event: str | EventType[T], wanted: Interest, timeout: Timeout
    ) -> Subscription[T]:
        until = parse_timeout(self._pass, self._recorded(key), timeout)
        return Subscription(self._pass, key, event, wanted._replace(timeout=until))

    def listen(
        self,
        key: str,
        event: str | EventType[T],
        *,
        filter: Mapping[str, Any] | None = None,
        lookback: Duration | None = None,
        addressed_only: bool = False,
    ) -> Stream[T]:
        """Like `subscribe`, but keeps every match."""
        interest = parse_interest(self._pass, event, filter, lookback, addressed_only)
        return Stream(self._pass, key, event, interest)

    def cancel_on(
        self,
        key: str,
        event: str | EventType[Any],
        *,
        filter: Mapping[str, Any] | None = None,
        lookback: Duration | None = None,
        addressed_only: bool = False,
    ) -> Cancellation:
        """A match cancels this execution, until the handle is closed."""
        interest = parse_interest(self._pass, event, filter, lookback, addressed_only)
        return Cancellation(self._pass, key, interest)

    def start(self, key: str, signature: Startable[T, AllArguments]) -> Child[T]:
        """Start a task, given as `task.s(...)`, as a child of this execution.

        A canvas is refused: call a chain's tasks in turn, and use `map` for a group. A plain Celery
        task runs inside an execution of its own, listed under its name, and keeps its queue, time
        limits, hooks and retries.

        A retry of the parent clears the child's failure, and the same child goes on after the
        backoff. A `wait_any` or `wait_all` that the failure decided is open again, with a new
        timeout; in `wait_all`, the failure of every child is cleared. Only `executions.retry`
        resumes a child that was cancelled, and not one that the parent cancelled itself.
        """
        return Child(self._pass, key, signature)

    def call(
        self,
        key: str,
        signature: Startable[T, AllArguments],
        *,
        timeout: Timeout = None,
    ) -> T:
        """Start a child, and give its result or raise its error."""
        return self._start_timed(key, signature, timeout).wait(timeout)

    def _start_timed(
        self, key: str, signature: Startable[T, AllArguments], timeout: Timeout
    ) -> Child[T]:
        until = parse_timeout(self._pass, self._recorded(key), timeout)
        return Child(self._pass, key, signature, until)

    @overload
    def map(
        self,
        key: str,
        signatures: Iterable[Startable[T, AllArguments]],
        *,
        concurrency: int | None = None,
        return_exceptions: Literal[False] = False,
    ) -> list[T]: ...
    @overload
    def map(
        self,
        key: str,
        signatures: Iterable[Startable[T, AllArguments]],
        *,
        concurrency: int | None = None,
        return_exceptions: bool,
    ) -> list[T | BaseException]: ...
    def map(
        self,
        key: str,
        signatures: Iterable[Any],
        *,
        concurrency: int | None = None,
        return_exceptions: bool = False,
    ) -> list[Any]:
        """Run children, at most `concurrency` at a time, and give their results in order.

        Every signature is checked before the first child starts, and all results are in memory
        together. Each end starts the next child without waking the parent.

        - If a child fails or is cancelled, the others are cancelled and its error is raised. With
          `return_exceptions`, the error takes its result's place and the others go on.
        - If a deploy stops a child, the parent stops too. None is cancelled, and no more start
          until the parent is retried.
        - If the parent is retried for a child's error, failed and cancelled children go on, within
          `concurrency`. Completed ones keep their results.
        - A child that waits for its turn has no execution yet, so `executions.get` and `cancel` do
          not know its `task_id`. Its `countdown` counts from this call, and takes a place once its
          turn has come.
        - Replay may give the signatures in another order. More, fewer or a shifted list is a
          `ReplayMismatchError`.
        """
        return map_children(self._pass, key, signatures, concurrency, return_exceptions)

    def wait_any(self, key: str, handles: Iterable[H], *, timeout: Timeout = None) -> H:
        """Give the handle that was ready first. The others stay usable.

        A timeout settles only this call's key, and leaves every handle open. For many handles
        prefer `wait_all`, which wakes the task once, where a loop of `wait_any` replays it for
        each.
        """
        return groups.wait_any(self._pass, key, handles, timeout)

    # Children of mixed types in one list are `Child[object]`, whose results would be of no use.
    @overload
    def wait_all(
        self, key: str, handles: Iterable[AnyHandle], *, timeout: Timeout = None
    ) -> list[Any]: ...
    @overload
    def wait_all(
        self, key: str, handles: Iterable[Gives[T]], *, timeout: Timeout = None
    ) -> list[T]: ...
    @overload
    def wait_all(
        self, key: str, handles: Iterable[Awaitable], *, timeout: Timeout = None
    ) -> list[Any]: ...
    def wait_all(self, key: str, handles: Iterable[Any], *, timeout: Timeout = None) -> list[Any]:
        """Give the handles' outcomes in their order, or raise the first failure."""
        return groups.wait_all(self._pass, key, handles, timeout)

    @overload
    def send_event(
        self, key: str, event: str | EventType[T], payload: T | RawPayload, *, to: object = None
    ) -> None: ...
    @overload
    def send_event(
        self, key: str, event: str | EventType[T | None], *, to: object = None
    ) -> None: ...
    def send_event(
        self, key: str, event: str | EventType[Any], payload: object = None, *, to: object = None
    ) -> None:
        """Send an event exactly once."""
        current = self._pass
        key, record = current.enter(key, Kind.SEND)
        if record is None:
            send_id = id_for_key(current.claim, derive(key, "send"))
            to = current.host.recipient(to)
            envelope = make_envelope(current.values, event, payload, to, None, send_id=send_id)
            current.before_new_work(side_effect=True)
            envelope = current.host.with_context(envelope)
            record = current.draft(key, Kind.SEND, StepStatus.COMPLETED, result="null")
            current.call(current.store.record_and_send, record, envelope)
            current.keep(record)

    def reply(
        self, key: str, event: Event[Any], value: object = None, *, error: Exception | None = None
    ) -> None:
        """Answer an event exactly once: whoever asked gets the value, or has the error raised."""
        replies.reply(self._pass, key, event, value, error)

    def now(self, key: str) -> datetime:
        """The store's time when this call was first reached."""
        current = self._pass
        key, record = current.enter(key, Kind.NOW)
        if record is None:
            current.call(current.store.peek)
            current.before_new_work()
            result = current.values.dump(to_datetime(current.claim.now), "time")
            record = current.save(current.draft(key, Kind.NOW, StepStatus.COMPLETED, result=result))
        moment: datetime = current.values.load(current.text(record.result))
        return moment

    def patched(self, key: str) -> bool:
        """False in executions that passed this point under older code, else True.

        The answer is recorded, and may be asked for again under the same key.
        """
        current = self._pass
        key, record = current.enter(key, Kind.PATCH, again=True)
        if record is None:
            if current.behind and current.claim.ending:
                return False
            old = was_here_before(current)
            current.before_new_work(is_catch_up=True)
            record = current.draft(
                key, Kind.PATCH, StepStatus.COMPLETED, result=current.values.dump(not old, "patch")
            )
            record = current.save(record._replace(position=current.position) if old else record)
        return bool(current.values.load(current.text(record.result)))

    def continue_as_new(self, *args: P.args, **kwargs: P.kwargs) -> NoReturn:
        """Start over with these arguments, an empty history and the same id.

        Idempotency keys and children's ids are new afterwards. The inbox stays. Open streams, open
        `cancel_on` handles and subscriptions with an unread event are carried over by key, with no
        gap; a call with another event or filter drops what its key carried.
        """
        current = self._pass
        current.check_caller()
        fresh = current.host.continuation(args, kwargs)
        current.before_new_work()
        current.stop(ContinueAsNew(fresh))

    def set_progress(self, value: object) -> None:
        """Show a value in `executions.get`, the command line and the dashboard."""
        current = self._pass
        text = current.values.dump(value, "progress", losses=[])
        if current.step is None:
            current.check_caller()
        if current.step is not None or not current.replaying:
            current.call(current.store.set_progress, text)

    def label(self, /, **values: object) -> None:
        """Set labels, by which `executions.list` finds this execution. Also from a step.

        A value is text, a number, a UUID or the like, or a list of those. It replaces the old one,
        also after `continue_as_new`, and other labels stay. Replay changes no label that is set.
        """
        current = self._pass
        if current.step is None:
            current.check_caller()
        set_labels(current, labels.given(current.values, values))

    def emit(self, value: object) -> None:
        """Add a value to the output that `executions.follow` gives, from the body or a step."""
        emits.emit(self._pass, value)

    def idempotency_key(self, key: str) -> str:
        """A token for outside APIs that is the same on every pass.

        Give it the key of this task's step that uses it. It then stays the same even when a
        parent's retry starts this execution again, unless that step was undone.
        So in a loop, name the step for what is paid, not for its place.
        """
        name = check_key(key)
        return id_for_key(self._pass.claim, name, self._pass.kept_tokens.get(name))

    def retry(
        self,
        exc: BaseException | None = None,
        countdown: Duration | None = None,
        max_retries: int | None = None,
    ) -> BaseException:
        """Celery's retry: `raise ctx.retry(...)`. Recorded steps do not run again.

        Only the failures in the exception's chain are cleared, so call it in the `except` block or
        pass `exc`. A failure counts as handled, and stays, if its `except` block completed a step
        and was then cut short by a step's failure, a timeout or a bug.
        """
        self._pass.check_caller()
        seconds = None if countdown is None else parse_duration(countdown, "countdown")
        return self._pass.host.retry(exc=exc, countdown=seconds, max_retries=max_retries)

    def _recorded(self, key: str) -> Record | None:
        self._pass.check_caller()
        return self._pass.history.get(check_key(key))
