"""The one way to wait: a key is settled by an event, or times out at its deadline."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Any, NoReturn

from celery_durable.core.durations import (
    Deadline,
    Duration,
    parse_deadline,
    parse_duration,
    to_micros,
)
from celery_durable.core.engine.replay import Pass
from celery_durable.core.events import EventType, event_name, require_defined
from celery_durable.core.filters.matcher import Filter
from celery_durable.core.interrupts import Suspend
from celery_durable.core.records import Group, Interest, Park, Record
from celery_durable.core.states import UNSETTLED, Status

Timeout = Duration | datetime | None


def parse_timeout(
    current: Pass, record: Record | None, timeout: Timeout, what: str = "timeout"
) -> Deadline | None:
    """A duration that is worked out from the clock may be negative by the time of a later pass."""
    if timeout is None and what == "timeout":
        return None
    is_fixed = record is not None and (record.deadline or record.status not in UNSETTLED)
    if (is_fixed and not current.claim.is_fresh) or current.claim.ending:
        return None
    if current.claim.passes > 1 and _is_negative(timeout):
        return Deadline(after=0)
    return parse_deadline(timeout, what)


def _is_negative(timeout: Timeout) -> bool:
    seconds = timeout.total_seconds() if isinstance(timeout, timedelta) else timeout
    return isinstance(seconds, (int, float)) and seconds < 0


def parse_interest(
    current: Pass,
    event: str | EventType[Any],
    filter: Mapping[str, Any] | None,
    lookback: Duration | None,
    addressed_only: bool,
) -> Interest:
    name = event_name(event)
    require_defined(name, current.store.policy)
    wanted = Filter.parse(filter)
    back = None if lookback is None else to_micros(parse_duration(lookback, "lookback"))
    return Interest(name, wanted, back, bool(addressed_only), typed=isinstance(event, EventType))


def poll(
    current: Pass, record: Record, timeout: Deadline | None, group: Group | None = None
) -> Record:
    current.reach(record.key)
    if record.status not in UNSETTLED:
        return record
    current.before_new_work()
    if current.branching.has_begun and _needs_no_write(current, record, timeout):
        return record  # The driver asks for news of all its branches at once.
    return current.keep(current.call(current.store.poll, record, timeout, group))


def _needs_no_write(current: Pass, record: Record, timeout: Deadline | None) -> bool:
    if record != current.history.get(record.key):
        return False
    return timeout is None if record.deadline is None else record.deadline > current.claim.now


def park_on(current: Pass, record: Record, group: Group | None = None) -> NoReturn:
    until = None if record.deadline is None else Deadline(at=record.deadline)
    current.stop(Suspend(Park(Status(record.status), record.key, until, group)))


def outcome_or_park(current: Pass, record: Record, timeout: Deadline | None) -> Record:
    """Give the record if it is settled, and else end the pass."""
    record = poll(current, record, timeout)
    if record.status in UNSETTLED:
        park_on(current, record)
    return record
