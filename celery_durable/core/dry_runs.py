"""Marks the code that `verify` runs, from which nothing may be written or sent."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from celery_durable.core.interrupts import Interrupt

_dry: ContextVar[bool] = ContextVar("celery_durable_dry_run", default=False)
is_dry_run = _dry.get


class WriteRefused(Interrupt):
    """Code outside steps was about to change the store, as by `executions.cancel`."""


@contextmanager
def dry_run() -> Iterator[None]:
    token = _dry.set(True)
    try:
        yield
    finally:
        _dry.reset(token)
