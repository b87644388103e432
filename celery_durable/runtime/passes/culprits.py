"""This library's tasks only run the user's, so errbacks and signals are to hear of those alone.

They send `task_prerun` and `task_postrun`, but add no `task_success`, `task_retry` or
`task_failure`. A failure that the user's task did not raise, such as a death, is sent once too. An
errback's `request` has the `task`, `args` and `kwargs` of the task that failed, and the `id` of the
execution that the errback was linked to.
"""

from __future__ import annotations

import json
from contextlib import suppress
from typing import Any, NamedTuple

from celery.signals import task_failure
from celery.utils.dispatch import Signal

from celery_durable.backends.reads.executions import get_execution
from celery_durable.backends.reads.steps import failed_children
from celery_durable.backends.store import SqlStore
from celery_durable.core.keys import split
from celery_durable.core.records import PLAIN, Claim
from celery_durable.errors import ExecutionNotFoundError
from celery_durable.runtime.passes import canvases, maps
from celery_durable.runtime.transport import messages

_STEERING = (canvases.CHAIN, canvases.GROUP, maps.MAP, maps.STARMAP)
_OURS = (PLAIN, *_STEERING)


class Culprit(NamedTuple):
    """The call whose failure one of this library's tasks has failed with."""

    task: str
    args: Any
    kwargs: dict[str, Any]
    #: Whether Celery's signals, and so the tracing libraries, have told of it already.
    is_told: bool

    def as_request(self) -> dict[str, Any]:
        call = {"task": self.task, "args": self.args, "kwargs": self.kwargs}
        return call | messages.shown_arguments(self.args, self.kwargs)


def find(store: SqlStore, claim: Claim, *, is_told: bool) -> Culprit | None:
    """For an execution that has failed. None if its task is the user's own."""
    if claim.task not in _OURS:
        return None
    row: Any = claim
    with suppress(ExecutionNotFoundError):  # It was pruned.
        while row.task in _STEERING and (child_id := _failed_child(store, row.id)):
            row = get_execution(store, child_id)
    name, (args, kwargs) = row.task, store.values.arguments_to_show(row.arguments)
    if name == PLAIN and len(args) == 3:
        name, args, kwargs = args
    return Culprit(name, args, kwargs, is_told or row is not claim)


def _failed_child(store: SqlStore, execution_id: str) -> str | None:
    blamed = json.loads(get_execution(store, execution_id).blamed or "[]")
    steps = failed_children(store, execution_id, [split(key)[0] for key in blamed], 1)
    return steps[0].child_id if steps else None


def amend_signal(signal: Signal, fields: dict[str, Any]) -> dict[str, Any] | None:
    """Of this library's tasks, only a failure is sent that no task of the user's has told of."""
    sender = fields["sender"]
    if getattr(sender, "name", None) not in _OURS:
        return fields
    if signal is not task_failure:
        return None
    celery_pass = sender.request.get(messages.PASS)
    if (culprit := celery_pass and celery_pass.culprit) is None:
        return fields
    call = {"args": culprit.args, "kwargs": culprit.kwargs}
    task = sender.app.tasks.get(culprit.task, sender)
    return None if culprit.is_told else {**fields, **call, "sender": task}
