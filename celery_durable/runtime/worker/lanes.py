"""A thread for each job of the sweeper, so that one which is blocked can be left behind."""

from __future__ import annotations

import queue
import threading
import time
from collections.abc import Callable


class Lane:
    """Runs one call at a time. Its thread starts at the first."""

    def __init__(self, name: str, on_late_end: Callable[[], object]) -> None:
        #: When the call that is running began, on `time.monotonic`.
        self.busy_since: float | None = None
        self._on_late_end = on_late_end
        self._calls: queue.Queue[Callable[[], object] | None] = queue.Queue()
        self._idle = threading.Event()
        self._idle.set()
        self._is_awaited = False
        self._name = name
        self._thread: threading.Thread | None = None

    def run(self, call: Callable[[], object], patience: float) -> None:
        """Wait this long for the call, which must not raise, and then leave it running."""
        if self._thread is None:
            thread = threading.Thread(target=self._serve, name=self._name, daemon=True)
            thread.start()
            self._thread = thread
        self._idle.clear()
        self.busy_since, self._is_awaited = time.monotonic(), True
        self._calls.put(call)
        self._idle.wait(patience)
        self._is_awaited = False

    def close(self) -> None:
        """Wait for the call that is running."""
        self._calls.put(None)
        self._idle.wait()

    def _serve(self) -> None:
        while call := self._calls.get():
            call()
            self._idle.set()
            self.busy_since = None
            if not self._is_awaited:
                self._on_late_end()
