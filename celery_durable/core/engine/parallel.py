"""`ctx.parallel` in a `def` body."""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Collection, Iterator
from concurrent.futures import Future
from contextlib import contextmanager

from celery_durable.core.engine import attempts, loops, permits
from celery_durable.core.engine.hooks import Attempt
from celery_durable.core.engine.replay import Pass
from celery_durable.core.engine.step_threads import StepThreads, is_due
from celery_durable.core.states import StepStatus

MOST_THREADS = 32
#: While steps run it cannot park, so one that is in line for a limit asks this often.
ASK_AGAIN_SECONDS = 0.25


def run_side_by_side(current: Pass, steps: Collection[Attempt]) -> None:
    """Bring each step to its outcome. Whatever ends the pass, those that run are recorded."""
    # One that is in line already goes first, or it would wait for itself.
    tickets = current.claim.tickets or {}
    ready = (step for step in steps if is_due(current, step))
    due = deque(sorted(ready, key=lambda step: step.record.key not in tickets))
    if due:  # Replay needs none of this.
        _run_until_in_line(current, due)
    if due:  # Those that are backing off need the same limits, so they could not go first.
        permits.park_in_line(current, due[0].record.key)
    if waiting := [step.record for step in steps if step.record.status == StepStatus.RETRYING]:
        attempts.park_for(current, min(waiting, key=lambda record: record.deadline or 0))


def _run_until_in_line(current: Pass, due: deque[Attempt]) -> None:
    surroundings, loop = current.host.surroundings(), loops.current()
    threads = StepThreads(current, loop, MOST_THREADS)
    running, is_in_line = threads.running, False
    interrupt: BaseException | None = None
    while running or (due and interrupt is None and not is_in_line):
        try:
            while due and interrupt is None and len(running) < MOST_THREADS:
                if is_in_line := not threads.start(due[0], surroundings):
                    break
                due.popleft()
            if running:
                with _ringing_after(ASK_AGAIN_SECONDS if is_in_line else None) as alarms:
                    loop.wait([*running, *alarms])
                is_in_line = False
            for call in [call for call in running if call.done()]:
                if is_due(current, step := threads.record(call)):
                    due.append(step)
        except BaseException as error:
            interrupt = interrupt or error
    threads.close(was_interrupted=interrupt is not None)
    if interrupt is not None:
        raise interrupt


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
