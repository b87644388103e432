"""Replaying after every checkpoint, by handing the pass over as a warm shutdown does."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from celery_durable.core.engine.hooks import Hook, Outcome, Progress
from celery_durable.core.interrupts import RetryTask, Suspend
from celery_durable.core.records import HAND_OVER, Claim
from celery_durable.testing.courses import Courses, try_of
from celery_durable.testing.worker import Worker


class Replays(Hook):
    """It is no crash: no step runs again, and nothing counts towards `durable_max_recoveries`."""

    def __init__(self, worker: Worker, courses: Courses) -> None:
        self._worker = worker
        self._courses = courses
        #: Each state is replayed once, so that every pass gets further than the last.
        self._replayed: set[int] = set()

    @contextmanager
    def around_pass(self, claim: Claim, outcome: Outcome) -> Iterator[None]:
        yield
        queue = self._worker.queue
        is_handed_over = outcome.park is not None and outcome.park.status == HAND_OVER.status
        if is_handed_over and queue and queue[-1].headers["id"] == claim.id:
            queue.rotate()  # Its hint goes first, so that work keeps its order.

    @contextmanager
    def around_body(self, current: Progress) -> Iterator[None]:
        self._replayed.add(_state(current))
        try:
            yield
        except (Exception, RetryTask):
            self._replay_the_end(current)
            raise
        self._replay_the_end(current)

    def wants_hand_over(self, current: Progress) -> bool:
        # A pass that makes up its keys would never end, and the caller of `apply()` is waiting.
        if self._courses.deviations or self._worker.inline.running:
            return False
        is_new = (state := _state(current)) not in self._replayed
        self._replayed.add(state)
        return is_new

    def _replay_the_end(self, current: Progress) -> None:
        if current.stopped is None and not current.claim.ending and self.wants_hand_over(current):
            raise Suspend(HAND_OVER)


def _state(current: Progress) -> int:
    records = frozenset((r.key, r.status, r.attempts, r.event_seq) for r in current.history)
    return hash((try_of(current.claim), current.claim.ending, records))
