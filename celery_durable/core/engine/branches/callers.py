"""The side of an async body that is on the loop: its branches' calls of `ctx`, and its end."""

from __future__ import annotations

import asyncio
import contextvars
import itertools
import math
import sys
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from celery_durable.core.engine.branches.agenda import Agenda
from celery_durable.core.engine.branches.body import Body, Branch
from celery_durable.core.engine.branches.requests import Outcome, Request, Work
from celery_durable.core.engine.loops.base import Loop
from celery_durable.core.engine.replay import Pass
from celery_durable.core.keys import show_key
from celery_durable.core.logs import logger
from celery_durable.errors import UsageError


class Callers:
    """A call only joins the agenda here. The driver makes it, between turns of the loop."""

    def __init__(self, current: Pass, agenda: Agenda) -> None:
        self._pass, self._agenda = current, agenda
        self._numbers = itertools.count()
        #: How the body has ended, once its other branches have too.
        self.end: Outcome | None = None
        self.has_raised = False

    @property
    def has_gone_smoothly(self) -> bool:
        """Whether no branch has been given an error, or cancelled."""
        return not (self.has_raised or self._body.has_cancelled)

    @property
    def branch(self) -> Branch | None:
        """The one that the caller is."""
        return self._body.calling_branch()

    def new_body(self, loop: Loop, body: Callable[[], Awaitable[Any]]) -> Body:
        surroundings = self._pass.host.surroundings()
        self._body = loop.new_job(Body, self._main(body), math.inf, surroundings)
        self._body.threads = self._pass.threads
        return self._body

    def submit(self, work: Work) -> Request:
        current, branch = self._pass, self.branch
        current.check_caller()
        if branch is None:
            raise UsageError(
                "ctx was awaited outside the task's own asyncio tasks, where replay cannot follow "
                "it. Await it in the task, or in what that starts with gather or a TaskGroup."
            )
        around = contextvars.copy_context(), current.host.surroundings(), sys.exc_info()[1]
        request = Request(work, next(self._numbers), branch, self._body.answer(), *around)
        self._agenda.add(request)
        return request

    async def call(self, work: Work) -> Any:
        if (branch := self.branch) is not None and asyncio.current_task() is not branch.task:
            raise UsageError(
                "ctx was awaited in a task from asyncio.Task(...) or from a task factory of your "
                "own, where replay cannot follow it. Use asyncio.create_task, gather or a "
                "TaskGroup, and leave the loop's task factory as it is."
            )
        request = self.submit(work)
        try:
            value, error = await request.answer
        except asyncio.CancelledError:
            self._agenda.cancel(request)
            self.has_raised = True
            raise
        request.branch.is_slow = False
        del request
        if error is None:
            return value
        context = error.__context__
        try:
            raise error
        finally:
            if context is not None:  # Raising has put in its place what the branch is handling.
                object.__setattr__(error, "__context__", context)
            del error

    async def _main(self, body: Callable[[], Awaitable[Any]]) -> None:
        end: Outcome
        try:
            end = await body(), None
        except (SystemExit, KeyboardInterrupt, GeneratorExit):
            raise
        except BaseException as error:
            end = None, error
        # From here on a cancel comes too late, as it would for a task that has returned.
        if len(self._body.tasks) > 1 and self._pass.stopped is None:
            with suppress(asyncio.CancelledError):
                await asyncio.sleep(0)  # A send that was just begun goes before the cancel.
                await self.call(Work(lambda: None, is_tidying=True))
            if end[1] is None:
                self._note_leftovers()
        while others := [task for task in self._body.tasks if task is not asyncio.current_task()]:
            for task in others:
                task.cancel()
            with suppress(asyncio.CancelledError):
                await asyncio.wait(others)
        self.end = end
        while not self._body.stopping:  # Steps may still be running, and need the body's job.
            with suppress(asyncio.CancelledError):
                await self._body.answer()

    def _note_leftovers(self) -> None:
        for request in self._agenda.pending:
            request.is_left_over = not request.is_cancelled
        keys = [key for each in self._agenda.pending if each.is_left_over for key in each.keys]
        if keys and not self._pass.claim.ending:
            logger.warning(
                "The task has returned while another of its asyncio tasks was at %r, so that one "
                "is cancelled. Await or cancel each task that you create.",
                show_key(keys[0]),
                extra={"key": show_key(keys[0])},
            )
