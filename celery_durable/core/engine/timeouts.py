"""Calling a step's function under its timeout."""

from __future__ import annotations

import asyncio
import inspect
import math
import time
from collections.abc import Callable
from typing import Any

from celery_durable.core.engine import loops
from celery_durable.core.engine.alarms import Expired, interrupting
from celery_durable.core.engine.host import Host
from celery_durable.errors import StepTimeoutError


def call(fn: Callable[[], Any], key: str, seconds: float | None, host: Host) -> Any:
    """Awaits what needs awaiting. Where it cannot interrupt, it raises once `fn` has returned."""
    if seconds is None:
        value = fn()
        if inspect.isawaitable(value):
            return loops.current().run(value, math.inf, host.surroundings())
        return value
    deadline = time.monotonic() + seconds
    try:
        try:
            with interrupting(seconds):
                value = fn()
        except asyncio.TimeoutError:
            if time.monotonic() <= deadline:  # The step's own.
                raise
            raise Expired from None
        if inspect.isawaitable(value):
            return loops.current().run(value, deadline - time.monotonic(), host.surroundings())
        if time.monotonic() <= deadline:
            return value
    except Expired:
        pass
    raise StepTimeoutError(
        f"Step {key!r} ran past its timeout of {seconds:g} s. Allow it longer, or give it a retry.",
        key=key,
        timeout=seconds,
    )
