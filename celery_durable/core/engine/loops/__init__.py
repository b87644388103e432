"""The event loop of a worker's thread. It outlives steps and passes, as async clients need."""

from __future__ import annotations

import os
import sys
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager

from celery_durable.core.engine.alarms import gevent_has_patched
from celery_durable.core.engine.loops.base import Loop
from celery_durable.core.engine.loops.green import GreenLoop
from celery_durable.core.engine.loops.threaded import ThreadLoop

_local = threading.local()


def current() -> Loop:
    """The loop for this thread's steps. It opens nothing until it is given a coroutine."""
    loop = _usual()
    # An async step has started a task in eager mode, and holds up the loop until that ends.
    return ThreadLoop() if loop.is_running_here() else loop


def release(loop: Loop) -> None:
    """Close it, if `current` made it just for its caller."""
    if loop is not _usual():
        loop.close()


def _usual() -> Loop:
    loop: Loop | None = getattr(_local, "borrowed", None)
    return _own() if loop is None or loop.pid != os.getpid() else loop


@contextmanager
def borrowing(loop: Loop) -> Iterator[None]:
    """Have a new thread send its coroutines to another's loop, while that one is in `wait`."""
    _local.borrowed = loop
    try:
        yield
    finally:
        _local.borrowed = None


def _own() -> Loop:
    # A greenlet lasts for one pass, but there is one hub for each real thread.
    green = gevent_has_patched("selectors")
    place = vars(sys.modules["gevent"].get_hub() if green else _local)
    owner: _Owner | None = place.get("celery_durable_loop")
    if owner is None or owner.loop.pid != os.getpid():
        owner = place["celery_durable_loop"] = _Owner(GreenLoop() if green else ThreadLoop())
    return owner.loop


class _Owner:
    """Goes with its thread. The loop would not, since what is left in its queue refers to it."""

    def __init__(self, loop: Loop) -> None:
        self.loop = loop
        weakref.finalize(self, loop.close)
