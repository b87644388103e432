"""Where an `AsyncResult` gets its state."""

from __future__ import annotations

from contextlib import suppress
from queue import Empty
from typing import Any

from celery import states
from celery.backends.asynchronous import Drainer
from celery.result import AsyncResult

from celery_durable.runtime.compat import require

require("celery.result:AsyncResult", "_get_task_meta", "_set_cache", "__del__")
require("celery.utils.collections:BufferMap", "take")

_MOST_MESSAGES = 1000


def drop_heard_end(backend: Any, task_id: str) -> None:
    """Celery keeps an end that no result was waiting for, and gives it to the next with that id."""
    if (heard := getattr(backend, "_pending_messages", None)) is not None:
        _read_what_has_arrived(backend)
        with suppress(Empty):
            while True:
                heard.take(task_id)


def _read_what_has_arrived(backend: Any) -> None:
    """From Redis, unless a greenlet or another thread may be reading too."""
    consumer: Any = getattr(backend, "result_consumer", None)
    connection: Any = getattr(getattr(consumer, "_pubsub", None), "connection", None)
    is_connected = getattr(connection, "_sock", None)  # Or asking would connect, and might wait.
    if is_connected and type(consumer.drainer) is Drainer and not backend.thread_safe:
        with suppress(OSError, *backend.connection_errors):
            for _ in range(_MOST_MESSAGES):
                if not connection.can_read(timeout=0):
                    break
                consumer.drain_events(timeout=0)


class ResultWithFallback(AsyncResult):  # type: ignore[misc]
    """An `AsyncResult` whose subclass decides where its state comes from."""

    _cache: Any = None
    _has_listened = False

    def get(self, *args: Any, **options: Any) -> Any:
        self._has_listened = True
        return super().get(*args, **options)

    def then(self, *args: Any, **options: Any) -> Any:
        self._has_listened = True
        return super().then(*args, **options)

    def read_meta(self) -> dict[str, Any]:
        meta: dict[str, Any] = self.backend.get_task_meta(self.id)
        return meta

    def _get_task_meta(self) -> dict[str, Any]:
        meta: dict[str, Any] | None = self._cache
        if meta is None:
            meta = self.read_meta()
            if meta["status"] in states.READY_STATES:
                self.settle(meta)
        return meta

    def settle(self, meta: dict[str, Any]) -> None:
        self._set_cache(meta)
        self.on_ready(self)

    @property
    def settled(self) -> bool:
        return self._cache is not None

    def __del__(self) -> None:
        # A settled one has unsubscribed, and is in a cycle. So the garbage collector frees it,
        # perhaps in the middle of another command to Redis, where one more can deadlock.
        if self._has_listened and not self.settled:
            super().__del__()
