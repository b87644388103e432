"""The events that nearly settled an execution's waits."""

from __future__ import annotations

import difflib
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

from celery_durable.backends.reads.events import own_matches, read_inbox, recent_names
from celery_durable.backends.reads.near_events import events_near
from celery_durable.backends.store import SqlStore
from celery_durable.core.states import KEPT
from celery_durable.insight.findings import Finding, moment
from celery_durable.insight.misses.fields import SIMILARITY, is_an_id, plain, search_text
from celery_durable.insight.misses.verdicts import Candidate, Kinship, Miss, Sought, the_event

MOST_WAITS = 5
_MOST_OF_A_KIND = 3
_MOST_SIMILAR_NAMES = 3
_MOST_SEARCH_TEXTS = 10


class NearMisses:
    """It remembers what it has found, so a wait that is asked about twice is searched for once."""

    def __init__(self, store: SqlStore, execution: Any) -> None:
        self._store, self._execution = store, execution
        self._found: dict[str, list[Miss]] = {}

    @cached_property
    def _inbox(self) -> Sequence[Any]:
        return read_inbox(self._store, self._execution.id)

    def findings(self, waits: Sequence[Sought]) -> list[Finding]:
        """For the first few waits, and then the events that lie unread."""
        found = self.of(waits[:MOST_WAITS]).values()
        explained = {miss.event.seq for misses in found for miss in misses}
        unread = [each for each in self._inbox if each.status in KEPT and each.seq not in explained]
        return [
            *(finding for misses in found for finding in _few_of_each(misses)),
            *(_unread(self._execution, event) for event in unread[:_MOST_OF_A_KIND]),
        ]

    def of(self, waits: Sequence[Sought]) -> dict[str, list[Miss]]:
        """By key, the nearest first."""
        by_name = defaultdict(list)
        for wait in waits:
            if wait.step.key not in self._found:
                by_name[wait.step.event].append(wait)
        names = (
            {*recent_names(self._store), *(each.name for each in self._inbox)} if by_name else ()
        )
        for name, alike in by_name.items():
            self._search([name, *similar(name, names)], alike)
        return {wait.step.key: self._found[wait.step.key] for wait in waits}

    def _search(self, names: Sequence[str], waits: Sequence[Sought]) -> None:
        store, execution = self._store, self._execution
        moments = {at for wait in waits for at in (wait.step.created_at, wait.until) if at}
        texts = {text for wait in waits for text in _search_texts(wait)}
        rows = {row.seq: row for row in self._inbox if row.name in names}
        astray = execution.id, search_text(execution.id) or ""
        for name in names:
            near = events_near(store, name, moments, texts, astray)
            rows |= {row.seq: row for row in near}
        events = [Candidate(store.values, row) for row in rows.values()]
        matched: dict[int, dict[str, str | None]] = defaultdict(dict)
        taken = [seq for seq, row in rows.items() if row.taken]
        for seq, key, rejection in own_matches(store, execution.id, taken) if taken else ():
            matched[seq][key] = rejection
        for wait in waits:
            misses = (Miss(execution, wait, each, matched[each.row.seq]) for each in events)
            near_misses = sorted((m for m in misses if m.finding), key=lambda m: m.remoteness)
            self._found[wait.step.key] = _without_doubtful(near_misses)


def _search_texts(wait: Sought) -> list[str]:
    """One of these is in each of its own events. The empty text is in all."""
    options = []
    for condition in wait.identifying:
        texts = [search_text(each) or "" for each in condition.operand]
        if all(texts) and len(texts) <= _MOST_SEARCH_TEXTS:
            options.append((is_an_id(condition.path), min(map(len, texts)), texts))
    return max(options)[2] if options else [""] * bool(wait.identifying)


def _without_doubtful(misses: Sequence[Miss]) -> list[Miss]:
    """Where several events differ in one field, each in its own way, they are other executions'."""

    def field(miss: Miss) -> str | None:
        return miss.differences[0].condition.path if miss.differences else None

    if any(miss.kinship <= Kinship.OWN for miss in misses):
        return [miss for miss in misses if miss.kinship <= Kinship.OWN]
    variants = defaultdict(set)
    for miss in misses:
        if miss.kinship != Kinship.ANYONES and miss.compared:
            variants[field(miss)].add((miss.event.addressee, miss.event.payload))
    kept = [m for m in misses if m.kinship == Kinship.ANYONES or len(variants[field(m)]) <= 1]
    return [miss for miss in kept if miss.kinship < Kinship.DOUBTFUL] or kept


def similar(wanted: str, names: Iterable[str]) -> list[str]:
    spellings = defaultdict(list)
    for name in sorted(set(names) - {wanted}):
        spellings[plain(name)].append(name)
    close = difflib.get_close_matches(plain(wanted), spellings, _MOST_SIMILAR_NAMES, SIMILARITY)
    return [name for each in close for name in spellings[each]][:_MOST_SIMILAR_NAMES]


def _few_of_each(misses: Iterable[Miss]) -> list[Finding]:
    seen: Counter[str] = Counter()
    kept = []
    for finding in filter(None, (miss.finding for miss in misses)):
        seen[finding.kind] += 1
        if seen[finding.kind] <= _MOST_OF_A_KIND:
            kept.append(finding)
    return kept


def _unread(execution: Any, event: Any) -> Finding:
    ended = execution.ended_at is not None
    return Finding(
        "unread",
        f"{the_event(event)} was addressed to this execution at "
        f"{moment(event.sent_at, execution.now)}, and lies unread in its inbox.",
        "The execution ended without taking it."
        if ended
        else "It is kept until a wait with that name, and a filter that it matches, takes it.",
        event_id=event.event_id,
    )
