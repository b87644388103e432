"""The executions that have failed or are retrying, in groups that are alike."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace
from typing import Any

from django.http import HttpResponse

from celery_durable.backends.reads.lookups import task_names
from celery_durable.backends.reads.stats import read_clock
from celery_durable.core.states import Status
from celery_durable.dashboard.access import page
from celery_durable.dashboard.lists import rows as listed
from celery_durable.dashboard.lists.filters import Filters
from celery_durable.dashboard.lists.groups import Likeness, likenesses
from celery_durable.dashboard.pages import ROWS
from celery_durable.dashboard.responses import link, render
from celery_durable.dashboard.visit import Visit
from celery_durable.errors import EncryptionKeyError, ReplayMismatchError, UsageError
from celery_durable.insight import overview

MOST_GROUPED = 5000
_STATUSES = (Status.FAILED, Status.RETRYING)
#: Seconds. A refresh groups them all again.
_RARELY = 10


@page
def failures(visit: Visit) -> HttpResponse:
    store, before = visit.store, visit.number("before")
    filters = replace(Filters.of(visit), status="", group="")
    found, refusal = list[Any](), None
    try:
        filters, found = filters.found(store, MOST_GROUPED + 1, before, _STATUSES)
    except (UsageError, EncryptionKeyError) as error:
        refusal = str(error)
    rows, members = found[:MOST_GROUPED], defaultdict[Likeness, list[Any]](list)
    alike = likenesses(store, rows)
    for row in rows:
        members[alike[row.seq]].append(row)
    largest = sorted(members, key=lambda each: -len(members[each]))[:ROWS]
    newest = listed.lines_of(store, [members[each][0] for each in largest])
    messages = {line.row.seq: line.error[1] for line in newest if line.error}
    is_busy = not refusal and overview.stats(store, cap=1).is_busy
    soon = listed.next_change(rows, _RARELY if is_busy else None)
    shown = {
        "filters": filters,
        "refusal": refusal,
        "task_names": task_names(store),
        "groups": [_group(visit, filters, each, members[each], messages) for each in largest],
        "unlisted": len(members) - len(largest),
        "grouped": len(rows),
        "oldest": rows and rows[-1],
        "first": before and link(visit.request, "failures", **filters.query),
        "following": len(found) > len(rows)
        and link(visit.request, "failures", **filters.query, before=rows[-1].seq),
        "now": read_clock(store),
        "refresh": soon and max(soon, _RARELY),
    }
    return render(visit, "lists/failures.html", shown, 400 if refusal else 200)


def _group(
    visit: Visit, filters: Filters, likeness: Likeness, rows: list[Any], messages: dict[int, str]
) -> dict[str, Any]:
    has_failed = likeness.status == Status.FAILED
    query = replace(
        filters, status=likeness.status, task=likeness.task, group=likeness.digest
    ).query
    # Cancelling one that a deploy has stopped runs the undos that were held back.
    may_cancel = not has_failed or likeness.error == ReplayMismatchError.__name__
    ends = [row.ended_at for row in rows if row.ended_at]
    return {
        "likeness": likeness,
        "count": len(rows),
        "message": messages.get(rows[0].seq),
        "first_at": min(ends, default=None),
        "last_at": max(ends, default=None),
        "address": link(visit.request, **query),
        "retry": has_failed and link(visit.request, "bulk", do="retry", **query),
        "cancel": may_cancel and link(visit.request, "bulk", do="cancel", **query),
    }
