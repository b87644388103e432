"""A chain, group or chord as one task, whose members are its children.

Celery would publish them, which a crash can lose or repeat. Each child starts exactly once.

It runs on the replaced task's queue, and at last gives way to the final task. So a cancel reaches
the members, a retry resumes those that failed, a chord needs no result backend, and an errback runs
once. The members cannot call `add_to_chord`, and `durable_max_keys` and `durable_max_value_bytes`
limit their number and results. They start outside the `__call__` and `before_start` of the replaced
task's base, so each gets that task's headers which it lacks or has as `None`.
"""

from __future__ import annotations

import itertools
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from celery import Celery, Task, canvas
from celery.exceptions import ChordError, Ignore
from celery.utils.functional import maybe_list

from celery_durable.backends.reads.executions import get_execution
from celery_durable.core.api.children import Child
from celery_durable.core.api.context import Context
from celery_durable.core.records import IGNORED, Claim
from celery_durable.errors import ExecutionNotFoundError
from celery_durable.runtime.compat.sending import Call
from celery_durable.runtime.runtime import runtime_of
from celery_durable.runtime.transport import messages

CHAIN, GROUP = "celery_durable.chain", "celery_durable.group"
#: The options of a canvas that are about its end, and so are not passed on to its members.
_OF_THE_END = ("link", "link_error")
_OF_ITS_PLACE = ("chord", "group_id", "group_index")

#: A signature of a single task, as a plain dict that can be stored.
Plan = dict[str, Any]


class Planner:
    """`own` are the options of the tasks that stand for canvases, and `common` those of all."""

    def __init__(self, app: Celery, own: Mapping[str, Any], common: Mapping[str, Any]) -> None:
        self._app, self._own, self._common = app, own, common

    def plan(self, signature: Any, given: Mapping[str, Any] | None = None) -> Plan:
        """`given` are the options that an enclosing canvas passes on."""
        sig = canvas.maybe_signature(signature, app=self._app)
        if sig.task == "celery.chunks":  # A copy of one has lost its class.
            sig = canvas.chunks.from_dict(sig, app=self._app).group()
        options = {**sig.options, **(given or {}), **self._common}
        options = {name: value for name, value in options.items() if name not in _OF_ITS_PLACE}
        options |= messages.publishing_options(options)
        if sig.subtask_type not in ("chain", "chord", "group"):
            return _plan(sig.task, sig.args, sig.kwargs, options, immutable=sig.immutable)
        options.pop("task_id", None)
        ends = {name: options.pop(name) for name in _OF_THE_END if name in options}
        if sig.subtask_type == "group":
            name, tasks = GROUP, self._members(sig.tasks, options)
        elif sig.subtask_type == "chord":
            header = self._node(GROUP, self._members(sig.tasks, options))
            later = {name: it for name, it in options.items() if name not in ("countdown", "eta")}
            name, tasks = CHAIN, _in_a_row([header, self.plan(sig.body, later)])
        else:
            name, tasks = CHAIN, self._stages(sig.tasks, options)
        # A group has given its arguments to its members already.
        args = () if name == GROUP else sig.args
        return self._node(name, tasks, args, ends, immutable=sig.immutable)

    def _members(self, tasks: Any, options: Mapping[str, Any]) -> list[Plan]:
        """As in Celery, the members of a group within a group are simply its members."""
        members = []
        for task in tasks.tasks if isinstance(tasks, canvas.group) else tasks:
            sig = canvas.maybe_signature(task, app=self._app)
            if isinstance(sig, canvas.group):
                members += self._members(sig, options)
            else:
                members.append(self.plan(sig, options))
        return members

    def _stages(self, tasks: Any, options: Mapping[str, Any]) -> list[Plan]:
        """As in Celery, the options are for the first, and an empty group is left out."""
        sigs = [canvas.maybe_signature(task, app=self._app) for task in tasks]
        plans = [self.plan(sig, None if index else options) for index, sig in enumerate(sigs)]
        wanted = [plan for plan in plans if plan["task"] != GROUP or plan["kwargs"]["tasks"]]
        return _in_a_row(wanted or plans[-1:])

    def _node(
        self,
        name: str,
        tasks: list[Plan],
        args: Any = (),
        ends: Mapping[str, Any] | None = None,
        *,
        immutable: bool = False,
    ) -> Plan:
        options = {**self._own, **self._common, **(ends or {})}
        return _plan(name, args, {"tasks": tasks}, options, immutable=immutable)


def _plan(name: str, args: Any, kwargs: Any, options: dict[str, Any], *, immutable: bool) -> Plan:
    call = {"task": name, "args": list(args), "kwargs": dict(kwargs), "options": options}
    return {**_with_dicts(call), "immutable": immutable}


def _with_dicts(value: Any) -> Any:
    """Signatures, such as links, as they are in a message."""
    if type(value) is dict or isinstance(value, canvas.Signature):
        return {name: _with_dicts(each) for name, each in value.items()}
    return type(value)(map(_with_dicts, value)) if type(value) in (list, tuple) else value


def _in_a_row(stages: list[Plan]) -> list[Plan]:
    """A group with a stage after it is a chord, whose failure calls that stage's errbacks."""
    for stage, following in itertools.pairwise(stages):
        errbacks = maybe_list(following["options"].get("link_error"))
        if stage["task"] == GROUP and errbacks:
            stage["options"]["link_error"] = list(errbacks)
    return stages


def pass_headers_on(parent: Claim, name: str, call: Call) -> Call:
    """The tasks that stand for a canvas lack the user's base class, which may carry the context."""
    if not {parent.task, name} & {CHAIN, GROUP}:
        return call
    headers = dict(call.options.get("headers") or {})
    for header, value in messages.headers_of(parent.route).items():
        if headers.get(header) is None:
            headers[header] = value
    return call._replace(options={**call.options, "headers": headers})


def run_chain(self: Task, ctx: Context, *given: Any, tasks: list[Plan]) -> Any:
    """The last task takes over the id, as it would in Celery."""
    if not tasks:
        return None
    for index, task in enumerate(tasks[:-1]):
        child = ctx.start(f"task-{index}", self.app.signature(task).clone(given))
        given = (_result(self.app, ctx, child),)
    return Task.on_replace(self, self.app.signature(tasks[-1]).clone(given))


def run_group(self: Task, ctx: Context, *given: Any, tasks: list[Plan]) -> list[Any]:
    """Like a chord, it fails only when all of its members have ended."""
    signatures = (self.app.signature(task).clone(given) for task in tasks)
    children = [ctx.start(f"task-{index}", sig) for index, sig in enumerate(signatures)]
    try:
        ctx.wait_all("all", children)
    except Exception as error:
        failure = error
    else:
        return [_result(self.app, ctx, child) for child in children]
    for child in children:
        with suppress(Exception):
            child.wait()
    raise ChordError(f"A member of the group raised {failure!r}") from failure


def _result(app: Celery, ctx: Context, child: Child[Any]) -> Any:
    """In the form in which Celery would pass it on. As there, nothing follows an ignored task."""
    child.wait()
    current = ctx._pass
    result = current.values.load_for_celery(current.text(current.history[child.key].result))
    with suppress(ExecutionNotFoundError):  # It was erased.
        if result is None and get_execution(runtime_of(app).store, child.id).canvas == IGNORED:
            raise Ignore
    return result
