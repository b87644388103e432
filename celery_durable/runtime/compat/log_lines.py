"""Keeping users' values out of the lines that Celery's tracer logs for this library's tasks."""

from __future__ import annotations

import logging
import sys
import warnings
from typing import Any

from celery import current_task
from celery.app import trace
from celery.exceptions import Retry
from celery.utils.dispatch import signal

from celery_durable.core import concealing
from celery_durable.core.concealing import HIDDEN
from celery_durable.core.events import RESERVED_PREFIX
from celery_durable.runtime.compat import require

require("celery.app.trace", "logger", "warn")
require("celery.utils.dispatch.signal", "logger")

#: The fields of the tracer's records that hold no value. Any that Celery adds later is hidden.
_HARMLESS = ("id", "name", "hostname", "runtime", "description", "internal")


def install() -> None:
    trace.logger.addFilter(_conceal)
    signal.logger.addFilter(_conceal)
    trace.warn = _warn


def _warn(warning: Any, category: Any = None, stacklevel: int = 1, **options: Any) -> None:
    """The tracer warns of an exception outside the body. A worker logs its warnings."""
    if concealing.is_on() and _is_ours() and (error := sys.exc_info()[1]) is not None:
        warning = RuntimeWarning(
            f"Exception raised outside body:\n{concealing.traceback_of(error)}"
        )
    warnings.warn(warning, category, stacklevel + 1, **options)


def _conceal(record: logging.LogRecord) -> bool:
    if not (concealing.is_on() and _is_ours()):
        return True
    if isinstance(record.args, dict):
        fields = {name: it if name in _HARMLESS else HIDDEN for name, it in record.args.items()}
        # It logs while it handles the exception. The record has only a copy that can be pickled.
        if "exc" in fields and (error := sys.exc_info()[1]) is not None:
            fields["exc"] = _describe(error)
            if "traceback" in fields:
                fields["traceback"] = concealing.traceback_of(error)
            if record.exc_info:
                record.exc_info = (type(error), error, error.__traceback__)
        record.args = vars(record)["data"] = fields
    return concealing.clean(record)


def _is_ours() -> bool:
    """The dispatcher is the one task of this library's that runs outside a pass."""
    name = getattr(current_task, "name", None) or ""
    return bool(concealing.in_pass.get()) or name.startswith(RESERVED_PREFIX)


def _describe(error: Any) -> str:
    if not isinstance(error, Retry):
        return concealing.shown(error)
    cause = f": {concealing.shown(error.exc)}" if error.exc else ""
    return f"Retry {error.humanize()}{cause}" if error.when is not None else f"Retry{cause}"
