"""The limits that are in use."""

from __future__ import annotations

from django.http import HttpResponse

from celery_durable.backends.reads.limits import read_gates, totals_by_name
from celery_durable.backends.reads.stats import read_clock
from celery_durable.dashboard.access import page
from celery_durable.dashboard.lists.filters import the_one
from celery_durable.dashboard.lists.rows import next_change
from celery_durable.dashboard.pages import ROWS
from celery_durable.dashboard.responses import render
from celery_durable.dashboard.visit import Visit
from celery_durable.insight import limits

_MOST_LIMIT_NAMES = 12


@page
def limit_list(visit: Visit) -> HttpResponse:
    store, name, value, gate = visit.store, *map(visit.name, ("name", "value", "id"))
    totals = totals_by_name(store, _MOST_LIMIT_NAMES)
    if gate is None:
        found = limits.find(store, name, value, ROWS + 1)
        if name and not found:
            name = the_one(name.strip(), (each.name for each in totals))
            found = limits.find(store, name, value := value and value.strip(), ROWS + 1)
    elif found := list(read_gates(store, [gate] if gate.isascii() else []).values()):
        name, value = found[0].name, found[0].value
    named = ROWS if len(found) == 1 else limits.FEW
    usages, now = limits.usages(store, found[:ROWS], named, named), read_clock(store)
    holders = (party.row for usage in usages for party in usage.holders if party.row)
    rooms = [(each.room_at - now) // 1_000_000 + 1 for each in found if each.room_at]
    shown = {
        "totals": totals,
        "usages": usages,
        "refresh": next_change(holders, min(rooms, default=None)),
        "has_more": len(found) > ROWS,
        "is_filtered": name or gate,
    }
    asked = {"name": name, "value": name and value}
    return render(visit, "limits.html", {**shown, **asked, "now": now})
