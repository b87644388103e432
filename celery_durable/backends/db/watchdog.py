"""Ending a statement that a server leaves unanswered, by shutting its socket down.

A frozen server enforces no timeout, and most drivers have none of their own. Whatever a driver is
blocked in, it then sees a dropped connection, which the store knows how to get past.
"""

from __future__ import annotations

import _socket
import importlib
import math
import os
import sys
import time
from contextlib import suppress
from typing import Any

_TICK_SECONDS = 0.1
_IDLE_TICKS = 20
#: A tick that is this late shows that the process was held up, and may not have read a reply yet.
_LATE_SECONDS = 1


class Watch:
    """Inside its `with` block, the connection may take `seconds` to answer each `ask`."""

    def __init__(self, seconds: float, driver: Any = None) -> None:
        self.seconds = seconds
        self.deadline = math.inf
        self.has_fired = False
        self.follow(driver)

    def follow(self, driver: Any) -> None:
        """Name the driver's connection, once there is one."""
        self._driver = driver
        # mysqlclient will not tell another thread while it is waiting for a reply.
        is_mysqlclient = hasattr(driver, "store_result") and driver.open
        self._known_number: int | None = driver.fileno() if is_mysqlclient else None

    def __enter__(self) -> Watch:
        _watchdog.add(self)
        return self

    def __exit__(self, *exc_info: object) -> None:
        self.answered()
        _watchdog.watches.discard(self)

    def ask(self) -> None:
        self.deadline = time.monotonic() + self.seconds

    def answered(self) -> None:
        self.deadline = math.inf

    def fire(self) -> None:
        # SQLite has no socket, and each driver has its own error for one that is closed.
        with suppress(Exception):
            number = self._socket_number()
            copy = _socket.socket(fileno=_socket.dup(number))
            try:
                # Asked again, because a number that was closed may now be another socket's.
                if self.deadline < time.monotonic() and self._socket_number() == number:
                    self.has_fired = True
                    copy.shutdown(_socket.SHUT_RDWR)
            finally:
                copy.close()

    def _socket_number(self) -> int:
        if self._known_number is not None and self._driver.open:
            return self._known_number
        return int(getattr(self._driver, "_sock", self._driver).fileno())  # PyMySQL's is private.


class _Watchdog:
    """One thread for the process, which ends when nothing is watched. It takes no lock."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.watches: set[Watch] = set()
        self._is_running = False
        self._idle_ticks = 0

    def add(self, watch: Watch) -> None:
        self.watches.add(watch)
        self._idle_ticks = 0
        if not self._is_running:
            self._is_running = True
            try:
                _unpatched("_thread", "start_new_thread")(self._run, (_unpatched("time", "sleep"),))
            except RuntimeError:  # Python is shutting down.
                self._is_running = False

    def _run(self, sleep: Any) -> None:
        while True:
            before = time.monotonic()
            sleep(_TICK_SECONDS)
            now = time.monotonic()
            self._idle_ticks += 1
            for watch in self.watches.copy():
                self._idle_ticks = 0
                if watch.deadline < now < before + _LATE_SECONDS:
                    watch.fire()
            if self._idle_ticks > _IDLE_TICKS:
                self._is_running = False
                if not self.watches:  # One that is added from here on starts a new thread.
                    return
                self._is_running = True


def _unpatched(module: str, name: str) -> Any:
    """A greenlet would not run while a driver that knows nothing of greenlets is blocked."""
    if gevent := sys.modules.get("gevent.monkey"):
        return gevent.get_original(module, name)
    eventlet = sys.modules.get("eventlet.patcher")
    return getattr((eventlet.original if eventlet else importlib.import_module)(module), name)


_watchdog = _Watchdog()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_watchdog.reset)
