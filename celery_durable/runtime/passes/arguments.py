"""A task's arguments, as every pass is to get them."""

from __future__ import annotations

import functools
import types
from typing import Any

from celery import Task

from celery_durable.core.engine import recall
from celery_durable.core.engine.recall import Source
from celery_durable.core.engine.replay import Pass
from celery_durable.core.events import EventType, read_payload
from celery_durable.core.merging import Batch
from celery_durable.core.values.shapes import Schema
from celery_durable.runtime.passes import errbacks


def load(current: Pass, task: Task) -> tuple[list[Any], dict[str, Any]]:
    source = Source.arguments(current)
    if task.trigger and isinstance(task.trigger.event, EventType) and _is_batch(task):
        items = current.values.each_in_batch(current.claim.arguments)
        if items is not None:
            return [_validated_items(current, source, task.trigger.event, items)], {}
    payload = task.trigger and current.values.triggering_payload(current.claim.arguments)
    if not payload:
        # Not its own: the caller may be a service with other classes.
        stored = recall.value(current, source, task.parameter_types, own=False)
        return errbacks.restored(current.values, stored["args"]), stored["kwargs"]
    event, source = task.trigger.event, source._replace(noun="payload", text=payload)
    if not isinstance(event, EventType):
        return [recall.plain_value(current, source)], {}
    read = functools.partial(read_payload, current.values, event, payload)
    has_run = len(current.history) > 0
    return [recall.validated(current, source, event._schema, read, was_read=has_run)], {}


def _is_batch(task: Task) -> bool:
    return isinstance(getattr(task, "merge", None), Batch)


def _validated_items(current: Pass, source: Source, event: EventType[Any], items: list[str]) -> Any:
    def read() -> list[Any]:
        return [read_payload(current.values, event, item) for item in items]

    schema, has_run = _list_of(event), len(current.history) > 0
    return recall.validated(current, source, schema, read, was_read=has_run)


@functools.cache
def _list_of(event: EventType[Any]) -> Schema:
    return Schema(types.GenericAlias(list, (event.schema,)))
