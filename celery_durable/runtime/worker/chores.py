"""SQL that a worker's event loop must not wait for."""

from __future__ import annotations

import itertools
import math
import threading
from collections import deque
from collections.abc import Callable

from celery_durable.backends.store import SqlStore
from celery_durable.errors import StoreUnavailableError

#: How long one chore may keep the others waiting. It is more than one wait for a lock.
_TURN_SECONDS = 1.5


class Chores:
    """Each is tried until it succeeds. Those for one execution run in order."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._queues: dict[str, deque[Callable[[], object]]] = {}
        #: The executions whose next chore has failed, the longest ago first, and its next turn.
        self._failed: dict[str, float] = {}

    def __len__(self) -> int:
        return len(self._queues)

    def add(self, execution_id: str, chore: Callable[[], object]) -> None:
        with self._lock:
            self._queues.setdefault(execution_id, deque()).append(chore)

    def run(self, store: SqlStore) -> None:
        """Until all are done, or one fails. That one goes behind all the others."""
        while turn := self._next():
            execution_id, chore = turn
            try:
                with store.within(self._failed.pop(execution_id, _TURN_SECONDS)):
                    chore()
            except Exception as error:
                # One that timed out may just be slow, as the cancel of a large tree is.
                is_outage = isinstance(error, StoreUnavailableError) and error.fault == "outage"
                self._failed[execution_id] = math.inf if is_outage else _TURN_SECONDS
                raise
            with self._lock:
                self._queues[execution_id].popleft()
                if not self._queues[execution_id]:
                    del self._queues[execution_id]

    def _next(self) -> tuple[str, Callable[[], object]] | None:
        with self._lock:
            untried = (each for each in self._queues if each not in self._failed)
            for execution_id in itertools.chain(untried, self._failed):
                return execution_id, self._queues[execution_id][0]
        return None
