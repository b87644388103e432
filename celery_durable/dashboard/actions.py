"""What a visitor can change. Each action ends in a redirect, so a reload repeats nothing."""

from __future__ import annotations

import json
from typing import Any

from django.http import HttpResponse, HttpResponseRedirect

from celery_durable import executions
from celery_durable.backends.reads.executions import SUMMARY, get_execution
from celery_durable.backends.reads.steps import open_waits
from celery_durable.core.filters.matcher import Filter
from celery_durable.core.logs import logger
from celery_durable.core.names import brief
from celery_durable.core.states import ENDED
from celery_durable.dashboard.access import action
from celery_durable.dashboard.pages.execution import show_execution
from celery_durable.dashboard.responses import link
from celery_durable.dashboard.visit import Visit
from celery_durable.errors import (
    EventValidationError,
    LimitExceededError,
    SerializationError,
    UnknownEventError,
    UsageError,
)
from celery_durable.runtime.client.sender import send_event

_REFUSALS = (
    EventValidationError,
    LimitExceededError,
    SerializationError,
    UnknownEventError,
    UsageError,
)


@action
def send(visit: Visit) -> HttpResponse:
    execution_id, key, form = visit.required("id"), visit.required("key"), visit.request.POST
    try:
        event, wanted = _open_wait(visit, execution_id, key)
        payload = _parse(form.get("payload", ""))
        if mismatches := wanted.mismatches(payload):
            reasons = "; ".join(map(str, mismatches))
            raise UsageError(f"The wait's filter would not take this payload: {reasons}.")
        # The form's event id makes a double click one event.
        event_id = form.get("event_id") or None
        receipt = send_event(event, payload, to=execution_id, event_id=event_id, app=visit.app)
    except _REFUSALS as error:
        return show_execution(visit, refusal=f"Nothing was sent. {error}")
    return _done(visit, f"send {brief(event)} to", receipt["status"])


@action
def cancel(visit: Visit) -> HttpResponse:
    reason = visit.request.POST.get("reason", "").strip() or f"from the dashboard, by {visit.who}"
    cancelled = executions.cancel(visit.required("id"), reason, app=visit.app)
    return _done(visit, "cancel", "cancelled" if cancelled else "ended")


@action
def retry(visit: Visit) -> HttpResponse:
    try:
        executions.retry(visit.required("id"), visit.name("from_step"), app=visit.app)
    except _REFUSALS as error:
        return show_execution(visit, refusal=str(error))
    return _done(visit, "retry", "retried")


def _open_wait(visit: Visit, execution_id: str, key: str) -> tuple[str, Filter]:
    ended = get_execution(visit.store, execution_id, SUMMARY).status in ENDED
    waits = open_waits(visit.store, execution_id, 1, key)
    if ended or not waits:
        raise UsageError(f"The wait {brief(key)} is no longer open.")
    return waits[0].event, Filter(waits[0].filter)


def _parse(text: str) -> Any:
    try:
        return json.loads(text) if text.strip() else None
    except (ValueError, RecursionError) as error:
        raise UsageError(f"The payload is not JSON: {error}.") from None


def _done(visit: Visit, verb: str, outcome: str) -> HttpResponse:
    execution_id = visit.required("id")
    logger.info("Dashboard: %r asked to %s %r: %s.", visit.who, verb, execution_id, outcome)
    address = link(visit.request, "execution", id=execution_id, done=outcome)
    return HttpResponseRedirect(address, status=303)
