"""The order in which branches get their outcomes, which every pass must repeat.

An outcome that is handed over while other branches wait gets the next number, in its record's
`handed`. A step that is recorded while the pass is ending, and so is handed to nobody, gets the
next negative one. Where only one branch waits there is nothing to decide, and nothing is stored.
"""

from __future__ import annotations

from collections.abc import Sequence

from celery_durable.core.engine.replay import Pass
from celery_durable.core.engine.tries import last_handed
from celery_durable.core.states import UNSETTLED, StepStatus

#: A time, and then the number of an event, since several can be sent in one tick of the clock.
Age = tuple[int, int]


class Order:
    def __init__(self, current: Pass) -> None:
        self._pass = current
        stored = [record.handed for record in current.history if record.handed]
        self._last, self._last_negative = max([last_handed(current), *stored]), min([0, *stored])
        #: The highest number that this pass has come to.
        self._reached = 0
        self._given = current.branching.order

    def of(self, keys: Sequence[str]) -> int | None:
        """None unless the outcome in these records has been handed over before."""
        numbers = [self._number(key) for key in keys]
        return max(numbers) if numbers and min(numbers) > 0 else None

    def age(self, keys: Sequence[str]) -> Age:
        """For an outcome that has no number yet: about when it came. The oldest goes first."""
        return max((self._age(key) for key in keys), default=(0, 0))

    def lacks_one_before(self, number: int | None) -> bool:
        """Whether an earlier pass handed over something that nobody has asked for yet."""
        return self._reached + 1 < (self._last + 1 if number is None else number)

    def repeat(self, number: int) -> None:
        self._reached = max(self._reached, number)
        self._last = max(self._last, number)  # A stream's turns may be left out of the history.

    def add(self, keys: Sequence[str]) -> None:
        self._reached = self._last = self._last + 1
        self._note(keys, self._last)

    def add_unheard(self, key: str) -> None:
        self._last_negative -= 1
        self._note([key], self._last_negative)

    def _note(self, keys: Sequence[str], number: int) -> None:
        for key in keys:
            self._given[key] = self._pass.branching.unsaved_order[key] = number

    def _number(self, key: str) -> int:
        record = self._pass.history.get(key)
        return self._given.get(key) or (record and record.handed) or 0

    def _age(self, key: str) -> Age:
        record, now = self._pass.history.get(key), self._pass.claim.now
        if record is None:
            return now, 0
        if record.status == StepStatus.CLOSED:  # Whatever gave it up must come first.
            return now + 1, 0
        unknown = now if record.status in UNSETTLED else abs(self._number(key))
        return min(record.sent_at or record.deadline or unknown, now), record.event_seq or 0
