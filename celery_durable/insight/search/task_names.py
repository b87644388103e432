"""The task that a filter may have meant, where it names none."""

from __future__ import annotations

from collections.abc import Collection

from celery_durable.backends.store import SqlStore
from celery_durable.core.names import brief, did_you_mean_task
from celery_durable.insight.search.filters import Search
from celery_durable.insight.search.pages import find

#: The caller may have imported no task, so names are also taken from this many executions.
_LATEST = 500


def misnamed_task(store: SqlStore, search: Search, loaded: Collection[str]) -> str:
    """Sentences that name the near match. "" if the task is known, or nothing is near."""
    task = search.task
    if task is None or task in loaded or find(store, Search(task=task), 1).rows:
        return ""
    stored = {row.task for row in find(store, Search(status=search.status), _LATEST).rows}
    guess = did_you_mean_task(task, {*loaded, *stored})
    return guess and f"There is no task {brief(task)}.{guess}"
