"""For `check`: whether sweepers and heartbeats get through, and workers have the live tasks."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from celery import Celery

from celery_durable.backends.reads.recordings import count_live
from celery_durable.cli.terminal import counted, span
from celery_durable.errors import DurableError
from celery_durable.insight import overview
from celery_durable.insight.workers import store_findings
from celery_durable.runtime.client.sender import DISPATCHER
from celery_durable.runtime.runtime import runtime_of
from celery_durable.runtime.worker import health

_MOST_COUNTED = 10_000
_MOST_NAMED = 10
_STORE_SECONDS = 2


class Problem(NamedTuple):
    text: str
    #: Whether it fails the check, as when a worker says that it fires no timers.
    is_vital: bool


def problems(app: Celery, answers: Mapping[str, Any]) -> list[Problem]:
    """What the workers admit in their `answers` to `inspect stats`, and what the store shows."""
    by_cause: dict[tuple[str, str, str], dict[str, float]] = defaultdict(dict)
    for worker, answer in sorted(answers.items()):
        for each in answer.get(health.FIELD, {}).get("failing", ()):  # An older worker has none.
            by_cause[worker, each["part"], each["cause"]][each["job"]] = each["seconds"]
    found = [
        Problem(
            f"The {part} of {worker} has failed to {' and to '.join(jobs)} for "
            f"{span(max(jobs.values()))}: {cause}",
            any(job in health.VITAL for job in jobs),
        )
        for (worker, part, cause), jobs in by_cause.items()
    ]
    with suppress(DurableError):  # The store has a probe of its own.
        store = runtime_of(app).store
        with store.within(_STORE_SECONDS):
            stats = overview.stats(store, cap=_MOST_COUNTED)
        found += [Problem(str(each), False) for each in store_findings(stats, store.policy)]
    return found


def old_workers(tasks: Mapping[str, Collection[str]], answers: Mapping[str, Any]) -> list[Problem]:
    """They have this library's dispatcher, but add nothing to `inspect stats`."""
    return [
        Problem(f"{worker} runs the first release. Replace it before you use new features", False)
        for worker, answer in sorted(answers.items())
        if health.FIELD not in answer and any(n.startswith(DISPATCHER) for n in tasks[worker])
    ]


def unknown_tasks(app: Celery, of_workers: Collection[str]) -> Problem | None:
    """If no worker has said which tasks it has, this process stands in for them.

    It is vital if both lack a task. One that this process has may only have its worker down.
    """
    try:
        live = count_live(runtime_of(app).store)
    except DurableError as error:
        return Problem(f"The live executions could not be counted: {error}", False)
    # Workers do not list Celery's own tasks.
    known = {*(of_workers or app.tasks), *(n for n in app.tasks if n.startswith("celery."))}
    if not (unknown := [each for each in live if each.task not in known]):
        return None
    named = [f"{each.task} ({counted(each.total, 'live execution')})" for each in unknown]
    more = f" and {len(named) - _MOST_NAMED:,} more" if len(named) > _MOST_NAMED else ""
    who = "No worker knows" if of_workers else "No worker has listed its tasks, and this app lacks"
    return Problem(
        f"{who} {', '.join(named[:_MOST_NAMED])}{more}. Those stand still until a worker has the "
        "task: put it back, keep its name with name=, or end them with `cancel --task`.",
        bool(of_workers) and any(each.task not in app.tasks for each in unknown),
    )
