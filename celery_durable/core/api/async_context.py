"""The `ctx` of an `async def` task. It has the driver make the calls of a `Context`."""

from __future__ import annotations

import inspect
import itertools
import logging
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Mapping
from contextvars import ContextVar
from datetime import datetime
from functools import partial
from typing import Any, Concatenate, Generic, Literal, NoReturn, overload

from typing_extensions import ParamSpec, TypeVar

from celery_durable.core.api.async_handles import (
    Acquiring,
    AsyncAwaitable,
    AsyncCancellation,
    AsyncChild,
    AsyncHandle,
    AsyncPermit,
    AsyncStream,
    AsyncSubscription,
)
from celery_durable.core.api.awaiting import Awaited, Calls, awaited
from celery_durable.core.api.context import AnyHandle, Context, P, T
from celery_durable.core.api.steps import Steps
from celery_durable.core.api.types import AllArguments, Gives, Startable
from celery_durable.core.api.waits import Timeout, parse_interest
from celery_durable.core.durations import Duration
from celery_durable.core.engine.branches.requests import Work
from celery_durable.core.events import Event, EventType, RawPayload
from celery_durable.core.keys import check_key
from celery_durable.core.limits import Limits
from celery_durable.core.names import brief
from celery_durable.core.retries import RetryPolicy
from celery_durable.errors import UsageError

A = ParamSpec("A")
R = TypeVar("R")
H = TypeVar("H", bound=AsyncAwaitable)

_current: ContextVar[AsyncContext | None] = ContextVar("celery_durable_async", default=None)


def current() -> AsyncContext | None:
    """The `ctx` of the async task that the caller is in, perhaps inside one of its steps."""
    return _current.get()


def run(context: Context, body: Callable[[AsyncContext], Awaitable[R]]) -> R:
    calls = Calls(context._pass)

    def begin() -> Awaitable[R]:
        _current.set(ctx := AsyncContext(calls, context))
        return body(ctx)

    try:
        result: R = calls.driver.run(begin)
    except TypeError as error:
        if Awaited.__name__ in str(error):  # As from arithmetic on a call, not on its result.
            calls.check()
        raise
    calls.check()
    return result


class AsyncSteps:
    """What `ctx.options(...)` gives in an `async def` task."""

    def __init__(self, calls: Calls, sync: Steps) -> None:
        self._calls, self._sync, self._pass = calls, sync, sync._pass

    @overload
    async def step(
        self,
        key: str,
        fn: Callable[A, Coroutine[Any, Any, R]],
        /,
        *args: A.args,
        **kwargs: A.kwargs,
    ) -> R: ...
    @overload
    async def step(
        self, key: str, fn: Callable[A, R], /, *args: A.args, **kwargs: A.kwargs
    ) -> R: ...
    @awaited
    async def step(self, key: str, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        """Run `fn` until its outcome is recorded. A plain function runs in a thread.

        See `Context.step` for how a failure is recorded and raised.
        """
        if isinstance(fn, Coroutine):
            fn.close()  # The error that follows says more than Python's warning.
        call = partial(self._sync.step, key, fn, *args, **kwargs)
        return await self._wait(call, key, is_steps=True)

    @awaited
    async def transaction(
        self, key: str, fn: Callable[Concatenate[Any, A], R], /, *args: A.args, **kwargs: A.kwargs
    ) -> R:
        """A step whose writes commit with its checkpoint. `fn` gets a blocking `Connection`.

        See `Context.transaction` for what `fn` may do with it.
        """
        return await self._commit(lambda: self._sync.transaction(key, fn, *args, **kwargs), key, fn)

    @awaited
    async def atomic(self, key: str, fn: Callable[A, R], /, *args: A.args, **kwargs: A.kwargs) -> R:
        """A step whose writes through Django's ORM commit with its checkpoint.

        `fn` cannot be `async def`. Otherwise as `Context.atomic`.
        """
        return await self._commit(lambda: self._sync.atomic(key, fn, *args, **kwargs), key, fn)

    @awaited
    async def parallel(
        self, steps: Mapping[str, Callable[[], Coroutine[Any, Any, R] | R]], /
    ) -> dict[str, R]:
        """Run steps side by side. Once all have an outcome, raises the first failure, if any.

        See `Context.parallel` for the limits.
        """
        steps = dict(steps) if isinstance(steps, Mapping) else steps
        keys = steps if isinstance(steps, Mapping) else ()
        return await self._wait(lambda: self._sync.parallel(steps), *keys, is_steps=True)

    async def _commit(self, call: Callable[[], R], key: str, fn: object) -> R:
        # In another thread, a coroutine could hold the store's lock and wait for the loop.
        may_overlap = not inspect.iscoroutinefunction(fn)
        return await self._wait(call, key, is_steps=may_overlap, is_transactional=True)

    async def _wait(self, call: Callable[[], R], *keys: str, **traits: Any) -> R:
        """Make a call whose outcome is recorded under these keys. With none, it never waits."""
        work = Work(call, [check_key(key) for key in keys], **traits)
        outcome: R = await self._calls.callers.call(work)
        return outcome


class AsyncContext(AsyncSteps, Generic[P]):
    """`Context` for an `async def` task. Calls that may reach the store are awaited.

    A forgotten `await` fails the task with a `UsageError`. If there is something to undo, or the
    task is a child, it stops as at a mismatch instead.

    Branches may use `asyncio.gather`, `wait` and `as_completed` (with a list), a `TaskGroup`, or
    anyio's task groups. Each has its own context variables, Django language and tenant. They take
    turns at an `acquire`, as executions do. A park unwinds those that await `ctx` with a
    `BaseException` and cancels the others; it does not wait for a thread or another execution to
    set a shared `Event` or `Future`. If the steps of several have failed, one retry runs them all.

    `transaction` and `atomic` run in the task's own thread. Once the body has branches, a plain
    function runs in another, on a connection of its own.
    """

    _sync: Context

    @property
    def execution_id(self) -> str:
        """The Celery task id."""
        return self._sync.execution_id

    @property
    def history_size(self) -> int:
        """How many keys were used by calls that have returned: the same here on every pass."""
        return self._calls.driver.history_size

    @property
    def logger(self) -> logging.LoggerAdapter[logging.Logger]:
        """A logger that is quiet during replay."""
        return self._sync.logger

    @property
    def cancelled(self) -> bool:
        """For a long step to poll: whether the execution has been cancelled."""
        return self._sync.cancelled

    def options(
        self,
        retry: RetryPolicy | None = None,
        timeout: Duration | None = None,
        undo: Callable[[Any], object] | None = None,
        limit: Limits | None = None,
    ) -> AsyncSteps:
        """`step`, `transaction`, `atomic` and `parallel`, with these options.

        See `Context.options` for what each does.
        """
        return AsyncSteps(self._calls, self._sync.options(retry, timeout, undo, limit))

    def acquire(self, key: str, limit: Limits, *, timeout: Timeout = None) -> Acquiring:
        """Wait for a permit, and hold it across waits: `async with ctx.acquire(key, limit):`.

        If it is awaited instead, the permit is held until its `close()`. See `Context.acquire`.
        """

        async def take() -> AsyncPermit:
            call = partial(self._sync.acquire, key, limit, timeout=timeout)
            return AsyncPermit(self._calls, await self._wait(call, key, block=check_key(key)))

        return Acquiring(self._calls, take, f"ctx.acquire({brief(key)})")

    @awaited
    async def sleep(self, key: str, duration_or_datetime: Duration | datetime) -> None:
        """Wait until a time that is fixed when this call is first reached.

        Other branches go on meanwhile. See `Context.sleep` for datetimes and negative durations.
        """
        await self._wait(partial(self._sync.sleep, key, duration_or_datetime), key)

    @awaited
    async def subscribe(
        self,
        key: str,
        event: str | EventType[T],
        *,
        filter: Mapping[str, Any] | None = None,
        lookback: Duration | None = None,
        addressed_only: bool = False,
    ) -> AsyncSubscription[T]:
        """Register for an event and keep running, so that even an instant reply is kept.

        See `Context.subscribe` for `lookback` and `filter`.
        """
        call = partial(self._sync.subscribe, key, event, filter=filter, lookback=lookback)
        handle = await self._wait(partial(call, addressed_only=addressed_only))
        return AsyncSubscription(self._calls, handle)

    @awaited
    async def wait_for_event(
        self,
        key: str,
        event: str | EventType[T],
        *,
        timeout: Timeout = None,
        filter: Mapping[str, Any] | None = None,
        lookback: Duration | None = None,
        addressed_only: bool = False,
    ) -> Event[T]:
        """Subscribe and wait. Gives the event, or raises `WaitTimeoutError`.

        If its branch is cancelled, the wait closes. Otherwise as `Context.wait_for_event`.
        """
        wanted = parse_interest(self._pass, event, filter, lookback, addressed_only)
        # Apart, so that it has subscribed before a step of the same `gather` asks for the event.
        handle = await self._wait(lambda: self._sync._open_timed(key, event, wanted, timeout))

        def wait() -> Event[T]:
            handle._reopen_if_withdrawn()
            return handle._wait_at_once(timeout)

        return await self._wait(wait, key, withdraw=handle._withdraw)

    @awaited
    async def listen(
        self,
        key: str,
        event: str | EventType[T],
        *,
        filter: Mapping[str, Any] | None = None,
        lookback: Duration | None = None,
        addressed_only: bool = False,
    ) -> AsyncStream[T]:
        """Like `subscribe`, but keeps every match.

        Read each with `await stream.next()`. See `Context.listen`.
        """
        call = partial(self._sync.listen, key, event, filter=filter, lookback=lookback)
        handle = await self._wait(partial(call, addressed_only=addressed_only))
        return AsyncStream(self._calls, handle)

    @awaited
    async def cancel_on(
        self,
        key: str,
        event: str | EventType[Any],
        *,
        filter: Mapping[str, Any] | None = None,
        lookback: Duration | None = None,
        addressed_only: bool = False,
    ) -> AsyncCancellation:
        """A match cancels this execution, until the handle is closed. See `Context.cancel_on`."""
        call = partial(self._sync.cancel_on, key, event, filter=filter, lookback=lookback)
        handle = await self._wait(partial(call, addressed_only=addressed_only))
        return AsyncCancellation(self._calls, handle)

    @awaited
    async def start(self, key: str, signature: Startable[T, AllArguments]) -> AsyncChild[T]:
        """Start a task, given as `task.s(...)`, as a child of this execution.

        See `Context.start` for plain tasks, canvases and retries.
        """
        return AsyncChild(self._calls, await self._wait(lambda: self._sync.start(key, signature)))

    @awaited
    async def call(
        self, key: str, signature: Startable[T, AllArguments], *, timeout: Timeout = None
    ) -> T:
        """Start a child, and give its result or raise its error.

        If its branch is cancelled, the child goes on. Otherwise as `Context.call`.
        """
        child = await self._wait(lambda: self._sync._start_timed(key, signature, timeout))
        return await self._wait(lambda: child.wait(timeout), key)

    @overload
    async def map(
        self,
        key: str,
        signatures: Iterable[Startable[T, AllArguments]],
        *,
        concurrency: int | None = None,
        return_exceptions: Literal[False] = False,
    ) -> list[T]: ...
    @overload
    async def map(
        self,
        key: str,
        signatures: Iterable[Startable[T, AllArguments]],
        *,
        concurrency: int | None = None,
        return_exceptions: bool,
    ) -> list[T | BaseException]: ...
    @awaited
    async def map(
        self,
        key: str,
        signatures: Iterable[Any],
        *,
        concurrency: int | None = None,
        return_exceptions: bool = False,
    ) -> list[Any]:
        """Run children, at most `concurrency` at a time, and give their results in order.

        See `Context.map` for failures, retries and replay.
        """
        signatures = self._listed(signatures)
        call = partial(self._sync.map, key, signatures, concurrency=concurrency)
        return await self._wait(lambda: call(return_exceptions=return_exceptions), key)

    @awaited
    async def wait_any(self, key: str, handles: Iterable[H], *, timeout: Timeout = None) -> H:
        """Give the handle that was ready first. The others stay usable.

        See `Context.wait_any` for the timeout, and for many handles.
        """
        handles = self._listed(handles)
        members = _twins(handles)
        winner = await self._wait(lambda: self._sync.wait_any(key, members, timeout=timeout), key)
        return next(handle for handle in handles if handle._sync is winner)

    @overload
    async def wait_all(
        self, key: str, handles: Iterable[AnyHandle], *, timeout: Timeout = None
    ) -> list[Any]: ...
    @overload
    async def wait_all(
        self, key: str, handles: Iterable[Gives[T]], *, timeout: Timeout = None
    ) -> list[T]: ...
    @overload
    async def wait_all(
        self, key: str, handles: Iterable[AsyncAwaitable], *, timeout: Timeout = None
    ) -> list[Any]: ...
    @awaited
    async def wait_all(
        self, key: str, handles: Iterable[Any], *, timeout: Timeout = None
    ) -> list[Any]:
        """Give the handles' outcomes in their order, or raise the first failure.

        See `Context.wait_all`.
        """
        members = _twins(self._listed(handles))
        return await self._wait(lambda: self._sync.wait_all(key, members, timeout=timeout), key)

    @overload
    async def send_event(
        self, key: str, event: str | EventType[T], payload: T | RawPayload, *, to: object = None
    ) -> None: ...
    @overload
    async def send_event(
        self, key: str, event: str | EventType[T | None], *, to: object = None
    ) -> None: ...
    @awaited
    async def send_event(
        self, key: str, event: str | EventType[Any], payload: object = None, *, to: object = None
    ) -> None:
        """Send an event exactly once. See `Context.send_event`."""
        await self._wait(lambda: self._sync.send_event(key, event, payload, to=to))

    @awaited
    async def reply(
        self,
        key: str,
        event: Event[Any],
        value: object = None,
        *,
        error: Exception | None = None,
    ) -> None:
        """Answer an event exactly once: whoever asked gets the value, or has the error raised.

        See `Context.reply`.
        """
        await self._wait(partial(self._sync.reply, key, event, value, error=error))

    @awaited
    async def now(self, key: str) -> datetime:
        """The store's time when this call was first reached. See `Context.now`."""
        return await self._wait(partial(self._sync.now, key))

    @awaited
    async def patched(self, key: str) -> bool:
        """False in executions that passed this point under older code, else True.

        See `Context.patched` for asking again.
        """
        return await self._wait(partial(self._sync.patched, key))

    @awaited
    async def continue_as_new(self, *args: P.args, **kwargs: P.kwargs) -> NoReturn:
        """Start over with these arguments, an empty history and the same id.

        See `Context.continue_as_new` for what is carried over.
        """
        await self._wait(partial(self._sync.continue_as_new, *args, **kwargs))
        raise AssertionError("It ends the pass.")

    def set_progress(self, value: object) -> None:
        """Show a value in `executions.get`, the command line and the dashboard.

        It is not awaited. See `Context.set_progress`.
        """
        self._sync.set_progress(value)

    def label(self, /, **values: object) -> None:
        """Set labels, by which `executions.list` finds this execution. Also from a step.

        It is not awaited. See `Context.label` for the values.
        """
        self._sync.label(**values)

    def emit(self, value: object) -> None:
        """Add a value to the output that `executions.follow` gives, from the body or a step.

        It is not awaited. In a branch that others overtook while it awaited something other than
        `ctx`, it stops the execution. See `Context.emit`.
        """
        branch = self._calls.callers.branch
        if branch is not None and branch.is_overtaken:
            self._pass.mismatch(
                "ctx.emit was called after an await of something other than ctx, during which "
                "other branches went on, so replay could not tell whether it is a repeat. Move "
                "what was awaited into a step."
            )
        self._sync.emit(value)

    def idempotency_key(self, key: str) -> str:
        """A token for outside APIs that is the same on every pass.

        It is not awaited. See `Context.idempotency_key`.
        """
        return self._sync.idempotency_key(key)

    def retry(
        self,
        exc: BaseException | None = None,
        countdown: Duration | None = None,
        max_retries: int | None = None,
    ) -> BaseException:
        """Celery's retry: `raise ctx.retry(...)`. Recorded steps do not run again.

        It is not awaited. See `Context.retry` for which failures are cleared.
        """
        return self._sync.retry(exc, countdown, max_retries)

    def _listed(self, given: Iterable[R]) -> Iterable[R]:
        """A call may be made several times, and a generator can be read only once."""
        if isinstance(given, (str, bytes, Mapping)) or not isinstance(given, Iterable):
            return given  # The call refuses it.
        most = max(self._pass.store.policy.max_keys, len(self._pass.history))
        return list(itertools.islice(given, most + 1))


def _twins(handles: Any) -> Any:
    if not isinstance(handles, list):
        return handles
    if calls := [each for each in handles if isinstance(each, Awaited)]:
        for call in calls:
            call.close()
        raise UsageError(
            f"Cannot wait for {calls[0]!r}. Pass handles, each from `await ctx.subscribe(...)`, "
            "`await ctx.listen(...)` or `await ctx.start(...)`."
        )
    return [each._sync if isinstance(each, AsyncHandle) else each for each in handles]
