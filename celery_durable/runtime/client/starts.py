"""Turning a call of `apply_async`, or a plain Celery message, into a `Start` to store."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Any

from celery import Celery, Task
from celery.utils.functional import maybe_list
from celery.utils.time import maybe_iso8601, maybe_make_aware

from celery_durable.core.durations import Deadline, parse_deadline, parse_duration
from celery_durable.core.limits import demands_of
from celery_durable.core.names import brief, check_name
from celery_durable.core.per import Per, Value, by_name
from celery_durable.core.records import Demand, Labels, Start
from celery_durable.core.values.boundary import Values
from celery_durable.errors import UsageError
from celery_durable.runtime.client.sizes import check_options
from celery_durable.runtime.compat.sending import Call
from celery_durable.runtime.compat.tasks import task_options
from celery_durable.runtime.transport import messages

_KEPT_PROPERTIES = ("app_id", "MessageGroupId")
_MESSAGE_OPTIONS = (
    *("group_id", "group_index", "chord", "chain", "root_id", "parent_id", "reply_to"),
    *("time_limit", "soft_time_limit", "ignore_result", "argsrepr", "kwargsrepr"),
    messages.NESTING,
)


def not_before(app: Celery, countdown: Any, eta: Any) -> Deadline | None:
    if isinstance(countdown, (int, float)) and countdown <= 0:
        countdown = None
    if countdown is not None:
        return parse_deadline(parse_duration(countdown, "countdown"), "countdown")
    return None if eta is None else parse_deadline(moment(app, eta, "eta"), "eta")


def moment(app: Celery, value: Any, what: str) -> datetime:
    """A time as Celery's options take it: naive ones are in UTC."""
    try:
        if isinstance(value, (str, datetime)):
            aware: datetime = maybe_make_aware(maybe_iso8601(value), app.timezone)
            return aware
    except ValueError:
        pass
    raise UsageError(f"{what} must be a datetime, not {brief(value)}. For a delay, use countdown.")


def from_call(task: Task, call: Call, values: Values) -> Start:
    """For a call that has been routed: see `calls.py`."""
    app, (task_id, args, kwargs, options) = task.app, call
    arguments = values.dump_arguments(args, kwargs)
    task_id = check_name(task_id, "task_id")
    options["reply_to"] = options.get("reply_to") or app.thread_oid
    _inherit(task, options)
    when = not_before(app, messages.countdown_of(options), options.get("eta"))
    eta = options.get("eta") and moment(app, options["eta"], "eta")
    if when is not None and when.after is not None:  # A countdown.
        eta = app.now() + timedelta(microseconds=when.after)
    stamps = options.get("stamped_headers") or ()
    message = app.amqp.as_task_v2(
        task_id,
        task.name,
        args,
        kwargs,
        shadow=options.get("shadow"),
        callbacks=maybe_list(options.get("link")),
        errbacks=maybe_list(options.get("link_error")),
        eta=eta,
        expires=options.get("expires"),
        stamped_headers=list(stamps) or None,
        **{name: options[name] for name in (*_MESSAGE_OPTIONS, *stamps) if name in options},
    )
    request = {**message.headers, **message.properties, **message.body[2]}
    fingerprint = values.fingerprint(_by_name(task, args, kwargs))
    route = messages.pack_route(request, options, options.get("headers"))
    canvas = messages.pack_canvas(request)
    check_options(route, canvas, values)
    demands = task_demands(task, arguments, values)
    start = Start(task_id, task.name, arguments, fingerprint, route, canvas, when, demands=demands)
    return start._replace(labels=task_labels(task, arguments, values))


def task_labels(task: Task, arguments: str, values: Values) -> Labels | None:
    labels: Labels | None = task.labelling.of(values, task.call_signature, arguments)
    return labels


def task_demands(task: Task, arguments: str, values: Values) -> tuple[Demand, ...]:
    return demands_of(task.own_limits, lambda per: value_at(task, values, per, arguments), values)


def value_at(task: Task, values: Values, per: Per, arguments: str) -> Value:
    per.check(task.name, task.call_signature)
    return per.value_in(by_name(values, task.call_signature, arguments))


def from_message(
    task: Task, args: Any, kwargs: Any, request: dict[str, Any], values: Values
) -> Start:
    """For a message that was published without this library."""
    publishing = {
        "serializer": task.serializer,
        **{name: (request.get("properties") or {}).get(name) for name in _KEPT_PROPERTIES},
        **(request.get("delivery_info") or {}),
    }
    if not publishing.get("exchange"):
        publishing |= {"queue": publishing.pop("routing_key", None), "exchange": None}
    if request.get("ignore_result") is None:
        request = {**request, "ignore_result": task.ignore_result}
    route = messages.pack_route(request, publishing, messages.own_headers(request))
    canvas = messages.pack_canvas(request)
    check_options(route, canvas, values)
    arguments = values.dump_arguments(args, kwargs)
    return Start(
        id=check_name(request["id"], "task_id"),
        task=task.name,
        arguments=arguments,
        fingerprint=values.fingerprint(_by_name(task, args, kwargs)),
        route=route,
        canvas=canvas,
        not_before=not_before(task.app, None, request.get("eta")),
        labels=task_labels(task, arguments, values),
        is_bare=True,
    )


def for_trigger(task: Task) -> tuple[str, str]:
    """The route and canvas of every execution that the task's trigger starts."""
    publishing = task.app.amqp.router.route(task_options(task), task.name, (), {}, task)
    canvas = messages.pack_canvas({"ignore_result": task.ignore_result})
    return messages.pack_route({}, publishing, None), canvas


def _inherit(task: Task, options: dict[str, Any]) -> None:
    parent = task.app.current_worker_task
    if parent is None:
        return
    options["root_id"] = options.get("root_id") or parent.request.root_id or parent.request.id
    options["parent_id"] = options.get("parent_id") or parent.request.id
    if task.app.conf.task_inherit_parent_priority and options.get("priority") is None:
        options["priority"] = (parent.request.delivery_info or {}).get("priority")


def _by_name(task: Task, args: Any, kwargs: Mapping[str, Any]) -> dict[str, Any]:
    """Equal for `f(1)` and `f(x=1)`."""
    try:
        return dict(task.call_signature.bind(*args, **kwargs).arguments)
    except TypeError:
        return {"args": list(args), "kwargs": kwargs}


def is_durable(task: object) -> bool:
    return hasattr(task, "call_signature")
