"""One poll of the store for all who wait in this process.

A waiter has a *question*, and a function that *looks* for the answers to any number of those. Each
round calls each such function once, so it costs as many statements for a thousand waiters as for
one. `LISTEN` could not replace it: only PostgreSQL has that, and not behind PgBouncer.

There are 25 rounds a second.
"""

from __future__ import annotations

import asyncio
import math
import os
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from contextvars import Context
from typing import Any, Generic, TypeVar

from celery_durable.backends.store import SqlStore
from celery_durable.errors import StoreUnavailableError
from celery_durable.runtime import forks, framework

Q = TypeVar("Q", bound=Hashable)
A = TypeVar("A")
#: Gives the answers that there are by now. An answer is never None.
Look = Callable[[SqlStore, Collection[Q]], Mapping[Q, A]]

POLL_SECONDS = 0.04
#: For a waiter in a hurry, the pause is this part of how long it has waited, and at least that.
_HURRIED_PART, _HURRIED_SECONDS = 0.1, 0.002
#: A follower is no waiter while it deals with its items, and should not cost a thread each time.
LINGER_SECONDS = 1.0
_OUTAGE_PAUSE_SECONDS = 0.25
#: A connection that has gone silent is given up after this long, and another is tried.
_PATIENCE_SECONDS = 5


class Waiter(Generic[Q, A]):
    def __init__(
        self,
        look: Look[Q, A],
        question: Q,
        answer: Future[A | None] | asyncio.Future[A | None],
        *,
        hurry: bool = False,
    ) -> None:
        self.look, self.question, self.hurry = look, question, hurry
        self.began = time.monotonic()
        #: Whether any round has ended since. Nobody times out before that.
        self.was_seen = False
        #: Whether the next round is to answer None, if it has nothing better.
        self.is_overdue = False
        self.answer = answer


class Watcher:
    """Its thread uses one connection at a time, and ends when nobody waits."""

    def __init__(self, store: SqlStore) -> None:
        self._store = store
        # Not taken through the condition, in whose Python code a signal could leave it locked.
        self._lock = threading.RLock()
        self._changed = threading.Condition(self._lock)
        self._waiters: set[Waiter[Any, Any]] = set()
        self._hurried: set[Waiter[Any, Any]] = set()
        self._is_running = False
        self._has_answered = False
        #: When the last round ended, and the last that was for everyone.
        self._looked = self._looked_for_all = -math.inf

    @classmethod
    def of(cls, store: SqlStore) -> Watcher:
        """A forked child gets its own, with none of its parent's waiters."""
        by_process: dict[int, Watcher] = vars(store).setdefault("_watchers", {})
        return by_process.get(os.getpid()) or by_process.setdefault(os.getpid(), cls(store))

    @contextmanager
    def watching(self, waiter: Waiter[Q, A]) -> Iterator[None]:
        with self._lock:
            if not self._is_running:
                # In a context of its own, so that it joins no transaction of the caller's.
                name, run = "celery-durable-watcher", Context().run
                threading.Thread(target=run, args=[self._run], name=name, daemon=True).start()
                self._is_running = True
            if waiter.hurry or not self._waiters:
                self._changed.notify()
            self._waiters.add(waiter)
            if waiter.hurry:
                self._hurried.add(waiter)
        try:
            yield
        finally:
            with self._lock:
                self._forget(waiter)

    def may_time_out(self, waiter: Waiter[Q, A]) -> bool:
        """If not, it is answered by the end of the next round."""
        with self._lock:
            waiter.is_overdue = True
            return waiter.was_seen and waiter in self._waiters

    def _forget(self, waiter: Waiter[Any, Any]) -> None:
        self._waiters.discard(waiter)
        self._hurried.discard(waiter)

    def _run(self) -> None:
        try:
            while found := self._next_round():
                waiters, is_for_all = found
                by_look = defaultdict(list)
                for waiter in waiters:
                    by_look[waiter.look].append(waiter)
                with forks.guarded(self._store.connections):
                    is_up = all([self._serve(*each) for each in by_look.items()])  # noqa: C419
                self._looked = time.monotonic() + (0 if is_up else _OUTAGE_PAUSE_SECONDS)
                if is_for_all or not is_up:
                    self._looked_for_all = self._looked
        finally:
            framework.current.leave_thread()

    def _next_round(self) -> tuple[list[Waiter[Any, Any]], bool] | None:
        """Its waiters, and whether that is all of them. None if the thread is to end."""
        with self._lock:
            while self._changed.wait_for(lambda: self._waiters, LINGER_SECONDS):
                now = time.monotonic()
                waited = min((now - waiter.began for waiter in self._hurried), default=math.inf)
                for_all = self._looked_for_all + POLL_SECONDS
                if now >= for_all:
                    return list(self._waiters), True
                for_some = self._looked + max(waited * _HURRIED_PART, _HURRIED_SECONDS)
                if now >= for_some:
                    return list(self._hurried), False
                self._changed.wait(min(for_all, for_some) - now)
            self._is_running = False
            return None

    def _serve(self, look: Look[Any, Any], waiters: list[Waiter[Any, Any]]) -> bool:
        """False in an outage, which waiters sit out unless the store has never answered."""
        store, questions = self._store, {waiter.question for waiter in waiters}
        try:
            store.open()
            self._has_answered = True
            with store.within(_PATIENCE_SECONDS):
                answers = look(store, questions)
        except Exception as error:
            is_outage = isinstance(error, StoreUnavailableError) and error.fault != "refusal"
            if is_outage and self._has_answered:
                store.outage.began(error)
                self._settle(waiters, {})
            elif self._has_answered and len(questions) > 1:  # It may be the fault of just one.
                suspects = set(list(questions)[::2])
                self._serve(look, [each for each in waiters if each.question in suspects])
                self._serve(look, [each for each in waiters if each.question not in suspects])
            else:
                self._settle(waiters, {}, error)
            return not is_outage
        store.outage.ended()
        self._settle(waiters, answers)
        return True

    def _settle(
        self,
        waiters: list[Waiter[Any, Any]],
        answers: Mapping[Any, Any],
        error: Exception | None = None,
    ) -> None:
        with self._lock:
            done = [
                each for each in waiters if error or each.is_overdue or each.question in answers
            ]
            for waiter in waiters:
                waiter.was_seen = True
            for waiter in done:
                self._forget(waiter)
        by_loop = defaultdict(list)
        for waiter in done:
            answer = waiter.answer
            by_loop[answer.get_loop() if isinstance(answer, asyncio.Future) else None].append(
                waiter
            )
        _answer(by_loop.pop(None, []), answers, error)
        # One call for each loop: every call wakes it, and it then competes for the GIL.
        for loop, some in by_loop.items():
            assert loop is not None
            with suppress(RuntimeError):  # It is closed.
                loop.call_soon_threadsafe(_answer, some, answers, error)


def _answer(
    waiters: list[Waiter[Any, Any]], answers: Mapping[Any, Any], error: Exception | None
) -> None:
    for waiter in waiters:
        if waiter.answer.cancelled():
            continue
        if error is None:
            waiter.answer.set_result(answers.get(waiter.question))
        else:
            waiter.answer.set_exception(error)
