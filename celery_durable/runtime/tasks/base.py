"""The two layers that make a Celery task durable, one on each side of the user's base class."""

from __future__ import annotations

import functools
import inspect
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

from celery import Celery, Task
from celery.exceptions import Retry

from celery_durable.core.durations import to_micros
from celery_durable.core.logs import logger
from celery_durable.core.records import Hint
from celery_durable.errors import UsageError
from celery_durable.runtime.client import starts as starting
from celery_durable.runtime.client.results import ExecutionResult
from celery_durable.runtime.client.triggers import On
from celery_durable.runtime.compat import apps as internals
from celery_durable.runtime.compat.requests import request_class
from celery_durable.runtime.passes import arrivals as claiming
from celery_durable.runtime.passes.celery_pass import backend_for, pass_of
from celery_durable.runtime.passes.reports import storable
from celery_durable.runtime.runtime import runtime_of

#: The options that Celery's methods also take by position, after `args` and `kwargs`.
_APPLY_ASYNC_ORDER = ("task_id", "producer", "link", "link_error", "shadow")
_APPLY_ORDER = (
    *("link", "link_error", "task_id", "retries", "throw", "logfile", "loglevel", "headers"),
)
#: The hooks that `Outer` stands in front of, even when they are given as options.
_GUARDED_HOOKS = ("before_start", "on_retry", "on_failure")


@contextmanager
def _logging_errors(hook: str, task: Task) -> Iterator[None]:
    """Celery would take a hook's error for a new failure of the task, and call the errbacks."""
    try:
        yield
    except Exception:
        logger.exception("%s of %s[%r] failed.", hook, task.name, task.request.id)


class Outer(internals.Traced):
    """Comes before the user's base class, whose `__call__` then runs inside each pass."""

    #: The task's own `send_events`. Celery's are off: it would announce every hint as a new task.
    monitored: bool
    name: str
    #: Its `on=` and `on_filter=`.
    trigger: On | None
    #: What the function is annotated to return.
    returns: Any
    #: The function's signature, without `self` and `ctx`.
    call_signature: inspect.Signature

    def wrap_tracer(self, tracer: internals.Tracer) -> internals.Tracer:
        return functools.partial(claiming.trace, self, tracer)

    @classmethod
    def on_bound(cls, app: Celery) -> None:
        internals.never_call_inline(cls)
        super().on_bound(app)  # type: ignore[misc]

    def __call__(self: Any, *args: Any, **kwargs: Any) -> Any:
        current = pass_of(self)
        if current is None or current.context is not None:
            raise called_directly(self.name)
        return current.run(super().__call__)  # type: ignore[misc]

    def before_start(self: Any, task_id: str, args: Any, kwargs: Any) -> None:
        try:
            super().before_start(task_id, args, kwargs)  # type: ignore[misc]
        except Exception as error:
            if (current := pass_of(self)) is None:
                raise
            current.early_error = error

    def on_retry(self: Any, *args: Any, **kwargs: Any) -> None:
        with _logging_errors("on_retry", self):
            super().on_retry(*args, **kwargs)  # type: ignore[misc]

    def on_failure(self: Any, *args: Any, **kwargs: Any) -> None:
        with _logging_errors("on_failure", self):
            super().on_failure(*args, **kwargs)  # type: ignore[misc]

    @property
    def backend(self: Any) -> Any:
        return backend_for(self, self.own_backend or self.app.backend)

    @backend.setter
    def backend(self, backend: Any) -> None:
        self.own_backend = backend


class Inner(Task):  # type: ignore[misc]
    """Comes after the user's base class, in the place of Celery's own publishing."""

    own_backend: Any = None

    def push_request(self, *args: Any, **kwargs: Any) -> None:
        """`Task.__call__` pushes a request, which in Celery 5.4 would be blank."""
        super().push_request(*args, **{**vars(self.request), **kwargs})

    def update_state(self, *args: Any, **kwargs: Any) -> None:
        with internals.running(self, storable(self.backend, self.request)):
            super().update_state(*args, **kwargs)

    def apply_async(
        self, args: Any = None, kwargs: Any = None, *more: Any, **options: Any
    ) -> ExecutionResult:
        options |= zip(_APPLY_ASYNC_ORDER, more, strict=False)
        return self._start(args, kwargs, options, eager=runtime_of(self.app).eager)

    def apply(
        self, args: Any = None, kwargs: Any = None, *more: Any, **options: Any
    ) -> ExecutionResult:
        """Start the execution in this process, and run it until it ends or parks."""
        options |= zip(_APPLY_ORDER, more, strict=False)
        return self._start(args, kwargs, options, eager=True)

    def _start(
        self, args: Any, kwargs: Any, options: dict[str, Any], *, eager: bool
    ) -> ExecutionResult:
        runtime, task_id = runtime_of(self.app), options.pop("task_id", None)
        store = runtime.store
        start = starting.from_call(
            self, args, kwargs, task_id, options, store.policy.max_value_bytes
        )
        if eager:  # As in Celery, which does not wait either.
            start = start._replace(not_before=None)
        created = store.start(start)
        result = self.AsyncResult(start.id)
        result.sql_only, result.eager = eager or not created, eager
        hint = Hint(start.id, start.task, start.route)
        result.ignored = not eager and bool(options.get("ignore_result", self.ignore_result))
        if eager:
            store.after_commit(lambda: runtime.inline.run_now(hint))
            throw = options.get("throw")
            if self.app.conf.task_eager_propagates if throw is None else throw:
                result.maybe_throw()
            return result
        if not result.ignored:
            runtime.expect_result(self.backend)
        # A hint that comes too early starts nothing, but makes its worker's sweeper look.
        when = start.not_before
        if created and (when is None or runtime.is_soon(when, to_micros(time.time()))):
            runtime.hint_start(hint)
        if (parent := self.app.current_worker_task) and options.get("add_to_parent", True):
            parent.add_trail(result)
        return result

    def replace(self, sig: Any) -> NoReturn:
        raise UsageError(
            "self.replace cannot work in a durable task, whose id belongs to its execution for "
            "life. Use ctx.call for another task, or ctx.continue_as_new for this one."
        )

    def add_to_chord(self, sig: Any, lazy: bool = False) -> NoReturn:
        raise UsageError(
            "self.add_to_chord cannot work in a durable task, because a replay would add the "
            "member again. Put it in the chord's header, or add it from a plain task."
        )

    def AsyncResult(self, task_id: str, **kwargs: Any) -> ExecutionResult:  # noqa: N802
        backend = self.own_backend or self.app.backend
        return ExecutionResult(task_id, backend=backend, app=self.app, **kwargs)

    def retry(
        self,
        args: Any = None,
        kwargs: Any = None,
        exc: Any = None,
        throw: bool = True,
        **options: Any,
    ) -> Retry:
        """Celery counts the attempt and works out the delay. The store keeps it, not the broker."""
        request = self.request
        was_eager, request.is_eager = request.is_eager, True  # So that nothing is published.
        try:
            retry = super().retry(args, kwargs, exc, throw, **options)
        finally:
            request.is_eager = was_eager
        if current := pass_of(self):
            current.retry = retry
        return retry


def called_directly(name: str) -> UsageError:
    return UsageError(
        f"{name} is a durable task, so it cannot be called like a function. Start it with "
        ".delay(...), or run it in this process with .apply(...)."
    )


def task_class(app: Celery, options: dict[str, Any]) -> type:
    """Takes out of `options` those that the layers must not be hidden by."""
    base = options.pop("base", None) or app.Task
    # The app's class is mixed in so that a custom base keeps Django's `delay_on_commit`.
    bases: tuple[type, ...] = (base,) if issubclass(base, app.Task) else (app.Task,)
    if not issubclass(bases[0], base):
        bases = (base, app.Task)
    attributes = {
        "Request": request_class(options.pop("Request", base.Request)),
        "monitored": options.pop("send_events", base.send_events),
        "send_events": False,
    }
    own_backend = options.pop("backend", None) or inspect.getattr_static(base, "backend")
    if not isinstance(own_backend, property):
        attributes["own_backend"] = own_backend
    hooks = {name: options.pop(name) for name in _GUARDED_HOOKS if name in options}
    return type("DurableTask", (Outer, type("Hooks", (), hooks), *bases, Inner), attributes)
