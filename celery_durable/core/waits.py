"""The one way to wait: a key is settled by an event or by its deadline, whichever comes first."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import datetime
from typing import Any, Generic, TypeVar

from celery_durable.core import codec
from celery_durable.core.durations import (
    Deadline,
    Duration,
    parse_deadline,
    parse_duration,
    to_datetime,
    to_micros,
)
from celery_durable.core.events import (
    Event,
    EventType,
    event_name,
    read_payload,
    require_defined,
)
from celery_durable.core.filters import Filter
from celery_durable.core.interrupts import Suspend
from celery_durable.core.records import Interest, Park, Record
from celery_durable.core.replay import Pass
from celery_durable.core.states import UNSETTLED, Kind, Status, StepStatus
from celery_durable.errors import EventValidationError, WaitTimeoutError

T = TypeVar("T")
Timeout = Duration | datetime | None


def parse_timeout(timeout: Timeout) -> Deadline | None:
    return None if timeout is None else parse_deadline(timeout, "timeout")


def settle(current: Pass, record: Record, timeout: Deadline | None) -> Record:
    """Give the record once it is settled. Until then, end the pass."""
    if record.status in UNSETTLED:
        current.go_live()
        record = current.keep(current.call(current.store.poll, record, timeout))
    if record.status in UNSETTLED:
        until = None if record.deadline is None else Deadline(at=record.deadline)
        current.stop(Suspend(Park(Status(record.status), record.key, until)))
    return record


def parse_interest(
    current: Pass,
    event: str | EventType[Any],
    filter: Mapping[str, Any] | None,
    lookback: Duration | None,
    addressed_only: bool,
) -> Interest:
    name = event_name(event)
    require_defined(name, current.store.policy)
    return Interest(
        name,
        Filter.parse(filter),
        None if lookback is None else to_micros(parse_duration(lookback, "lookback")),
        bool(addressed_only),
        isinstance(event, EventType),
    )


class Subscription(Generic[T]):
    """A durable interest in one event."""

    def __init__(
        self, current: Pass, key: object, event: str | EventType[T], interest: Interest
    ) -> None:
        self._pass = current
        self._type = event if isinstance(event, EventType) else None
        self._interest = interest
        self._event: Event[T] | None = None
        self.key, record = current.enter(key, Kind.EVENT)
        if record is None or record.scanning:
            self._open(record or current.draft(self.key, Kind.EVENT, StepStatus.WAITING))

    def __repr__(self) -> str:
        return f"<Subscription {self.key!r} to {self._interest.event!r}>"

    def wait(self, timeout: Timeout = None) -> Event[T]:
        """Give the event, or raise `WaitTimeoutError`: the same outcome at every call."""
        return self._wait(parse_timeout(timeout))

    def _open(self, record: Record) -> None:
        current = self._pass
        current.go_live()
        current.keep(current.call(current.store.subscribe, record, self._interest))

    def _wait(self, timeout: Deadline | None) -> Event[T]:
        current = self._pass
        current.check_caller()
        while self._event is None:
            record = settle(current, current.history[self.key], timeout)
            if record.status == StepStatus.TIMED_OUT:
                raise WaitTimeoutError(
                    f"The wait {self.key!r} for event {self._interest.event!r} timed out. Catch "
                    "WaitTimeoutError to handle that, or allow a longer timeout.",
                    key=self.key,
                    event=self._interest.event,
                )
            try:
                self._event = self._read(record)
            except EventValidationError as invalid:
                current.go_live()
                self._open(current.call(current.store.reject, record, str(invalid)))
        return self._event

    def _read(self, record: Record) -> Event[T]:
        text = record.result or "null"
        payload = read_payload(self._type, text) if self._type else codec.decode(text, plain=True)
        sent_at = to_datetime(record.sent_at or 0)
        return Event(self._interest.event, payload, record.event_id or "", sent_at)
