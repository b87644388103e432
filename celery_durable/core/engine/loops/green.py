"""A loop that all the greenlets of a gevent worker share, and so can share a client.

A greenlet of its own drives it. Each turn of a step's tasks is relayed to the step's greenlet,
where Celery's request, other thread-locals and the time limits are.
"""

from __future__ import annotations

import asyncio
import contextvars
import functools
import importlib
from collections.abc import Callable, Collection
from concurrent.futures import Future
from typing import Any

from celery_durable.core.engine.loops.base import Loop
from celery_durable.core.engine.loops.job import Job, Turn


class GreenLoop(Loop):
    def __init__(self) -> None:
        super().__init__()
        self._gevent = importlib.import_module("gevent")
        self._greenlet = importlib.import_module("greenlet")
        self._queue = importlib.import_module("gevent.queue").Queue
        self._hub = self._gevent.get_hub()
        self._driver: Any = None
        self._inboxes: dict[Job, Any] = {}
        #: Greenlets that yielded to gevent while they had the loop running.
        self._paused: set[object] = set()
        #: The loop, if any, that some other code of this thread is running.
        self._foreign: asyncio.AbstractEventLoop | None = None

    def _start(self, loop: asyncio.AbstractEventLoop, job: Job) -> None:
        if self._driver is None:
            self._greenlet.settrace(functools.partial(self._switched, self._greenlet.gettrace()))
        if self._driver is None or self._driver.dead:
            self._driver = self._gevent.spawn(self._drive, loop)
        inbox = self._inboxes[job] = self._queue()
        job.relay = functools.partial(self._relay, inbox)
        job.over.add_done_callback(lambda _: inbox.put(None))
        super()._start(loop, job)

    def _drive(self, loop: asyncio.AbstractEventLoop) -> None:
        while True:
            self._show(None)
            try:
                loop.run_forever()
            except (SystemExit, KeyboardInterrupt) as error:  # From a signal, for the worker.
                self._hub.loop.run_callback(self._hub.handle_system_error, type(error), error)
            finally:
                self._hide()

    def _relay(self, inbox: Any, turn: Turn) -> Any:
        reply: Future[Any] = Future()
        inbox.put((turn, self._driver.gr_context, reply))
        return reply.result()

    def wait(self, calls: Collection[Future[Any]], own: Job | None = None) -> None:
        if own is None:
            super().wait(calls)
            return
        inbox = self._inboxes[own]
        for call in calls:
            if call not in self._watched:
                call.add_done_callback(lambda _: inbox.put(None))
                self._watched.add(call)
        while not any(call.done() for call in calls):
            if request := inbox.get():
                self._take(*request)

    def _wait_for(self, job: Job) -> None:
        while not job.over.done():
            if request := self._inboxes[job].get():
                self._take(*request)
        self._leave(job)

    def _leave(self, job: Job) -> None:
        job.relay, inbox = None, self._inboxes.pop(job, None)
        while inbox is not None and not inbox.empty():
            if request := inbox.get():
                self._take(*request)

    def _take(self, turn: Turn, context: contextvars.Context, reply: Future[Any]) -> None:
        me = self._greenlet.getcurrent()
        own, me.gr_context = me.gr_context, context
        self._show(self._loop)
        try:
            reply.set_result(turn())
        except BaseException as error:
            reply.set_exception(error)
        finally:
            self._hide()
            me.gr_context = own

    def _switched(self, previous: Callable[..., Any] | None, event: str, pair: Any) -> None:
        """To asyncio all greenlets are one thread, so Django would refuse the others its ORM."""
        origin, target = pair
        if target is self._hub and self.is_running_here():
            self._paused.add(origin)
            self._hide()
        elif target in self._paused:
            self._paused.remove(target)
            self._show(self._loop)
        if previous is not None:
            previous(event, pair)

    def _show(self, loop: asyncio.AbstractEventLoop | None) -> None:
        self._foreign = asyncio._get_running_loop()
        asyncio._set_running_loop(loop)

    def _hide(self) -> None:
        asyncio._set_running_loop(self._foreign)
