"""Erasing an execution or a broadcast: a page that says what will go, and the deed."""

from __future__ import annotations

from contextlib import suppress

from django.http import HttpResponse, HttpResponseRedirect

from celery_durable import executions
from celery_durable.backends.db.sql import Row
from celery_durable.backends.reads.events import get_event
from celery_durable.backends.reads.executions import SUMMARY, get_execution
from celery_durable.core.logs import logger
from celery_durable.dashboard.access import action, page
from celery_durable.dashboard.pages import ROWS
from celery_durable.dashboard.pages.event import NO_SUCH_EVENT
from celery_durable.dashboard.responses import link, problem, render
from celery_durable.dashboard.visit import Visit
from celery_durable.errors import EventNotFoundError, ExecutionNotFoundError, UsageError
from celery_durable.runtime.client.erasing import Erasure, holders_of_event
from celery_durable.runtime.runtime import runtime_of

_MOST_DIGITS = 12


@page
def confirm_execution(visit: Visit) -> HttpResponse:
    """After the deed too, when it says that nothing is left."""
    return _execution_page(visit)


def _execution_page(visit: Visit, refusal: str | None = None) -> HttpResponse:
    execution_id, row, family = visit.required("id"), None, []
    try:
        row = get_execution(visit.store, execution_id, SUMMARY)
        family = list(Erasure(runtime_of(visit.app), execution_id).family)
    except ExecutionNotFoundError:
        if "done" not in visit.request.GET:
            raise
        row = None
    except UsageError as error:
        refusal = str(error)
    descendants = [each.id for each in family if each.id != execution_id]
    shown = {
        "id": execution_id,
        "execution": row,
        "refusal": refusal,
        "descendants": descendants[:ROWS],
        "count": len(descendants),
    }
    return render(visit, "erase.html", shown, 400 if refusal else 200)


@action
def erase_execution(visit: Visit) -> HttpResponse:
    execution_id = visit.required("id")
    try:
        with suppress(ExecutionNotFoundError):  # After a double click.
            if get_execution(visit.store, execution_id, SUMMARY).created_at != visit.number(
                "started"
            ):
                raise UsageError("Another execution has that id by now. Nothing was erased.")
            executions.delete(execution_id, app=visit.app)
            logger.info("Dashboard: %r erased %r.", visit.who, execution_id)
    except UsageError as error:
        return _execution_page(visit, str(error))
    return HttpResponseRedirect(link(visit.request, "erase", id=execution_id, done=1), status=303)


@page
def confirm_event(visit: Visit) -> HttpResponse:
    if (row := _broadcast(visit)) is None:
        return problem(visit.request, 404, NO_SUCH_EVENT)
    holders = holders_of_event(runtime_of(visit.app), row.name, row.event_id)
    shown = {"event": row, "holders": holders[:ROWS], "count": len(holders)}
    return render(visit, "erase_event.html", shown)


@action
def erase_event(visit: Visit) -> HttpResponse:
    """It answers with a page, since afterwards nothing else can tell who holds a copy."""
    # A second click finds the event gone, so the form carries what its page listed.
    form = visit.request.POST
    holders, listed = form.getlist("holder"), form.get("count", "")
    count = int(listed) if listed.isdecimal() and len(listed) < _MOST_DIGITS else len(holders)
    with suppress(EventNotFoundError):
        if (row := _broadcast(visit)) is not None:
            holders = executions.delete_event(row.name, row.event_id, app=visit.app)
            count = len(holders)
            logger.info("Dashboard: %r erased the event %r.", visit.who, row.event_id)
    return render(visit, "erase_event.html", {"holders": holders[:ROWS], "count": count})


def _broadcast(visit: Visit) -> Row | None:
    row = get_event(visit.store, visit.number("seq") or 0)
    if row is not None and row.addressee is not None:
        raise UsageError("An addressed event is erased with its execution.")
    return row
