"""Holding one event against one wait: whose event it is, and why it did not settle that wait."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Any

from celery_durable.backends.db.sealed import Note
from celery_durable.core.filters.conditions import Condition, look_up
from celery_durable.core.filters.matcher import Filter
from celery_durable.core.states import KEPT, EventStatus
from celery_durable.core.values.boundary import Values
from celery_durable.insight.events import listed_payload
from celery_durable.insight.findings import Finding, moment, quoted, reason, span
from celery_durable.insight.misses.fields import Difference, is_identifying, is_same, names_an_owner
from celery_durable.insight.wording import event_link, execution_link, worded

SEND_BUTTON = "use “Send this event”"
CLOSED = "was closed by the execution's end"
_ON_RETRY = "It is kept, and a retry that takes this wait up again gets it. Do not send it again."
#: An addressee that is this much of an id was cut short.
_TELLING_START = 16


class Kinship(IntEnum):
    """How sure it is that an event was meant for a wait. The surest is first."""

    ADDRESSED = 0
    #: It has every value that tells this wait from others.
    OWN = 1
    #: It has the wait's ids, and differs in one other field.
    LIKELY = 2
    #: Nothing tells this wait's events from those of others.
    ANYONES = 3
    #: It does not say whose it is, so it counts only if it is the one of its kind.
    DOUBTFUL = 4
    ANOTHERS = 5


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

    @cached_property
    def identifying(self) -> list[Condition]:
        return list(filter(is_identifying, self.filter.conditions))


class Candidate:
    """An event's row, with its payload as filters see it."""

    def __init__(self, values: Values, row: Any) -> None:
        self.row = row
        is_listed, self.payload = listed_payload(values, row)
        self.is_readable = is_listed and not isinstance(row.payload, Note)


def the_event(event: Any) -> str:
    return f"The event {quoted(event.name)} (id {event_link(event.seq, event.event_id)})"


def _resembles(addressee: str, execution_id: str) -> bool:
    is_cut = len(addressee) >= _TELLING_START and execution_id.startswith(addressee)
    return is_cut or is_same(addressee, execution_id)


def _numbers(name: str) -> list[str]:
    return re.findall("[0-9]+", name)


class Miss:
    def __init__(
        self, execution: Any, wait: Sought, event: Candidate, matched: Mapping[str, str | None]
    ) -> None:
        self.execution, self.wait, self.step = execution, wait, wait.step
        self.event, self.payload = event.row, event.payload
        #: The keys of this execution that took the event, and why any then refused it.
        self.matched = matched
        self.ours = self.event.addressee == execution.id
        self.compared = event.is_readable or not wait.filter.conditions
        self.differences = [
            Difference(each, self.payload)
            for each in (wait.filter.conditions if event.is_readable else ())
            if not each.accepts(look_up(self.payload, each.path))
        ]
        self.the_wait = f"the wait {quoted(self.step.key)}"

    @cached_property
    def kinship(self) -> Kinship:
        if self.ours or self.matched:
            return Kinship.ADDRESSED
        by_payload, addressee = self._kinship_by_payload(), self.event.addressee
        if addressee is None or by_payload == Kinship.OWN:
            return by_payload
        if self.event.known or by_payload != Kinship.ANYONES:
            return Kinship.ANOTHERS
        if _resembles(addressee, self.execution.id):
            return Kinship.OWN
        numbers = _numbers(addressee), _numbers(self.execution.id)
        is_next_door = len(numbers[0]) == len(numbers[1]) == 1 and numbers[0] != numbers[1]
        return Kinship.ANOTHERS if is_next_door else Kinship.DOUBTFUL

    def _kinship_by_payload(self) -> Kinship:
        if not self.compared:
            return Kinship.DOUBTFUL
        identifying = self.wait.identifying
        wrong = [each for each in self.differences if not each.agrees]
        if identifying and not any(each.condition in identifying for each in wrong):
            return Kinship.OWN
        if not wrong:
            return Kinship.ANYONES
        if len(self.differences) > 1:
            return Kinship.ANOTHERS
        [only], ids = wrong, list(filter(names_an_owner, identifying))
        if ids and only.condition not in ids:
            return Kinship.LIKELY
        names_another = only.condition in identifying and only.has_a_value
        return Kinship.ANOTHERS if names_another else Kinship.DOUBTFUL

    @property
    def remoteness(self) -> tuple[Kinship, int, bool, int]:
        return self.kinship, len(self.differences), bool(self.event.taken), -self.event.seq

    @cached_property
    def finding(self) -> Finding | None:
        event, kinship = self.event, self.kinship
        if self.step.key in self.matched:
            refusal = self.matched[self.step.key]
            return self._invalid(refusal) if refusal else None
        if self.matched:
            return self._taken() if self.ours and self._fits and self._in_time else None
        is_stray = self._in_time and not event.taken
        if kinship == Kinship.ANOTHERS or (
            kinship in (Kinship.LIKELY, Kinship.DOUBTFUL) and not is_stray
        ):
            return None
        if event.name != self.step.event:
            return self._similar_name()
        if not self.ours and event.addressee is not None:
            return self._other_addressee()
        if event.status == EventStatus.REJECTED:
            return self._invalid(event.error) if kinship <= Kinship.OWN or not self._early else None
        if self._fits:
            return self._on_time()
        return self._other_fields() if kinship <= Kinship.OWN or is_stray else None

    @property
    def _fits(self) -> bool:
        return self.compared and not self.differences

    @property
    def _early(self) -> bool:
        step, event = self.step, self.event
        looked_back = step.earliest is not None and event.sent_at >= step.earliest
        return event.addressee is None and event.seq <= step.since and not looked_back

    @property
    def _in_time(self) -> bool:
        late = self.wait.until is not None and self.event.sent_at > self.wait.until
        return not (self._early or late)

    def _say(self, kind: str, predicate: str, advice: str) -> Finding:
        message = f"{the_event(self.event)} {predicate}"
        return Finding(kind, message, advice, self.step.key, self.event.event_id)

    @property
    def predicate(self) -> str:
        """Completes "The event ...", for one that has a finding."""
        assert self.finding is not None
        return self.finding.message.removeprefix(f"{the_event(self.event)} ")

    def _resend(self, how: str, *, on_a_page: str) -> str:
        """No event helps a wait that is over."""
        if self.wait.until is not None:
            return "That wait is over, so to send the event again now would not settle it."
        return worded(how, on_a_page=on_a_page.format(SEND_BUTTON))

    def _invalid(self, why: str) -> Finding:
        return self._say(
            "invalid",
            f"failed its schema, and so did not settle {self.the_wait}: {reason(why)}.",
            self._resend(
                "Send a valid payload, under a new event_id.",
                on_a_page="To send a valid payload, {}.",
            ),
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
        is_unclaimed = not (self.event.addressee or self.event.taken)
        may_fit = self.kinship in (Kinship.OWN, Kinship.ANYONES) or not self.compared
        if not (self.ours or (is_unclaimed and may_fit)):
            return None
        return self._say(
            "similar_name",
            f"has a similar name, but {self.the_wait} is for {quoted(self.step.event)}"
            f"{', so it lies unread' if self.event.status in KEPT else ''}.",
            "Names must be exactly equal. "
            + self._resend(
                "Correct the sender's, and send the event again.",
                on_a_page="Correct the sender's, and for this execution {}.",
            ),
        )

    def _other_addressee(self) -> Finding | None:
        event = self.event
        if event.taken:
            return None
        verb = "fits" if self._fits else "nearly fits"
        to = execution_link(event.addressee) if event.known else quoted(event.addressee)
        return self._say(
            "other_addressee",
            f"{verb} {self.the_wait}, but was addressed to {to}"
            f"{'' if event.known else ', and no execution has that id'}.",
            self._resend(
                f"If it was meant for this one, send it with to={quoted(self.execution.id)}.",
                on_a_page="If it was meant for this one, {}.",
            ),
        )

    def _on_time(self) -> Finding | None:
        event, step, until = self.event, self.step, self.wait.until
        if step.addressed_only and not self.ours:
            return self._say(
                "not_addressed",
                f"was broadcast, but {self.the_wait} is addressed_only.",
                self._resend(
                    f"Send it with to={quoted(self.execution.id)}.",
                    on_a_page="To address it to this execution, {}.",
                ),
            )
        if self._early:
            beyond = "" if step.earliest is None else ", which is beyond its lookback"
            prevention = worded(
                "call ctx.subscribe before the step that causes the event, allow for it with "
                "lookback=, or address the event with to=",
                on_a_page="have the task subscribe before the step that causes the event",
            )
            again = self._resend("Send it again.", on_a_page="To send it again, {}.")
            return self._say(
                "too_early",
                f"came too early: it was sent {span(step.created_at - event.sent_at)} before "
                f"{self.the_wait} subscribed{beyond}.",
                f"{again} To prevent this, {prevention}.",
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

    def _other_fields(self) -> Finding:
        if not self.compared:
            return self._say(
                "not_compared",
                f"did not settle {self.the_wait}. Its payload of {self.event.size:,} bytes is "
                "too large to compare here, or cannot be read.",
                "Compare it with the filter at its sender.",
            )
        differences = ". Also ".join(map(str, self.differences[:3]))
        count = "one field" if len(self.differences) == 1 else f"{len(self.differences)} fields"
        unread = ", and lies unread" if self.ours and self.event.status in KEPT else ""
        doubt = "It may be another execution's. " if self.kinship == Kinship.DOUBTFUL else ""
        if self._early:
            doubt = "It was sent before this wait began, and may have been for an earlier one. "
        return self._say(
            "field_mismatch",
            f"differed from the filter of {self.the_wait} in {count}{unread}: {differences}.",
            doubt
            + self._resend(
                "If it was meant for this wait, correct the payload and send it again.",
                on_a_page="If it was meant for this wait, {}.",
            ),
        )
