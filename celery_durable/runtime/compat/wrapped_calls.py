"""Getting a park or a retry past the wrapper that Sentry puts around a task's `__call__`.

Celery hears of either by an exception, for which Sentry 2 marks the span as aborted. So the
exception is held back inside the wrapper, and raised outside it. So is a failure
that Sentry has heard of already.
"""

from __future__ import annotations

import functools
from typing import Any

_ENCLOSED = "_durable_is_enclosed"
_HELD = "celery_durable_held"


def enclose(task: Any) -> None:
    """Call it once the task's tracer is built, which is when Sentry adds its wrapper."""
    cls = type(task)  # Celery makes one for each task, with no `__call__` of its own.
    wrapper = vars(cls).get("__call__")
    if wrapper is None or _ENCLOSED in vars(cls) or not getattr(task, "_sentry_is_patched", False):
        return

    @functools.wraps(wrapper)
    def call(self: Any, *args: Any, **kwargs: Any) -> Any:
        request = vars(self.request)
        try:
            result = wrapper(self, *args, **kwargs)
        except Exception:  # Whatever the wrapper does, Celery must not take a park for an end.
            if _HELD not in request:
                raise
        if _HELD in request:
            raise request.pop(_HELD)
        return result

    setattr(cls, _ENCLOSED, True)
    cls.__call__ = call


def hold_back(task: Any, signal: Exception) -> bool:
    """For the innermost `__call__`. False means that there is no wrapper to get past."""
    if is_enclosed := _ENCLOSED in vars(type(task)):
        vars(task.request)[_HELD] = signal
    return is_enclosed
