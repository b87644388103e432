"""What `subscribe`, `listen` and `cancel_on` return."""

from __future__ import annotations

import functools
from abc import ABC, abstractmethod
from typing import Any, ClassVar, Generic, TypeVar

from celery_durable.core import concealing
from celery_durable.core.api.waits import Timeout, outcome_or_park, park_on, parse_timeout
from celery_durable.core.durations import Deadline, to_datetime
from celery_durable.core.engine import recall
from celery_durable.core.engine.replay import Pass
from celery_durable.core.engine.tries import falls_short
from celery_durable.core.events import Event, EventType, read_payload
from celery_durable.core.interrupts import Suspend
from celery_durable.core.keys import derive
from celery_durable.core.logs import logger
from celery_durable.core.records import CARRIED, HAND_OVER, Interest, LeftOut, Record, Start
from celery_durable.core.states import UNSETTLED, Kind, StepStatus
from celery_durable.errors import EventValidationError, UsageError, WaitTimeoutError

T = TypeVar("T")

_MOST_TURNS_AT_ONCE = 200


class Handle:
    """A subscription under a key. It is opened in the store when it is first reached."""

    _kind: ClassVar[Kind]

    def __init__(
        self, current: Pass, key: object, interest: Interest, start: Start | None = None
    ) -> None:
        self._pass = current
        self._interest = interest
        self._closed = False
        self._is_new = False
        self.key, record = current.enter(key, self._kind)
        if record is None or record.position == CARRIED:
            self._is_new = record is None
            if self._is_new:  # One that was stored under a higher limit still replays.
                interest.filter.check_size(current.store.policy.max_value_bytes)
            self._open(current.draft(self.key, self._kind, StepStatus.WAITING), start)
        elif not current.claim.ending:  # That would stop replay before all undos are known.
            self._catch_up(record)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.key!r}>"

    def close(self) -> None:
        """Take no more events, and drop any that are unread."""
        current = self._pass
        current.check_caller()
        if self._record.status == StepStatus.WAITING:
            current.close_wait(self._record)
        self._closed = True
        current.read.add(self.key)

    @property
    def _record(self) -> Record:
        return self._pass.history[self.key]

    def _catch_up(self, record: Record) -> None:
        """After a retry, or a refused event: look through the events that came meanwhile."""
        current = self._pass
        if record.scanning:
            current.before_new_work(is_catch_up=True)
            current.refresh(current.call(current.store.subscribe, record, self._interest))

    def _open(self, record: Record, start: Start | None = None) -> None:
        current = self._pass
        current.before_new_work()
        current.keep(current.call(current.store.subscribe, record, self._interest, start))
        if self.key in current.claim.emptied:
            current.history.forget_turns(self.key)


class Cancellation(Handle):
    """Cancels the execution if its event comes before `close()`."""

    _kind = Kind.CANCEL_ON


class Awaitable(Handle, ABC):
    """A handle that `wait_any` and `wait_all` accept."""

    _to_wait_again: ClassVar[str]
    _waits_in_vain = 0

    def _next_record(self) -> Record:
        """The record that its next outcome is, or will be, in."""
        return self._record

    @abstractmethod
    def _read(self, record: Record) -> Any:
        """The outcome in a settled record."""

    def _accepts(self, record: Record) -> bool:
        """Whether a settled record is an outcome. If not, the wait is open again."""
        return True

    def _check_usable(self) -> None:
        self._pass.check_caller()
        if self._closed:
            raise self._closed_error()

    def _closed_error(self) -> UsageError:
        return UsageError(
            f"The handle {self.key!r} is closed. Close it after its last use, or open a new one "
            "under a new key."
        )

    def _wait(self, timeout: Timeout) -> Any:
        self._check_usable()
        if self.key in self._pass.read and self._record.status == StepStatus.TIMED_OUT:
            self._warn_of_wait_in_vain()
        return self._take(timeout)

    def _warn_of_wait_in_vain(self) -> None:
        self._waits_in_vain += 1
        if self._waits_in_vain == 1 and not self._pass.replaying:
            logger.warning(
                "The wait %r has already timed out, so wait() raises at once, now and at each "
                "later call. To wait again, %s.",
                self.key,
                self._to_wait_again,
                extra={"key": self.key},
            )

    def _take(self, timeout: Timeout) -> Any:
        self._check_usable()
        current, begun = self._pass, None
        while True:
            slot = self._next_record()
            record = outcome_or_park(current, slot, begun or parse_timeout(current, slot, timeout))
            if self._accepts(record):
                break
            # A refused event does not restart the clock. A child that runs again does.
            if record.deadline is not None and self._kind != Kind.CHILD:
                begun = Deadline(at=record.deadline)
        self._note_taken(record)
        self._consume()
        if record.status == StepStatus.CLOSED:
            raise self._closed_error()
        if record.status == StepStatus.TIMED_OUT:
            raise timed_out(self.key, None if self._kind == Kind.CHILD else self._interest.event)
        return self._read(record)

    def _note_taken(self, record: Record) -> None:
        if record.event_seq and self._kind != Kind.CHILD and not self._pass.replaying:
            self._pass.claim.taken.add(record.event_seq)

    def _consume(self) -> None:
        self._pass.read.add(self.key)
        self._pass.unread.pop(self.key, None)


def timed_out(key: str, event: str | None) -> WaitTimeoutError:
    return WaitTimeoutError(
        f"The wait {key!r}{f' for event {event!r}' if event else ''} timed out. Catch "
        "WaitTimeoutError to handle that, or allow a longer timeout.",
        key=key,
        event=event,
    )


class _EventHandle(Awaitable, Generic[T]):
    _gives: Event[T]

    def __init__(
        self, current: Pass, key: object, event: str | EventType[T], interest: Interest
    ) -> None:
        self._event = event
        #: The number of the last event that was valid, and the event itself if it is kept.
        self._latest: tuple[int | None, Event[T] | None] | None = None
        super().__init__(current, key, interest)
        current.unread[self.key] = self._record.spent

    def _read(self, record: Record) -> Event[T]:
        event = self._event_in(record)
        self._latest = (record.event_seq, event if self._keeps(record) else None)
        return event

    def _keeps(self, record: Record) -> bool:
        """Whether it holds on to an event that the task has taken."""
        return False

    def _event_in(self, record: Record) -> Event[T]:
        if self._latest and self._latest[0] == record.event_seq and self._latest[1]:
            return self._latest[1]
        payload, sent_at = self._payload(record), to_datetime(record.sent_at or 0)
        return Event(self._interest.event, payload, record.event_id or "", sent_at)

    def _payload(self, record: Record) -> Any:
        current, event = self._pass, self._event
        source = recall.Source.of(current, record, "payload")
        if not isinstance(event, EventType):
            return recall.plain_value(current, source)
        read = functools.partial(read_payload, current.values, event, source.text or "null")
        # The first release pinned nothing, so all that tells is how far it had got.
        note = current.left_unread
        is_unread = note.has(record.key) and note.passes >= current.claim.passes - 1
        is_passed = current.behind and (current.claim.tries is None or falls_short(current))
        was_read = is_passed and not is_unread and record.key not in current.kept
        return recall.validated(current, source, event._schema, read, was_read=was_read)

    def _refuse_if_invalid(self, record: Record) -> Record:
        current = self._pass
        try:
            is_known = self._latest is not None and self._latest[0] == record.event_seq
            if record.status == StepStatus.COMPLETED and not is_known:
                event, is_large = self._event_in(record), isinstance(record.result, LeftOut)
                self._latest = (record.event_seq, None if is_large else event)
        except EventValidationError as invalid:
            current.note_refusal(record, invalid)
            reason, told = str(invalid), concealing.shown(invalid, str)
        else:
            return record
        current.before_new_work()
        message = "The wait %r skips the event %r, and goes on. %s It then needs a new event_id."
        logger.warning(message, self.key, record.event_id, told, extra={"key": self.key})
        whole = record._replace(result=current.text(record.result))
        return current.keep(current.call(current.store.reject, whole, reason))


class Subscription(_EventHandle[T]):
    """Takes one event."""

    _kind = Kind.EVENT
    _to_wait_again = "use ctx.listen and next(timeout=...)"
    _is_kept: bool | None = None

    def wait(self, timeout: Timeout = None) -> Event[T]:
        """Give the event, or raise `WaitTimeoutError`: the same outcome at every call."""
        event: Event[T] = self._wait(timeout)
        return event

    def _keeps(self, record: Record) -> bool:
        """Past a budget, each `wait` gives a new copy. Every pass must come to the same answer."""
        if self._is_kept is None:
            self._is_kept = self._pass.has_room_for_event(record)
        return self._is_kept

    def _wait_at_once(self, timeout: Timeout) -> Event[T]:
        """A new subscription was just offered the stored events, so it parks without a poll."""
        record = self._record
        overdue = record.deadline is not None and record.deadline <= self._pass.claim.now
        if self._is_new and record.status == StepStatus.WAITING and not overdue:
            park_on(self._pass, record)
        event: Event[T] = self._take(timeout)
        return event

    def _withdraw(self) -> None:
        """Its `wait_for_event` was cancelled, so it must not keep an event from a later wait."""
        current, record = self._pass, self._record
        if record.status in (StepStatus.WAITING, StepStatus.COMPLETED):
            if current.claim.ending:  # That would stop replay before all undos are known.
                return
            current.before_new_work(is_catch_up=True)
            if current.call(current.store.withdraw_wait, record):
                current.stop(Suspend(HAND_OVER))  # Replay offers it to the waits that are open.
            current.refresh(record._replace(status=StepStatus.CLOSED, result=None, event_seq=None))
        self._consume()

    def _reopen_if_withdrawn(self) -> None:
        """A retry has cleared the failure that cancelled it."""
        current = self._pass
        if self._record.status == StepStatus.CLOSED:
            current.before_new_work()
            current.call(current.store.forget_wait, self._record)
            current.stop(Suspend(HAND_OVER))

    def _accepts(self, record: Record) -> bool:
        record = self._refuse_if_invalid(record)
        self._catch_up(record)
        return not record.scanning


class Stream(_EventHandle[T]):
    """Takes every event. Each call of `next` has a turn, which an event or a timeout settles."""

    _kind = Kind.STREAM

    def __init__(
        self, current: Pass, key: object, event: str | EventType[T], interest: Interest
    ) -> None:
        super().__init__(current, key, event, interest._replace(turns=1))

    def next(self, timeout: Timeout = None) -> Event[T]:
        """Give the next event, or raise `WaitTimeoutError`. The stream stays open either way."""
        event: Event[T] = self._wait(timeout)
        return event

    def _next_key(self) -> str:
        """The turn that `next` would end in, as far as is known."""
        while (turn := self._next_record()).status == StepStatus.FAILED:
            self._advance()
        return turn.key

    def _next_record(self) -> Record:
        current, head = self._pass, self._record
        turn = current.turns.get(self.key, head.spent) + 1
        key = derive(self.key, turn)
        if current.history.get(key) is None and turn <= current.claim.backlogs.get(self.key, 0):
            self._read_backlog(turn)
        if (known := current.history.get(key)) is None:
            current.check_room()
        if head.scanning and (known is None or known.status in UNSETTLED):
            self._scan_for(turn)
        status = StepStatus.CLOSED if head.status == StepStatus.CLOSED else StepStatus.WAITING
        return current.history.get(key) or Record(key, Kind.TURN, status, head.position)

    def _scan_for(self, turn: int) -> None:
        """The search of a mailbox has paused, as it does once the stream has the turns it needs."""
        if turn > (self._interest.turns or 0) and not self._pass.claim.ending:
            self._interest = self._interest._replace(turns=turn)
            self._catch_up(self._record)

    def _read_backlog(self, first: int) -> None:
        """Add turns that were left out of the history: more at a time, the more it has read."""
        current, head = self._pass, self._record
        count = min(first - head.spent + 8, _MOST_TURNS_AT_ONCE)
        last = min(first + count, current.claim.backlogs[self.key])
        keys = [derive(self.key, turn) for turn in range(first, last + 1)]
        for record in current.call(current.store.records, keys):
            # Its stored position may be from an earlier generation, which got further than this.
            current.history.add(record._replace(position=head.position))

    def _accepts(self, record: Record) -> bool:
        refused = self._refuse_if_invalid(record).status == StepStatus.FAILED
        if refused:  # Not counted in `history_size`: a replay need not come across it.
            self._advance()
        return not refused

    def _consume(self) -> None:
        self._pass.used[derive(self.key, self._advance())] = Kind.TURN

    def _advance(self) -> int:
        turns = self._pass.turns
        turns[self.key] = turns.get(self.key, self._record.spent) + 1
        self._pass.unread[self.key] = turns[self.key]
        return turns[self.key]
