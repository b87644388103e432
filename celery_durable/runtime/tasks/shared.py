"""A task of which every app has a copy."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from celery import Celery, Task

from celery_durable.runtime.app_choice import app_behind


class Shared:
    """Passes a call on to the copy that was meant. It precedes the user's base class, so that the
    other copy's overrides are the only ones to run.
    """

    app: Celery
    copy_in: Callable[[Celery], Task]

    def apply_async(self, *args: Any, **options: Any) -> Any:
        return self._as_meant().apply_async(*args, **options)

    def apply(self, *args: Any, **options: Any) -> Any:
        return self._as_meant().apply(*args, **options)

    def AsyncResult(self, *args: Any, **options: Any) -> Any:  # noqa: N802
        return self._as_meant().AsyncResult(*args, **options)

    def _as_meant(self) -> Any:
        app = app_behind(self.app)
        return super() if app is self.app else self.copy_in(app)
