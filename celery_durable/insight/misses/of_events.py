"""The waits that one event nearly settled."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from celery_durable.backends.db.sealed import Note
from celery_durable.backends.reads.events import own_matches
from celery_durable.backends.reads.near_waits import (
    owners_of,
    recent_waits,
    subscribed_waits,
    waits_of,
)
from celery_durable.backends.store import SqlStore
from celery_durable.core.filters.matcher import Filter
from celery_durable.core.states import StepStatus
from celery_durable.insight.misses.corrections import respelt
from celery_durable.insight.misses.of_waits import similar
from celery_durable.insight.misses.verdicts import CLOSED, Candidate, Kinship, Miss, Sought

MOST_NAMED = 10
_MOST_SHAPES = 10


def nearly_settled(store: SqlStore, row: Any) -> list[Miss]:
    """The nearest first."""
    event = Candidate(store.values, row)
    steps = [*(waits_of(store, row.addressee) if row.addressee else ()), *recent_waits(store)]
    names = {row.name, *similar(row.name, {step.event for step in steps})}
    steps = [step for step in steps if step.event in names]
    if event.is_readable:
        steps += subscribed_waits(store, names, list(_as_meant(event.payload, steps)))
    steps = [step for step in steps if not isinstance(step.filter, Note)]
    waits = {(step.execution_id, step.key): _sought(step) for step in steps}
    # A wait's row has its execution's id and end, which is enough to tell who is concerned.
    misses = [Miss(wait.step, wait, event, {}) for wait in waits.values()]
    misses = [miss for miss in misses if miss.kinship < Kinship.ANOTHERS]
    misses.sort(key=lambda miss: (miss.remoteness, miss.wait.until is not None))
    found = [miss for miss in _judged(store, event, misses[: 3 * MOST_NAMED]) if miss.finding]
    sure = [miss for miss in found if miss.kinship < Kinship.DOUBTFUL]
    # It would differ in the same way from the wait of every other order.
    return (sure or found * (len(misses) == 1))[:MOST_NAMED]


def _sought(step: Any) -> Sought:
    if step.status == StepStatus.TIMED_OUT:
        return Sought(step, step.deadline)
    return Sought(step, step.ended_at, CLOSED)


def _as_meant(payload: Any, steps: Sequence[Any]) -> Iterator[tuple[str, str, Any]]:
    """The payload as each kind of filter spells it, so that the index finds an old wait too."""
    kinds: dict[tuple[str, str], Filter] = {}
    for step in steps:
        wanted = Filter(step.filter)
        kinds.setdefault((step.event, wanted.shape), wanted)
    for (name, shape), wanted in list(kinds.items())[:_MOST_SHAPES]:
        yield name, shape, respelt(wanted, payload)


def _judged(store: SqlStore, event: Candidate, misses: Sequence[Miss]) -> list[Miss]:
    owners = owners_of(store, {miss.step.execution_id for miss in misses}) if misses else {}
    matched: dict[str, dict[str, str | None]] = defaultdict(dict)
    for owner in owners if event.row.taken else ():
        for _, key, rejection in own_matches(store, owner, [event.row.seq]):
            matched[owner][key] = rejection
    return [
        Miss(row, miss.wait, event, matched[row.id])
        for miss in misses
        if (row := owners.get(miss.step.execution_id))
    ]
