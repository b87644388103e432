"""Waiting until the store has the answer to a question, in a thread or on an event loop."""

from __future__ import annotations

import asyncio
import functools
import math
import time
from collections.abc import Collection
from concurrent import futures

from celery_durable.backends.db.outer_transactions import outside_idle_blocks, unjoined
from celery_durable.backends.output.pages import read_heads
from celery_durable.backends.store import SqlStore
from celery_durable.errors import UsageError
from celery_durable.runtime import framework
from celery_durable.runtime.client.watcher import POLL_SECONDS, A, Look, Q, Waiter, Watcher
from celery_durable.runtime.off_loop import in_thread
from celery_durable.runtime.runtime import Runtime

_LONGEST_PAUSE_SECONDS = 0.5


def wait_for(
    runtime: Runtime,
    look: Look[Q, A],
    question: Q,
    timeout: float | None,
    *,
    about: str,
    hurry: bool = False,
) -> A | None:
    """None after `timeout`, but only once the store has been asked.

    `about` is the id of the execution that it depends on. `hurry` has the store asked more often at
    first, for an answer that is expected at once.
    """
    if _is_alone(runtime):
        give_up = _deadline(timeout)
        with outside_idle_blocks():
            while (found := _look_alone(runtime, look, question, about, give_up)) is None:
                time.sleep(POLL_SECONDS)
        return found[0]
    answer: futures.Future[A | None] = futures.Future()
    watcher, waiter = Watcher.of(runtime.store), Waiter(look, question, answer, hurry=hurry)
    with watcher.watching(waiter):
        is_late = timeout is not None and not futures.wait([answer], timeout).done
        return None if is_late and watcher.may_time_out(waiter) else answer.result()


async def await_for(
    runtime: Runtime,
    look: Look[Q, A],
    question: Q,
    timeout: float | None,
    *,
    about: str,
    hurry: bool = False,
) -> A | None:
    """Like `wait_for`. It neither blocks the loop nor takes a thread."""
    if _is_alone(runtime):
        return await poll_for(runtime, look, question, timeout, about=about)
    answer: asyncio.Future[A | None] = asyncio.get_running_loop().create_future()
    watcher, waiter = Watcher.of(runtime.store), Waiter(look, question, answer, hurry=hurry)
    try:
        with watcher.watching(waiter):
            is_late = timeout is not None and not (await asyncio.wait([answer], timeout=timeout))[0]
            return None if is_late and watcher.may_time_out(waiter) else await answer
    finally:
        answer.cancel()


async def poll_for(
    runtime: Runtime, look: Look[Q, A], question: Q, timeout: float | None, *, about: str
) -> A | None:
    """Like `await_for`, but by itself: for a `look` that could hold the watcher up."""
    once = functools.partial(_look_alone, runtime, look, question, about, _deadline(timeout))
    pause = POLL_SECONDS
    with unjoined(runtime.store):  # Like the watcher, it sees only what is committed.
        while (found := await in_thread(once)) is None:
            await asyncio.sleep(pause)
            pause = min(pause * 1.1, _LONGEST_PAUSE_SECONDS)
    return found[0]


def look_for_ends(store: SqlStore, ids: Collection[str]) -> dict[str, bool]:
    """True for an execution that has ended, and False for one that does not exist."""
    heads = read_heads(store, ids)
    return {id: id in heads for id in ids if id not in heads or heads[id].ended_at is not None}


def _is_alone(runtime: Runtime) -> bool:
    """Whether the caller must do the workers' work, or has the only connection that sees a test."""
    return not runtime.has_workers or (framework.current.is_disposable() and runtime.native)


def _deadline(timeout: float | None) -> float:
    return math.inf if timeout is None else time.monotonic() + timeout


def _look_alone(
    runtime: Runtime, look: Look[Q, A], question: Q, about: str, give_up: float
) -> tuple[A | None] | None:
    """None if it is to look again."""
    answers, may_come = look(runtime.store, [question]), True
    if not (answers or runtime.has_workers):
        may_come = runtime.work_inline()
        answers = look(runtime.store, [question])
    if answers:
        return (answers[question],)
    if not may_come and give_up == math.inf:
        raise UsageError(
            f"The execution {about!r} cannot go on by itself, and there is no worker here, so this "
            "would wait for ever. Send the event that it needs first, or in a Harness call "
            "advance(); or pass a timeout."
        )
    return None if may_come and time.monotonic() < give_up else (None,)
