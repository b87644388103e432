"""Starting a signature for `aio.start`, which also takes a plain task's, or a canvas."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from celery.canvas import Signature, maybe_signature

from celery_durable.errors import UsageError
from celery_durable.runtime.async_calls import started
from celery_durable.runtime.async_calls.transactions import is_in_block
from celery_durable.runtime.client.sender import DISPATCHER
from celery_durable.runtime.client.starts import is_durable


def start(signature: Signature) -> Any:
    for first in _tasks_in(signature, only_first=True) if is_in_block() else ():
        if first.task != DISPATCHER and not is_durable(first.app.tasks.get(first.task)):
            raise UsageError(
                f"{first.task} is not a durable task that this process has imported, so its "
                "message would go out at once, whatever becomes of aio.using()'s transaction. "
                "Start it after the block and the commit, or make it durable."
            )
    result = signature.apply_async()
    tasks = _tasks_in(signature, only_first=False)
    started.remember(result, is_imported=all(each.task in each.app.tasks for each in tasks))
    return result


def _tasks_in(signature: Signature, *, only_first: bool) -> Iterator[Signature]:
    """The first are those that are started at once. The rest of a canvas is stored with them."""
    if signature.subtask_type not in ("chain", "group", "chord"):
        yield signature
        return
    members = getattr(signature.tasks, "tasks", signature.tasks)
    if only_first and signature.subtask_type == "chain":
        members = members[:1]
    elif not only_first and signature.subtask_type == "chord":
        members = [signature.body]
    for member in members:
        yield from _tasks_in(maybe_signature(member, app=signature.app), only_first=only_first)
