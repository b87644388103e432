"""The limits that are in use."""

from __future__ import annotations

from django.http import HttpResponse

from celery_durable.backends.reads.limits import read_gates, totals_by_name
from celery_durable.backends.reads.stats import read_clock
from celery_durable.dashboard.access import page
from celery_durable.dashboard.pages import ROWS
from celery_durable.dashboard.responses import render
from celery_durable.dashboard.visit import Visit
from celery_durable.insight import limits

_MOST_LIMIT_NAMES = 12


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
