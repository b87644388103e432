"""Erasing the executions that were ticked, such as all of one customer's."""

from __future__ import annotations

import time
from collections.abc import Sequence
from contextlib import suppress

from django.http import HttpResponse

from celery_durable.backends.db.sql import Row
from celery_durable.backends.reads.lookups import executions_at
from celery_durable.backends.reads.stats import read_clock
from celery_durable.core.logs import logger
from celery_durable.core.states import Status
from celery_durable.dashboard.access import action
from celery_durable.dashboard.lists import rows as listed
from celery_durable.dashboard.pages import ROWS
from celery_durable.dashboard.responses import link, render
from celery_durable.dashboard.visit import Visit
from celery_durable.errors import ExecutionNotFoundError, UsageError
from celery_durable.runtime.client.erasing import Erasure
from celery_durable.runtime.runtime import runtime_of

#: More than any page has to tick.
_MOST = 5 * ROWS
#: A family may be huge, or wait for a lock, so a request takes up no more after this long.
_SECONDS = 10
_OUT_OF_TIME = "There was no time left for it."


def ask(visit: Visit) -> HttpResponse:
    now, rows, skipped, going = read_clock(visit.store), [], {}, set[str]()
    give_up = time.monotonic() + _SECONDS
    for row in _picked(visit):
        if time.monotonic() > give_up:
            skipped[row.id] = _OUT_OF_TIME
            continue
        try:
            going.update(each.id for each in Erasure(runtime_of(visit.app), row.id).family)
            rows.append(row)
        except (ExecutionNotFoundError, UsageError) as error:
            skipped[row.id] = _reason(error)
    shown = {
        "count": len(rows),
        "descendants": len(going) - len(rows),
        "unfinished": sum(row.status != Status.COMPLETED for row in rows),
        "skipped": list(skipped.items()),
        "sections": [listed.Section(listed.lines_of(visit.store, rows))],
        "now": now,
        "address": _address(visit, "delete-many", rows, counted=now),
    }
    return render(visit, "lists/erase_many.html", shown)


@action
def erase(visit: Visit) -> HttpResponse:
    """What it reports is read from the store, so the answer to a second click is true too."""
    give_up, refusals = time.monotonic() + _SECONDS, {}
    for row in _counted(visit):
        if time.monotonic() > give_up:
            break
        try:
            _erase(visit, row)
        except UsageError as error:
            refusals[row.id] = _reason(error)
    left, count = _counted(visit), len(set(visit.numbers("pick")))
    shown = {
        "is_report": True,
        "count": count,
        "erased": count - len(left),
        "skipped": [(row.id, refusals.get(row.id, _OUT_OF_TIME)) for row in left],
        "address": _address(visit, "bulk", left, do="erase", picked=1),
    }
    return render(visit, "lists/erase_many.html", shown)


def _erase(visit: Visit, row: Row) -> None:
    with suppress(ExecutionNotFoundError):  # It went with its parent, or by a second click.
        erasure = Erasure(runtime_of(visit.app), row.id)
        if erasure.family[-1].created_at == row.created_at:  # Else the id is another's by now.
            erasure.run()
            logger.info("Dashboard: %r erased %r.", visit.who, row.id)


def _reason(error: Exception) -> str:
    return str(error).removesuffix(" Nothing was erased.")  # Others of the selection may be.


def _picked(visit: Visit) -> list[Row]:
    if len(picks := visit.numbers("pick")) > _MOST:
        raise UsageError(f"At most {_MOST} executions can be erased at once. Tick fewer.")
    return executions_at(visit.store, picks)


def _counted(visit: Visit) -> list[Row]:
    """Oldest first. SQLite gives the number of a row that was erased to the next."""
    counted_at = visit.number("counted") or 0
    return [row for row in reversed(_picked(visit)) if row.created_at <= counted_at]


def _address(visit: Visit, route: str, rows: Sequence[Row], **query: object) -> str:
    return link(visit.request, route, **query) + "".join(f"&pick={row.seq}" for row in rows)
