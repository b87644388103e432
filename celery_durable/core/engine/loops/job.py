"""A step's coroutine on a shared loop, with the tasks and threads that it starts.

A task runs in turns, from one `await` that suspends it to the next.
"""

from __future__ import annotations

import asyncio
import functools
import inspect
import math
import time
from collections.abc import Awaitable, Callable, Coroutine, Generator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import nullcontext, suppress
from contextvars import ContextVar, copy_context
from types import FrameType
from typing import Any

from celery_durable.core.engine.alarms import Expired, interrupting
from celery_durable.core.engine.surroundings import Surroundings

#: How long a turn may go on past the timeout, in the hope of an `await` to cancel it at.
GRACE_SECONDS = 0.1
#: How long cancelled tasks have to clean up, before they are closed.
CLEANUP_SECONDS = 2.0
#: A longer turn has kept the other steps waiting, which does not count against their timeouts.
_LONG_TURN_SECONDS = 0.02

Turn = Callable[[], Any]

owner: ContextVar[Job | None] = ContextVar("celery_durable_job", default=None)


class Job:
    """It works by callbacks: a task of its own could be cancelled or awaited by the step."""

    def __init__(
        self,
        loop: asyncio.AbstractEventLoop,
        peers: set[Job],
        awaitable: Awaitable[Any],
        seconds: float,
        surroundings: Surroundings,
    ) -> None:
        #: Settled once it has succeeded, or has failed and left nothing running.
        self.over: Future[None] = Future()
        #: Takes each turn in the caller's place, if that is not where the loop runs.
        self.relay: Callable[[Turn], Any] | None = None
        self.surroundings = surroundings
        #: For a step of an async body: that body's job.
        self.parent = owner.get()
        self._loop, self._peers = loop, peers
        self._awaitable: Awaitable[Any] | None = awaitable
        self._root: asyncio.Task[Any] | None = None
        self._tasks: set[asyncio.Task[Any]] = set()
        self._cancelled: set[asyncio.Task[Any]] = set()
        self._pool: ThreadPoolExecutor | None = None
        self._calls: set[Future[Any]] = set()
        self._in_turn: Coroutine[Any, Any, Any] | None = None
        self._timer: asyncio.TimerHandle | None = None
        #: What asyncio would not hand to the caller as it is.
        self._exit: BaseException | None = None
        self._cancellation: BaseException | None = None
        #: Its clock begins at `start`, and stands still while it is held up.
        self._began = time.monotonic()
        self._seconds = seconds
        self._close_at = math.inf
        self._late = self._unwanted = self._closing = False

    @property
    def stopping(self) -> bool:
        return self._close_at != math.inf

    def start(self) -> None:
        """The loop calls this, in a copy of the caller's context."""
        owner.set(self)
        self._began = time.monotonic()
        self._root = self.adopt(self._main())
        self._review()

    def outcome(self) -> Any:
        self.parent = None
        root, self._root = self._root, None  # A client's connection may keep this job for long.
        if self._exit is not None:
            raise self._exit
        if root is None or not root.done():  # It awaits something that cannot be cancelled.
            raise Expired
        if self._cancellation is not None and not self._late:
            raise self._cancellation
        try:
            value = root.result()
        except (asyncio.CancelledError, asyncio.TimeoutError):
            if not self._late:
                raise
        else:
            if not self._late:
                return value
        raise Expired

    def cancel(self) -> None:
        """If it is stopping already, it cleans up no further."""
        self._unwanted = True
        if self.stopping:
            self._close_at = min(self._close_at, self._clock())
            self._calls.clear()
        self._review_soon()

    def interrupt(self, error: BaseException) -> None:
        """Cancel it, and have its caller get this error."""
        self._exit = self._exit or error
        self.cancel()

    def hold_up(self, seconds: float) -> None:
        self._began += seconds

    def is_in_users_code(self, frame: FrameType | None) -> bool:
        """Whether an exception raised here goes to the step, and leaves the loop whole."""
        module = frame.f_globals.get("__name__", "") if frame else ""
        running = getattr(self._in_turn, "cr_running", False)
        return running and not module.startswith(("asyncio.", __name__))

    def adopt(self, coroutine: Coroutine[Any, Any, Any], **options: Any) -> asyncio.Task[Any]:
        context = copy_context()
        context.run(self.surroundings.set_apart)
        task = context.run(self._new_task, _Watched(self, coroutine), **options)
        self._tasks.add(task)
        task.add_done_callback(self._task_ended)
        return task

    def _new_task(self, coroutine: Coroutine[Any, Any, Any], **options: Any) -> asyncio.Task[Any]:
        return asyncio.Task(coroutine, loop=self._loop, **options)

    def submit(self, fn: Callable[[], Any]) -> Future[Any]:
        """Its threads are its own, so that no step queues behind another's blocking calls."""
        self._pool = self._pool or ThreadPoolExecutor(thread_name_prefix="celery-durable-async")
        call = self._pool.submit(fn)
        self._calls.add(call)
        call.add_done_callback(self._call_ended)
        return call

    def take_turn(self, coroutine: Coroutine[Any, Any, Any], turn: Turn, warned: bool) -> Any:
        if self._closing:
            turn = functools.partial(_close, coroutine)
        if self.over.done() or self._in_turn is not None:  # An eager task starts inside a turn.
            return turn()
        timed = functools.partial(self._timed, coroutine, turn, warned)
        return self.relay(timed) if self.relay else timed()

    async def _main(self) -> Any:
        assert self._awaitable is not None
        try:
            return await self.surroundings.await_(self._awaitable)
        except asyncio.CancelledError as error:
            self._cancellation = error
            raise

    def _timed(self, coroutine: Coroutine[Any, Any, Any], turn: Turn, warned: bool) -> Any:
        """The alarm is set only during a turn, so it cannot go off in the loop's own work."""
        began = self._clock()
        limit = max((self._close_at if warned else self._seconds) - began, 0) + GRACE_SECONDS
        alarm = limit != math.inf and interrupting(
            limit, asyncio.CancelledError, self.is_in_users_code
        )
        try:
            self._in_turn = coroutine
            with alarm or nullcontext():
                return turn()
        except (SystemExit, KeyboardInterrupt) as error:
            # These would break out of the loop, at whichever step is driving it.
            self._exit, self._unwanted = self._exit or error, True
            self._review_soon()
            raise asyncio.CancelledError from None
        finally:
            self._in_turn = None
            if (took := self._clock() - began) > _LONG_TURN_SECONDS:
                for peer in self._peers - {self}:
                    peer.hold_up(took)

    def _clock(self) -> float:
        return time.monotonic() - self._began

    def _task_ended(self, task: asyncio.Task[Any]) -> None:
        self._tasks.discard(task)
        self._cancelled.discard(task)
        if task is self._root or self.stopping:
            self._review()

    def _call_ended(self, call: Future[Any]) -> None:
        self._calls.discard(call)
        if self.stopping:
            self._review_soon()

    def _review_soon(self) -> None:
        with suppress(RuntimeError):  # The loop has been closed.
            self._loop.call_soon_threadsafe(self._review)

    def _review(self) -> None:
        root, now = self._root, self._clock()
        if root is None or self.over.done():
            return
        failed = root.done() and (root.cancelled() or root.exception() is not None)
        if not self.stopping:
            self._late = now > self._seconds
            if not (failed or self._late or self._unwanted):
                if root.done():
                    self._finish()
                else:
                    self._review_in(self._seconds - now)
                return
            self._close_at = now + CLEANUP_SECONDS
            # The coroutine first, which may want to wait for what it has started.
            self._cancel({root} & self._tasks)
        if now >= self._close_at and not self._closing:
            self._closing, self._close_at = True, now
            self._cancel(self._tasks)
        elif not self._cancelled:
            self._cancel(self._tasks)
        left = self._close_at + (GRACE_SECONDS if self._closing else 0) - now
        if self._tasks and left > 0:
            self._review_in(left)
        elif not self._calls:  # A thread cannot be stopped, and must not overlap a retry or undo.
            self._finish()

    def _cancel(self, tasks: set[asyncio.Task[Any]]) -> None:
        self._cancelled |= tasks
        for task in tasks:
            task.cancel()

    def _review_in(self, seconds: float) -> None:
        if self._timer is not None:
            self._timer.cancel()
        self._timer = None if seconds == math.inf else self._loop.call_later(seconds, self._review)

    def _finish(self) -> None:
        self._review_in(math.inf)
        if self._pool is not None:
            self._pool.shutdown(wait=False)
        unused, self._awaitable = self._awaitable, None
        if inspect.iscoroutine(unused) and inspect.getcoroutinestate(unused) == "CORO_CREATED":
            unused.close()
        self._peers.discard(self)
        self.over.set_result(None)


class _Watched(Coroutine[Any, Any, Any]):
    """A task's coroutine, whose turns go through its job."""

    def __init__(self, job: Job, coroutine: Coroutine[Any, Any, Any]) -> None:
        self._job, self._coroutine = job, coroutine
        #: Whether it has been cancelled by its job, so that what it does now is cleaning up.
        self._warned = False

    def send(self, value: Any) -> Any:
        turn = functools.partial(self._coroutine.send, value)
        return self._job.take_turn(self._coroutine, turn, self._warned)

    def throw(self, *error: Any) -> Any:
        self._warned = self._job.stopping
        turn = functools.partial(self._coroutine.throw, *error)
        return self._job.take_turn(self._coroutine, turn, self._warned)

    def close(self) -> None:
        self._coroutine.close()

    def __await__(self) -> Generator[Any, None, Any]:
        return self._coroutine.__await__()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._coroutine, name)  # anyio and debuggers look into a task's coroutine.


def is_resumption(turn: Turn) -> bool:
    """Whether its `await` is to return, and not to raise."""
    return isinstance(turn, functools.partial) and turn.func.__name__ == "send"


def _close(coroutine: Coroutine[Any, Any, Any]) -> None:
    with suppress(RuntimeError):  # It tried to await again, and will never be resumed.
        coroutine.close()
    raise asyncio.CancelledError


class _Threads(ThreadPoolExecutor):
    """The loop's default executor, which is behind `asyncio.to_thread`."""

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        call: Turn = functools.partial(fn, *args, **kwargs)
        if (job := owner.get()) is None:
            return super().submit(call)
        call = functools.partial(job.surroundings.call, call)
        return super().submit(call) if job.over.done() else job.submit(call)


def _new_task(loop: asyncio.AbstractEventLoop, coroutine: Any, **options: Any) -> Any:
    job = owner.get()
    if job is None or job.over.done() or not asyncio.iscoroutine(coroutine):
        return asyncio.Task(coroutine, loop=loop, **options)
    return job.adopt(coroutine, **options)


def new_event_loop() -> asyncio.AbstractEventLoop:
    """One that tells each job of what its coroutine starts."""
    # Not the policy's, which may be uvloop: `branches.peeking` knows only asyncio's own.
    kind = getattr(asyncio, "ProactorEventLoop", asyncio.SelectorEventLoop)
    loop: asyncio.AbstractEventLoop = kind()
    loop.set_task_factory(_new_task)
    loop.set_default_executor(_Threads(thread_name_prefix="celery-durable-async"))
    return loop
