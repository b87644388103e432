"""The executions, newest first."""

from __future__ import annotations

from typing import Any

from django.http import HttpResponse

from celery_durable.backends.reads.lookups import task_names
from celery_durable.backends.reads.stats import read_clock
from celery_durable.dashboard.access import page
from celery_durable.dashboard.lists import rows as listed
from celery_durable.dashboard.lists.filters import Filters
from celery_durable.dashboard.pages import ROWS
from celery_durable.dashboard.pages.search import show_search
from celery_durable.dashboard.responses import link, render
from celery_durable.dashboard.visit import Visit
from celery_durable.errors import EncryptionKeyError, UsageError
from celery_durable.insight import overview

MOST_COUNTED = 10_000
#: Seconds between refreshes while only the counts are expected to change.
_WHILE_BUSY = 5


@page
def execution_list(visit: Visit) -> HttpResponse:
    if typed := visit.typed("q"):
        return show_search(visit, typed)
    store, filters, before = visit.store, Filters.of(visit), visit.number("before")
    rows, status, refusal = list[Any](), None, None
    try:
        status = filters.search().status
        filters, rows = filters.found(store, ROWS + 1, before)
    except (UsageError, EncryptionKeyError) as error:
        refusal = str(error)
    stats = overview.stats(store, cap=MOST_COUNTED + 1)

    def address(route: str = "", **changes: object) -> str:
        return link(visit.request, route, **{**filters.query, **changes})

    shown = {
        "filters": filters,
        "status": status,
        "refusal": refusal,
        "task_names": task_names(store),
        "sections": [listed.Section(listed.lines_of(store, rows[:ROWS]))] if rows else [],
        "first": before and address(),
        "following": len(rows) > ROWS and address(before=rows[ROWS - 1].seq),
        "counts": [
            (word, _capped(count), address(status=None if word == status else word, group=None))
            for word, count in stats.counts.items()
        ],
        "timer_lag": int(stats.timer_lag * 1e6),
        "dispatch_lag": int(stats.dispatch_lag * 1e6),
        "pending_events": _capped(stats.pending_events),
        "now": read_clock(store),
        "needs_script": bool(rows) and visit.may_act,
    }
    if not refusal:
        is_busy = stats.is_busy and not before
        shown["refresh"] = listed.next_change(rows, _WHILE_BUSY if is_busy else None)
    if filters.query and rows:
        shown["retry_all"] = status in (None, "failed", "cancelled") and address("bulk", do="retry")
        shown["cancel_all"] = status not in ("completed", "failed", "cancelled") and address(
            "bulk", do="cancel"
        )
    return render(visit, "lists/executions.html", shown, 400 if refusal else 200)


def _capped(count: int) -> str:
    return f"{MOST_COUNTED:,}+" if count > MOST_COUNTED else f"{count:,}"
