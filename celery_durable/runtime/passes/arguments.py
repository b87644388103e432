"""A task's arguments, as every pass is to get them."""

from __future__ import annotations

import functools
from typing import Any

from celery import Task

from celery_durable.core.engine import recall
from celery_durable.core.engine.recall import Source
from celery_durable.core.engine.replay import Pass
from celery_durable.core.events import EventType, read_payload
from celery_durable.runtime.passes import errbacks


def load(current: Pass, task: Task) -> tuple[list[Any], dict[str, Any]]:
    source = Source.arguments(current)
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
