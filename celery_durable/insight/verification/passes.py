"""A pass that only replays, and notes where the code and the records part."""

from __future__ import annotations

import functools
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NoReturn, cast

from celery_durable.core.engine import diagnosis, tries
from celery_durable.core.engine.host import Host
from celery_durable.core.engine.replay import Pass
from celery_durable.core.history import History
from celery_durable.core.interrupts import Interrupt, Unwind
from celery_durable.core.keys import SEPARATOR, check_key, split
from celery_durable.core.records import Claim, Record
from celery_durable.core.states import Kind, StepStatus
from celery_durable.core.store import Store
from celery_durable.insight.verification import expectations
from celery_durable.insight.verification.store import DryStore
from celery_durable.insight.verification.unknown import MARK, Unknown, WithUnknowns

#: After this many new calls in a row, besides one for each record, it looks no further.
_MOST_IN_A_ROW = 100
#: What follows these depends on more than one result.
_NO_STAND_IN = (Kind.ANY, Kind.ALL, Kind.MAP)
_STAY_OPEN = (Kind.STREAM, Kind.CANCEL_ON)
_TAKE_EVENTS = (Kind.EVENT, *_STAY_OPEN)


@dataclass(eq=False)
class Halt(Interrupt):
    """Ends a dry run for good, in all its branches."""

    #: The `kind` of the finding, or one of those below.
    kind: str
    problem: str = ""
    key: str | None = None


#: The code has looked at the result of a stand-in.
UNKNOWN = "unknown"
#: It has come to no key for too long.
HUNG = "hung"


@dataclass
class NewCall:
    """A call whose key is not recorded."""

    key: str
    kind: Kind
    #: The key that the code had last got past.
    follows: str
    #: The positions of the recorded keys around it.
    after: int
    before: float = float("inf")
    #: Whether an earlier pass had got further than this.
    is_short: bool = False
    #: Whether the code went on from it to a recorded key.
    is_passed: bool = False
    #: What the task had raised by itself, if the call is in the block that handles that.
    handling: BaseException | None = None


class DryPass(Pass):
    """It stops at the first new work, as a pass does once its execution is cancelled.

    With `looks_ahead` it goes past a new call instead, for as long as a recorded key may follow.
    """

    def __init__(
        self,
        store: DryStore,
        claim: Claim,
        host: Host,
        history: History,
        *,
        expect: Callable[[Pass], list[Record]],
        looks_ahead: bool,
    ) -> None:
        super().__init__(cast("Store", store), claim, host, history)
        self.values = WithUnknowns(store.policy, store.values.keyed, unknown=self._unknown)
        self.only_collects_undos = True  # So `emit` stores nothing.
        self.interests = store.interests
        self.new_calls: dict[str, NewCall] = {}
        #: The unread events that the schema of their wait refuses, with its error.
        self.refused: dict[str, tuple[Record, Exception]] = {}
        #: How the function has ended, unless by returning.
        self.end: BaseException | None = None
        #: When the code last came to a key, on `time.monotonic`.
        self.moved_at = time.monotonic()
        self.is_last_try = expect is not expectations.of_this_try
        #: False if only its arguments are tried.
        self.has_called = True
        self._expected = expected = expect(self)
        self._last_expected = max((record.position for record in expected), default=0)
        self._looks_ahead = looks_ahead
        #: Like `position`, which an async body raises before it enters the key.
        self._last_met = 0
        #: The error that it was handling at the last recorded key, so an earlier pass was too.
        self._handled: BaseException | None = None
        #: The new calls since the last recorded key, and those of them that have returned.
        self._recent: list[NewCall] = []
        self._returned: list[NewCall] = []

    @property
    def is_quiet(self) -> bool:
        return True

    @property
    def unreached(self) -> list[Record]:
        return [record for record in self._expected if not self.has_reached(record.key)]

    def has_reached(self, key: str) -> bool:
        return key in self.used or key in self.branching.asked

    @property
    def is_short(self) -> bool:
        """Whether it has yet to get as far as the execution has."""
        return self.position < self._last_expected or tries.misses_its_park(self)

    def enter(self, key: object, kind: Kind, *, again: bool = False) -> tuple[str, Record | None]:
        self.check_caller()
        key, self.moved_at = check_key(key), time.monotonic()
        if key not in self.used:
            record = self.history.get(key)
            if record is None and kind != Kind.PATCH:
                self._meet_new(key, kind)
            elif record is not None and record.kind != kind:
                problem = (
                    f"The key {key!r} was recorded as kind '{record.kind}', but the code now uses "
                    f"it as '{kind}'. Give the new call a new key, under `if ctx.patched(...)`."
                )
                self.stop(Halt("kind_changed", problem, key))
            elif record is not None and record.position >= 0 and key not in self.new_calls:
                self._meet_recorded(record)
        return super().enter(key, kind, again=again)

    def draft(self, key: str, kind: Kind, status: StepStatus, **fields: Any) -> Record:
        if SEPARATOR in key and key not in self.new_calls:  # A child's cancel enters no key.
            self._meet_new(key, kind)
        return self.history.get(key) or super().draft(key, kind, status, **fields)

    def reach(self, key: str) -> None:
        if key == self.yet_to_reach:
            self._pass_by()
        super().reach(key)

    def _meet_recorded(self, record: Record) -> None:
        self._handled = sys.exc_info()[1]
        for call in self._recent:
            call.before = record.position
        self._recent, self._last_met = [], max(self._last_met, record.position)
        self._pass_by()

    def _pass_by(self) -> None:
        for call in self._returned:
            call.is_passed = True
        self._returned = []

    def _meet_new(self, key: str, kind: Kind) -> None:
        call = self.new_calls[key] = NewCall(
            key, kind, self.latest_key, self._last_met, is_short=self.is_short
        )
        handling = sys.exc_info()[1]
        is_old = handling is self._handled
        if handling is not None and not (is_old or diagnosis.is_expected(self, handling)):
            call.handling = handling
        self._recent.append(call)
        has_room = len(self._recent) <= _MOST_IN_A_ROW + len(self._expected)
        if self._looks_ahead and has_room and kind not in _NO_STAND_IN and self._may_be_followed:
            self.history.add(stand_in(key, kind, self.position))
            if kind != Kind.STEP:  # Parallel steps are all entered before any returns.
                self._returned.append(call)

    @property
    def _may_be_followed(self) -> bool:
        # Another branch may have got further than the one that lacks its keys.
        return self.is_short or (self.branching.has_begun and bool(self.unreached))

    def _unknown(self, key: str) -> Unknown:
        if key in self.new_calls:
            self._returned.append(self.new_calls[key])
        return Unknown(functools.partial(self._used_unknown, split(key)[0]))

    def _used_unknown(self, key: str) -> NoReturn:
        self.stop(self.stopped or Halt(UNKNOWN, key=key))

    def before_new_work(self, *, side_effect: bool = False, is_catch_up: bool = False) -> None:
        self.check_classes()
        if not is_catch_up:
            self.stop(Unwind())

    def note_refusal(self, record: Record, invalid: Exception) -> None:
        self.refused[record.key] = record, invalid

    def close_wait(self, record: Record) -> None:
        """A `close()` that is added is the way to retire a handle."""
        self.refresh(record._replace(status=StepStatus.CLOSED))

    def keep(self, record: Record) -> Record:
        return self.refresh(record)

    def save_pins(self) -> None:
        pass

    def retake_permits(self) -> None:
        pass

    def mismatch(self, problem: str, key: str | None = None) -> NoReturn:
        self.stop(Halt("mismatch", problem, key))

    def cannot_read(self, problem: str, key: str | None = None) -> NoReturn:
        self.stop(Halt("unreadable", problem, key))


def stand_in(key: str, kind: str, position: int) -> Record:
    """A record that lets the code go past a call, with an `Unknown` for its result."""
    status = StepStatus.WAITING if kind in _STAY_OPEN else StepStatus.COMPLETED
    return Record(key, kind, status, position, result=MARK + key, scanning=kind in _TAKE_EVENTS)
