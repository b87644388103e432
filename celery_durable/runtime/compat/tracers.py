"""Celery's tracer: the function that runs one message, with its signals, hooks and canvas."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from billiard.einfo import ExceptionInfo
from celery import states
from celery.app import trace
from celery.exceptions import Ignore

from celery_durable.runtime.compat import require

require("celery.app.trace", "TraceInfo", "build_tracer", "trace_ok_t")

# Bound now, so that a later patch by a tracing library does not wrap the tracers that we build.
_build = trace.build_tracer

#: Runs one message: `tracer(task_id, args, kwargs, request)`.
Tracer = Callable[[str, Any, Any, dict[str, Any]], Any]


class Traced:
    """Lets a task wrap the tracer that each worker process assigns to `__trace__`.

    That is the only place before Celery reads a message's arguments and canvas, and after it has
    stored the result.
    """

    _wrapped_tracer: Tracer | None = None

    def wrap_tracer(self, tracer: Tracer) -> Tracer:
        return tracer

    @property
    def __trace__(self) -> Tracer | None:
        return self._wrapped_tracer

    @__trace__.setter
    def __trace__(self, tracer: Tracer | None) -> None:
        self._wrapped_tracer = tracer and self.wrap_tracer(tracer)


def eager_tracer(task: Any) -> Tracer:
    tracer: Tracer = _build(task.name, task, eager=True, app=task.app)
    return tracer


def inner_tracer(task: Any) -> Tracer:
    """For a plain task inside a pass. Sentry's patch files its errors under its own name."""
    tracer: Tracer = trace.build_tracer(task.name, task, eager=True, app=task.app)
    return tracer


def worker_tracer(task: Any, hostname: str) -> Tracer:
    """The tracer that a worker would run a task's messages with."""
    tracer: Tracer = _build(task.name, task, app=task.app, hostname=hostname)
    return task.wrap_tracer(tracer) if isinstance(task, Traced) else tracer


def untraced(signal: Exception | None = None) -> Any:
    """What a tracer gives for a message that is ignored, or rejected."""
    return _IGNORED if signal is None else _as_traced(signal)


def _as_traced(signal: Exception) -> Any:
    try:
        raise signal
    except Exception:
        return trace.trace_ok_t(
            ExceptionInfo(internal=True), trace.TraceInfo(states.IGNORED, signal), 0, None
        )


_IGNORED = _as_traced(Ignore())
# Nobody reads it, and a pool process would pickle it for its worker after each park.
_IGNORED.retval.tb = None


def traced_result(traced: Any) -> str:
    """The repr that a tracer made of a task's result."""
    return str(traced.retstr)


def traced_error(traced: Any) -> BaseException:
    """The exception that a tracer caught."""
    error: BaseException = traced.info.retval
    return error
