"""Calls to a server that may never answer, made on other threads so that the caller can leave.

A driver's own timeouts cannot promise that. Each has different ones, several add up in one call,
and none covers a DNS lookup. Under gevent and eventlet, these threads are greenlets.
"""

from __future__ import annotations

import contextvars
import os
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Generic, TypeVar

from celery_durable.runtime import forks

T = TypeVar("T")

WAIT_SECONDS = 1.4
#: For a thread that has just waited in vain. So one start that meets a frozen result backend, and
#: then a frozen broker, still returns within two seconds.
_SECOND_WAIT_SECONDS = 0.3
#: While a call that nobody waits for has run this long, new ones fail at once.
_STUCK_SECONDS = 1
#: Until it has run this long. Then a new thread tries, in case only that connection is silent.
#: This doubles while nothing comes back, so that stuck threads stay few.
_FIRST_PATIENCE_SECONDS, _MOST_PATIENCE_SECONDS = 4, 64
_IDLE_SECONDS = 5

_this_thread = threading.local()


class NoAnswerError(TimeoutError):
    """The call may still take effect, if it had begun."""

    def __init__(self) -> None:
        super().__init__("it does not answer")


def _taken_lock() -> threading.Lock:
    """The cheapest way for one thread to wake another."""
    lock = threading.Lock()
    lock.acquire()
    return lock


class _Thread(threading.Thread):
    def __init__(self, serve: Callable[[threading.Thread], None], name: str) -> None:
        super().__init__(target=serve, args=(self,), name=name, daemon=True)


class _Call(Generic[T]):
    outcome: T

    def __init__(self, action: Callable[[], T], if_late: Callable[[], object] | None) -> None:
        self.action, self.if_late = action, if_late
        self.context = contextvars.copy_context()
        self.error: BaseException | None = None
        self.thread: threading.Thread | None = None
        self.began = 0.0
        self.ended = self.abandoned = False
        self.done = _taken_lock()

    def run(self) -> None:
        try:
            self.outcome = self.context.run(self.action)
        except BaseException as error:  # The caller raises it.
            self.error = error


class Couriers:
    """The threads that talk to one server. They start when needed, and end when idle."""

    def __init__(self, name: str, most: float = float("inf")) -> None:
        self._name, self._most = f"celery-durable-{name}", most
        self._reset()

    def _reset(self) -> None:
        self._lock = threading.RLock()
        self._waiting: deque[_Call[Any]] = deque()
        #: Those that may take another call. One that is left out ends after the call in hand.
        self._threads: set[threading.Thread] = set()
        self._idle: list[threading.Lock] = []
        self._abandoned: set[_Call[Any]] = set()
        self._patience = _FIRST_PATIENCE_SECONDS
        self._pid = os.getpid()

    def call(
        self,
        action: Callable[[], T],
        seconds: float | None = None,
        if_late: Callable[[], object] | None = None,
        *,
        spent: float = 0,
    ) -> T:
        """Give what `action` gives, or raise `NoAnswerError`. It sees the caller's context.

        `if_late` follows an action that ends after its caller has left. `spent` is what the caller
        has used of the usual wait already.
        """
        if self._pid != os.getpid():
            self._reset()
        call, now = _Call(action, if_late), time.monotonic()
        if self._abandoned:
            self._replace_stuck(now, is_patient=seconds is not None and not self._in_doubt)
        if seconds is None or self._in_doubt:
            just_failed = now < getattr(_this_thread, "impatient_until", 0)
            seconds = max(0 if just_failed else WAIT_SECONDS - spent, _SECOND_WAIT_SECONDS)
        try:
            self._hand_over(call)
            call.done.acquire(timeout=seconds)
        finally:  # Also for a soft time limit, which is raised in this thread.
            answered = call.ended or not self._abandon(call)
        if answered and call.error is None:
            return call.outcome
        if time.monotonic() - now > WAIT_SECONDS / 2:
            _this_thread.impatient_until = time.monotonic() + _SECOND_WAIT_SECONDS
        raise call.error if answered and call.error else NoAnswerError()

    def close(self) -> None:
        """End the threads, but wait only briefly for one that is stuck. Later calls start more."""
        if self._pid != os.getpid():
            self._reset()
        with self._lock:
            threads, self._threads = self._threads, set()
            self._abandoned.clear()
            while self._idle:
                self._idle.pop().release()
        if self._waiting:
            self._find_thread()
        give_up = time.monotonic() + WAIT_SECONDS
        for thread in threads:
            with suppress(RuntimeError):  # It is this thread, or is only about to start.
                thread.join(max(give_up - time.monotonic(), 0))

    @property
    def _in_doubt(self) -> bool:
        return self._patience > _FIRST_PATIENCE_SECONDS

    def _replace_stuck(self, now: float, *, is_patient: bool) -> None:
        """A caller that allows more than the usual wait may get through where another has left."""
        with self._lock:
            stuck = {call for call in self._abandoned if now - call.began > _STUCK_SECONDS}
            if not stuck:
                return
            if now - min(call.began for call in stuck) < self._patience:
                if is_patient:
                    return
                raise NoAnswerError
            self._abandoned -= stuck
            self._threads -= {call.thread for call in stuck}
            self._patience = min(self._patience * 2, _MOST_PATIENCE_SECONDS)

    def _hand_over(self, call: _Call[Any]) -> None:
        self._waiting.append(call)
        try:
            self._find_thread()
        except RuntimeError:  # No thread can start, as while the interpreter exits.
            if self._take(call):
                call.run()
                call.ended = True
                call.done.release()

    def _find_thread(self) -> None:
        thread = None
        try:
            with self._lock:
                if self._idle:
                    self._idle.pop().release()
                elif len(self._threads) < (1 if self._in_doubt else self._most):
                    thread = _Thread(self._serve, self._name)
                    self._threads.add(thread)
            if thread is not None:
                thread.start()
        except BaseException:
            self._threads -= {thread}
            raise

    def _take(self, call: _Call[Any]) -> bool:
        with self._lock:
            if is_waiting := call in self._waiting:
                self._waiting.remove(call)
            return is_waiting

    def _abandon(self, call: _Call[Any]) -> bool:
        """False if it has ended after all."""
        with self._lock:
            if not (call.ended or self._take(call)) and call.thread is not None:
                call.abandoned = True
                self._abandoned.add(call)
            return not call.ended

    def _serve(self, thread: threading.Thread) -> None:
        bell, pid = _taken_lock(), self._pid
        call = self._next(thread, bell)
        while True:
            if call is None:
                if thread in self._threads:
                    bell.acquire(timeout=_IDLE_SECONDS)
                with self._lock:
                    if was_not_called := bell in self._idle:
                        self._idle.remove(bell)
                    bell.acquire(blocking=False)  # It may have rung just now.
                    if thread not in self._threads or (was_not_called and not self._waiting):
                        self._threads.discard(thread)
                        return
                    call = self._next(thread, bell)
                continue
            with forks.guarded():  # Its caller only looks blocked, while this may be importing.
                call.run()
            if pid != os.getpid():  # A greenlet lives on in a forked child.
                return
            call = self._end(call, thread, bell)

    def _next(self, thread: threading.Thread, bell: threading.Lock) -> _Call[Any] | None:
        """Take a call, or else join the idle threads."""
        with self._lock:
            if thread not in self._threads:
                return None
            if not self._waiting:
                self._idle.append(bell)
                return None
            call = self._waiting.popleft()
            call.thread, call.began = thread, time.monotonic()
            return call

    def _end(
        self, call: _Call[Any], thread: threading.Thread, bell: threading.Lock
    ) -> _Call[Any] | None:
        """Give the thread's next call, if there is one."""
        with self._lock:
            call.ended = True
            self._abandoned.discard(call)
            self._patience = _FIRST_PATIENCE_SECONDS
            if if_late := call.if_late if call.abandoned else None:
                self._threads.discard(thread)  # That can get stuck too, with no caller to notice.
            following = self._next(thread, bell)
        call.done.release()  # Last, so that the caller's next call finds this thread idle.
        if if_late:
            with suppress(Exception):
                if self._waiting:
                    self._find_thread()
                if_late()
        return following
