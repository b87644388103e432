"""Interrupting code that blocks, on the pools where that can be done."""

from __future__ import annotations

import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from types import FrameType
from typing import Any

_AGAIN_SECONDS = 0.01


class Expired(BaseException):
    """Not an `Exception`, so that a retry loop inside the step does not swallow it."""


def gevent_has_patched(module: str) -> bool:
    monkey = sys.modules.get("gevent.monkey")
    return monkey is not None and bool(monkey.is_module_patched(module))


def gets_signals() -> bool:
    return hasattr(signal, "setitimer") and threading.current_thread() is threading.main_thread()


def interrupting(
    seconds: float,
    error: type[BaseException] = Expired,
    is_safe: Callable[[FrameType | None], bool] = lambda _: True,
) -> AbstractContextManager[Any]:
    """Raise once in a block that runs too long. A signal waits for a frame that is safe."""
    if gevent_has_patched("socket"):
        timeout: AbstractContextManager[Any] = sys.modules["gevent"].Timeout(seconds, error)
        return timeout
    return _alarm(seconds, error, is_safe) if gets_signals() else nullcontext()


@contextmanager
def _alarm(
    seconds: float, error: type[BaseException], is_safe: Callable[[FrameType | None], bool]
) -> Iterator[None]:
    def expire(_: int, frame: FrameType | None) -> None:
        is_in_this_module = frame is not None and frame.f_globals is globals()
        if is_safe(frame) and not is_in_this_module:
            sys.unraisablehook = dropped
            raise error
        try_again()

    def dropped(report: sys.UnraisableHookArgs) -> None:
        """Python drops what is raised in a `__del__`, or in a callback of its collector."""
        if report.exc_type is error:
            try_again()
        else:
            hook(report)

    def try_again() -> None:
        if armed:
            signal.setitimer(signal.ITIMER_REAL, _AGAIN_SECONDS)

    began, armed, hook = time.monotonic(), True, sys.unraisablehook
    handler = signal.signal(signal.SIGALRM, expire)
    pending, interval = signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        try:
            yield
        finally:
            armed = False
            signal.setitimer(signal.ITIMER_REAL, 0)
    finally:
        # Someone else may have an alarm too, such as a test runner.
        signal.signal(signal.SIGALRM, handler)
        if sys.unraisablehook is dropped:
            sys.unraisablehook = hook
        if pending:
            left = max(pending - (time.monotonic() - began), 0.001)
            signal.setitimer(signal.ITIMER_REAL, left, interval)
