"""The list of events."""

from __future__ import annotations

from django.http import HttpResponse

from celery_durable.backends.reads.stats import read_clock
from celery_durable.dashboard import previews
from celery_durable.dashboard.access import page
from celery_durable.dashboard.pages import ROWS
from celery_durable.dashboard.responses import render
from celery_durable.dashboard.visit import Visit
from celery_durable.insight import overview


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
