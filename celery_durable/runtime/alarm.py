"""Wakes a worker's sweeper early, from any of that worker's threads or child processes."""

from __future__ import annotations

import selectors
import socket
from contextlib import suppress


class Alarm:
    """Make it before the pool starts. A spawned child can be sent it, sockets and all."""

    def __init__(self) -> None:
        self._bell, self._button = socket.socketpair()
        self._bell.setblocking(False)
        self._button.setblocking(False)

    def ring(self) -> None:
        with suppress(OSError):  # Full, so it is ringing already; or the worker is gone.
            self._button.send(b"!")

    def wait(self, seconds: float) -> None:
        with selectors.DefaultSelector() as selector:
            selector.register(self._bell, selectors.EVENT_READ)
            if selector.select(seconds):
                with suppress(BlockingIOError):
                    self._bell.recv(65536)
