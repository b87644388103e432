"""Forking safely beside our threads, without waiting for a server.

A child inherits every lock that another thread holds, and nobody to release it. So a fork waits for
our threads while they compute, which is brief. It does not wait for one that is blocked on a
server: what that holds, such as a connection or the broker's lock, is made anew in the child.
"""

from __future__ import annotations

import functools
import os
import sys
import threading
import time
import traceback
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from types import FrameType

from celery_durable.backends.db.connections import Connections

#: A thread that stays at one instruction for this long is blocked.
_STILL_SECONDS = 0.02
_LOOK_SECONDS = 0.001
_MOST_SECONDS = 5
_SQLITE_LOCK_SECONDS = 0.1
#: It holds the lock of the module that is being imported.
_IMPORTING = "_find_and_load"
#: Before Python 3.12, it holds a lock that all instances of the class share.
_CACHING = functools.cached_property.__get__.__code__


class _Work:
    def __init__(self, connections: Connections | None) -> None:
        self.connections = connections
        self._thread = threading.get_ident()
        self._place: tuple[FrameType, int] | None = None
        self._since = 0.0

    def is_blocked(self, frame: FrameType) -> bool:
        """Whether the thread, which is in this frame, can be left there."""
        if (place := (frame, frame.f_lasti)) != self._place:
            self._place, self._since = place, time.monotonic()
        return (
            time.monotonic() - self._since >= _STILL_SECONDS
            and not self._is_in_sqlite()
            and not any(_holds_a_lock(each) for each, _ in traceback.walk_stack(frame))
        )

    def _is_in_sqlite(self) -> bool:
        """Its notes about the file's locks would be inherited, and cannot be made anew."""
        if self.connections is None or self.connections.dialect.name != "sqlite":
            return False
        return self._thread in self.connections.borrowers.copy().values()


def _holds_a_lock(frame: FrameType) -> bool:
    return frame.f_code is _CACHING or frame.f_code.co_name == _IMPORTING


_door = threading.RLock()
_working: dict[int, _Work] = {}
_held = threading.local()


@contextmanager
def guarded(connections: Connections | None = None) -> Iterator[None]:
    """For all that a thread of ours does in a process that forks."""
    with _door:
        _working[threading.get_ident()] = _Work(connections)
    try:
        yield
    finally:
        _working.pop(threading.get_ident(), None)


def keep_prompt(connections: Connections) -> None:
    """A fork must sit out a wait for SQLite's lock, so make many short ones of it."""
    if connections.dialect.name == "sqlite":
        connections.lock_seconds = min(connections.lock_seconds, _SQLITE_LOCK_SECONDS)


def _busy() -> list[tuple[_Work, FrameType]]:
    """A greenlet has no frame here: if it is not the one that forks, it is blocked."""
    frames = sys._current_frames()
    frames.pop(threading.get_ident(), None)
    return [(work, frames[thread]) for thread, work in _working.copy().items() if thread in frames]


def _before_fork() -> None:
    _held.locks = locks = ExitStack()
    locks.enter_context(_door)
    if not _working:
        return
    for connections in {work.connections for work, _ in _busy() if work.connections}:
        locks.enter_context(connections.turnstile)
    give_up = time.monotonic() + _MOST_SECONDS
    while not all([work.is_blocked(frame) for work, frame in _busy()]):  # noqa: C419 - look at each
        if time.monotonic() > give_up:
            return
        time.sleep(_LOOK_SECONDS)


def _after_fork_in_parent() -> None:
    _held.locks.close()


def _after_fork_in_child() -> None:
    global _door  # noqa: PLW0603
    _door = threading.RLock()
    _working.clear()


if hasattr(os, "register_at_fork"):
    # Registered after the connections' hook, and so run before it.
    os.register_at_fork(
        before=_before_fork,
        after_in_parent=_after_fork_in_parent,
        after_in_child=_after_fork_in_child,
    )
