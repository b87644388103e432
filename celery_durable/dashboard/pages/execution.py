"""One execution's page."""

from __future__ import annotations

import uuid
from typing import Any
from urllib.parse import quote

from django.http import HttpResponse

from celery_durable.backends.db.sql import Row
from celery_durable.backends.reads.executions import (
    CLIPPED,
    Selection,
    find_executions,
    get_execution,
    get_parent,
)
from celery_durable.backends.reads.output import latest_items
from celery_durable.backends.reads.steps import (
    count_steps,
    first_undone,
    open_waits,
    page_of_steps,
    steps_before,
)
from celery_durable.core.events import is_defined
from celery_durable.core.filters.matcher import Filter
from celery_durable.core.states import Status
from celery_durable.dashboard import previews
from celery_durable.dashboard.access import page
from celery_durable.dashboard.detail import offers, timeline, typed_json
from celery_durable.dashboard.detail.faults import fault
from celery_durable.dashboard.detail.notices import notice
from celery_durable.dashboard.pages import ROWS
from celery_durable.dashboard.responses import render
from celery_durable.dashboard.visit import Visit
from celery_durable.errors import WaitTimeoutError
from celery_durable.insight import limits, overview
from celery_durable.insight.endings import awaits_cancel
from celery_durable.insight.explanations import examine
from celery_durable.insight.findings import Explanation
from celery_durable.insight.merges import may_be_gathering, why_no_retry
from celery_durable.insight.misses.of_waits import NearMisses
from celery_durable.insight.misses.verdicts import Sought
from celery_durable.insight.never_read import never_read
from celery_durable.insight.search.causes import Cause, causes_of
from celery_durable.insight.snapshots import labels_of
from celery_durable.insight.wording import for_a_page

STEPS = 100
_MOST_WAITS = 10
_MOST_OUTPUT = 20
_MOST_LABEL_VALUES = 20
_VALUES = ("progress", "result", "arguments")
#: In seconds: between refreshes, and how near a timer must be for the page to await it.
_OFTEN, _SELDOM, _NEAR = 2, 10, 300


@page
def execution(visit: Visit) -> HttpResponse:
    return show_execution(visit)


def show_execution(visit: Visit, refusal: str | None = None, **more: Any) -> HttpResponse:
    store = visit.store
    row = get_execution(store, visit.required("id"), CLIPPED)
    children = overview.children(store, row.id, ROWS + 1)
    with for_a_page():
        explanation, near_misses = examine(store, row.id)
        waits = _waits(visit, row, near_misses if visit.may_act else None)
    values = {name: previews.preview(store.values, name, getattr(row, name)) for name in _VALUES}
    if may_be_gathering(row) and (first_item := values["arguments"]):
        values["arguments"] = first_item._replace(cut=True)
    has_stopped = row.status in (Status.FAILED, Status.CANCELLED)
    may_retry = visit.may_act and has_stopped and not why_no_retry(store, row)
    has_mail = any(each.kind == "not_passed_on" for each in explanation.findings)
    undone = first_undone(store, row.id) if may_retry else None
    cause = causes_of(store, [row])[row.seq] if row.ending == Status.FAILED else Cause(None, ())
    shown = {
        "execution": row,
        "parent": get_parent(store, row),
        "now": row.now,
        "refusal": refusal,
        "notice": notice(visit, row) if visit.request.method != "POST" else None,
        "refresh": _refresh(row, explanation) if visit.request.method != "POST" else None,
        "explanation": explanation,
        "fault": fault(store, row.id, None, row.error),
        "failed_at": cause.step,
        "timed_out": cause.step and cause.has_error(WaitTimeoutError.__name__) and not undone,
        "values": values,
        "labels": _labels(visit, row),
        "children": children[:ROWS],
        "has_more_children": len(children) > ROWS,
        "output": [
            (item, previews.glimpse(store.values, item.value))
            for item in latest_items(store, row, _MOST_OUTPUT)
        ],
        "waits": waits,
        "stakes": limits.own_stakes(store, row)[:ROWS],
        "may_retry": may_retry,
        "may_pass_on": visit.may_act and has_mail,
        "undone": undone,
        "may_cancel": visit.may_act and _may_cancel(row, explanation),
        "flower": visit.flower_url and f"{visit.flower_url}/task/{quote(row.id, safe='')}",
    }
    everything = {**shown, **_steps(visit, row), **more}
    return render(visit, "execution.html", everything, 400 if refusal else 200)


def _may_cancel(row: Row, explanation: Explanation) -> bool:
    return awaits_cancel(explanation) if row.ended_at else row.ending != Status.CANCELLED


def _refresh(row: Row, explanation: Explanation) -> int | None:
    """Seconds until it is worth another look, if it is about to change with nobody's help."""
    if row.status != explanation.status:  # It moved while the page was read.
        return 1
    if row.ended_at is not None:
        return None
    due_in = None if row.run_at is None else (row.run_at - row.now) // 1_000_000
    kinds = {finding.kind for finding in explanation.findings}
    if row.status == Status.RUNNING or "undispatched" in kinds:
        return _OFTEN
    if due_in is not None and due_in <= _NEAR:
        return _SELDOM if due_in < -_NEAR else min(max(due_in, _OFTEN), _SELDOM)
    follows_others = kinds & {"child", "limit"} or row.run_at is row.awaiting is None
    return _SELDOM if follows_others else None


def _labels(visit: Visit, row: Row) -> list[tuple[str, list[str]]]:
    labels = labels_of(visit.store, [row]).get(row.seq, {})
    listed = {name: each if isinstance(each, list) else [each] for name, each in labels.items()}
    return [
        (name, [str(typed_json.untyped(value)) for value in values[:_MOST_LABEL_VALUES]])
        for name, values in listed.items()
    ]


def _steps(visit: Visit, row: Row) -> dict[str, Any]:
    store, opened = visit.store, visit.name("step")
    total = count_steps(store, row.id)
    pages = max(1, -(-total // STEPS))
    asked = steps_before(store, row.id, opened) // STEPS + 1 if opened else visit.number("page")
    number = min(asked or 1, pages)
    offset = (number - 1) * STEPS
    steps, undone = page_of_steps(store, row.id, offset, STEPS)
    unread = never_read(store, [row], {step.event_seq for step in steps if step.event_seq})
    which = Selection(parent_id=row.id, ids=[step.child_id for step in steps if step.child_id])
    children = find_executions(store, which, STEPS) if which.ids else []
    cancelled = {child.id for child in children if child.status == Status.CANCELLED}
    return {
        "timeline": timeline.draw(store, row, steps, undone, cancelled, whole=pages == 1),
        "never_read": {seq for _, seq in unread},
        "opened": opened,
        "page": number,
        "pages": pages,
        "first_step": offset + 1,
        "last_step": offset + len(steps),
        "total_steps": total,
    }


def _waits(visit: Visit, row: Row, near_misses: NearMisses | None) -> list[dict[str, Any]]:
    """Without `near_misses` they have no forms."""
    if row.ended_at is not None or row.ending:
        return []
    waits = open_waits(visit.store, row.id, _MOST_WAITS)[::-1]  # In the timeline's order.
    misses = near_misses.of(list(map(Sought, waits))) if near_misses else {}
    forms = []
    for wait in waits:
        form: dict[str, Any] = {
            "wait": wait,
            "filter": previews.filter_preview(Filter(wait.filter)),
        }
        if near_misses:
            offer = offers.Offer(visit.store, wait, offers.source_among(misses[wait.key]))
            typed = visit.request.POST.get("payload") if visit.name("key") == wait.key else None
            form |= {
                "offer": offer,
                "source": offer.source and offer.source.seq,
                "payload": offer.text if typed is None else typed,
                "was_refused": typed is not None,
                "is_unchecked": wait.typed and not is_defined(wait.event),
                "event_id": f"{offers.BY_HAND}{uuid.uuid4()}",
            }
        forms.append(form)
    return forms
