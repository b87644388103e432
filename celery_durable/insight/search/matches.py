"""All that a bulk action's filters pick, and which of those they would still pick."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any

from celery_durable.backends.store import SqlStore
from celery_durable.errors import UsageError
from celery_durable.insight.search.filters import Search
from celery_durable.insight.search.pages import all_matches, matches_among
from celery_durable.insight.search.task_names import misnamed_task


def every_match(store: SqlStore, search: Search, tasks: Collection[str]) -> Iterator[Any]:
    """`tasks` are those that the app has loaded."""
    if search.is_empty:
        raise UsageError(
            "With no filter this would act on every execution. Give at least one of status, task, "
            "labels, since, until, error, step and text."
        )
    if slip := misnamed_task(store, search, tasks):
        raise UsageError(f"{slip} Nothing was changed.")
    return itertools.chain.from_iterable(all_matches(store, search))


def still_matching(
    store: SqlStore, search: Search
) -> Callable[[Sequence[Any]], Collection[int]] | None:
    """Gives the `seq` of each match that is still one. None if running cannot change that."""
    changeable = replace(search, task=None, since=None, until=None)
    return None if changeable.is_empty else functools.partial(matches_among, store, changeable)
