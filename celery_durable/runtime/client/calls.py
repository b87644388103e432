"""A call takes the way of a plain task's, through all that adds context to it, such as a tenant.

That is a base class's `apply_async`, the app's `send_task`, and `before_task_publish`. In eager
mode it is a base class's `apply_async` and `apply`. The call is then stored, and not published.
Where nothing on that way would add anything, a simple call skips it.
"""

from __future__ import annotations

import functools
import threading
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, NamedTuple

from celery import Celery, Task

from celery_durable.backends.db.outer_transactions import chosen
from celery_durable.core.names import check_name
from celery_durable.errors import UsageError
from celery_durable.runtime.app_choice import named
from celery_durable.runtime.client import flow_options
from celery_durable.runtime.client.beginning import Prepared
from celery_durable.runtime.client.starts import moment, not_before
from celery_durable.runtime.compat.results import ResultWithFallback
from celery_durable.runtime.compat.sending import Call, intercept, is_unobserved
from celery_durable.runtime.compat.tasks import check_arguments, task_options
from celery_durable.runtime.runtime import runtime_of

#: The options that Celery's methods also take by position, after `args` and `kwargs`.
_APPLY_ASYNC_ORDER = ("task_id", "producer", "link", "link_error", "shadow")
_APPLY_ORDER = (
    *("link", "link_error", "task_id", "retries", "throw", "logfile", "loglevel", "headers"),
)
_SIMPLE_OPTIONS = {"ignore_result", "expires", "argsrepr", "kwargsrepr", "queue"}
_TWIN = "_celery_durable_intercepted"


class _Rehearsal(NamedTuple):
    """The next call of this task goes no further than `taken`."""

    task: Task
    taken: list[Call]


@dataclass
class _Gathering:
    """The calls of the task with this name are prepared, but not stored."""

    name: str
    prepared: list[Prepared]
    #: The stores whose work went through a `using` block when it began.
    joined: set[object]
    #: None once it is over. An override may make its call later, in a copy of the context.
    thread: int | None

    def takes(self, prepared: Prepared) -> bool:
        """Not a call that an override has put off, or has chosen to run in this process."""
        task = prepared.task
        if (task.name, threading.get_ident()) != (self.name, self.thread):
            return False
        runtime = runtime_of(task.app)
        if runtime.store in chosen().keys() - self.joined:
            raise UsageError(
                f"An override of apply_async or send_task starts {task.name} inside using(), but "
                "the list is stored after that block. Call start_many inside that using() too."
            )
        return prepared.result.eager == runtime.eager


_Diversion = _Rehearsal | _Gathering | None
_diverted: ContextVar[_Diversion] = ContextVar("celery_durable_diverted", default=None)


class Intercepted(Task):  # type: ignore[misc]
    """Follows the user's base class, and hands each call to `prepare_call` and `store_prepared`."""

    def prepare_call(self, call: Call, *, eager: bool, has_new_id: bool) -> Prepared | None:
        """None for a plain task, which only comes here to be rehearsed."""

    def store_prepared(self, prepared: Sequence[Prepared]) -> bool:
        """False if that has been put off, as inside `aio.using`."""
        raise NotImplementedError

    def AsyncResult(self, task_id: str, **kwargs: Any) -> Any:  # noqa: N802
        """Celery's own would speak to Redis when it is dropped."""
        return ResultWithFallback(task_id, backend=self.backend, app=self.app, **kwargs)

    def apply_async(self, args: Any = None, kwargs: Any = None, *more: Any, **options: Any) -> Any:
        options |= zip(_APPLY_ASYNC_ORDER, more, strict=False)
        if runtime_of(self.app).eager:
            return self.apply(args, kwargs, **options)
        new_id = None if options.get("task_id") is not None else str(uuid.uuid4())
        call, diversion = _checked(self, args, kwargs, options, new_id), _diverted.get()
        if _is_simple(call) and is_unobserved(self.app, self, super().apply_async):
            call = routed(self.app, self.name, self, call)
            return _take(self, call, diversion, eager=False, has_new_id=new_id is not None)
        results, sent_ids = [], []

        def take(sent: Call) -> None:
            sent_ids.append(sent.id)
            results.append(_take(self, sent, diversion, eager=False, has_new_id=sent.id == new_id))

        outer = _diverted.set(None)  # What a receiver starts is not the call that is diverted.
        try:
            result = intercept(self.app, super().apply_async, call, take)
        finally:
            _diverted.reset(outer)
        if results and (type(result) is type(results[0]) or results[0].id != sent_ids[0]):
            return results[0]  # The one that Celery has made lacks what the store has said.
        return result

    def apply(self, args: Any = None, kwargs: Any = None, *more: Any, **options: Any) -> Any:
        """Start the execution in this process, and run it until it ends or parks."""
        options |= zip(_APPLY_ORDER, more, strict=False)
        new_id = None if options.get("task_id") is not None else str(uuid.uuid4())
        call = routed(self.app, self.name, self, _checked(self, args, kwargs, options, new_id))
        return _take(self, call, _diverted.get(), eager=True, has_new_id=new_id is not None)


def rehearse(app: Celery, name: str, call: Call) -> Call | None:
    """The call as it would be sent from here and now, or None if an override holds it back."""
    task, taken = app.tasks.get(name), list[Call]()
    if task is None:
        call = _with_times(app, call)
        if runtime_of(app).eager:
            return routed(app, name, None, call)
        intercept(app, functools.partial(app.send_task, name), call, taken.append)
        return taken[0] if taken else None
    if not isinstance(task, Intercepted):
        twin: Any = object.__new__(_intercepted(task.__class__))
        twin.__dict__, task = vars(task), twin
    outer = _diverted.set(_Rehearsal(task, taken))
    try:
        with named(app):
            task.apply_async(call.args, call.kwargs, task_id=call.id, **call.options)
    finally:
        _diverted.reset(outer)
    return taken[0] if taken else None


@contextmanager
def gathering(name: str, prepared: list[Prepared]) -> Iterator[None]:
    diversion = _Gathering(name, prepared, set(chosen()), threading.get_ident())
    outer = _diverted.set(diversion)
    try:
        yield
    finally:
        diversion.thread = None
        _diverted.reset(outer)


def _intercepted(plain: type) -> type:
    """A plain task's class, with `Intercepted` between its own overrides and Celery."""
    if _TWIN not in vars(plain):  # Kept there, since any other cache would keep its app alive.
        twin = type(plain.__name__, (plain, Intercepted), {"__module__": plain.__module__})
        setattr(plain, _TWIN, twin)
    return getattr(plain, _TWIN)  # type: ignore[no-any-return]


def _take(
    task: Intercepted, call: Call, diversion: _Diversion, *, eager: bool, has_new_id: bool
) -> Any:
    if isinstance(diversion, _Rehearsal) and diversion.task is task and not diversion.taken:
        diversion.taken.append(call)
        return task.AsyncResult(call.id)
    prepared = task.prepare_call(call, eager=eager, has_new_id=has_new_id)
    if prepared is None:
        return task.AsyncResult(call.id)
    if isinstance(diversion, _Gathering) and diversion.takes(prepared):
        diversion.prepared.append(prepared)
        return prepared.result
    outer = _diverted.set(None)  # In eager mode it runs now, and may start others.
    try:
        is_stored = task.store_prepared([prepared])
    finally:
        _diverted.reset(outer)
    return prepared.result.or_ignored() if eager and is_stored else prepared.result


def _checked(
    task: Task, args: Any, kwargs: Any, options: dict[str, Any], new_id: str | None
) -> Call:
    """Refuse bad input before anyone hears of the call."""
    args, kwargs = args or (), kwargs or {}
    if not isinstance(args, (list, tuple)) or not isinstance(kwargs, Mapping):
        raise UsageError("args must be a list or tuple, and kwargs a dict: apply_async((42,)).")
    check_arguments(task, args, kwargs)
    flow_options.check_call(task.name, options)
    given_id = options.pop("task_id", None)
    options = {"ignore_result": task.ignore_result, "expires": task.expires, **options}
    call = Call(new_id or check_name(given_id, "task_id"), args, kwargs, options)
    return _with_times(task.app, call)


def _is_simple(call: Call) -> bool:
    return call.options.keys() <= _SIMPLE_OPTIONS and call.options["expires"] is None


def _with_times(app: Celery, call: Call) -> Call:
    options, expires = call.options, call.options.get("expires")
    not_before(app, options.get("countdown"), options.get("eta"))
    if isinstance(expires, timedelta):
        expires = expires.total_seconds()
    elif expires is not None and not isinstance(expires, (int, float)):
        expires = moment(app, expires, "expires")
    return call._replace(options={**options, "expires": expires})


def routed(app: Celery, name: str, task: Task | None, call: Call) -> Call:
    """For a call that skips `send_task`. Even after an eager start, a pass may be a worker's."""
    _, args, kwargs, options = call
    if task is not None:
        shadow = options.get("shadow") or task.shadow_name(args, kwargs, options)
        options = {**task_options(task), **options, "shadow": shadow}
    options = (options.pop("router", None) or app.amqp.router).route(
        options, options.pop("route_name", None) or name, args, kwargs, task
    )
    return call._replace(options=options)
