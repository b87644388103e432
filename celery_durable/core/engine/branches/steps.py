"""The steps of an async body: which are waiting to start, running, or backing off."""

from __future__ import annotations

import functools
import inspect
from collections import Counter, deque
from collections.abc import Callable, Collection, Hashable
from concurrent.futures import Future
from dataclasses import dataclass, field

from celery_durable.core.engine import attempts, permits
from celery_durable.core.engine.branches.requests import Request, Stage
from celery_durable.core.engine.branches.waiting import suspension
from celery_durable.core.engine.hooks import Attempt
from celery_durable.core.engine.loops.base import Loop
from celery_durable.core.engine.parallel import MOST_THREADS
from celery_durable.core.engine.replay import Pass
from celery_durable.core.engine.step_threads import StepThreads, is_due
from celery_durable.core.interrupts import Interrupt, Suspend, Unwind
from celery_durable.core.states import StepStatus, TicketStatus

#: Each has a thread too, but that one only waits.
MOST_COROUTINES = 256


class Deferred(Interrupt):
    """Leaves a call whose steps have yet to run. It is made again once they are recorded."""


@dataclass(eq=False)
class _Line:
    """Steps that need the same limits. Only the first asks for them."""

    is_async: bool
    steps: deque[Attempt] = field(default_factory=deque)
    #: Why the first cannot start, until it is time to ask again.
    stopped_by: Suspend | Unwind | None = None


class BranchSteps:
    def __init__(self, current: Pass, stage: Stage, loop: Loop) -> None:
        self._pass, self._stage = current, stage
        self._threads = StepThreads(current, loop, MOST_THREADS + MOST_COROUTINES)
        self._follows_a_crash = current.claim.recoveries > 0
        self._lines: dict[Hashable, _Line] = {}
        self._backing_off: list[Attempt] = []
        self._requests: dict[Attempt, Request] = {}
        #: For each request, how many of its steps have no outcome; and their failures, by key.
        self._open: Counter[Request] = Counter()
        self._failures: dict[str, BaseException] = {}
        self._counts: Counter[bool] = Counter()
        #: In the order in which they ended.
        self._done: deque[Future[None]] = deque()

    @property
    def running(self) -> Collection[Future[None]]:
        return self._threads.running

    @property
    def are_waiting(self) -> bool:
        return bool(self._lines or self._backing_off)

    def run(self, request: Request, steps: Collection[Attempt]) -> None:
        """For `Branching.run_steps`."""
        if unfinished := [step for step in steps if step.record.status == StepStatus.RETRYING]:
            if not self._pass.stopped and request not in self._open:
                self._open[request] = len(unfinished)
                for step in unfinished:
                    self._requests[step] = request
                    self._queue(step)
            raise Deferred
        for step in steps:
            step.failure = self._failures.pop(step.record.key, None)

    def start_due(self, drop: Callable[[Request], None]) -> None:
        for name, line in list(self._lines.items()):
            most = MOST_COROUTINES if line.is_async else MOST_THREADS
            while line.steps:
                step, request = line.steps[0], self._requests[line.steps[0]]
                if request.is_cancelled and not self._must_run(step, request):
                    line.stopped_by = None
                    self._close(step)
                    drop(request)
                elif (
                    line.stopped_by
                    or self._counts[line.is_async] >= most
                    or not self._start(line, step, request)
                ):
                    break
                line.steps.popleft()
            if not line.steps:
                del self._lines[name]

    def record_next(self) -> tuple[Attempt, Request | None] | None:
        """Record one attempt that has ended. Also gives its request, if that now has an outcome."""
        running = self._threads.running
        while self._done and self._done[0] not in running:
            self._done.popleft()
        # A signal may have come between a step's start and its callback's.
        ended = self._done or (call for call in running if call.done())
        if (call := next(iter(ended), None)) is None:
            return None
        step = running[call][0]
        self._counts[_is_async(step)] -= 1
        self._threads.record(call)
        if step.call.demands:  # Its permit may have gone to the next of these.
            self.ask_again()
        if step.record.status == StepStatus.RETRYING:
            self._queue(step)
            return step, None
        if step.failure is not None:
            self._failures[step.record.key], step.failure = step.failure, None
        request = self._requests.pop(step)
        self._open[request] -= 1
        if self._open[request]:
            return step, None
        del self._open[request]
        return step, request

    def ask_again(self) -> None:
        for line in self._lines.values():
            line.stopped_by = None
        waiting, self._backing_off = self._backing_off, []
        for step in waiting:
            self._queue(step)

    def suspensions(self) -> list[Suspend | Unwind]:
        """What those that cannot start are waiting for."""
        found = [line.stopped_by for line in self._lines.values() if line.stopped_by]
        if waiting := [step for step in self._backing_off if not self._requests[step].is_cancelled]:
            first = min(waiting, key=lambda step: step.record.deadline or 0)
            found.append(suspension(self._pass, attempts.park_for, self._pass, first.record))
        return found

    def close(self, *, was_interrupted: bool) -> None:
        self._threads.close(was_interrupted=was_interrupted)

    def _queue(self, step: Attempt) -> None:
        if not is_due(self._pass, step):
            self._backing_off.append(step)
            return
        name = (tuple(demand.gate for demand in step.call.demands), _is_async(step))
        line = self._lines.setdefault(name, _Line(name[1]))
        if step.record.key in (self._pass.claim.tickets or {}):  # Or it would wait for itself.
            line.steps.appendleft(step)
            line.stopped_by = None
        else:
            line.steps.append(step)

    def _must_run(self, step: Attempt, request: Request) -> bool:
        """If a crash may have cut it short, it must run again, or it could not be undone."""
        current, key = self._pass, step.record.key
        if not (self._follows_a_crash or request.is_left_over) or current.history.get(key):
            return False
        ticket = current.call(current.store.tickets).get(key)
        return not step.call.demands or (ticket is not None and ticket.status == TicketStatus.HELD)

    def _close(self, step: Attempt) -> None:
        """So that no pass after a later crash takes it for one that was cut short."""
        current = self._pass
        if not (current.claim.ending or current.history.get(step.record.key)):
            current.save(step.record._replace(status=StepStatus.CLOSED))

    def _start(self, line: _Line, step: Attempt, request: Request) -> bool:
        current, threads = self._pass, self._threads

        def start() -> None:
            if (call := threads.start(step, request.surroundings)) is None:
                permits.park_in_line(current, step.record.key)
            self._counts[line.is_async] += 1
            call.add_done_callback(self._done.append)

        line.stopped_by = suspension(current, self._stage.call, request, start)
        return line.stopped_by is None


def _is_async(step: Attempt) -> bool:
    fn = step.call.fn
    return inspect.iscoroutinefunction(fn.func if isinstance(fn, functools.partial) else fn)
