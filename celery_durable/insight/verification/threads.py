"""The thread that dry passes run in: they may hang, and their caller may be running a loop."""

from __future__ import annotations

import ctypes
import functools
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from contextvars import Context
from queue import SimpleQueue
from typing import TypeVar

from celery_durable.core.engine import loops
from celery_durable.core.engine.loops.base import Loop
from celery_durable.core.interrupts import Unwind

T = TypeVar("T")


class ReplayThread:
    """One for all replays, so that what a module has tied to an event loop works as on a worker.

    Unlike an executor's, it can be left behind, and keeps no process from exiting.
    """

    def __init__(self) -> None:
        self._thread: threading.Thread | None = None
        self._loop: Loop | None = None

    def submit(self, fn: Callable[[], T]) -> Future[T]:
        if self._thread is None:
            self._calls: SimpleQueue[Callable[[], None] | None] = SimpleQueue()
            self._thread = threading.Thread(
                target=_serve, args=[self._calls], name="celery-durable-verify", daemon=True
            )
            self._thread.start()
        outcome: Future[T] = Future()
        self._calls.put(functools.partial(self._settle, outcome, fn))
        return outcome

    def _settle(self, outcome: Future[T], fn: Callable[[], T]) -> None:
        try:
            self._loop = loops.current()
            outcome.set_result(fn())
        except BaseException as error:
            outcome.set_exception(error)

    def abandon(self) -> None:
        """It ends at its next line of Python, so that no endless loop outlives the check."""
        if (thread := self._thread) is not None:
            raise_in = ctypes.pythonapi.PyThreadState_SetAsyncExc
            raise_in(ctypes.c_ulong(thread.ident or 0), ctypes.py_object(Unwind))
        if self._loop is not None:  # An await that never ends has no next line.
            self._loop.nudge()
        self.close()

    def close(self) -> None:
        if self._thread is not None:
            self._thread = self._loop = None
            self._calls.put(None)


def _serve(calls: SimpleQueue[Callable[[], None] | None]) -> None:
    with suppress(Unwind):
        while (call := calls.get()) is not None:
            Context().run(call)
