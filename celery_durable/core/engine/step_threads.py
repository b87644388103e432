"""Steps that run at the same time. Only the task's own thread writes to the store.

Each function is called in a thread. If it gives a coroutine, that runs on the task thread's loop.
"""

from __future__ import annotations

import contextvars
import sys
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from typing import Any

from celery_durable.core.engine import attempts, loops, permits
from celery_durable.core.engine.hooks import Attempt
from celery_durable.core.engine.loops.base import Loop
from celery_durable.core.engine.replay import Pass
from celery_durable.core.engine.surroundings import Surroundings
from celery_durable.core.states import StepStatus


def is_due(current: Pass, step: Attempt) -> bool:
    is_open = step.record.status == StepStatus.RETRYING
    return is_open and not attempts.backing_off(current, step.record)


class StepThreads:
    """Whoever has made one ends with `close`."""

    def __init__(self, current: Pass, loop: Loop, most: int) -> None:
        self._pass = current
        self._loop = loop
        self._threads = ThreadPoolExecutor(most, "celery-durable-step")
        self.running: dict[Future[None], tuple[Attempt, contextvars.Context, ExitStack[Any]]] = {}

    def start(self, step: Attempt, surroundings: Surroundings) -> Future[None] | None:
        """None if it is in line for a limit."""
        current, demands = self._pass, step.call.demands
        if demands and not permits.take_for_step(current, step.record.key, demands):
            return None
        current.before_new_work(side_effect=True)
        # The hooks and the function share a context, though not a thread.
        context = contextvars.copy_context()
        hooks = context.run(attempts.begin_attempt, current, step)
        call = self._threads.submit(context.run, self._run, step, surroundings, sys.exc_info()[1])
        self.running[call] = step, context, hooks
        return call

    def record(self, call: Future[None]) -> Attempt:
        """For one that is done."""
        step, context, hooks = self.running.pop(call)
        context.run(self._record, call, step, hooks)
        return step

    def close(self, *, was_interrupted: bool) -> None:
        if was_interrupted:
            # Perhaps between starting a thread and noting it. That one needs the loop too.
            with ThreadPoolExecutor(1) as joiner:
                self._loop.wait([joiner.submit(self._threads.shutdown)])
        self._threads.shutdown()

    def _run(
        self, step: Attempt, surroundings: Surroundings, handling: BaseException | None
    ) -> None:
        try:
            with loops.borrowing(self._loop):
                surroundings.call(attempts.run_function, self._pass, step, handling)
        finally:
            self._pass.host.leave_thread()

    def _record(self, call: Future[None], step: Attempt, hooks: ExitStack[Any]) -> None:
        with hooks:
            call.result()
            attempts.record_attempt(self._pass, step)
