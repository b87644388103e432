"""The thread of Django's async ORM for one event loop. Import it only where Django is set up.

Celery tidies connections between tasks, but only its own thread's. One that the server has
dropped would otherwise fail every later task.
"""

from __future__ import annotations

import asyncio
import weakref
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

from django.db import close_old_connections, connections

from celery_durable.runtime.compat.async_orm import use_thread

T = TypeVar("T")

_by_loop: weakref.WeakKeyDictionary[object, _LoopsThread] = weakref.WeakKeyDictionary()


async def await_(awaitable: Awaitable[T]) -> T:
    """For a step's coroutine, or an async body. All that run at once share the connection."""
    loop = asyncio.get_running_loop()
    thread = _by_loop.get(loop) or _by_loop.setdefault(loop, _LoopsThread())
    use_thread(thread)
    thread.users += 1
    try:
        return await awaitable
    finally:
        thread.users -= 1
        thread.tidy()


class _LoopsThread(ThreadPoolExecutor):
    """It starts at its first call."""

    def __init__(self) -> None:
        super().__init__(1, "celery-durable-orm")
        self.users = 0
        self._was_used = False

    def submit(self, fn: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        self._was_used = True
        return super().submit(fn, *args, **kwargs)

    def tidy(self) -> None:
        """Whoever calls next comes after this in the thread's queue, so nobody waits for it."""
        if self._was_used:
            super().submit(_close_broken if self.users else close_old_connections)
            self._was_used = bool(self.users)


def _close_broken() -> None:
    """One that works may be in the middle of another step's query."""
    for each in connections.all(initialized_only=True):
        if each.errors_occurred and each.connection is not None and not each.is_usable():
            each.close()
