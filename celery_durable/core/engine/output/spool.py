"""The items of one pass that are not stored yet, and the thread that stores a running step's.

Items get their numbers here, and the store skips those that it has. So anyone may store the front
of the line at any time, and the task's thread never has to wait for the writer's turn.
"""

from __future__ import annotations

import itertools
import os
import threading
from collections import deque
from contextlib import suppress
from contextvars import Context
from dataclasses import dataclass
from typing import NamedTuple

from celery_durable.core import output
from celery_durable.core.engine.host import Host
from celery_durable.core.engine.output.repeats import BodyEmit, Repeats
from celery_durable.core.interrupts import ClaimLost
from celery_durable.core.output import Item, Mark
from celery_durable.core.records import Claim
from celery_durable.core.store import Store
from celery_durable.errors import StoreUnavailableError

_BATCH_ITEMS = 1000
_BATCH_SIZE = 2**20
#: A step that is this many batches ahead of the store waits for it.
_MOST_AHEAD = 2
#: Between two batches that are not full, so that a steady stream costs few commits.
_REST_SECONDS = 0.015
_RETRY_SECONDS = 1


@dataclass(eq=False)
class Run:
    """One call of a step's function."""

    key: str
    #: The step's recorded attempts and this one. A run that was cut short is not among them.
    least_attempt: int
    #: Its transaction may hold the very lock that the writer needs.
    is_transactional: bool
    attempt: int | None = None
    #: Whether the store has a mark of its attempt.
    is_marked: bool = False


class _Entry(NamedTuple):
    item: Item
    source: Run | BodyEmit


class _Past(NamedTuple):
    repeats: Repeats
    #: By step: the last attempt that has emitted anything.
    attempts: dict[str, int]


class Spool:
    """Safe to use from the task's thread and from its steps' threads."""

    def __init__(self, store: Store, claim: Claim, host: Host) -> None:
        self._store, self._claim, self._host = store, claim, host
        #: Guards the entries, and how far the claim says that they are stored. It is not taken
        #: through the condition, in whose Python code a step's timeout could leave it locked.
        self._lock = threading.RLock()
        self._changed = threading.Condition(self._lock)
        self._entries: deque[_Entry] = deque()
        self._past = None if claim.emitted else _Past(Repeats(()), {})
        #: The body's emits, until it is known which are new.
        self._of_body: list[BodyEmit] = []
        self.size_of_body = 0
        #: Those that are under way.
        self.runs: set[Run] = set()
        self.pid = os.getpid()
        self._writer: threading.Thread | None = None
        self._is_writing = self._is_closed = False

    @property
    def has_unsaved(self) -> bool:
        return bool(self._of_body or self._entries)

    def add_from_body(self, emit: BodyEmit) -> None:
        with self._lock:
            self._of_body.append(emit)
            self.size_of_body += len(emit.value)

    def add_from_step(self, run: Run, value: str, *, may_wait: bool) -> bool:
        """False if the run is over, since the item could then come after the step's record."""
        with self._lock:
            while may_wait and not run.is_transactional and self._is_writer_behind():
                self._changed.wait()
            if run not in self.runs or self._is_closed:
                return False
            self._append(value, run)
            if self._writer is None:
                self._start_writer()
            elif len(self._entries) in (1, _BATCH_ITEMS):
                self._changed.notify_all()
        return True

    def end(self, run: Run) -> None:
        with self._lock:
            self.runs.discard(run)

    def save(self) -> None:
        """Store all that is here. Only for the task's thread, outside any transaction."""
        if self._of_body:
            repeats = self._recall().repeats
            with self._lock:
                new = repeats.new_among(self._of_body)
                self._of_body, self.size_of_body = [], 0
                for emit in new:
                    self._append(emit.value, emit)
        last = self._last_number()
        while self._store_front(last):
            pass

    def save_in_transaction(self) -> None:
        """The items stay in line, since the transaction may yet be rolled back."""
        after, last = 0, self._last_number()
        while batch := self._batch(after, last):
            self._send(batch)
            after = batch[-1].item.number

    def close(self) -> None:
        """The next pass numbers on from the last stored item, so no write may be under way."""
        with self._lock:
            self._is_closed = True
            self._changed.notify_all()
        if self._writer is not None:
            self._writer.join()
        self._of_body, self._past = [], None
        self._entries.clear()

    def _append(self, value: str, source: Run | BodyEmit) -> None:
        """A step's timeout may strike at any line, so one call makes the whole change."""
        entries = self._entries
        before = entries[-1].item.size_so_far if entries else self._claim.emitted_size or 0
        entries.append(_Entry(Item(self._last_number() + 1, before, value, None, None), source))
        while len(entries) > 1 and self._holds(output.MOST_ITEMS + 1, output.MOST_SIZE + 1):
            if isinstance(entries[0].source, BodyEmit):  # Without its mark, replay would repeat it.
                break
            entries.popleft()  # The cap would drop it as soon as it was stored.

    def _last_number(self) -> int:
        with self._lock:
            return self._entries[-1].item.number if self._entries else self._claim.emitted or 0

    def _holds(self, items: int, size: int) -> bool:
        entries = self._entries
        held = entries[-1].item.size_so_far - entries[0].item.size_before if entries else 0
        return len(entries) >= items or held >= size

    def _is_writer_behind(self) -> bool:
        return self._is_writing and self._holds(
            _MOST_AHEAD * _BATCH_ITEMS, _MOST_AHEAD * _BATCH_SIZE
        )

    def _recall(self) -> _Past:
        if self._past is None:
            marks = self._store.output_marks(self._claim)
            attempts = {mark.key: mark.attempt for mark in sorted(marks) if mark.attempt}
            with self._lock:  # Another thread may have been first, and have stored more since.
                self._past = self._past or _Past(Repeats(marks), attempts)
        return self._past

    def _batch(self, after: int, last: int) -> list[_Entry]:
        batch: list[_Entry] = []
        size = 0
        with self._lock:
            first = max(after + 1 - self._entries[0].item.number, 0) if self._entries else 0
            for entry in itertools.islice(self._entries, first, first + _BATCH_ITEMS):
                if entry.item.number > last or size >= _BATCH_SIZE:
                    break
                batch.append(entry)
                size += len(entry.item.value)
        return batch

    def _send(self, batch: list[_Entry]) -> None:
        attempts = self._recall().attempts
        items, marks, marked = [], [], set()
        with self._lock:
            for item, source in batch:
                if isinstance(source, BodyEmit):
                    items.append(item)
                    marks.append(source.mark(item.number))
                    continue
                if source.attempt is None:
                    attempt = max(source.least_attempt, attempts.get(source.key, 0) + 1)
                    source.attempt = attempts[source.key] = attempt
                items.append(item._replace(step=source.key, attempt=source.attempt))
                if not (source.is_marked or source in marked):
                    marked.add(source)
                    marks.append(Mark(item.number, source.key, source.attempt))
        self._store.append_output(self._claim, items, marks)

    def _store_front(self, last: int) -> bool:
        if not (batch := self._batch(0, last)):
            return False
        self._send(batch)
        stored, claim = batch[-1].item, self._claim
        with self._lock:
            if stored.number > (claim.emitted or 0):
                claim.emitted, claim.emitted_size = stored.number, stored.size_so_far
            while self._entries and self._entries[0].item.number <= stored.number:
                if isinstance(source := self._entries.popleft().source, Run):
                    source.is_marked = True
            self._changed.notify_all()
        return True

    def _start_writer(self) -> None:
        # In a context of its own, so that it joins no transaction of the step's.
        writer = threading.Thread(
            target=Context().run, args=[self._write], name="celery-durable-output", daemon=True
        )
        with suppress(RuntimeError):  # Python is exiting. The step's end stores them.
            writer.start()
            self._writer, self._is_writing = writer, True

    def _write(self) -> None:
        try:
            while self._store.has_own_connections() and self._wait_for_entries():
                try:
                    with self._host.guarded():
                        self._store_front(self._last_number())
                except (ClaimLost, StoreUnavailableError):
                    # The step is not cut short. If this lasts, its own thread meets it at the end.
                    self._rest(_RETRY_SECONDS, is_writing=False)
                else:
                    self._rest(_REST_SECONDS, is_writing=True)
        finally:
            self._rest(0, is_writing=False)
            self._host.leave_thread()

    def _wait_for_entries(self) -> bool:
        with self._lock:
            self._changed.wait_for(lambda: self._entries or self._is_closed)
            return not self._is_closed

    def _rest(self, seconds: float, *, is_writing: bool) -> None:
        def is_needed() -> bool:
            return self._is_closed or (is_writing and self._holds(_BATCH_ITEMS, _BATCH_SIZE))

        with self._lock:
            self._is_writing = is_writing
            self._changed.notify_all()
            self._changed.wait_for(is_needed, seconds)
