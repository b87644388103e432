"""A task's `merge=`: checking it, and making the starts that go by it."""

from __future__ import annotations

import inspect
import json
import uuid
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from celery import Celery, Task
from celery.canvas import Signature

from celery_durable.core.events import Recipient
from celery_durable.core.merging import Batch, Merge, Rule, Unique, value_to_merge_by
from celery_durable.core.names import brief
from celery_durable.core.per import by_name
from celery_durable.core.records import Start
from celery_durable.core.values.boundary import Values
from celery_durable.errors import UsageError
from celery_durable.runtime.client import calls, starts
from celery_durable.runtime.compat.sending import Call

#: The fields of a canvas, and what their users call them.
_CANVAS = {
    "callbacks": "a link",
    "errbacks": "a link_error",
    "chord": "a chord",
    "chain": "a chain",
    "group": "a group",
}


def rule_of(task: object) -> Rule | None:
    """Celery keeps any option as an attribute, so a `merge` of another type is none of ours."""
    rule = getattr(task, "merge", None)
    return rule if isinstance(rule, Rule) and starts.is_durable(task) else None


def check_declared(rule: object, name: str, signature: inspect.Signature) -> None:
    """`signature` is the task's, without `self` and `ctx`."""
    if isinstance(rule, type) and issubclass(rule, Rule):
        raise UsageError(f"{name} has merge={rule.__name__}. Call it: merge={rule.__name__}(...).")
    if isinstance(rule, Batch):
        try:
            signature.bind([])
        except TypeError:
            raise UsageError(
                f"With merge=Batch, {name} is passed the list of items and nothing else: "
                f"def {name}(ctx, items)."
            ) from None
    elif isinstance(rule, Rule):
        rule._per.check(name, signature)


def refuse(task: Task, what: str, fix: str) -> UsageError:
    return UsageError(
        f"{task.name} has merge={type(rule_of(task)).__name__}, so it cannot {what}: its starts "
        f"share an execution, and only one of them could have that. {fix}"
    )


def refuse_in_canvas(signature: Signature) -> None:
    """Celery gives each member of a canvas its id before it starts any."""
    if rule_of(task := signature.app.tasks.get(signature.task)):
        raise refuse(
            task,
            "be part of a canvas (a chain, group or chord), nor be frozen with a task_id",
            "Call .delay() for each start, or make it another task's link.",
        )


def refuse_as_child(task: Task | None) -> None:
    if rule_of(task):
        raise refuse(task, "be a child, or replace a task", "Call its .delay() in a step.")


def from_call(task: Task, call: Call, values: Values) -> Start:
    args, kwargs = _as_received(task, call.args, call.kwargs)
    start = starts.from_call(task, call._replace(args=args, kwargs=kwargs), values)
    if start.not_before is not None and not isinstance(rule := rule_of(task), Unique):
        raise UsageError(
            f"{task.name} has merge={type(rule).__name__}, which decides when it runs, so it "
            "takes no countdown or eta. Leave that out."
        )
    return _merging(task, start, values)


def from_message(
    task: Task, args: Any, kwargs: Any, request: dict[str, Any], values: Values
) -> Start:
    """A worker has kept the message until its eta, if it has one."""
    start = starts.from_message(task, *_as_received(task, args, kwargs), request, values)
    with suppress(UsageError):  # Its claim says what it lacks.
        start = start._replace(demands=starts.task_demands(task, start.arguments, values))
    return _merging(task, start, values)


def _as_received(task: Task, args: Any, kwargs: Mapping[str, Any]) -> tuple[Any, Any]:
    if not isinstance(rule_of(task), Batch):
        return args, kwargs
    given = [*args, *kwargs.values()]
    if len(given) != 1 or (kwargs and [*kwargs] != [*task.call_signature.parameters][:1]):
        raise UsageError(
            f"{task.name} has merge=Batch, so a start passes one item and nothing else: "
            ".delay(item). Put its parts in one value, such as a dict."
        )
    return (given,), {}


def _merging(task: Task, start: Start, values: Values) -> Start:
    rule, canvas = rule_of(task), json.loads(start.canvas)
    assert rule is not None
    for field, what in _CANVAS.items():
        if canvas.get(field):
            raise refuse(task, f"be started with {what}", "Do what follows inside the task.")
    per = rule._per.owned_by(f"The merge={type(rule).__name__} of {task.name}")
    if not per.paths:
        value = per.value_in(None)
    elif isinstance(rule, Batch):
        value = value_to_merge_by(
            per, values.load(values.in_batch(start.arguments), plain=True), "the item"
        )
    else:
        value = value_to_merge_by(per, by_name(values, task.call_signature, start.arguments))
    return start._replace(merge=rule._merge.of(task.name, value, values).dump())


def at_once(start: Start) -> Start:
    return start._replace(not_before=None, merge=Merge.load(start.merge).at_once().dump())


def for_trigger(task: Task, values: Values) -> str | None:
    """All that a dispatcher, which may lack the task's code, needs to merge an event's start."""
    if (rule := rule_of(task)) is None:
        return None
    merge = rule._merge.at_once() if task.app.conf.task_always_eager else rule._merge
    # The arguments by name, with the defaults. The first is to be the payload.
    named = by_name(values, task.call_signature, values.payload_as_arguments("null"))
    used = {path.partition(".")[0] for path in rule._per.paths}
    defaults = values.dump_whole({name: named.get(name) for name in used}, None) or "{}"
    first = next(iter(task.call_signature.parameters.values()))
    parameter = {"name": first.name, "is_list": first.kind is first.VAR_POSITIONAL}
    fields = {"merge": merge.dump(), "paths": rule._per.paths, "defaults": defaults}
    return json.dumps({**fields, **parameter})


def recipient(app: Celery, values: Values, to: object) -> object:
    """A `to=` as `make_envelope` takes it. A signature that has been in a message is a dict."""
    if hasattr(to, "delay") and not isinstance(to, Mapping):
        name = getattr(to, "name", "task")
        raise UsageError(f"to= takes an execution's id or a signature, {name}.s(...), not a task.")
    if not (isinstance(to, Mapping) and isinstance(to.get("task"), str)):
        return to
    task = app.tasks.get(to["task"])
    if task is None:
        raise UsageError(
            f"to= is a signature of {brief(to['task'])}, which this process does not have. Import "
            "the task's module, so that its merge= is known."
        )
    if (rule := rule_of(task)) is None or not rule._merge.takes_events:
        problem = "has replace or within" if isinstance(rule, Unique) else "is not Unique"
        raise UsageError(
            f"to= is a signature of {task.name}, which {problem}, so it is not certain which "
            "execution could read the event. Give the task a plain merge=Unique(per=...), or send "
            "to an execution's id."
        )
    options = dict(to.get("options") or {})
    if options.pop("task_id", None) is not None:
        raise refuse_task_id(task)
    args, kwargs = to.get("args") or (), to.get("kwargs") or {}
    call = calls.rehearse(app, task.name, Call(str(uuid.uuid4()), args, kwargs, options))
    if call is None:
        raise UsageError(
            f"The event was not sent: an override of apply_async or send_task of {task.name} "
            "returned without passing the call on."
        )
    # It may be used much later, when its limits have other numbers. Its claim then meets those.
    start = from_call(task, call, values)._replace(demands=())
    return Recipient(start.id, (at_once(start) if app.conf.task_always_eager else start).dump())


def refuse_task_id(task: Task) -> UsageError:
    return refuse(task, "be given a task_id", "Leave it out, and take the id from the result.")
