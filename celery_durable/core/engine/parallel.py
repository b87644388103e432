"""Running steps side by side. Only the task's own thread writes to the store.

Each function is called in a thread. If it gives a coroutine, that runs on the task thread's loop.
"""

from __future__ import annotations

import contextvars
from collections import deque
from collections.abc import Collection
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from typing import Any

from celery_durable.core.engine import attempts, loops
from celery_durable.core.engine.hooks import Attempt
from celery_durable.core.engine.replay import Pass
from celery_durable.core.states import StepStatus

MOST_THREADS = 32


def run_side_by_side(current: Pass, steps: Collection[Attempt]) -> None:
    """Bring each step to its outcome. Whatever ends the pass, those that run are recorded."""

    def is_due(step: Attempt) -> bool:
        return step.record.status == StepStatus.RETRYING and not attempts.backing_off(
            current, step.record
        )

    def run(step: Attempt) -> None:
        try:
            with loops.borrowing(loop):
                surroundings.call(attempts.run_function, current, step)
        finally:
            current.host.leave_thread()

    def record(future: Future[None], step: Attempt, hooks: ExitStack[Any]) -> None:
        with hooks:
            future.result()
            attempts.record_attempt(current, step)

    due = deque(filter(is_due, steps))
    if due:  # Replay needs none of this.
        surroundings, loop = current.host.surroundings(), loops.current()
    running: dict[Future[None], tuple[Attempt, contextvars.Context, ExitStack[Any]]] = {}
    interrupt: BaseException | None = None
    with ThreadPoolExecutor(MOST_THREADS, "celery-durable-step") as threads:
        while running or (due and interrupt is None):
            try:
                while due and interrupt is None and len(running) < MOST_THREADS:
                    current.before_new_work(side_effect=True)
                    # The hooks and the function share a context, though not a thread.
                    step, context = due.popleft(), contextvars.copy_context()
                    hooks = context.run(attempts.begin_attempt, current, step)
                    running[threads.submit(context.run, run, step)] = step, context, hooks
                loop.wait(running)
                for future in [future for future in running if future.done()]:
                    step, context, hooks = running.pop(future)
                    context.run(record, future, step, hooks)
                    if is_due(step):
                        due.append(step)
            except BaseException as error:
                interrupt = interrupt or error
        if interrupt is not None:
            # It may have come between starting a thread and noting it. That one needs the loop too.
            with ThreadPoolExecutor(1) as joiner:
                loop.wait([joiner.submit(threads.shutdown)])
    if interrupt is not None:
        raise interrupt
    if waiting := [step.record for step in steps if step.record.status == StepStatus.RETRYING]:
        attempts.park_for(current, min(waiting, key=lambda record: record.deadline or 0))
