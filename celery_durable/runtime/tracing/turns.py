"""Keeping two passes of one execution from overlapping in one process.

The next pass can be claimed as soon as a park is committed, which is before `task_postrun`.
OpenTelemetry keeps one span for each task id, so on threads it would end the wrong one.
"""

from __future__ import annotations

import threading
import weakref
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

from celery_durable.runtime.tracing import tools

#: A pass that has lost its claim may be stuck in a step for ever.
_WAIT_SECONDS = 5
_turns: weakref.WeakValueDictionary[str, threading.RLock] = weakref.WeakValueDictionary()


def in_turn(execution_id: str) -> AbstractContextManager[None]:
    return _in_turn(execution_id) if tools.in_use() else nullcontext()


@contextmanager
def _in_turn(execution_id: str) -> Iterator[None]:
    turn = _turns.setdefault(execution_id, threading.RLock())
    if not turn.acquire(timeout=_WAIT_SECONDS):  # Later passes need not wait for that one too.
        turn = _turns[execution_id] = threading.RLock()
        turn.acquire()
    try:
        yield
    finally:
        turn.release()
