"""A loop that its own thread drives, for as long as it waits for a step."""

from __future__ import annotations

import asyncio
import os
import signal
import threading
import time
import traceback
from collections.abc import Collection, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from types import FrameType
from typing import Any

from celery_durable.core.engine.alarms import gets_signals
from celery_durable.core.engine.loops.base import Loop
from celery_durable.core.engine.loops.job import Job


class ThreadLoop(Loop):
    def __init__(self) -> None:
        super().__init__()
        self._thread = threading.get_ident()
        self._alert = _Alert()
        self._paused_at = time.monotonic()
        self._stand_in: ThreadPoolExecutor | None = None

    def wait(self, calls: Collection[Future[Any]], own: Job | None = None) -> None:
        self._drive_until(calls, own)

    def close(self) -> None:
        super().close()
        if self._stand_in is not None and self.pid == os.getpid():
            self._stand_in.shutdown(wait=False)
            self._stand_in = None

    def _start(self, loop: asyncio.AbstractEventLoop, job: Job) -> None:
        super()._start(loop, job)
        self._alert.rung.set()

    def _wait_for(self, job: Job) -> None:
        self._drive_until([job.over], job)

    def _drive_until(self, calls: Collection[Future[Any]], own: Job | None) -> None:
        if threading.get_ident() != self._thread:
            super().wait(calls)
            return
        for call in calls:
            if call not in self._watched:
                call.add_done_callback(self._alert.ring)
                self._watched.add(call)
        while True:
            self._alert.rung.clear()
            if any(call.done() for call in calls):
                return
            if self._jobs:
                self._drive(self._open(), own)
            else:
                self._alert.rung.wait()

    def _drive(self, loop: asyncio.AbstractEventLoop, own: Job | None) -> None:
        # The loop stands still while a parallel step is recorded, through no fault of the others.
        for job in self._jobs.copy():
            job.hold_up(time.monotonic() - self._paused_at)
        try:
            self._alert.running = loop
            if self._alert.rung.is_set():
                return
            if asyncio._get_running_loop() is not None:
                self._drive_elsewhere(loop)
                return
            with ExitStack() as stack:
                for name in ("SIGUSR1", "SIGTERM") if gets_signals() else ():
                    stack.enter_context(_holding(signal.Signals[name], loop, own))
                loop.run_forever()
        finally:
            self._alert.running, self._paused_at = None, time.monotonic()

    def _drive_elsewhere(self, loop: asyncio.AbstractEventLoop) -> None:
        """A coroutine has started the task in eager mode, and a thread can run only one loop."""
        self._stand_in = self._stand_in or ThreadPoolExecutor(1, "celery-durable-loop")
        call = self._stand_in.submit(next(iter(self._jobs)).surroundings.call, loop.run_forever)
        try:
            call.exception()
        except BaseException:  # Such as Ctrl-C.
            self._alert.ring()
            raise
        finally:
            call.result()


@contextmanager
def _holding(number: int, loop: asyncio.AbstractEventLoop, own: Job | None) -> Iterator[None]:
    """Celery raises its time limits from signals. They are for the task, whatever the loop runs."""
    handler = signal.getsignal(number)
    if not callable(handler):
        yield
        return
    held: list[BaseException] = []

    def hold(number: int, frame: FrameType | None) -> None:
        try:
            handler(number, frame)
        except BaseException as error:
            if not loop.is_running() or (own and own.is_in_users_code(frame)):
                raise
            held.append(error)
            loop.call_soon_threadsafe(loop.stop)

    try:
        signal.signal(number, hold)
        yield
    finally:
        if signal.getsignal(number) is hold:
            signal.signal(number, handler)
    if held:
        raise held.pop(0)


def was_held(error: BaseException) -> bool:
    """Whether a signal's handler has raised it, though its traceback no longer shows that."""
    frames = (frame for frame, _ in traceback.walk_tb(error.__traceback__))
    return any(frame.f_globals is globals() and frame.f_code.co_name == "hold" for frame in frames)


class _Alert:
    """Wakes the thread. It is apart so that no future keeps the loop open after the thread."""

    def __init__(self) -> None:
        self.rung = threading.Event()
        self.running: asyncio.AbstractEventLoop | None = None

    def ring(self, _: object = None) -> None:
        self.rung.set()
        if (loop := self.running) is not None:
            loop.call_soon_threadsafe(loop.stop)
