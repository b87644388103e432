"""Children. A plain Celery task runs inside an execution of its own, so it is never lost."""

from __future__ import annotations

from typing import Any

from celery import Celery, Task
from celery.canvas import Signature
from celery.exceptions import Ignore, Retry

from celery_durable.core.api.context import Context
from celery_durable.core.names import brief
from celery_durable.core.records import Start
from celery_durable.core.values.annotations import ReturnOf
from celery_durable.core.values.boundary import Values
from celery_durable.errors import UsageError
from celery_durable.runtime.client import starts
from celery_durable.runtime.compat.tasks import check_arguments, task_options
from celery_durable.runtime.compat.tracers import eager_tracer, traced_error
from celery_durable.runtime.transport import messages

PLAIN = "celery_durable.run_child"
#: The key of a plain task's result, which is recorded only if the store has refused its end.
KEPT_RESULT = "result"


def prepare(app: Celery, values: Values, signature: Any, default_id: str) -> Start:
    if not isinstance(signature, Signature):
        suggestion = f"{signature.name}.s(...)" if hasattr(signature, "delay") else "task.s(...)"
        raise UsageError(
            f"A child must be given as a signature, {suggestion}, not {brief(signature)}."
        )
    if signature.subtask_type:
        raise UsageError(
            f"A child must be a single task, not a {signature.subtask_type}. For a chain, ctx.call "
            "each task in turn; for a group or a chord, ctx.start each and then ctx.wait_all."
        )
    name, args, kwargs = signature.task, signature.args, signature.kwargs
    options = dict(signature.options)
    child_id, task = options.pop("task_id", None) or default_id, app.tasks.get(name)
    if starts.is_durable(task):
        return starts.from_call(task, args, kwargs, child_id, options, values)
    if task is not None:
        check_arguments(task, args, kwargs)
        options = {**task_options(task), "ignore_result": task.ignore_result, **options}
    options = {
        **app.amqp.router.route(options, name, args, kwargs, task),
        "shadow": options.get("shadow") or name,
        **messages.shown_arguments(args, kwargs),
    }
    return starts.from_call(app.tasks[PLAIN], (name, args, kwargs), {}, child_id, options, values)


def returns(app: Celery, signature: Any) -> Any:
    """The annotation of a child's result."""
    task = app.tasks.get(getattr(signature, "task", None))
    return task.returns if starts.is_durable(task) else task and ReturnOf(task.run)


def run_child(self: Task, ctx: Context, name: str, args: Any, kwargs: dict[str, Any]) -> Any:
    """Runs a plain task, with its hooks and signals. Its retries become this execution's."""
    if ctx._pass.history.get(KEPT_RESULT):
        return ctx.step(KEPT_RESULT, lambda: None)
    if name not in self.app.tasks:
        ctx._pass.mismatch(
            f"This worker has no task {name!r}. Put the task back, or keep its name with name=."
        )
    inherited = ("id", "retries", "root_id", "parent_id", "hostname", "headers", "delivery_info")
    request = {field: getattr(self.request, field) for field in (*inherited, "timelimit")}
    tracer = eager_tracer(self.app.tasks[name])
    # As an eager task it publishes no retry and stores no result: this execution does both.
    traced = tracer(ctx.execution_id, args, kwargs, {**request, "task": name, "is_eager": True})
    if traced.info is None:
        return traced.retval
    error = traced_error(traced)
    if isinstance(error, Retry) and error.sig is not None:
        when = {option: error.sig.options.get(option) for option in ("countdown", "eta")}
        raise self.retry((name, error.sig.args, error.sig.kwargs), exc=error.exc, **when)
    if isinstance(error, Ignore):
        return None
    raise error
