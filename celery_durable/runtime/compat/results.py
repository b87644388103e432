"""Where an `AsyncResult` gets its state."""

from __future__ import annotations

from typing import Any

from celery import states
from celery.result import AsyncResult

from celery_durable.runtime.compat import require

require("celery.result:AsyncResult", "_get_task_meta", "_set_cache", "__del__")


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
