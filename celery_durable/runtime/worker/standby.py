"""Renews the leases of a prefork worker's children that live, but have not renewed their own.

A step that holds the GIL stops its own process's heartbeat, and cannot stop this one.
"""

from __future__ import annotations

import threading
import time
from collections.abc import Callable

from celery_durable.backends.executions.leases import Lease
from celery_durable.runtime import roster
from celery_durable.runtime.heartbeat import Renewer
from celery_durable.runtime.runtime import Runtime

#: The part of a lease after which a child's own heartbeat is late.
_LATE = 1 / 2


class Standby:
    """It outlasts the sweeper, since a warm shutdown waits for the steps in flight."""

    def __init__(self, runtime: Runtime, pool_has_stopped: Callable[[], bool]) -> None:
        self._runtime = runtime
        self._pool_has_stopped = pool_has_stopped
        self.renewer = Renewer(lambda lease: lease in roster.read())

    def start(self) -> None:
        threading.Thread(target=self._run, name="celery-durable-standby", daemon=True).start()

    def _run(self) -> None:
        store = self._runtime.store
        renewed: dict[Lease, float] = {}
        while not self._pool_has_stopped():
            self.renewer.rest(store)
            renewed = {each: max(at, renewed.get(each, at)) for each, at in roster.read().items()}
            now = time.monotonic()
            renewed |= dict.fromkeys(self.renewer.renew(store, renewed, _LATE), now)
