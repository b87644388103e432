"""A stored value that is too long for its page."""

from __future__ import annotations

from contextlib import suppress

from django.http import HttpResponse

from celery_durable.backends.reads.events import whole_payload
from celery_durable.backends.reads.executions import (
    EXECUTION_VALUES,
    get_execution,
)
from celery_durable.backends.reads.steps import (
    STEP_VALUES,
    whole_value,
)
from celery_durable.dashboard import previews
from celery_durable.dashboard.access import page
from celery_durable.dashboard.responses import problem, respond
from celery_durable.dashboard.visit import Visit
from celery_durable.errors import ExecutionNotFoundError
from celery_durable.insight.merges import with_items


@page
def value(visit: Visit) -> HttpResponse:
    """One whole value, as plain text."""
    name, key, stored = visit.required("name"), visit.name("key"), None
    if name == "payload":
        stored = whole_payload(visit.store, visit.number("event") or 0)
    elif name == "arguments" and key is None:
        with suppress(ExecutionNotFoundError):
            stored = with_items(visit.store, get_execution(visit.store, visit.required("id")))
    elif name in (EXECUTION_VALUES if key is None else STEP_VALUES):
        stored = whole_value(visit.store, visit.required("id"), key, name)
    if stored is None:
        return problem(visit.request, 404, "No such value is stored.")
    return respond(previews.whole(visit.store.values, name, stored), "text/plain")
