"""Keeping the triggers in SQL in step with the code that workers run."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from celery import Celery

from celery_durable.backends.store import SqlStore
from celery_durable.backends.waits.triggers import Trigger
from celery_durable.core.durations import to_micros
from celery_durable.core.events import EventType, event_name, read_payload
from celery_durable.core.filters.matcher import Filter
from celery_durable.core.logs import logger
from celery_durable.core.values import codec
from celery_durable.errors import UsageError
from celery_durable.runtime.client import starts as starting
from celery_durable.runtime.transport import messages

#: A trigger that no worker can vouch for, or against, is dropped after this long.
_ORPHAN_SECONDS = 7 * 86400


class On(NamedTuple):
    """A task's `on=` and `on_filter=`."""

    event: str | EventType[Any]
    filter: Filter

    def argument(self, payload: str) -> Any:
        if isinstance(self.event, EventType):
            return read_payload(self.event, payload)
        return codec.decode(payload, plain=True)


def parse_on(event: Any, filter: Mapping[str, Any] | None) -> On | None:
    if event is None:
        if filter is not None:
            raise UsageError("on_filter needs on=, the event that starts the task.")
        return None
    event_name(event)
    return On(event, Filter.parse(filter))


def save_triggers(app: Celery, store: SqlStore) -> list[tuple[str, str, int]]:
    known = []
    for task in list(app.tasks.values()):
        if isinstance(on := getattr(task, "trigger", None), On):
            route, canvas = starting.for_trigger(task)
            known.append(Trigger(task.name, event_name(on.event), on.filter.text, route, canvas))
    return store.save_triggers(known)


def sync_triggers(app: Celery, store: SqlStore, queues: Collection[str], *, starting: bool) -> None:
    """Save this worker's triggers, and drop those that it would have to know, but does not.

    A worker that starts has the newest code, so it drops them at once. Later it waits until the
    workers that still know one have stopped saving it, so that a rolling deploy loses no event.
    """
    for task, route, unseen in save_triggers(app, store):
        witness = task in app.tasks or messages.destination(route)[0] in queues
        patience = 0 if starting else store.policy.lease * 2
        least = to_micros(patience if witness else _ORPHAN_SECONDS)
        if unseen >= least and store.drop_trigger(task, least):
            logger.warning("Task %r no longer has a trigger, so events will not start it.", task)
