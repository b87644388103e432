"""One event's page: whom it reached, or why it reached nobody."""

from __future__ import annotations

from typing import Any

from django.http import HttpResponse

from celery_durable.backends.db.sql import Row
from celery_durable.backends.events.mailboxes import execution_at
from celery_durable.backends.reads.events import get_event, page_of_matches, whole_payload
from celery_durable.backends.reads.executions import Selection, find_executions
from celery_durable.backends.reads.stats import read_clock
from celery_durable.backends.reads.unread import read_notes
from celery_durable.core.keys import TRIGGER_KEY
from celery_durable.dashboard import previews
from celery_durable.dashboard.access import page
from celery_durable.dashboard.pages import ROWS
from celery_durable.dashboard.pages.events import REFRESH
from celery_durable.dashboard.responses import problem, render
from celery_durable.dashboard.visit import Visit
from celery_durable.errors import EncryptionKeyError
from celery_durable.insight.events import described
from celery_durable.insight.misses.of_events import nearly_settled
from celery_durable.insight.never_read import never_read
from celery_durable.insight.wording import for_a_page

NO_SUCH_EVENT = "There is no such event. It may have been pruned or erased."
_WHY_NOBODY = {
    "pending": "It is stored, and a worker has yet to match it with its waits.",
    "rejected": "It failed its schema, so no wait may take it.",
    "unmatched": "It was broadcast, and no wait that was open then took it.",
    "buffered": "It lies in its addressee's inbox, until a wait with that name and a filter that "
    "it matches takes it.",
    "finished": "Its addressee had ended. It is kept, so a retry of that execution can take it.",
    "unknown_execution": "No execution has the id that it is addressed to. It is kept, in case "
    "one starts with that id.",
}
_REFUSED = "Each wait that it reached refused it, since it failed the task's schema."


@page
def event(visit: Visit) -> HttpResponse:
    store = visit.store
    row = get_event(store, visit.number("seq") or 0)
    if row is None:
        return problem(visit.request, 404, NO_SUCH_EVENT)
    [info] = described(store, [row])
    reached = _reached(visit, row)
    payload, misses, unreadable = None, [], None
    try:
        payload = previews.preview(store.values, "payload", whole_payload(store, row.seq))
        with for_a_page():
            near = [] if info.matched or info.status == "pending" else nearly_settled(store, row)
            misses = [(miss.execution, miss.predicate) for miss in near]
    except EncryptionKeyError as error:
        unreadable = str(error)
    was_refused = row.taken and info.status == "unmatched"
    shown = {
        "event": info,
        "sent_at": row.sent_at,
        "addressee": _addressee(visit, row),
        "payload": payload,
        "unreadable": unreadable,
        "why_nobody": None
        if info.matched
        else _REFUSED
        if was_refused
        else _WHY_NOBODY[info.status],
        "misses": misses,
        "reached": reached[:ROWS],
        "following": reached[ROWS - 1]["match"] if len(reached) > ROWS else None,
        "is_later_page": "after" in visit.request.GET,
        "refresh": REFRESH if info.status == "pending" else None,
        "now": read_clock(store),
    }
    return render(visit, "event.html", shown)


def _addressee(visit: Visit, row: Row) -> str | None:
    """If it exists. A mailbox stands for the execution that has it now."""
    if not (row.addressee and row.known):
        return None
    return visit.store.work(lambda tx: execution_at(tx, row.addressee), atomic=False)


def _reached(visit: Visit, row: Row) -> list[dict[str, Any]]:
    store, after = visit.store, (visit.name("after") or "", visit.name("after_key") or "")
    matches = page_of_matches(store, row.seq, after, ROWS + 1)
    ids = {match.execution_id for match in matches if not match.pruned}
    owners = find_executions(store, Selection(ids=ids), len(ids)) if ids else []
    by_id = {owner.id: owner for owner in owners}
    unread = never_read(store, read_notes(store, ids), [row.seq]) if ids else set()
    return [
        {
            "match": match,
            "owner": None if match.pruned else by_id.get(match.execution_id),
            "is_trigger": match.key == TRIGGER_KEY,
            "is_unread": (match.execution_id, row.seq) in unread,
        }
        for match in matches
    ]
