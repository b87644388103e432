"""The calls that an async body's branches are awaiting, and which of them is to be made next."""

from __future__ import annotations

import heapq
from collections import deque
from collections.abc import Callable, Sequence

from celery_durable.core.engine.branches import waiting
from celery_durable.core.engine.branches.order import Age, Order
from celery_durable.core.engine.branches.requests import Request, Stage
from celery_durable.core.engine.replay import Pass
from celery_durable.core.interrupts import Suspend, Unwind
from celery_durable.core.keys import SEPARATOR
from celery_durable.core.states import StepStatus

_OVER = (StepStatus.COMPLETED, StepStatus.FAILED)
_BEFORE_ALL: Age = (-1, 0)


class Agenda:
    def __init__(self, current: Pass, stage: Stage, order: Order) -> None:
        self._pass, self._stage, self._order = current, stage, order
        #: Every call that has no outcome yet. Each is also in one of the places below, or is a
        #: step that is with `BranchSteps`.
        self.pending: dict[Request, None] = {}
        #: Those that never wait. They go first, in the order in which they were made.
        self.prompt: deque[Request] = deque()
        #: Heaps: by the number that an earlier pass gave the outcome, and else by its age.
        self.repeats: list[tuple[int, int, Request]] = []
        self.fresh: list[tuple[Age, int, Request]] = []
        self.blocked: dict[Request, Suspend | Unwind] = {}
        self._lines: dict[str, deque[Request]] = {}
        #: Steps that were cancelled before they could start.
        self.dropped: list[Request] = []
        #: Whether some call has been for the key that the execution last parked on.
        self.has_come_to_park = False
        self._arrived: deque[Request] = deque()
        self._cancelled: deque[Request] = deque()
        self._to_withdraw: deque[Request] = deque()

    @property
    def next_number(self) -> int | None:
        while self.repeats and self.repeats[0][2] not in self.pending:
            heapq.heappop(self.repeats)
        return self.repeats[0][0] if self.repeats else None

    @property
    def has_steps_to_start(self) -> bool:
        """They start before any new outcome is handed over, which could cancel them."""
        return bool(self.fresh) and self.fresh[0][0] == _BEFORE_ALL

    def add(self, request: Request) -> None:
        self.pending[request] = None
        self._pass.branching.asked.update(request.work.keys)
        self._arrived.append(request)

    def cancel(self, request: Request) -> None:
        request.is_cancelled = True
        self._cancelled.append(request)

    def sort_in(self) -> None:
        """After a round: act on what was added and cancelled in it."""
        while self._cancelled:
            request = self._cancelled.popleft()
            has_begun = request.work.is_steps and bool(request.keys)
            if not (request.work.is_tidying or has_begun):
                self.drop(request)
        while self._arrived:
            if (request := self._arrived.popleft()) in self.pending:
                self._place(request)

    def take_news(self) -> None:
        for request in waiting.take_those_with_news(self._pass, self.blocked):
            self._queue_by_age(request)

    def drop(self, request: Request) -> None:
        if request not in self.pending:
            return
        self.remove(request)
        self.blocked.pop(request, None)
        for key in request.keys:
            self._pass.reach(key)
        if request.work.is_steps and request.keys:
            self.dropped.append(request)
        self._to_withdraw.append(request)

    def remove(self, request: Request) -> None:
        del self.pending[request]
        self._stage.end_steps(request)
        work = request.work
        if work.block is not None and not self._stage.holds(work.block):
            self._stage.blocks.discard(work.block)
        line = self._lines.get(work.line or "")
        if work.line is not None and line and request in line:
            was_first = line[0] is request
            line.remove(request)
            if not line:
                del self._lines[work.line]
            elif was_first:
                self._queue(line[0])

    def withdraw_dropped(self) -> None:
        """Only once the task goes on: if it fails instead, a retry finds its waits still open."""
        current = self._pass
        while self._to_withdraw:
            request = self._to_withdraw.popleft()
            if request.work.withdraw is not None:
                self._stage.call(request, request.work.withdraw)
            elif current.claim.limited and not current.claim.ending:
                current.call(current.store.give_back, request.keys)

    def _place(self, request: Request) -> None:
        work = request.work
        if work.block is not None and work.keys:
            self._stage.blocks.add(work.block)
        if work.is_steps:
            self._stage.begin_steps(request)
        if not (work.keys or work.find_keys):
            self.prompt.append(request)
        elif work.line is None:
            self._queue(request)
        else:
            line = self._lines.setdefault(work.line, deque())
            line.append(request)
            if len(line) == 1:
                self._queue(request)

    def _queue(self, request: Request) -> None:
        current, find_keys = self._pass, request.work.find_keys
        request.keys = request.work.keys if find_keys is None else self._find(request, find_keys)
        # If it is cancelled before its turn, replay has come this far all the same.
        for key in request.keys:
            self.has_come_to_park |= key == current.yet_to_reach
            if SEPARATOR not in key and (record := current.history.get(key)):
                current.position = max(current.position, record.position)
        if (number := self._order.of(request.keys)) is not None:
            heapq.heappush(self.repeats, (number, request.number, request))
        else:
            self._queue_by_age(request)

    def _queue_by_age(self, request: Request) -> None:
        records = map(self._pass.history.get, request.keys)
        is_to_run = request.work.is_steps and not all(r and r.status in _OVER for r in records)
        age = _BEFORE_ALL if is_to_run else self._order.age(request.keys)
        heapq.heappush(self.fresh, (age, request.number, request))

    def _find(self, request: Request, find_keys: Callable[[], Sequence[str]]) -> list[str]:
        keys: list[str] = []
        try:
            waiting.suspension(
                self._pass, lambda: keys.extend(self._stage.call(request, find_keys))
            )
        except Exception:  # The call will raise it again, to its branch.
            if self._pass.stopped is not None:
                raise
        return keys
