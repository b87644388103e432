"""Events that nearly settled a wait, and why they did not."""

from __future__ import annotations

import difflib
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from celery_durable.backends.reads.events import (
    events_around,
    own_matches,
    read_inbox,
    recent_names,
)
from celery_durable.backends.store import SqlStore
from celery_durable.core.filters.matcher import Filter, Mismatch
from celery_durable.core.states import KEPT, EventStatus
from celery_durable.core.values.boundary import Values
from celery_durable.insight.fields import difference, look_alike, plain
from celery_durable.insight.findings import Finding, moment, quoted, reason, span
from celery_durable.insight.overview import listed_payload

MOST_WAITS = 5
_MOST_OF_A_KIND = 3
_MOST_SIMILAR_NAMES = 2
_SIMILARITY = 0.8
_ON_RETRY = "It is kept, and a retry that takes this wait up again gets it. Do not send it again."


@dataclass(frozen=True)
class Sought:
    """A subscription to find near misses for."""

    step: Any
    #: When it stopped waiting, if it has, and what stopped it.
    until: int | None = None
    ending: str = "timed out"

    @cached_property
    def filter(self) -> Filter:
        return Filter(self.step.filter)


def near_misses(store: SqlStore, execution: Any, waits: Sequence[Sought]) -> list[Finding]:
    """For the first few waits, and then the events that lie unread."""
    waits = waits[:MOST_WAITS]
    inbox = read_inbox(store, execution.id)
    names = recent_names(store) if waits else []
    candidates = [_candidates(store, wait, inbox, names) for wait in waits]
    seqs = {event.seq for events in candidates for event in events}
    matched: dict[int, dict[str, str | None]] = defaultdict(dict)
    for seq, key, rejection in own_matches(store, execution.id, seqs) if seqs else ():
        matched[seq][key] = rejection
    findings: list[Finding] = []
    explained = set()
    for wait, events in zip(waits, candidates, strict=True):
        misses = [
            _Miss(store.values, execution, wait, event, matched[event.seq]) for event in events
        ]
        judged = [(miss, found) for miss in misses if (found := miss.finding())]
        explained |= {miss.event.seq for miss, _ in judged}
        judged.sort(key=lambda pair: pair[0].remoteness)
        findings += _few_of_each(found for _, found in judged)
    unread = (event for event in inbox if event.status in KEPT and event.seq not in explained)
    return findings + _few_of_each(_unread(execution, event) for event in unread)


def _candidates(
    store: SqlStore, wait: Sought, inbox: Sequence[Any], names: Sequence[str]
) -> list[Any]:
    wanted = wait.step.event
    similar = _similar(wanted, {*names, *(event.name for event in inbox)})
    found = [event for event in inbox if event.name in (wanted, *similar)]
    found += events_around(store, wanted, list(filter(None, (wait.step.created_at, wait.until))))
    for name in similar:
        found += events_around(store, name)
    return list({event.seq: event for event in found}.values())


def _similar(wanted: str, names: Iterable[str]) -> list[str]:
    spellings = defaultdict(list)
    for name in sorted(set(names) - {wanted}):
        spellings[plain(name)].append(name)
    close = difflib.get_close_matches(plain(wanted), spellings, _MOST_SIMILAR_NAMES, _SIMILARITY)
    return [name for each in close for name in spellings[each]][:_MOST_SIMILAR_NAMES]


def _few_of_each(findings: Iterable[Finding]) -> list[Finding]:
    seen: Counter[str] = Counter()
    kept = []
    for finding in findings:
        seen[finding.kind] += 1
        if seen[finding.kind] <= _MOST_OF_A_KIND:
            kept.append(finding)
    return kept


def _the_event(event: Any) -> str:
    return f"The event {quoted(event.name)} (id {quoted(event.event_id)})"


def _unread(execution: Any, event: Any) -> Finding:
    ended = execution.ended_at is not None
    return Finding(
        "unread",
        f"{_the_event(event)} was addressed to this execution at "
        f"{moment(event.sent_at, execution.now)}, and lies unread in its inbox.",
        "The execution ended without taking it."
        if ended
        else "It is kept until a wait with that name, and a filter that it matches, takes it.",
        event_id=event.event_id,
    )


class _Miss:
    """One event held against one wait. An event that misses in two ways is not near."""

    def __init__(
        self,
        values: Values,
        execution: Any,
        wait: Sought,
        event: Any,
        matched: Mapping[str, str | None],
    ) -> None:
        self.execution, self.wait, self.step, self.event = execution, wait, wait.step, event
        #: The keys of this execution that took the event, and why any then refused it.
        self.matched = matched
        self.ours = event.addressee == execution.id
        readable, self.payload = listed_payload(values, event)
        self.compared = readable or not wait.filter.spec
        self.mismatches: list[Mismatch] = wait.filter.mismatches(self.payload) if readable else []
        self.misspelt = any(look_alike(each, self.payload) for each in self.mismatches)
        self.the_wait = f"the wait {quoted(self.step.key)}"

    @property
    def remoteness(self) -> tuple[bool, bool, bool, int]:
        return not self.ours, not self.misspelt, bool(self.event.taken), -self.event.seq

    def finding(self) -> Finding | None:
        if self.step.key in self.matched:
            refusal = self.matched[self.step.key]
            return self._invalid(refusal) if refusal else None
        if self.matched:
            return self._taken() if self.ours and self._fits and self._in_time else None
        if self.event.name != self.step.event:
            return self._similar_name()
        if not self.ours and self.event.addressee is not None:
            return self._other_addressee()
        if self.event.status == EventStatus.REJECTED:
            near = self.ours or (len(self.mismatches) <= 1 and not self._early)
            return self._invalid(self.event.error) if near else None
        return self._on_time() if self._fits else self._other_fields()

    @property
    def _fits(self) -> bool:
        return self.compared and not self.mismatches

    @property
    def _early(self) -> bool:
        step, event = self.step, self.event
        looked_back = step.earliest is not None and event.sent_at >= step.earliest
        return not self.ours and event.seq <= step.since and not looked_back

    @property
    def _in_time(self) -> bool:
        late = self.wait.until is not None and self.event.sent_at > self.wait.until
        return not (self._early or late)

    def _say(self, kind: str, predicate: str, advice: str) -> Finding:
        message = f"{_the_event(self.event)} {predicate}"
        return Finding(kind, message, advice, self.step.key, self.event.event_id)

    def _invalid(self, why: str) -> Finding:
        return self._say(
            "invalid",
            f"failed its schema, and so did not settle {self.the_wait}: {reason(why)}.",
            "Send a valid payload, under a new event_id.",
        )

    def _taken(self) -> Finding | None:
        if self.event.sent_at < self.step.created_at:  # An earlier round of a loop.
            return None
        return self._say(
            "taken",
            f"fits {self.the_wait}, but the wait {quoted(next(iter(self.matched)))} took it.",
            "An addressed event is taken once. Send another, or tell the waits apart by filter.",
        )

    def _similar_name(self) -> Finding | None:
        fits = self._fits or self.misspelt or not self.compared
        if not self.ours and (self.event.addressee or self.event.taken or not fits):
            return None
        return self._say(
            "similar_name",
            f"has a similar name, but {self.the_wait} is for {quoted(self.step.event)}"
            f"{', so it lies unread' if self.event.status in KEPT else ''}.",
            "Names must be exactly equal. Correct the sender's, and send the event again.",
        )

    def _other_addressee(self) -> Finding | None:
        event = self.event
        # Without a filter to go by, an event for another execution is no sign of a mistake.
        if not self._fits or event.taken or (event.known and not self.wait.filter.spec):
            return None
        return self._say(
            "other_addressee",
            f"fits {self.the_wait}, but was addressed to {quoted(event.addressee)}"
            f"{'' if event.known else ', and no execution has that id'}.",
            f"If it was meant for this one, send it with to={quoted(self.execution.id)}.",
        )

    def _on_time(self) -> Finding | None:
        event, step, until = self.event, self.step, self.wait.until
        if step.addressed_only and not self.ours:
            return self._say(
                "not_addressed",
                f"was broadcast, but {self.the_wait} is addressed_only.",
                f"Send it with to={quoted(self.execution.id)}.",
            )
        if self._early:
            beyond = "" if step.earliest is None else ", which is beyond its lookback"
            return self._say(
                "too_early",
                f"came too early: it was sent {span(step.created_at - event.sent_at)} before "
                f"{self.the_wait} subscribed{beyond}.",
                "Send it again. To prevent this, call ctx.subscribe before the step that causes "
                "the event, allow for it with lookback=, or address the event with to=.",
            )
        if until is not None and event.sent_at >= until:
            return self._say(
                "too_late",
                f"came too late: it was sent {span(event.sent_at - until)} after {self.the_wait} "
                f"{self.wait.ending}.",
                "Allow a longer timeout." if self.wait.ending == "timed out" else _ON_RETRY,
            )
        if event.status == EventStatus.PENDING:
            return self._say(
                "undispatched",
                f"fits {self.the_wait}, but has not been dispatched yet. It was sent at "
                f"{moment(event.sent_at, self.execution.now)}.",
                "It is stored, and arrives when the lock is gone."
                if self.execution.has_holds
                else "It is stored, and arrives when a worker runs celery_durable.send_event.",
            )
        return None

    def _other_fields(self) -> Finding | None:
        if not self.compared:
            if not self.ours and (self.event.taken or not self._in_time):
                return None
            return self._say(
                "not_compared",
                f"did not settle {self.the_wait}. Its payload of {self.event.size:,} bytes is "
                "too large to compare here.",
                "Compare it with the filter at its sender.",
            )
        one = len(self.mismatches) == 1
        # On a shared name, an event that another execution took is simply that one's.
        stray = self._in_time and not self.event.taken
        if not (self.ours or (one and (stray or (self.misspelt and self._same_value)))):
            return None
        differences = ". Also ".join(difference(each, self.payload) for each in self.mismatches[:3])
        count = "one field" if one else f"{len(self.mismatches)} fields"
        unread = ", and lies unread" if self.ours and self.event.status in KEPT else ""
        return self._say(
            "field_mismatch",
            f"differed from the filter of {self.the_wait} in {count}{unread}: {differences}.",
            "If it was meant for this wait, correct the payload and send it again.",
        )

    @property
    def _same_value(self) -> bool:
        """Whether the one mismatch would be none, had the field been spelt as the filter has it."""
        (mismatch,) = self.mismatches
        _, value = look_alike(mismatch, self.payload) or (None, None)
        left = self.wait.filter.mismatches({mismatch.path: value})
        return all(each.path != mismatch.path for each in left)
