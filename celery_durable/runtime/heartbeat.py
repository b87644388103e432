"""One thread per process, which renews the lease of every claim that the process holds."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from celery_durable.backends.executions.claims import renew_leases
from celery_durable.backends.store import SqlStore
from celery_durable.core.records import Claim
from celery_durable.errors import StoreUnavailableError

_BEATS_PER_LEASE = 3
_TICKS_PER_BEAT = 4


class Heartbeat:
    """Renews the claims that are inside a `holding` block. Its thread ends when there are none."""

    def __init__(self) -> None:
        self._reset()

    def _reset(self) -> None:
        self._pid = os.getpid()
        self._lock = threading.Lock()
        self._renewed: dict[int, tuple[Claim, float]] = {}
        self._running = False

    @contextmanager
    def holding(self, store: SqlStore, claim: Claim) -> Iterator[None]:
        if self._pid != os.getpid():
            self._reset()
        with self._lock:
            self._renewed[claim.token] = (claim, time.monotonic())
            if not self._running:
                self._running = True
                name = "celery-durable-heartbeat"
                threading.Thread(target=self._run, args=(store,), name=name, daemon=True).start()
        try:
            yield
        finally:
            with self._lock:
                del self._renewed[claim.token]

    def _run(self, store: SqlStore) -> None:
        while True:
            beat = store.policy.lease / _BEATS_PER_LEASE
            time.sleep(beat / _TICKS_PER_BEAT)
            now = time.monotonic()
            with self._lock:
                if not self._renewed:
                    self._running = False
                    return
                due = [claim for claim, renewed in self._renewed.values() if now - renewed >= beat]
            try:
                if not due or renew_leases(store, due):  # If any was missed, the next tick retries.
                    continue
            except StoreUnavailableError as error:
                store.outage.began(error)
                continue
            with self._lock:
                self._renewed |= {c.token: (c, now) for c in due if c.token in self._renewed}
