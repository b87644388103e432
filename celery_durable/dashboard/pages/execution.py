"""One execution's page."""

from __future__ import annotations

import uuid
from typing import Any
from urllib.parse import quote

from django.http import HttpResponse

from celery_durable import executions
from celery_durable.backends.db.sql import Row
from celery_durable.backends.reads.executions import (
    CLIPPED,
    EXECUTION_VALUES,
    get_execution,
    get_parent,
)
from celery_durable.backends.reads.output import latest_items
from celery_durable.backends.reads.steps import (
    count_steps,
    open_waits,
    page_of_steps,
)
from celery_durable.core.filters.matcher import Filter
from celery_durable.core.states import Status
from celery_durable.dashboard import previews, timeline
from celery_durable.dashboard.access import page
from celery_durable.dashboard.pages import ROWS
from celery_durable.dashboard.responses import render
from celery_durable.dashboard.visit import Visit
from celery_durable.insight import limits, overview
from celery_durable.insight.endings import awaits_cancel
from celery_durable.insight.merges import may_be_gathering
from celery_durable.insight.never_read import never_read

STEPS = 100
_MOST_WAITS = 10
_MOST_OUTPUT = 20

_SENT = "The event was sent and stored."
#: A redirect names one of these, so that no link can put words of its own on the page.
_OUTCOMES = {
    "delivered": "The event was delivered.",
    "buffered": "The event is in the execution's inbox, but no wait has taken it.",
    "duplicate": "That event had already been sent.",
    "finished": "The event was stored, but the execution had ended.",
    "queued": _SENT,
    "unknown_execution": _SENT,
    "cancelled": "Cancelled. No new step will start.",
    "ended": "The execution had already ended, so nothing was cancelled.",
    "retried": "The execution will run again.",
}


@page
def execution(visit: Visit) -> HttpResponse:
    return show_execution(visit)


def show_execution(visit: Visit, refusal: str | None = None) -> HttpResponse:
    row = get_execution(visit.store, visit.required("id"), CLIPPED)
    children = overview.children(visit.store, row.id, ROWS + 1)
    explanation = executions.explain(row.id, app=visit.app)
    values = {n: previews.preview(visit.store.values, n, getattr(row, n)) for n in EXECUTION_VALUES}
    if may_be_gathering(row) and (first_item := values["arguments"]):
        values["arguments"] = first_item._replace(cut=True)
    shown = {
        "execution": row,
        "parent": get_parent(visit.store, row),
        "now": row.now,
        "refusal": refusal,
        "outcome": _OUTCOMES.get(visit.request.GET.get("done", "")),
        "explanation": explanation,
        "failure": previews.failure(visit.store.values, row.error),
        "values": values,
        "children": children[:ROWS],
        "has_more_children": len(children) > ROWS,
        "output": [
            (item, previews.glimpse(visit.store.values, item.value))
            for item in latest_items(visit.store, row, _MOST_OUTPUT)
        ],
        "waits": _waits(visit, row),
        "stakes": limits.own_stakes(visit.store, row)[:ROWS],
        "may_retry": visit.may_act and row.status in (Status.FAILED, Status.CANCELLED),
        "may_cancel": visit.may_act and (row.ended_at is None or awaits_cancel(explanation)),
        "flower": visit.flower_url and f"{visit.flower_url}/task/{quote(row.id, safe='')}",
    }
    return render(visit, "execution.html", {**shown, **_steps(visit, row)}, 400 if refusal else 200)


def _steps(visit: Visit, row: Row) -> dict[str, Any]:
    total = count_steps(visit.store, row.id)
    pages = max(1, -(-total // STEPS))
    number = min(visit.number("page") or 1, pages)
    offset = (number - 1) * STEPS
    steps, undone = page_of_steps(visit.store, row.id, offset, STEPS)
    unread = never_read(visit.store, [row], {step.event_seq for step in steps if step.event_seq})
    return {
        "timeline": timeline.draw(visit.store.values, row, steps, undone, whole=pages == 1),
        "never_read": {seq for _, seq in unread},
        "page": number,
        "pages": pages,
        "first_step": offset + 1,
        "last_step": offset + len(steps),
        "total_steps": total,
    }


def _waits(visit: Visit, row: Row) -> list[dict[str, Any]]:
    if row.ended_at is not None:
        return []
    forms = []
    for wait in open_waits(visit.store, row.id, _MOST_WAITS):
        wanted = Filter(wait.filter)
        typed = visit.request.POST.get("payload") if visit.name("key") == wait.key else None
        forms.append(
            {
                "wait": wait,
                "filter": previews.filter_preview(wanted),
                "payload": previews.sample_payload(wanted) if typed is None else typed,
                "was_refused": typed is not None,
                "event_id": f"dashboard-{uuid.uuid4()}",
            }
        )
    return forms
