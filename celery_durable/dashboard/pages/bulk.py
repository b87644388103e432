"""Retrying or cancelling many executions: the question, the progress and the report.

Unlike `retry_many`, a filter retries cancelled executions only if that is its status. A double
click or a reload retries nothing twice.
"""

from __future__ import annotations

from collections import Counter
from typing import Any
from urllib.parse import urlencode

from django.http import HttpResponse

from celery_durable.backends.reads.lookups import executions_at
from celery_durable.backends.reads.stats import read_clock
from celery_durable.backends.reads.steps import first_undone
from celery_durable.core.states import ENDED, Status
from celery_durable.dashboard.access import action, question
from celery_durable.dashboard.lists import rows as listed
from celery_durable.dashboard.lists.filters import Filters
from celery_durable.dashboard.lists.jobs import Job, Verb
from celery_durable.dashboard.pages import ROWS, erase_many
from celery_durable.dashboard.responses import link, render
from celery_durable.dashboard.visit import Visit
from celery_durable.errors import StoreUnavailableError, UsageError
from celery_durable.runtime.client.bulk import Bulk
from celery_durable.runtime.runtime import runtime_of

MOST_AT_ONCE = 10_000
_MOST_UNDONE_KEYS = 10
_VERBS: dict[str, Verb] = {"retry": "retry", "cancel": "cancel"}
_DONE = {"retry": "retried", "cancel": "cancelled"}
#: For a filter without a status. Somebody meant the cancelled ones to stop, so a retry leaves them.
_UNLESS_TOLD = {"retry": [Status.FAILED], "cancel": sorted(set(Status) - ENDED)}


@question
def ask(visit: Visit) -> HttpResponse:
    if visit.typed("do") == "erase":
        return erase_many.ask(visit)
    if (verb := _VERBS.get(visit.typed("do"))) is None:
        raise UsageError("do must be retry, cancel or erase.")
    filters, rows = _matches(visit, verb)
    if from_step := visit.name("from_step") if verb == "retry" else None:
        # In any other, that step may still stand, and must not run a second time.
        rows = [row for row in rows if _was_undone_from(visit, row, from_step)]
    bulk = Bulk(runtime_of(visit.app), verb, rows, from_step=from_step)
    now = read_clock(visit.store)
    job = Job.count(verb, bulk, rows, now, from_step)
    planned = [row for row in rows if row.id not in bulk.skipped]
    kinds = Counter((row.plain_task or row.task, row.status) for row in planned)
    shown = {
        "kinds": [(*kind, count) for kind, count in kinds.most_common(ROWS)],
        "sections": [listed.Section(listed.lines_of(visit.store, planned[:ROWS]))],
        "unlisted": len(planned[ROWS:]),
        "now": now,
        "undone": [
            (key, count, f"{visit.request.get_full_path()}&{urlencode({'from_step': key})}")
            for key, count in bulk.undone.most_common(_MOST_UNDONE_KEYS)
        ],
    }
    return render(visit, "lists/bulk_question.html", {**shown, **_about(visit, filters, job)})


@action
def apply(visit: Visit) -> HttpResponse:
    """It answers with a page, not a redirect. Sending the same form again repeats nothing."""
    job, filters = Job.load(visit.request.POST.get("job", "")), Filters.of(visit)
    reason, outage = visit.request.POST.get("reason", "").strip(), None
    # One that is to be retried has ended, and so cannot have moved on by itself.
    still = filters.still_met(visit.store) if job.verb == "cancel" and filters.query else None
    try:
        job.advance(visit, reason or f"from the dashboard, by {visit.who}", still)
    except StoreUnavailableError as error:
        outage = str(error)
    shown = {"reason": reason, "outage": outage, "needs_script": job.left and not outage}
    shown |= _about(visit, filters, job)
    return render(visit, "lists/bulk_report.html", shown, 503 if outage else 200)


def _was_undone_from(visit: Visit, row: Any, key: str) -> bool:
    step = first_undone(visit.store, row.id)
    return step is not None and step.key == key


def _matches(visit: Visit, verb: Verb) -> tuple[Filters, list[Any]]:
    if "picked" in visit.request.GET:
        return Filters(), executions_at(visit.store, visit.numbers("pick"))
    filters = Filters.of(visit)
    if not filters.query:
        raise UsageError(f"Give a filter first, or this would {verb} every execution.")
    statuses = () if filters.status else _UNLESS_TOLD[verb]
    rows = filters.rows(visit.store, MOST_AT_ONCE + 1, statuses=statuses)
    if len(rows) > MOST_AT_ONCE:
        raise UsageError(
            f"More than {MOST_AT_ONCE:,} executions match. Narrow the filter, such as by when "
            f"they started, or use `celery durable {verb}`, which takes any number."
        )
    return filters, rows


def _about(visit: Visit, filters: Filters, job: Job) -> dict[str, Any]:
    request, query = visit.request, filters.query
    return {
        "job": job,
        "job_text": job.model_dump_json(),
        "done_word": _DONE[job.verb],
        "is_picked": not query,
        "address": link(request, "apply", do=job.verb, **query),
        "again": query and link(request, "bulk", do=job.verb, **query),
        "back": link(request, "failures") if filters.group else link(request, **query),
        "watch": link(request, task=filters.task, label=filters.label),
    }
