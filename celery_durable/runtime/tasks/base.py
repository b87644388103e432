"""The two layers that make a Celery task durable, one on each side of the user's base class."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from celery import Celery, Task
from celery.exceptions import Ignore, Retry

from celery_durable.core.labels import Labelling
from celery_durable.core.limits import Limit, in_option
from celery_durable.core.logs import logger
from celery_durable.core.values.annotations import ArgumentsOf
from celery_durable.errors import UsageError
from celery_durable.runtime.async_calls.transactions import put_off
from celery_durable.runtime.client import merging, starts
from celery_durable.runtime.client.beginning import Prepared, begin
from celery_durable.runtime.client.calls import Intercepted
from celery_durable.runtime.client.labelling import labelling_of
from celery_durable.runtime.client.results import ExecutionResult
from celery_durable.runtime.client.triggers import On
from celery_durable.runtime.compat import wrapped_calls
from celery_durable.runtime.compat.sending import Call
from celery_durable.runtime.compat.tasks import PatchedTask, never_call_inline, running
from celery_durable.runtime.compat.tracers import Traced, Tracer
from celery_durable.runtime.passes import arrivals
from celery_durable.runtime.passes.celery_pass import NO_FAILURE, backend_for, pass_of
from celery_durable.runtime.runtime import runtime_of
from celery_durable.runtime.tasks.shared import Shared
from celery_durable.runtime.transport.result_backend import storable
from celery_durable.runtime.worker import misplaced
from celery_durable.runtime.worker.requests import request_class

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
    """The worker's side. It precedes the user's base class, whose `__call__` runs in each pass.

    - `task_prerun` and `before_start` also run before a cancel is reported. An error in
      `before_start` counts as the body's.
    - A hook or an errback that raises after the body is logged, and changes no outcome.
    - `on_retry` and `task_retry` run for each retry, and not on a park. `self.retry` keeps the
      stored arguments unless it is given others, and its `headers=` add to the stored ones.
    - `Reject(requeue=True)` is a retry after a second that sets `redelivered`, and does not count
      in `retries`.
    - `task_received` is sent for every message, even one that runs nothing. Its request has no
      arguments or links, and a custom `Request` hears of no dead process or hard time limit.
    - With `result_extended`, the backend gets the arguments in plain form. A signature among the
      arguments arrives as a dict, as in Celery.
    """

    #: The task's own `send_events`. Celery's are off: it would announce every hint as a new task.
    monitored: bool
    name: str
    #: Its `on=` and `on_filter=`.
    trigger: On | None
    #: Its `limit=`.
    own_limits: tuple[Limit, ...]
    #: Its `labels=`, and the `per` of its limits and its merge.
    labelling: Labelling
    #: What the function is annotated to return.
    returns: Any
    parameter_types: ArgumentsOf
    #: The function's signature, without `self` and `ctx`.
    call_signature: inspect.Signature

    def wrap_tracer(self, tracer: Tracer) -> Tracer:
        wrapped_calls.enclose(self)
        return functools.partial(arrivals.trace, self, tracer)

    @classmethod
    def on_bound(cls, app: Celery) -> None:
        never_call_inline(cls)
        cls.own_limits = in_option(misplaced.option_of(cls))  # `task_annotations` are in by now.
        labels, merge = (misplaced.option_of(cls, name) for name in ("labels", "merge"))
        cls.labelling = labelling_of(cls.name, labels, merge, cls.own_limits)
        super().on_bound(app)  # type: ignore[misc]

    def __call__(self: Any, *args: Any, **kwargs: Any) -> Any:
        celery_pass = pass_of(self)
        if celery_pass is None or celery_pass.context is not None:
            raise called_directly(self.name)
        try:
            return celery_pass.run(super().__call__)  # type: ignore[misc]
        except NO_FAILURE as signal:
            # Sentry wraps the tracer too, and only an `Exception` stops short of that.
            if wrapped_calls.hold_back(self, signal if isinstance(signal, Exception) else Ignore()):
                return None
            raise
        except Exception as error:  # Sentry would make a second event of what is only passed on.
            culprit = celery_pass.culprit
            if culprit and culprit.is_told and wrapped_calls.hold_back(self, error):
                return None
            raise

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


class DurableBase(Intercepted, PatchedTask):
    """The caller's side. It follows the user's base class, and stores what Celery would publish.

    An override of the app's `send_task` gets no `countdown` or `eta`, and `ignore_result=True`; the
    caller's values still hold. It must pass on `producer` and `router`, and pass a child's call on
    at once. `after_task_publish` is sent even if the store then refuses the start, so that a
    receiver can close what it opened. As in Celery, `.apply()` and eager mode run no `send_task`
    and no publishing signal. Of a message's properties, only `app_id` and those of SQS are used.
    """

    own_backend: Any = None

    def update_state(self, *args: Any, **kwargs: Any) -> None:
        with running(self, storable(self.backend, self.request)):
            super().update_state(*args, **kwargs)

    def prepare_call(self, call: Call, *, eager: bool, has_new_id: bool) -> Prepared:
        merges = merging.rule_of(self) is not None
        values = runtime_of(self.app).store.values
        start = (merging if merges else starts).from_call(self, call, values)
        if merges and not has_new_id:
            raise merging.refuse_task_id(self)
        if eager:  # As in Celery, which does not wait for a countdown either.
            if self.app.conf.task_always_eager:  # No worker will start, and refuse.
                misplaced.refuse(self.app)
            start = merging.at_once(start) if merges else start._replace(not_before=None)
        start = start._replace(has_new_id=has_new_id, by_caller=not eager)
        result = self.AsyncResult(start.id)
        result.sql_only = result.eager = eager
        result.ignored = not eager and bool(call.options.get("ignore_result", self.ignore_result))
        return Prepared(self, start, call.options, result)

    def store_prepared(self, prepared: Sequence[Prepared]) -> bool:
        runtime = runtime_of(self.app)
        # Only the store can say which execution a start merges into.
        merges = any(each.start.merge for each in prepared)
        if not merges and put_off(runtime.store, lambda: begin(runtime, prepared)):
            return False
        begin(runtime, prepared)
        return True

    def AsyncResult(self, task_id: str, **kwargs: Any) -> ExecutionResult:  # noqa: N802
        backend = self.own_backend or self.app.backend
        return ExecutionResult(task_id, backend=backend, app=self.app, **kwargs)

    def retry(self, *args: Any, **kwargs: Any) -> Any:
        """The store keeps the next attempt, not the broker."""
        exc = args[2] if len(args) > 2 else kwargs.get("exc")
        try:
            retry = super().retry(*args, **kwargs)
        except Retry as raised:
            _keep_cause(raised, exc)
            raise
        _keep_cause(retry, exc)
        if celery_pass := pass_of(self):
            celery_pass.retry = retry
        return retry


def _keep_cause(retry: Retry, exc: object) -> None:
    """Celery replaces an error that cannot be pickled. Only the original tells what to clear."""
    if isinstance(exc, BaseException) and exc is not retry and exc is not retry.exc:
        retry.__cause__ = exc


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
