"""One thread per process, which renews the lease of every claim that the process holds."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

from celery_durable.backends.executions.leases import Lease, renew_leases, renew_when_unlocked
from celery_durable.backends.store import SqlStore
from celery_durable.core.logs import Trouble, Troubles
from celery_durable.core.records import Claim
from celery_durable.errors import StoreUnavailableError
from celery_durable.runtime import forks, roster

RENEW = "renew leases"
_RENEW_LOCKED = "renew the lease of a locked execution"

# As parts of a lease.
_TICK = 1 / 12
_BEAT = 1 / 3
_URGENT = 2 / 3

_RETRY_SECONDS = 0.1
#: More than the few waits for a lock that one statement may make, each of which the server ends.
_LOCKED_SECONDS = 5
#: Each takes a connection. Any further locked rows are only tried at each tick.
_MOST_WAITS = 3


class Renewer:
    """Renews leases in turn with its caller's loop, and never raises."""

    def __init__(self, is_held: Callable[[Lease], bool]) -> None:
        self.troubles = Troubles("heartbeat")
        self._is_held = is_held
        self._failures = 0
        self._waiting: set[Lease] = set()

    def failing(self) -> dict[str, Trouble]:
        """Without a failure to renew leases that have since been given up."""
        current = self.troubles.current.copy()
        return {what: each for what, each in current.items() if what != RENEW or self._failures}

    def rest(self, store: SqlStore) -> None:
        tick = store.policy.lease * _TICK
        time.sleep(min(tick, _RETRY_SECONDS * self._failures) if self._failures else tick)

    def renew(self, store: SqlStore, renewed: Mapping[Lease, float], age: float) -> list[Lease]:
        """Renew those that are older than this part of a lease, and give the ones that it did."""
        now, lease = time.monotonic(), store.policy.lease
        due = [each for each, at in renewed.items() if now - at >= lease * age]
        if not due:
            self._failures = 0
            return []
        try:
            with forks.guarded(store.connections), store.within(self._patience(lease)):
                locked = renew_leases(store, due)
                for each in locked:
                    if now - renewed[each] >= lease * _URGENT:
                        self._start_waiting(store, each)
        except Exception as error:  # Every running step depends on this thread, so it must go on.
            self._failures += 1
            self.troubles.began(RENEW, error)
            return []
        self._failures = 0
        self.troubles.ended(RENEW)
        return [each for each in due if each not in locked]

    def _patience(self, lease: float) -> float:
        """Short enough to try a new connection in time. If that fails, the server may be slow."""
        return lease / 2 if self._failures > 1 else max(lease / 6, min(lease / 4, 1))

    def _wait_for_lock(self, store: SqlStore, lease: Lease) -> None:
        """Someone holds the row, and once they let go, a sweeper would find the lease lapsed."""
        try:
            while self._is_held(lease):
                try:
                    with forks.guarded(store.connections), store.within(_LOCKED_SECONDS):
                        renew_when_unlocked(store, lease)
                    return
                except StoreUnavailableError as error:
                    if error.fault != "contention":  # The next tick meets it, and reports it.
                        return
                    self.troubles.began(_RENEW_LOCKED, error)
        finally:
            self._waiting.discard(lease)
            if not self._waiting:
                self.troubles.ended(_RENEW_LOCKED)

    def _start_waiting(self, store: SqlStore, lease: Lease) -> None:
        if lease not in self._waiting and len(self._waiting) < _MOST_WAITS:
            self._waiting.add(lease)
            threading.Thread(target=self._wait_for_lock, args=[store, lease], daemon=True).start()


class Heartbeat:
    """Renews the claims that are inside a `holding` block. Its thread ends when there are none."""

    def __init__(self) -> None:
        self._reset()

    def _reset(self) -> None:
        self._lock = threading.Lock()
        self._renewed: dict[Lease, float] = {}
        self._running = False
        self.renewer = Renewer(self._renewed.__contains__)
        self._pid = os.getpid()

    @contextmanager
    def holding(self, store: SqlStore, claim: Claim) -> Iterator[None]:
        if self._pid != os.getpid():
            self._reset()
        lease = Lease(claim.id, claim.token)
        try:
            with self._lock:
                self._renewed[lease] = time.monotonic()
                roster.write(self._renewed)
                if not self._running:
                    name = "celery-durable-heartbeat"
                    threading.Thread(target=self._run, args=[store], name=name, daemon=True).start()
                    self._running = True
            yield
        finally:
            with self._lock:
                self._renewed.pop(lease, None)
                roster.write(self._renewed)

    def _run(self, store: SqlStore) -> None:
        while True:
            self.renewer.rest(store)
            with self._lock:
                held = self._renewed.copy()
                if not held:
                    self.renewer.renew(store, held, _BEAT)  # So that it is no longer `failing`.
                    self._running = False
                    return
            now = time.monotonic()
            if renewed := self.renewer.renew(store, held, _BEAT):
                with self._lock:
                    self._renewed.update({each: now for each in renewed if each in self._renewed})
                    roster.write(self._renewed)
