"""The task that a filter may have meant, where it names none."""

from __future__ import annotations

from collections.abc import Collection

from celery_durable.backends.reads.lookups import task_names
from celery_durable.backends.store import SqlStore
from celery_durable.core.names import brief, did_you_mean_task
from celery_durable.insight.search.filters import Search
from celery_durable.insight.search.pages import find


def misnamed_task(store: SqlStore, search: Search, loaded: Collection[str]) -> str:
    """Sentences that name the near match. "" if the task is known, or nothing is near."""
    task = search.task
    if task is None or task in loaded or find(store, Search(task=task), 1).rows:
        return ""
    guess = did_you_mean_task(task, {*loaded, *task_names(store)})  # It may have imported none.
    return guess and f"There is no task {brief(task)}.{guess}"
