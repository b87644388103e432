"""Eager mode: hints are acted on in this process instead of being published.

As on a worker, the `task_id` of a chain or a chord goes to its last task alone. That holds for
plain tasks too once this library is imported, though Celery's own `apply` gives a chain's id to
every task.
"""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext

from celery import Celery
from celery.result import denied_join_result
from celery.utils.nodenames import gethostname

from celery_durable.core.records import Hint
from celery_durable.runtime.compat.tracers import eager_tracer
from celery_durable.runtime.transport.messages import HEADER


class _Denial:
    """Celery forbids `get()` by one flag for the process, which threads that overlap leave set."""

    def __init__(self) -> None:
        self._lock, self._holders, self._first = threading.RLock(), 0, ExitStack()

    @contextmanager
    def held(self) -> Iterator[None]:
        with self._lock:
            if not self._holders:
                self._first.enter_context(denied_join_result())
            self._holders += 1
        try:
            with denied_join_result():  # An enclosing task may have allowed it again.
                yield
        finally:
            with self._lock:
                self._holders -= 1
                if not self._holders:
                    self._first.close()


_denial = _Denial()


class Inline(threading.local):
    def __init__(self, app: Celery) -> None:
        self._app = app
        self._queue: deque[Hint] = deque()
        self.running = False

    def run(self, hints: Iterable[Hint]) -> None:
        """Hints that arise meanwhile wait their turn, so that the stack stays shallow."""
        self._queue.extend(hints)
        if not self.running:
            self.catch_up()

    def catch_up(self) -> None:
        """Run all that wait, even from inside a task, which may be waiting for one of them."""
        was_running, self.running = self.running, True
        try:
            while self._queue:
                self._trace(self._queue.popleft())
        finally:
            self.running = was_running

    def run_now(self, hint: Hint) -> None:
        """For a start, whose caller expects it to have run on return."""
        if self.running:
            self._trace(hint)
        else:
            self.run([hint])

    def _trace(self, hint: Hint) -> None:
        task = self._app.tasks[hint.task]
        request = {"id": hint.id, "task": hint.task, "hostname": gethostname(), HEADER: {}}
        request |= {"is_eager": True, "delivery_info": {"is_eager": True}}
        # As in Celery, a task may wait for a result under `apply`, but not where it was sent.
        with _denial.held() if self._app.conf.task_always_eager else nullcontext():
            task.wrap_tracer(eager_tracer(task))(hint.id, (), {}, request)
