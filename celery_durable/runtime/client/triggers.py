"""Keeping the triggers in SQL in step with the code that workers run."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from celery import Celery, Task

from celery_durable.backends.store import SqlStore
from celery_durable.backends.waits.triggers import Trigger, drop_trigger, write_triggers
from celery_durable.core import limits
from celery_durable.core.durations import to_micros
from celery_durable.core.events import EventType, event_name
from celery_durable.core.filters.matcher import Filter
from celery_durable.core.logs import logger
from celery_durable.errors import UsageError
from celery_durable.runtime.client import merging, starts
from celery_durable.runtime.runtime import Runtime
from celery_durable.runtime.transport import messages

#: A trigger whose task this worker would not run anyway is dropped only after this long unsaved.
_ORPHAN_SECONDS = 7 * 86400


class On(NamedTuple):
    """A task's `on=` and `on_filter=`."""

    event: str | EventType[Any]
    filter: Filter


def parse_on(event: Any, filter: Mapping[str, Any] | None) -> On | None:
    if event is None:
        if filter is not None:
            raise UsageError("on_filter needs on=, the event that starts the task.")
        return None
    event_name(event)
    return On(event, Filter.parse(filter))


def _trigger_of(task: Task) -> On | None:
    return on if isinstance(on := getattr(task, "trigger", None), On) else None


def save_triggers(app: Celery, store: SqlStore) -> list[tuple[str, str, int]]:
    known = []
    for task in list(app.tasks.values()):
        if on := _trigger_of(task):
            route, canvas = starts.for_trigger(task)
            event, merge = event_name(on.event), merging.for_trigger(task, store.values)
            limited = limits.for_trigger(task.own_limits, task.call_signature)
            options = merge, limited, task.labelling.for_trigger(store.values, task.call_signature)
            known.append(Trigger(task.name, event, on.filter.text, route, canvas, *options))
    return write_triggers(store, known)


def save_local_triggers(runtime: Runtime) -> None:
    """Where no worker does it, before each dispatch: a test may define a task at any time."""
    if not runtime.has_workers and any(map(_trigger_of, list(runtime.app.tasks.values()))):
        save_triggers(runtime.app, runtime.store)


def sync_triggers(app: Celery, store: SqlStore, queues: Collection[str], *, starting: bool) -> None:
    """Save this worker's triggers, and drop those that it would have to know, but does not.

    A worker that starts has the newest code, so it drops them at once. Later it waits until the
    workers that still know one have stopped saving it, so that a rolling deploy loses no event.
    """
    for task, route, unseen in save_triggers(app, store):
        would_know = task in app.tasks or messages.destination(route)[0] in queues
        patience = 0 if starting else store.policy.lease * 2
        least = to_micros(patience if would_know else _ORPHAN_SECONDS)
        if unseen >= least and drop_trigger(store, task, least):
            logger.warning("Task %r no longer has a trigger, so events will not start it.", task)
