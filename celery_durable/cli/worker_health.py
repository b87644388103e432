"""For `check`: whether the workers' sweepers and heartbeats are getting through."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from celery import Celery

from celery_durable.cli.terminal import span
from celery_durable.errors import DurableError
from celery_durable.insight import overview
from celery_durable.insight.workers import store_findings
from celery_durable.runtime.runtime import runtime_of
from celery_durable.runtime.worker import health

_MOST_COUNTED = 10_000
_STORE_SECONDS = 2


class Problem(NamedTuple):
    text: str
    #: Whether a worker says that it fires no timers, or renews no leases.
    is_vital: bool


def problems(app: Celery, answers: Mapping[str, Any]) -> list[Problem]:
    """What the workers admit in their `answers` to `inspect stats`, and what the store shows."""
    found = [
        Problem(
            f"The {each['part']} of {worker} has failed to {each['job']} for "
            f"{span(each['seconds'])}: {each['cause']}",
            each["job"] in health.VITAL,
        )
        for worker, answer in sorted(answers.items())
        for each in answer.get(health.FIELD, {}).get("failing", ())  # An older worker has none.
    ]
    with suppress(DurableError):  # The store has a probe of its own.
        store = runtime_of(app).store
        with store.within(_STORE_SECONDS):
            stats = overview.stats(store, cap=_MOST_COUNTED)
        found += [Problem(str(each), False) for each in store_findings(stats, store.policy)]
    return found
