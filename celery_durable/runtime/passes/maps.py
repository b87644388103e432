"""`map`, `starmap` and `chunks` of a durable task: one execution that calls it for each item.

A routing option that it is given applies to the items too; otherwise they have the task's own
route. The process that makes the signature must have the task.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from celery import Task
from celery.canvas import signature
from celery.exceptions import NotRegistered

from celery_durable.core.api.context import Context
from celery_durable.runtime.client.starts import is_durable
from celery_durable.runtime.transport import messages

MAP, STARMAP = "celery_durable.map", "celery_durable.starmap"
_INSTEAD_OF = {"celery.map": MAP, "celery.starmap": STARMAP}
#: Each pass replays the calls before it, so a long map starts afresh after this many.
_ROUND = 100
#: The header that holds the routing options which a map was given.
_ROUTING = f"{messages.HEADER}_routing"


class MapTask(Task):  # type: ignore[misc]
    def apply_async(self, *args: Any, **options: Any) -> Any:
        """Once it is routed, a default queue looks like a given one, and would beat an item's."""
        if given := messages.publishing_options(options):
            options["headers"] = {**(options.get("headers") or {}), _ROUTING: given}
        return super().apply_async(*args, **options)


def redirect(mapping: Any) -> None:
    """Celery's own task would call the durable one like a function."""
    try:
        task = signature(mapping.kwargs["task"], app=mapping.app).type
    except NotRegistered:
        return
    if is_durable(task):
        mapping["task"] = _INSTEAD_OF[mapping["task"]]
        mapping.kwargs["it"] = list(mapping.kwargs["it"])


def run_map(self: Task, ctx: Context, task: Any, it: Any, done: Sequence[Any] = ()) -> list[Any]:
    """`task` and `it` are Celery's names. `done` holds the results of earlier rounds."""
    results = list(done)
    options = messages.headers_of(ctx._pass.claim.route).get(_ROUTING, {})
    for item in it[:_ROUND]:
        args = tuple(item) if self.name == STARMAP else (item,)
        child = self.app.signature(task["task"], args, options=options)
        results.append(ctx.call(f"item-{len(results)}", child))
    if len(it) > _ROUND:
        ctx.continue_as_new(task, it[_ROUND:], results)
    return results
