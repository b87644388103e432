"""The pages. Each reads a bounded number of rows, and of each value only its start."""

from __future__ import annotations

import uuid
from collections import Counter
from contextlib import suppress
from typing import Any
from urllib.parse import quote

from django.http import HttpResponse, HttpResponseRedirect

from celery_durable import executions
from celery_durable.backends.db.sql import Row
from celery_durable.backends.reads.events import whole_payload
from celery_durable.backends.reads.executions import (
    CLIPPED,
    EXECUTION_VALUES,
    Selection,
    find_executions,
    get_execution,
    get_parent,
)
from celery_durable.backends.reads.limits import other_branches, read_gates, totals_by_name
from celery_durable.backends.reads.output import latest_items
from celery_durable.backends.reads.stats import read_clock
from celery_durable.backends.reads.steps import (
    STEP_VALUES,
    count_steps,
    open_waits,
    page_of_steps,
    whole_value,
)
from celery_durable.core.filters.matcher import Filter
from celery_durable.core.names import brief
from celery_durable.core.states import Status
from celery_durable.dashboard import previews, timeline
from celery_durable.dashboard.access import page
from celery_durable.dashboard.responses import link, problem, render, respond
from celery_durable.dashboard.visit import Visit
from celery_durable.errors import ExecutionNotFoundError, UsageError
from celery_durable.insight import limits, overview
from celery_durable.insight.endings import awaits_cancel
from celery_durable.insight.merges import may_be_gathering, with_items
from celery_durable.insight.never_read import never_read

ROWS = 50
STEPS = 100
MOST_COUNTED = 10_000
_MOST_WAITS = 10
_MOST_OUTPUT = 20
_MOST_LIMIT_NAMES = 12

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
def execution_list(visit: Visit) -> HttpResponse:
    store, status, task = visit.store, visit.name("status"), visit.name("task")
    if status is not None and status not in tuple(Status):
        raise UsageError(f"There is no status {brief(status)}. They are {', '.join(Status)}.")
    if search := (visit.name("q") or "").strip():
        status = task = None
        which = Selection(id_prefix=search, after_id=visit.name("after") or "")
    else:
        which = Selection(status, task, before=visit.number("before"))
    rows = find_executions(store, which, ROWS + 1)
    if search and [row.id for row in rows] == [search]:
        return HttpResponseRedirect(link(visit.request, "execution", id=search))
    following = None
    if len(rows) > ROWS:
        last = rows[ROWS - 1]
        place = {"q": search, "after": last.id} if search else {"before": last.seq}
        following = link(visit.request, status=status, task=task, **place)
    stats = overview.stats(store, cap=MOST_COUNTED + 1)
    parked = [row.id for row in rows[:ROWS] if row.awaiting and not row.ended_at]
    branches = Counter(wait.execution_id for wait in other_branches(store, parked))
    shown = {
        "rows": [(row, branches[row.id]) for row in rows[:ROWS]],
        "following": following,
        "is_later_page": "before" in visit.request.GET or "after" in visit.request.GET,
        "counts": [(word, _capped(count)) for word, count in stats.counts.items()],
        "timer_lag": int(stats.timer_lag * 1e6),
        "dispatch_lag": int(stats.dispatch_lag * 1e6),
        "pending_events": _capped(stats.pending_events),
    }
    asked = {"status": status, "task": task, "search": search}
    return render(visit, "executions.html", {**shown, **asked, "now": read_clock(store)})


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


@page
def events(visit: Visit) -> HttpResponse:
    name, to, before = visit.name("name"), visit.name("to"), visit.number("before")
    found = overview.recent_events(visit.store, name=name, to=to, limit=ROWS + 1, before=before)
    rows = [
        {
            "event": event,
            "sent_at": int(event.sent_at.timestamp() * 1e6),
            "payload": previews.plain_preview(event.payload),
            "unlisted": event.matched - len(event.matches),
        }
        for event in found[:ROWS]
    ]
    following = found[ROWS - 1].seq if len(found) > ROWS else None
    shown = {"rows": rows, "following": following, "now": read_clock(visit.store)}
    return render(visit, "events.html", {**shown, "name": name, "to": to, "before": before})


@page
def limit_list(visit: Visit) -> HttpResponse:
    store, name, value, gate = visit.store, *map(visit.name, ("name", "value", "id"))
    if gate is None:
        found = limits.find(store, name, value, ROWS + 1)
    elif found := list(read_gates(store, [gate] if gate.isascii() else []).values()):
        name, value = found[0].name, found[0].value
    named = ROWS if len(found) == 1 else limits.FEW
    shown = {
        "totals": totals_by_name(store, _MOST_LIMIT_NAMES),
        "usages": limits.usages(store, found[:ROWS], named, named),
        "has_more": len(found) > ROWS,
        "is_filtered": name or gate,
    }
    asked = {"name": name, "value": name and value}
    return render(visit, "limits.html", {**shown, **asked, "now": read_clock(store)})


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


def _capped(count: int) -> str:
    return f"{MOST_COUNTED:,}+" if count > MOST_COUNTED else f"{count:,}"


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
