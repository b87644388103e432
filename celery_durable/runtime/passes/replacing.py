"""`self.replace` and `self.add_to_chord`, for a task that runs in an execution.

`replace` ends the pass as a park does, so `except Ignore` does not catch it.

`add_to_chord` starts the member as a child, and needs the Redis backend as in Celery. After a
`self.retry` with the same arguments, it adds only members that differ from those of earlier tries.
A requeue by `Reject` counts as a replay, so it adds no other member in the place of one that was
added.
"""

from __future__ import annotations

from typing import Any, NoReturn

from celery import Task
from celery.canvas import Signature
from celery.exceptions import Ignore, ImproperlyConfigured

from celery_durable.core.api.context import Context
from celery_durable.core.interrupts import ContinueAsNew
from celery_durable.core.keys import check_key, id_for_key, show_key, stable_id
from celery_durable.core.names import brief
from celery_durable.core.retries import RetryPolicy
from celery_durable.errors import IdempotencyConflictError, UsageError
from celery_durable.runtime.compat.replacing import Additions, divert
from celery_durable.runtime.compat.tasks import check_arguments
from celery_durable.runtime.passes import canvases, children
from celery_durable.runtime.passes.celery_pass import CeleryPass
from celery_durable.runtime.passes.reports import StandIn
from celery_durable.runtime.transport import messages
from celery_durable.runtime.transport.couriers import NoAnswerError
from celery_durable.runtime.transport.result_backend import bounded


def install() -> None:
    divert("replace", messages.PASS, replace)
    divert("on_replace", messages.PASS, take_over)
    divert("add_to_chord", messages.PASS, add_to_chord)


def replace(celery_pass: CeleryPass, task: Task, sig: Any) -> Any:
    """Celery's would fold the links and the chain into `sig`. Here they stay with the execution."""
    _context(celery_pass, "replace", sig)
    if "chord" in sig.options:
        raise ImproperlyConfigured("The replacement is in a chord already. Use a new signature.")
    if sig.subtask_type == "chain" and not sig.tasks:
        raise ImproperlyConfigured("Cannot replace with an empty chain")
    return task.on_replace(sig)


def take_over(celery_pass: CeleryPass, task: Task, sig: Any) -> NoReturn:
    current, claim = _context(celery_pass, "replace", sig)._pass, celery_pass.claim
    current.before_new_work()
    # A chain that gives way to its last task is no replacement of the user's.
    nesting = (celery_pass.request.get(messages.NESTING) or 0) + (claim.task != canvases.CHAIN)
    single = _as_one_task(celery_pass, sig, {messages.NESTING: nesting}).set(task_id=claim.id)
    if single.task in (canvases.CHAIN, canvases.GROUP):
        single.set(ignore_result=celery_pass.request.get("ignore_result"))
    start = children.prepare(task.app, celery_pass.values, claim, single, claim.id)
    canvas = messages.hand_canvas_on(claim.canvas, start.canvas, nesting, claim.passes + 1)
    when = None if celery_pass.request.get("is_eager") else start.not_before
    successor = ContinueAsNew(start._replace(id=claim.id, canvas=canvas, not_before=when))
    if task is celery_pass.task:
        current.stop(successor)
    current.stopped = successor  # A plain task, and its signals, see what they do in Celery.
    raise Ignore("Replaced by new task")


def add_to_chord(celery_pass: CeleryPass, task: Task, sig: Any, lazy: bool = False) -> Any:
    """The member is a child, so it is started once. A step has the chord count it first."""
    ctx, request = _context(celery_pass, "add_to_chord", sig), celery_pass.request
    if not request.get("chord"):
        raise ValueError(
            f"{task.name} is in no chord, so it cannot add to one. A chord that has replaced a "
            "task does not count: its members are fixed."
        )
    # A canvas gives way to its members, as one that replaces a task does.
    single = _as_one_task(celery_pass, sig, {messages.NESTING: 1} if sig.subtask_type else {})
    # Once it is counted, the chord would wait for ever for a member that cannot start.
    celery_pass.values.dump_arguments(single.args, single.kwargs)
    if single.task in task.app.tasks:
        check_arguments(single.type, single.args, single.kwargs)
    key = _member_key(celery_pass, ctx, task, single)
    place = {"group_id": request["group"], "group_index": request.get("group_index")}
    place |= {"chord": request["chord"], "root_id": request.get("root_id")}
    backend, mark = StandIn(task.backend).real, id_for_key(ctx._pass.claim, check_key(key))
    additions = Additions(backend, request["group"], ctx.execution_id)

    def count(member_id: str) -> str:
        """The id is recorded, because the task may make up another on each pass."""
        bounded(backend, lambda: additions.count(mark, "" if lazy else member_id))
        return member_id

    outages = (NoAnswerError, *getattr(backend, "connection_errors", ()))
    patiently = ctx.options(retry=RetryPolicy(attempts=1000, max_backoff="1m", on=outages))
    place["task_id"] = patiently.step(f"{key}-counted", count, single.id or mark)
    if lazy:
        return sig.set(**place)
    try:
        ctx.start(key, single.set(**place))
    except IdempotencyConflictError:  # The task may well go on without it.
        bounded(backend, lambda: additions.uncount(mark))
        raise
    return single.AsyncResult(place["task_id"])


def _member_key(celery_pass: CeleryPass, ctx: Context, task: Task, member: Any) -> str:
    """A replay knows a member by its turn, and a retry by its task and arguments.

    A retry with other arguments, like any retry of a plain task, adds all of its members anew.
    """
    claim, added = ctx._pass.claim, celery_pass.added

    def identify() -> str:
        call = {"task": member.task, "args": member.args, "kwargs": member.kwargs}
        retries = 0 if task is celery_pass.task else claim.retries
        values = celery_pass.values
        return values.keyed(stable_id(claim.arguments, retries, values.fingerprint(call)))[:12]

    identity = ctx.step(f"add_to_chord-{claim.retries}-{added.total() + 1}", identify)
    added[identity] += 1
    return f"member-{identity}-{added[identity]}"


def _as_one_task(celery_pass: CeleryPass, sig: Any, common: dict[str, Any]) -> Any:
    """A canvas is steered from this execution's queue, whose workers have this library."""
    app, own = celery_pass.task.app, messages.options_of(celery_pass.claim.route)
    return app.signature(canvases.Planner(app, own, common).plan(sig))


def _context(celery_pass: CeleryPass, method: str, sig: Any) -> Context:
    ctx = celery_pass.context
    if ctx is None or ctx._pass.step is not None:
        where = "a hook" if ctx is None else f"the step {show_key(ctx._pass.step or '')!r}"
        raise UsageError(f"self.{method} was called in {where}. Call it in the task's body.")
    ctx._pass.check_caller()
    if not isinstance(sig, Signature):
        raise UsageError(f"self.{method} takes a signature, task.s(...), not {brief(sig)}.")
    return ctx
