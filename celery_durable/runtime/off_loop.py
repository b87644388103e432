"""Running a call in another thread, with all that its caller has active."""

from __future__ import annotations

import asyncio
import os
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

from celery_durable.runtime import surroundings
from celery_durable.runtime.compat.apps import running_tasks

T = TypeVar("T")

MOST_THREADS = 32


class _Pools:
    """Not the loop's own pool: a stalled store would fill that, and stop even its DNS look-ups."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.shared = ThreadPoolExecutor(MOST_THREADS, "celery-durable-aio")
        self.unbounded = ThreadPoolExecutor(sys.maxsize, "celery-durable-aio")


_pools = _Pools()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pools.reset)


async def in_thread(fn: Callable[[], T], *, holds_up_others: bool = False) -> T:
    """If this is cancelled, a call that has begun runs to its end, and any other never begins.

    A caller that `holds_up_others`, as with a lock, must not queue for a thread behind them.
    """
    # In eager mode, a task may itself be running in one of the threads that it would wait for.
    in_task = bool(running_tasks())
    if not in_task and surroundings.belongs_with_the_orm():
        from asgiref.sync import sync_to_async

        return await sync_to_async(surroundings.of_celery().call)(fn)
    pool = _pools.unbounded if holds_up_others or in_task else _pools.shared
    context, around = copy_context(), surroundings.of_caller()

    def call() -> T:
        try:
            return around.call(fn)
        finally:
            surroundings.close_djangos_connections()

    return await asyncio.wrap_future(pool.submit(lambda: context.run(call)))
