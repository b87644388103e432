"""The handles of an `AsyncContext`. Each has the driver make the calls of its sync twin."""

from __future__ import annotations

import functools
from collections.abc import Callable
from types import TracebackType
from typing import Any, Generic, TypeVar

from typing_extensions import Self

from celery_durable.core.api.awaiting import Awaited, Calls, awaited
from celery_durable.core.api.children import Child
from celery_durable.core.api.handles import Cancellation, Handle, Stream, Subscription
from celery_durable.core.api.permits import Permit
from celery_durable.core.api.waits import Timeout
from celery_durable.core.engine.branches.requests import Work
from celery_durable.core.events import Event
from celery_durable.core.keys import derive
from celery_durable.errors import UsageError

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)


class AsyncHandle:
    _sync: Handle

    def __init__(self, calls: Calls, sync: Handle) -> None:
        self._calls, self._sync = calls, sync
        self.key = sync.key

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.key!r}>"

    @awaited
    async def close(self) -> None:
        """Take no more events, and drop any that are unread."""
        await self._calls.callers.call(Work(self._sync.close))


class AsyncCancellation(AsyncHandle):
    """Cancels the execution if its event comes before `close()`."""

    _sync: Cancellation


class AsyncAwaitable(AsyncHandle):
    """A handle that `wait_any` and `wait_all` accept."""

    async def _outcome(self, wait: Callable[[Timeout], T], timeout: Timeout) -> T:
        work = Work(functools.partial(wait, timeout), [self.key], line=self.key)
        outcome: T = await self._calls.callers.call(work)
        return outcome


class AsyncSubscription(AsyncAwaitable, Generic[T]):
    """Takes one event."""

    _sync: Subscription[T]
    _gives: Event[T]

    @awaited
    async def wait(self, timeout: Timeout = None) -> Event[T]:
        """Give the event, or raise `WaitTimeoutError`: the same outcome at every call."""
        return await self._outcome(self._sync.wait, timeout)


class AsyncStream(AsyncAwaitable, Generic[T]):
    """Takes every event."""

    _sync: Stream[T]
    _gives: Event[T]

    @awaited
    async def next(self, timeout: Timeout = None) -> Event[T]:
        """Give the next event, or raise `WaitTimeoutError`. The stream stays open either way."""
        stream = self._sync
        take = functools.partial(stream.next, timeout)
        work = Work(take, find_keys=lambda: [stream._next_key()], line=self.key)
        event: Event[T] = await self._calls.callers.call(work)
        return event


class AsyncChild(AsyncAwaitable, Generic[T_co]):
    """A task that this execution started."""

    _sync: Child[T_co]
    _gives: T_co

    @property
    def id(self) -> str:
        """Its Celery task id."""
        return self._sync.id

    @awaited
    async def wait(self, timeout: Timeout = None) -> T_co:
        """Give its result or raise its error. A timeout is final, and leaves the child running."""
        return await self._outcome(self._sync.wait, timeout)

    @awaited
    async def cancel(self, reason: str | None = None) -> bool:
        """False if it had already ended."""
        work = Work(functools.partial(self._sync.cancel, reason), [derive(self.key, "cancel")])
        return bool(await self._calls.callers.call(work))


class AsyncPermit:
    """Held across waits and crashes, until it is closed or its `async with` block is left."""

    def __init__(self, calls: Calls, sync: Permit) -> None:
        self._calls, self._sync = calls, sync
        self.key = sync.key

    def __repr__(self) -> str:
        return f"<AsyncPermit {self.key!r}>"

    @awaited
    async def close(self) -> None:
        """Let the next one in. It is harmless to call this again."""
        await self._calls.callers.call(self._work(self._sync.close))

    async def __aenter__(self) -> Self:
        await self._calls.callers.call(self._work(self._sync.__enter__))
        return self

    async def __aexit__(
        self,
        kind: type[BaseException] | None,
        raised: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        callers = self._calls.callers
        if self._sync._pass.stopped is not None or callers.branch is None:
            return  # A park unwinds the block too, but the task is still inside it.
        work = self._work(functools.partial(self._sync._leave, raised))
        if isinstance(raised, GeneratorExit):
            callers.submit(work)
        else:
            await callers.call(work)

    def _work(self, call: Callable[[], object]) -> Work:
        return Work(call, block=self.key, is_tidying=True)


class Acquiring(Awaited[AsyncPermit]):
    """What `ctx.acquire` returns. Await it, or enter it with `async with`."""

    _permit: AsyncPermit | None = None

    async def __aenter__(self) -> AsyncPermit:
        self._permit = await self
        return self._permit

    async def __aexit__(
        self,
        kind: type[BaseException] | None,
        raised: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        assert self._permit is not None
        await self._permit.__aexit__(kind, raised, traceback)

    def __enter__(self, *_: object) -> Any:
        self.close()
        raise UsageError(f"In an `async def` task, write `async with {self._call}`.")
