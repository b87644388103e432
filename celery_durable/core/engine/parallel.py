"""Running steps side by side. Only the task's own thread writes to the store.

Each function is called in a thread. If it gives a coroutine, that runs on the task thread's loop.
"""

from __future__ import annotations

import contextvars
import threading
from collections import deque
from collections.abc import Collection, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from typing import Any

from celery_durable.core.engine import attempts, loops, permits
from celery_durable.core.engine.hooks import Attempt
from celery_durable.core.engine.replay import Pass
from celery_durable.core.states import StepStatus

MOST_THREADS = 32
#: While others run it cannot park, so a step that is in line for a limit asks this often.
_ASK_AGAIN_SECONDS = 0.25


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

    def may_start(step: Attempt) -> bool:
        demands = step.call.demands
        return not demands or permits.take_for_step(current, step.record.key, demands)

    # One that is in line already goes first, or it would wait for itself.
    tickets = current.claim.tickets or {}
    due = deque(sorted(filter(is_due, steps), key=lambda step: step.record.key not in tickets))
    is_in_line = False
    if due:  # Replay needs none of this.
        surroundings, loop = current.host.surroundings(), loops.current()
    running: dict[Future[None], tuple[Attempt, contextvars.Context, ExitStack[Any]]] = {}
    interrupt: BaseException | None = None
    with ThreadPoolExecutor(MOST_THREADS, "celery-durable-step") as threads:
        while running or (due and interrupt is None and not is_in_line):
            try:
                while due and interrupt is None and len(running) < MOST_THREADS:
                    if is_in_line := not may_start(due[0]):
                        break
                    current.before_new_work(side_effect=True)
                    # The hooks and the function share a context, though not a thread.
                    step, context = due.popleft(), contextvars.copy_context()
                    hooks = context.run(attempts.begin_attempt, current, step)
                    running[threads.submit(context.run, run, step)] = step, context, hooks
                if running:
                    with _ringing_after(_ASK_AGAIN_SECONDS if is_in_line else None) as alarms:
                        loop.wait([*running, *alarms])
                    is_in_line = False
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
    if due:  # Those that are backing off need the same limits, so they could not go first.
        permits.park_in_line(current, due[0].record.key)
    if waiting := [step.record for step in steps if step.record.status == StepStatus.RETRYING]:
        attempts.park_for(current, min(waiting, key=lambda record: record.deadline or 0))


@contextmanager
def _ringing_after(seconds: float | None) -> Iterator[list[Future[None]]]:
    if seconds is None:
        yield []
        return
    alarm: Future[None] = Future()
    timer = threading.Timer(seconds, alarm.set_result, [None])
    timer.start()
    try:
        yield [alarm]
    finally:
        timer.cancel()
