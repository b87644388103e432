"""Every use of Celery's private names. `tests/runtime/test_internals.py` pins each one."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any

from billiard.einfo import ExceptionInfo
from celery import Celery, _state, states
from celery.app.trace import TraceInfo, build_tracer, trace_ok_t
from celery.exceptions import Ignore
from celery.result import AsyncResult
from kombu.pools import ProducerPool

#: Runs one message: `tracer(task_id, args, kwargs, request)`.
Tracer = Callable[[str, Any, Any, dict[str, Any]], Any]


def current_app() -> Celery:
    """The app of the running task, else Celery's current one."""
    task = _state.get_current_task()
    return task.app if task is not None else _state.get_current_app()


def on_every_app(register: Callable[[Celery], object]) -> None:
    """Call `register` for each app, now or when it is finalized, as `shared_task` does."""
    _state.connect_on_app_finalize(register)
    for app in list(_state._get_active_apps()):
        if app.finalized:
            with app._finalize_mutex:
                register(app)


@contextmanager
def running(task: Any, request: Any) -> Iterator[None]:
    """Make a task, with its request, the current one in this thread."""
    _state.push_current_task(task)
    task.request_stack.push(request)
    try:
        yield
    finally:
        task.request_stack.pop()
        _state.pop_current_task()


def task_options(task: Any) -> dict[str, Any]:
    """The publishing options that a task was declared with."""
    return dict(task._get_exec_options())


def check_arguments(task: Any, args: Any, kwargs: Mapping[str, Any]) -> None:
    if task.typing:
        task.__header__(*args, **kwargs)


def never_call_inline(task_class: Any) -> None:
    """Celery calls an errback like a function, unless its argument checker is a `partial`."""
    if check := getattr(task_class, "__header__", None):
        task_class.__header__ = staticmethod(functools.partial(check))


def changed_settings(app: Celery) -> Mapping[str, Any]:
    """The settings assigned in code, as a plain dict that is quick to read."""
    changes: Mapping[str, Any] = app.conf.changes
    return getattr(getattr(changes, "data", None), "changes", changes)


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
    tracer: Tracer = build_tracer(task.name, task, eager=True, app=task.app)
    return tracer


def worker_tracer(task: Any, hostname: str) -> Tracer:
    """The tracer that a worker would run a task's messages with."""
    tracer: Tracer = build_tracer(task.name, task, app=task.app, hostname=hostname)
    return task.wrap_tracer(tracer) if isinstance(task, Traced) else tracer


@contextmanager
def overlaid(
    mapping: Any, values: Mapping[str, Any], without: tuple[str, ...] = ()
) -> Iterator[None]:
    names = (*values, *without)
    before = {name: mapping.pop(name) for name in names if name in mapping}
    mapping.update(values)
    try:
        yield
    finally:
        for name in names:
            mapping.pop(name, None)
        mapping.update(before)


@contextmanager
def diverted(
    app: Celery, connect: Callable[..., Any], backend: Any, settings: Mapping[str, Any]
) -> Iterator[None]:
    """Make an app the current one, with another broker and result backend, and these settings."""
    pool = connect().Pool()
    servers = {"_connection": connect, "_pool": pool, "_backend_cache": backend}
    sending = {"_producer_pool": ProducerPool(pool), "create_task_message": app.amqp.as_task_v2}
    # Under a namespace, the prefixed name wins wherever it is set.
    spelt = {key: value for name, value in settings.items() for key in app.conf._to_keys(name)}
    with ExitStack() as stack:
        stack.callback(_state._set_current_app, _state._tls.current_app)
        stack.callback(_state.set_default_app, _state.default_app)
        app.set_current()
        app.set_default()
        stack.enter_context(overlaid(changed_settings(app), spelt))
        stack.enter_context(overlaid(vars(app), servers, without=("control",)))
        stack.enter_context(overlaid(vars(app.amqp), sending))
        own = dict.fromkeys(("backend", "_backend", "own_backend"), backend)
        for task in app.tasks.values():
            if task.backend is not backend:
                stack.enter_context(overlaid(vars(task), own))
        yield


def untraced(signal: Exception | None = None) -> Any:
    """What a tracer gives for a message that is ignored, or rejected."""
    return _IGNORED if signal is None else _as_traced(signal)


def _as_traced(signal: Exception) -> Any:
    try:
        raise signal
    except Exception:
        return trace_ok_t(ExceptionInfo(internal=True), TraceInfo(states.IGNORED, signal), 0, None)


_IGNORED = _as_traced(Ignore())


def traced_result(traced: Any) -> str:
    """The repr that a tracer made of a task's result."""
    return str(traced.retstr)


def traced_error(traced: Any) -> BaseException:
    """The exception that a tracer caught."""
    error: BaseException = traced.info.retval
    return error


class ResultWithFallback(AsyncResult):  # type: ignore[misc]
    """An `AsyncResult` whose subclass decides where its state comes from."""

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
