"""What a task or a loop is waiting for. asyncio has no public way to tell."""

from __future__ import annotations

import asyncio
import gc
import inspect
import sys
from collections.abc import Iterator
from contextvars import Context
from types import AsyncGeneratorType, CoroutineType, FrameType, GeneratorType
from typing import Any

_LINKS = {CoroutineType: "cr_", GeneratorType: "gi_", AsyncGeneratorType: "ag_"}
_AWAITED = {"cr_": "cr_await", "gi_": "gi_yieldfrom", "ag_": "ag_await"}
#: Where a task waits for other tasks: a module, and its functions if not all of them do.
_AMONG_TASKS: dict[str, tuple[str, ...] | None] = {
    "asyncio.locks": None,
    "asyncio.queues": None,
    "asyncio.taskgroups": None,
    "asyncio.tasks": ("_wait", "wait_for", "_cancel_and_wait"),
    "anyio._backends._asyncio": ("__aexit__", "start", "acquire", "acquire_on_behalf_of"),
}
#: The modules whose timers end a wait. The others of asyncio's are for its transports.
_CLOCKS = (
    *(f"asyncio.{name}" for name in ("timeouts", "tasks", "futures", "locks", "queues")),
    "anyio",
    "async_timeout",
)
#: Since Python 3.13 it is an iterator's `__init__`.
_ARGUMENTS = {"as_completed": "fs", "__init__": "aws"}


def ready(loop: Any) -> list[Context]:
    """The contexts of the callbacks that the loop is about to run."""
    return [handle._context for handle in tuple(loop._ready) if not handle.cancelled()]


def timers(loop: Any) -> Iterator[Context]:
    """Those of its timers that will wake or cancel a task, unlike a client's housekeeping."""
    for handle in tuple(loop._scheduled):
        callback = handle._callback
        module = getattr(callback, "__module__", None) or type(callback).__module__
        is_clock = module.startswith(_CLOCKS) or asyncio.isfuture(getattr(callback, "__self__", 0))
        if is_clock and not handle.cancelled():
            yield handle._context


def sleeps(loop: Any, longer_than: float) -> Iterator[Context]:
    """Those of the calls of `asyncio.sleep` that have more seconds than this to go."""
    for handle in tuple(loop._scheduled):
        is_sleep = getattr(handle._callback, "__name__", "") == "_set_result_unless_cancelled"
        if is_sleep and handle.when() - loop.time() > longer_than:
            yield handle._context


def sockets(loop: Any) -> Iterator[Context]:
    """Those of the callbacks that wait for a file descriptor."""
    watched = loop._selector.get_map().values() if hasattr(loop._selector, "get_map") else ()
    return (handle._context for key in watched for handle in key.data if handle is not None)


def awaited_future(task: Any) -> asyncio.Future[Any] | None:
    """None if the task is about to run."""
    future: asyncio.Future[Any] | None = task._fut_waiter
    return None if future is None or future.done() else future


def frames(coroutine: object) -> list[FrameType]:
    """From a task's own function to the innermost one that is awaiting."""
    found: list[FrameType] = []
    link: Any = coroutine
    while link is not None and not asyncio.isfuture(link):
        if prefix := next((each for kind, each in _LINKS.items() if type(link) is kind), None):
            found += filter(None, [getattr(link, prefix + "frame")])
            link = getattr(link, _AWAITED[prefix])
        else:  # A wrapper, such as what `async for` awaits, which does not show its generator.
            link = next((each for each in gc.get_referents(link) if type(each) in _LINKS), None)
    return found


def futures_behind(coroutine: object, future: asyncio.Future[Any]) -> list[asyncio.Future[Any]]:
    """What it really waits for. None at all in a lock, a queue, a task group or the like."""
    unseen: list[Any] = [future]
    if stack := frames(coroutine):
        frame, name = stack[-1], stack[-1].f_code.co_name
        names = _AMONG_TASKS.get(frame.f_globals.get("__name__", ""), ())
        if names is None or name in names:
            given = frame.f_locals
            unseen = list(given["fs"]) if name == "_wait" else [given.get("fut")]
            unseen = unseen if name in ("_wait", "wait_for") else []
    found = []
    while unseen:
        if not (each := unseen.pop()).done():
            parts = getattr(each, "_children", None) or _shielded_by(each)  # The first is `gather`.
            unseen += parts
            found += [] if parts else [each]
    return found


def is_at_a_lock(coroutine: object) -> bool:
    """Or at a semaphore, a condition or a queue."""
    stack = frames(coroutine)
    module = stack[-1].f_globals.get("__name__", "") if stack else ""
    is_anyios = module.startswith("anyio.") and stack[-1].f_code.co_name.startswith("acquire")
    return is_anyios or module in ("asyncio.locks", "asyncio.queues")


def argument_of_as_completed() -> object:
    """For a task factory: what `as_completed` was given, if that is making the task."""
    frame: FrameType | None = sys._getframe()
    while frame is not None:
        module, name = frame.f_globals.get("__name__", ""), frame.f_code.co_name
        if module == "asyncio.tasks" and name in _ARGUMENTS:
            return frame.f_locals.get(_ARGUMENTS[name])
        frame = frame.f_back if module.startswith(("asyncio.", "celery_durable.")) else None
    return None


def as_coroutine_function(fn: Any) -> Any:
    """So that decorators and `mock.create_autospec` know that what it returns is to be awaited."""
    if sys.version_info >= (3, 12):
        return inspect.markcoroutinefunction(fn)
    fn._is_coroutine = vars(asyncio.coroutines)["_is_coroutine"]
    return fn


def is_bare(future: Any) -> bool:
    """Whether it is no task, and no thread is known to be behind it."""
    names = (getattr(callback, "__qualname__", "") for callback, _ in future._callbacks or ())
    is_tied = any(name.startswith("_chain_future") for name in names)
    return type(future) is asyncio.Future and not is_tied


def _shielded_by(future: Any) -> list[asyncio.Future[Any]]:
    for callback, _ in future._callbacks or ():
        if getattr(callback, "__qualname__", "") == "shield.<locals>._outer_done_callback":
            return [
                callback.__closure__[callback.__code__.co_freevars.index("inner")].cell_contents
            ]
    return []
