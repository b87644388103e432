"""The list of executions."""

from __future__ import annotations

from collections import Counter

from django.http import HttpResponse, HttpResponseRedirect

from celery_durable.backends.reads.executions import (
    Selection,
    find_executions,
)
from celery_durable.backends.reads.limits import other_branches
from celery_durable.backends.reads.stats import read_clock
from celery_durable.core.names import brief
from celery_durable.core.states import Status
from celery_durable.dashboard.access import page
from celery_durable.dashboard.pages import ROWS
from celery_durable.dashboard.responses import link, render
from celery_durable.dashboard.visit import Visit
from celery_durable.errors import UsageError
from celery_durable.insight import overview

MOST_COUNTED = 10_000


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


def _capped(count: int) -> str:
    return f"{MOST_COUNTED:,}+" if count > MOST_COUNTED else f"{count:,}"
