"""The list of events."""

from __future__ import annotations

from django.http import HttpResponse

from celery_durable.backends.reads.event_lists import OUTCOMES
from celery_durable.backends.reads.stats import read_clock
from celery_durable.dashboard import previews
from celery_durable.dashboard.access import page
from celery_durable.dashboard.pages import ROWS
from celery_durable.dashboard.responses import link, render
from celery_durable.dashboard.visit import Visit
from celery_durable.errors import UsageError
from celery_durable.insight.events import EventPage, find_events

REFRESH = 2


@page
def events(visit: Visit) -> HttpResponse:
    asked = {each: visit.name(each) for each in ("name", "to", "outcome", "since", "until")}
    before, refusal = visit.number("before"), None
    try:
        found = find_events(visit.store, **asked, limit=ROWS, before=before)
    except UsageError as error:  # The form stays, with what was typed.
        found, refusal = EventPage([], None, None), str(error)
    rows = [
        {
            "event": event,
            "sent_at": int(event.sent_at.timestamp() * 1e6),
            "payload": previews.one_line(event.payload),
            "unlisted": event.matched - len(event.matches),
        }
        for event in found.events
    ]
    shown = {
        "rows": rows,
        "asked": asked,
        "is_filtered": any(asked.values()),
        "outcomes": [(word, word.replace("_", " ")) for word in OUTCOMES],
        "refusal": refusal,
        "first": before and link(visit.request, "events", **asked),
        "following": found.following
        and link(visit.request, "events", **asked, before=found.following),
        "searched_to": found.searched_to,
        "refresh": REFRESH if any(event.status == "pending" for event in found.events) else None,
        "now": read_clock(visit.store),
    }
    return render(visit, "events.html", shown, 400 if refusal else 200)
