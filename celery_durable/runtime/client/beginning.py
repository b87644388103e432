"""A start is first prepared, and then stored: alone, or with the others of its list."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

from celery_durable.backends.merges.lists import store_calls
from celery_durable.core.logs import logger
from celery_durable.core.records import Hint, Start
from celery_durable.runtime.client.repeats import warn_of_dropped_canvas
from celery_durable.runtime.client.results import ExecutionResult
from celery_durable.runtime.runtime import Runtime

_JOINED_ITSELF = (
    "%s[%r] has started nothing: the start has joined this very execution. To run again, call "
    "ctx.continue_as_new."
)


class Prepared(NamedTuple):
    """A start that has passed every check that needs no store."""

    task: Any
    start: Start
    options: dict[str, Any]
    #: What its caller gets. Storing the start fills it in, and after a merge changes its id.
    result: ExecutionResult


def begin(runtime: Runtime, prepared: Sequence[Prepared]) -> None:
    """Store them in one transaction. In eager mode, also run them."""
    store, app, eager = runtime.store, runtime.app, prepared[0].result.eager
    awaited = [] if eager else [each for each in prepared if not each.result.ignored]
    for backend in {id(each.result.backend): each.task.backend for each in awaited}.values():
        runtime.expect_result(backend)
    for each in awaited:
        if not each.start.has_new_id:
            each.result.forget_namesake()
    found = store_calls(store, [each.start for each in prepared], hint=not eager)
    is_committed, parent = not store.in_transaction(), app.current_worker_task
    for (task, start, options, result), earlier in zip(prepared, found, strict=True):
        if earlier is not None:
            result.id, result.sql_only = earlier, True
            if start.merge is None:
                warn_of_dropped_canvas(store, start)
            elif earlier == task.request.id:
                logger.warning(_JOINED_ITSELF, task.name, earlier)
        if not eager:
            result.was_stored = is_committed
            if parent and options.get("add_to_parent", True):
                parent.add_trail(result)
    if eager:
        _run(runtime, prepared)


def _run(runtime: Runtime, prepared: Sequence[Prepared]) -> None:
    for _, start, _, result in prepared:
        hint = Hint(result.id, start.task, start.route)
        runtime.store.after_commit(functools.partial(runtime.inline.run_now, hint))
    for each in prepared:
        throw = each.options.get("throw")
        if runtime.app.conf.task_eager_propagates if throw is None else throw:
            each.result.maybe_throw()
