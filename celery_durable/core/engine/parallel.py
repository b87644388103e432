"""Running steps side by side in threads. Only the task's own thread writes to the store."""

from __future__ import annotations

import contextvars
from collections import deque
from collections.abc import Collection
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack
from typing import Any

from celery_durable.core.engine import attempts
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
        with current.host.thread():
            attempts.run_function(current, step)

    def record(future: Future[None], step: Attempt, hooks: ExitStack[Any]) -> None:
        with hooks:
            future.result()
            attempts.record_attempt(current, step)

    due = deque(filter(is_due, steps))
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
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    step, context, hooks = running.pop(future)
                    context.run(record, future, step, hooks)
                    if is_due(step):
                        due.append(step)
            except BaseException as error:
                interrupt = interrupt or error
    if interrupt is not None:
        raise interrupt
    if waiting := [step.record for step in steps if step.record.status == StepStatus.RETRYING]:
        attempts.park_for(current, min(waiting, key=lambda record: record.deadline or 0))
