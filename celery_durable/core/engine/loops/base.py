"""Running a step's coroutine to its end, whichever way the loop is driven."""

from __future__ import annotations

import asyncio
import os
import threading
import weakref
from collections.abc import Awaitable, Collection
from concurrent import futures
from contextlib import suppress
from typing import Any, TypeVar

from celery_durable.core import concealing
from celery_durable.core.engine.loops.job import CLEANUP_SECONDS, Job, new_event_loop
from celery_durable.core.engine.surroundings import Surroundings

J = TypeVar("J", bound=Job)

_inherited: list[asyncio.AbstractEventLoop] = []


class Loop:
    def __init__(self) -> None:
        self.pid = os.getpid()
        self._jobs: set[Job] = set()
        self._loop: asyncio.AbstractEventLoop | None = None
        self._opening = threading.Lock()
        #: The calls that will tell of their end.
        self._watched: weakref.WeakSet[futures.Future[Any]] = weakref.WeakSet()

    def run(self, awaitable: Awaitable[Any], seconds: float, surroundings: Surroundings) -> Any:
        """Raises `Expired` if it takes longer. Whatever is raised, none of its tasks goes on."""
        job = self.new_job(Job, awaitable, seconds, surroundings)
        try:
            self.start(job)
            self._wait_for(job)
        except BaseException:  # Such as a time limit.
            self.stop(job)
            raise
        return job.outcome()

    def new_job(
        self, kind: type[J], awaitable: Awaitable[Any], seconds: float, surroundings: Surroundings
    ) -> J:
        return kind(self._open(), self._jobs, awaitable, seconds, surroundings)

    def start(self, job: Job) -> None:
        """It runs only while somebody waits on this loop."""
        self._jobs.add(job)
        self._start(self._open(), job)

    def stop(self, job: Job) -> None:
        """Cancel it, and let it clean up."""
        try:
            job.cancel()
            self._wait_for(job)
        finally:
            job.cancel()
            self._leave(job)

    def nudge(self) -> None:
        """From any thread: have the loop's own stop waiting for a socket, and run some Python."""
        with suppress(RuntimeError):  # It is closed.
            if self._loop is not None:
                self._loop.call_soon_threadsafe(lambda: None)

    def close(self) -> None:
        if self._loop is not None:
            _close(self._loop, self.pid)

    def is_running_here(self) -> bool:
        return self._loop is not None and asyncio._get_running_loop() is self._loop

    def wait(self, calls: Collection[futures.Future[Any]], own: Job | None = None) -> None:
        """Until one is done. Meanwhile `own` runs, and their threads may borrow this loop."""
        futures.wait(calls, return_when=futures.FIRST_COMPLETED)

    def _open(self) -> asyncio.AbstractEventLoop:
        with self._opening:
            if self._loop is None or self._loop.is_closed():
                self._loop = new_event_loop()
                self._loop.set_exception_handler(_report)
                weakref.finalize(self, _close, self._loop, self.pid)
            return self._loop

    def _start(self, loop: asyncio.AbstractEventLoop, job: Job) -> None:
        loop.call_soon_threadsafe(job.start)

    def _wait_for(self, job: Job) -> None:
        raise NotImplementedError

    def _leave(self, job: Job) -> None:
        """The caller waits no longer, though the job may not be over."""


def _report(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
    """asyncio logs an error that nobody has awaited, as when a park comes first."""
    if concealing.is_on():
        what = context["message"].partition("(")[0]  # A callback's arguments may follow.
        error = context.get("exception")
        context = {"message": f"{what}\n{concealing.traceback_of(error)}" if error else what}
    loop.default_exception_handler(context)


def _close(loop: asyncio.AbstractEventLoop, pid: int) -> None:
    """When its thread or its process ends."""
    if pid != os.getpid():
        # Closing a fork's copy, or collecting it, would unregister the parent's sockets.
        vars(loop)["close"] = lambda: None
        _inherited.append(loop)
    elif not (loop.is_running() or loop.is_closed()):
        if tasks := asyncio.all_tasks(loop):
            for task in tasks:
                task.cancel()
            if asyncio._get_running_loop() is None:
                with suppress(RuntimeError):  # Something stopped the loop.
                    loop.run_until_complete(asyncio.wait(tasks, timeout=CLEANUP_SECONDS))
        loop.close()
