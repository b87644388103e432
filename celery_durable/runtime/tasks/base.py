"""The two layers that make a Celery task durable, one on each side of the user's base class."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

from celery import Celery, Task

from celery_durable.backends.executions.scheduling import store_starts
from celery_durable.core.logs import logger
from celery_durable.core.records import Hint
from celery_durable.core.values.annotations import ArgumentsOf
from celery_durable.errors import UsageError
from celery_durable.runtime.client import starts
from celery_durable.runtime.client.results import ExecutionResult
from celery_durable.runtime.client.triggers import On
from celery_durable.runtime.compat.tasks import PatchedTask, never_call_inline, running
from celery_durable.runtime.compat.tracers import Traced, Tracer
from celery_durable.runtime.passes import arrivals
from celery_durable.runtime.passes.celery_pass import backend_for, pass_of
from celery_durable.runtime.runtime import runtime_of
from celery_durable.runtime.tasks.shared import Shared
from celery_durable.runtime.transport.result_backend import storable
from celery_durable.runtime.worker.requests import request_class

#: The options that Celery's methods also take by position, after `args` and `kwargs`.
_APPLY_ASYNC_ORDER = ("task_id", "producer", "link", "link_error", "shadow")
_APPLY_ORDER = (
    *("link", "link_error", "task_id", "retries", "throw", "logfile", "loglevel", "headers"),
)
#: The hooks that `DurableWrapper` stands in front of, even when they are given as options.
_GUARDED_HOOKS = ("before_start", "on_retry", "on_failure")


@contextmanager
def _logging_errors(hook: str, task: Task) -> Iterator[None]:
    """Celery would take a hook's error for a new failure of the task, and call the errbacks."""
    try:
        yield
    except Exception:
        logger.exception("%s of %s[%r] failed.", hook, task.name, task.request.id)


class DurableWrapper(Traced):
    """The worker's side. It precedes the user's base class, whose `__call__` runs in each pass."""

    #: The task's own `send_events`. Celery's are off: it would announce every hint as a new task.
    monitored: bool
    name: str
    #: Its `on=` and `on_filter=`.
    trigger: On | None
    #: What the function is annotated to return.
    returns: Any
    parameter_types: ArgumentsOf
    #: The function's signature, without `self` and `ctx`.
    call_signature: inspect.Signature

    def wrap_tracer(self, tracer: Tracer) -> Tracer:
        return functools.partial(arrivals.trace, self, tracer)

    @classmethod
    def on_bound(cls, app: Celery) -> None:
        never_call_inline(cls)
        super().on_bound(app)  # type: ignore[misc]

    def __call__(self: Any, *args: Any, **kwargs: Any) -> Any:
        celery_pass = pass_of(self)
        if celery_pass is None or celery_pass.context is not None:
            raise called_directly(self.name)
        return celery_pass.run(super().__call__)  # type: ignore[misc]

    def before_start(self: Any, task_id: str, args: Any, kwargs: Any) -> None:
        try:
            super().before_start(task_id, args, kwargs)  # type: ignore[misc]
        except Exception as error:
            if (celery_pass := pass_of(self)) is None:
                raise
            celery_pass.early_error = error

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


class DurableBase(PatchedTask):
    """The caller's side. It follows the user's base class, and stores what Celery would publish."""

    own_backend: Any = None

    def update_state(self, *args: Any, **kwargs: Any) -> None:
        with running(self, storable(self.backend, self.request)):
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
        start = starts.from_call(self, args, kwargs, task_id, options, store.values)
        start = start._replace(has_new_id=task_id is None)
        result = self.AsyncResult(start.id)
        if eager:  # As in Celery, which does not wait for a countdown either.
            store_starts(store, [start._replace(not_before=None)], hint=False)
            result.sql_only = result.eager = True
            hint = Hint(start.id, start.task, start.route)
            store.after_commit(lambda: runtime.inline.run_now(hint))
            throw = options.get("throw")
            if self.app.conf.task_eager_propagates if throw is None else throw:
                result.maybe_throw()
            return result
        result.ignored = bool(options.get("ignore_result", self.ignore_result))
        if not result.ignored:
            runtime.expect_result(self.backend)
            if task_id is not None:
                result.forget_namesake()
        [created] = store_starts(store, [start._replace(by_caller=True)])
        result.sql_only = not created
        result.was_stored = not store.in_transaction()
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

    def retry(self, *args: Any, **kwargs: Any) -> Any:
        """The store keeps the next attempt, not the broker."""
        retry = super().retry(*args, **kwargs)
        if celery_pass := pass_of(self):
            celery_pass.retry = retry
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
    layers = (DurableWrapper, type("Hooks", (), hooks), *bases, DurableBase)
    return type("DurableTask", (Shared, *layers) if "copy_in" in options else layers, attributes)
