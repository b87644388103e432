"""Running steps side by side in threads. Only the task's own thread writes to the store."""

from __future__ import annotations

import contextvars
from collections import deque
from collections.abc import Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait

from celery_durable.core.engine.attempts import (
    Attempt,
    Call,
    attempt,
    backing_off,
    conclude,
    park_for,
)
from celery_durable.core.engine.replay import Pass
from celery_durable.core.states import StepStatus

MOST_THREADS = 32


def run_side_by_side(current: Pass, calls: Mapping[str, Call], done: dict[str, Attempt]) -> None:
    """Bring each of `done` to its outcome. Whatever ends the pass, running steps are recorded."""

    def unsettled() -> list[str]:
        return [key for key, step in done.items() if step.record.status == StepStatus.RETRYING]

    def in_thread(key: str) -> Attempt:
        with current.host.thread():
            return attempt(current, done[key].record, calls[key])

    due = deque(key for key in unsettled() if not backing_off(current, done[key].record))
    running: dict[Future[Attempt], str] = {}
    interrupt: BaseException | None = None
    with ThreadPoolExecutor(MOST_THREADS, "celery-durable-step") as threads:
        while running or (due and interrupt is None):
            try:
                while due and interrupt is None and len(running) < MOST_THREADS:
                    current.go_live(side_effect=True)
                    key = due.popleft()
                    running[threads.submit(contextvars.copy_context().run, in_thread, key)] = key
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    key = running.pop(future)
                    done[key] = conclude(current, future.result(), calls[key])
                    record = done[key].record
                    if record.status == StepStatus.RETRYING and not backing_off(current, record):
                        due.append(key)
            except BaseException as error:
                interrupt = interrupt or error
    if interrupt is not None:
        raise interrupt
    if waiting := [done[key].record for key in unsettled()]:
        park_for(current, min(waiting, key=lambda record: record.deadline or 0))
