"""Failures that are alike: of one task, at one step, with one type of error."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from celery_durable.backends.reads.glimpses import step_starts, value_starts
from celery_durable.backends.store import SqlStore
from celery_durable.core.states import Status
from celery_durable.dashboard.lists.starts import error_parts
from celery_durable.insight.search.causes import causes_of


class Likeness(NamedTuple):
    #: `failed`, or `retrying` for those that are still trying.
    status: str
    task: str
    step: str | None
    error: str | None

    @property
    def digest(self) -> str:
        """It names the group in an address. Filters cannot, as none of them says "at no step"."""
        return hashlib.sha256(json.dumps(self).encode()).hexdigest()[:16]


def likenesses(store: SqlStore, rows: Sequence[Any]) -> dict[int, Likeness]:
    """By `seq`."""
    causes = causes_of(store, rows)
    errors = {seq: cause.error for seq, cause in causes.items()}
    if trying := [row for row in rows if row.status == Status.RETRYING and not row.ending]:
        keys = {row.id: causes[row.seq].keys[0] for row in trying if causes[row.seq].keys}
        steps, own = step_starts(store, keys), value_starts(store, [row.seq for row in trying])
        for row in trying:
            start = latest_error(steps.get(row.id), own.get(row.seq))
            errors[row.seq] = start and error_parts(store.values, start)[0]
    return {
        row.seq: Likeness(
            row.status, row.plain_task or row.task, causes[row.seq].step, errors[row.seq]
        )
        for row in rows
    }


def latest_error(step: Any, execution: Any) -> str | None:
    """Of one that is retrying: either a step or the whole task is to be tried again."""
    return next((each.error for each in (step, execution) if each and each.error), None)
