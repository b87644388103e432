"""Children. A plain Celery task runs inside an execution of its own, so it is never lost."""

from __future__ import annotations

from typing import Any, NoReturn

from celery import Celery, Task, states
from celery.canvas import Signature
from celery.exceptions import Retry, WorkerLostError

from celery_durable.core.api.context import Context
from celery_durable.core.engine.replay import Pass
from celery_durable.core.interrupts import ContinueAsNew
from celery_durable.core.names import brief
from celery_durable.core.records import PLAIN, Claim, Start
from celery_durable.core.values.annotations import ReturnOf
from celery_durable.core.values.boundary import Values
from celery_durable.errors import UsageError
from celery_durable.runtime.client import calls, merging, starts
from celery_durable.runtime.compat.sending import Call
from celery_durable.runtime.compat.tracers import inner_tracer, traced_error
from celery_durable.runtime.passes import canvases
from celery_durable.runtime.transport import messages

#: The key of a plain task's result, which is recorded only if the store has refused its end.
KEPT_RESULT = "result"


def prepare(app: Celery, values: Values, parent: Claim, signature: Any, default_id: str) -> Start:
    if not isinstance(signature, Signature):
        suggestion = f"{signature.name}.s(...)" if hasattr(signature, "delay") else "task.s(...)"
        raise UsageError(
            f"A child must be given as a signature, {suggestion}, not {brief(signature)}."
        )
    if signature.subtask_type:
        raise UsageError(
            f"A child must be a single task, not a {signature.subtask_type}. For a chain, ctx.call "
            "each task in turn; for a group or a chord, use ctx.map, or ctx.start each and then "
            "ctx.wait_all."
        )
    name, options = signature.task, dict(signature.options)
    merging.refuse_as_child(app.tasks.get(name))
    child_id = options.pop("task_id", None) or default_id
    call = calls.rehearse(app, name, Call(child_id, signature.args, signature.kwargs, options))
    if call is None:
        raise UsageError(
            f"The child {name} was not started: an override of apply_async or send_task returned "
            "without passing the call on. To let it decide, call .delay() in a step."
        )
    call = canvases.pass_headers_on(parent, name, call)
    if starts.is_durable(task := app.tasks.get(name)):
        return starts.from_call(task, call, values)
    options = {
        **call.options,
        "shadow": call.options.get("shadow") or name,
        **messages.shown_arguments(call.args, call.kwargs),
    }
    wrapped = Call(call.id, (name, call.args, call.kwargs), {}, options)
    start = starts.from_call(app.tasks[PLAIN], wrapped, values)
    route = messages.with_fields(start.route, {messages.PLAIN_TASK: name})
    return start._replace(plain_task=name, route=route)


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
    if starts.is_durable(self.app.tasks[name]):  # Whoever started it knew only its name.
        merging.refuse_as_child(self.app.tasks[name])
        _unwrap(ctx._pass, self.app.tasks[name], args, kwargs)
    is_placed_by_celery = self.request.get(messages.NESTING) or self.request.chord
    if is_placed_by_celery and not self.app.tasks[name].acks_late:
        _refuse_second_run(ctx._pass, name)
    request = {field: it for field, it in vars(self.request).items() if not field.startswith("_")}
    # As on a worker, every header is a field too. This execution continues the canvas.
    request = {**self.request.headers, **request, **messages.NO_CANVAS}
    tracer = inner_tracer(self.app.tasks[name])
    # As an eager task it publishes no retry and stores no result: this execution does both.
    traced = tracer(ctx.execution_id, args, kwargs, {**request, "task": name, "is_eager": True})
    if traced.info is None:
        return traced.retval
    error = traced_error(traced)
    if isinstance(error, Retry) and error.sig is not None:
        when = {option: error.sig.options.get(option) for option in ("countdown", "eta")}
        raise self.retry((name, error.sig.args, error.sig.kwargs), exc=error.exc, **when)
    self.request.get(messages.PASS).plain_task_failed = traced.info.state == states.FAILURE
    raise error


def _refuse_second_run(current: Pass, name: str) -> None:
    """Celery would run it at most once. That the task before it is durable must not alter that."""
    claim = current.claim
    if claim.recoveries:
        cause = f" ({current.values.load_failure(claim.error)!r})" if claim.error else ""
        raise WorkerLostError(
            f"The worker that ran {name} was lost{cause}. The task may have done its work, and has "
            f"no acks_late, so it is not run again. To run it, call executions.retry({claim.id!r})."
        )


def _unwrap(current: Pass, task: Task, args: Any, kwargs: dict[str, Any]) -> NoReturn:
    claim, arguments = current.claim, current.values.dump_arguments(args, kwargs)
    labels = starts.task_labels(task, arguments, current.values)
    start = Start(claim.id, task.name, arguments, "", claim.route, claim.canvas, labels=labels)
    current.stop(ContinueAsNew(start))
