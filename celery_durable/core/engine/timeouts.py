"""Calling a step's function under its timeout."""

from __future__ import annotations

import asyncio
import inspect
import signal
import sys
import threading
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

from celery_durable.errors import StepTimeoutError


class _Expired(BaseException):
    """Not an `Exception`, so that a retry loop inside the step does not swallow it."""


def call(fn: Callable[[], Any], key: str, seconds: float | None) -> Any:
    """Awaits what needs awaiting. Where it cannot interrupt, it raises once `fn` has returned."""
    if seconds is None:
        value = fn()
        return asyncio.run(_await(value, None)) if inspect.isawaitable(value) else value
    deadline = time.monotonic() + seconds
    try:
        with _interrupting(seconds):
            value = fn()
        if inspect.isawaitable(value):
            value = asyncio.run(_await(value, deadline - time.monotonic()))
        if time.monotonic() <= deadline:
            return value
    except _Expired:
        pass
    except asyncio.TimeoutError:
        if time.monotonic() <= deadline:  # The step's own.
            raise
    raise StepTimeoutError(
        f"Step {key!r} ran past its timeout of {seconds:g} s. Allow it longer, or give it a retry.",
        key=key,
        timeout=seconds,
    )


async def _await(awaitable: Awaitable[Any], seconds: float | None) -> Any:
    return await asyncio.wait_for(awaitable, seconds)


def _interrupting(seconds: float) -> AbstractContextManager[Any]:
    monkey = sys.modules.get("gevent.monkey")
    if monkey is not None and monkey.is_module_patched("socket"):
        timeout: AbstractContextManager[Any] = sys.modules["gevent"].Timeout(seconds, _Expired)
        return timeout
    if hasattr(signal, "setitimer") and threading.current_thread() is threading.main_thread():
        return _alarm(seconds)
    return nullcontext()


@contextmanager
def _alarm(seconds: float) -> Iterator[None]:
    def expire(*_: object) -> None:
        raise _Expired

    began = time.monotonic()
    handler = signal.signal(signal.SIGALRM, expire)
    pending, interval = signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
    finally:
        # Someone else may have an alarm too, such as a test runner.
        signal.signal(signal.SIGALRM, handler)
        if pending:
            left = max(pending - (time.monotonic() - began), 0.001)
            signal.setitimer(signal.ITIMER_REAL, left, interval)
