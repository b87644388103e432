"""What a task or a loop is waiting for. asyncio has no public way to tell."""

from __future__ import annotations

import asyncio
import gc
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
        if not handle.cancelled() and module.startswith(("asyncio", "anyio", "async_timeout")):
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


def waits_for_tasks(coroutine: object, future: Any) -> bool:
    """Whether it is in `gather`, `shield`, a lock, a queue, a task group or the like."""
    if stands_for_tasks(future):
        return True
    if not (stack := frames(coroutine)):
        return False
    names = _AMONG_TASKS.get(stack[-1].f_globals.get("__name__", ""), ())
    return names is None or stack[-1].f_code.co_name in names


def argument_of_as_completed() -> object:
    """For a task factory: what `as_completed` was given, if that is making the task."""
    frame: FrameType | None = sys._getframe()
    while frame is not None:
        module, name = frame.f_globals.get("__name__", ""), frame.f_code.co_name
        if module == "asyncio.tasks" and name in _ARGUMENTS:
            return frame.f_locals.get(_ARGUMENTS[name])
        frame = frame.f_back if module.startswith(("asyncio.", "celery_durable.")) else None
    return None


def stands_for_tasks(future: Any) -> bool:
    """Whether it is what `gather` or `shield` has returned."""
    callbacks = (callback for callback, _ in future._callbacks or ())
    return hasattr(future, "_children") or any(map(_is_shields, callbacks))


def given_to_wait(coroutine: object) -> list[asyncio.Future[Any]]:
    """The futures of the `asyncio.wait` that it is in, if any."""
    stack = frames(coroutine)
    is_in_wait = len(stack) > 1 and stack[-2].f_code is asyncio.wait.__code__
    return list(stack[-1].f_locals.get("fs", ())) if is_in_wait else []


def _is_shields(callback: object) -> bool:
    return getattr(callback, "__qualname__", "").startswith("shield.<locals>")
