"""Changing or dropping the signals by which Celery's tracer tells how a task has ended."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from celery import signals
from celery.app import trace
from celery.utils.dispatch import Signal

from celery_durable.runtime.compat import require

require("celery.app.trace", "send_success")

Amend = Callable[[Signal, dict[str, Any]], dict[str, Any] | None]


def before_signal(amend: Amend) -> None:
    """`amend(signal, fields)` gives the fields to send, of which `sender` is one, or else None."""
    for signal in (signals.task_success, signals.task_failure, signals.task_retry):
        signal.send = functools.partial(_send, signal, amend)
    trace.send_success = signals.task_success.send  # It was bound on import.


def _send(signal: Signal, amend: Amend, /, sender: Any, **fields: Any) -> Any:
    amended = amend(signal, {"sender": sender, **fields})
    return [] if amended is None else type(signal).send(signal, **amended)
