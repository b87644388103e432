"""Which recorded keys unchanged code comes to. After a retry, it may rightly go another way."""

from __future__ import annotations

import math

from celery_durable.core.engine.replay import Pass
from celery_durable.core.engine.tries import notes_of
from celery_durable.core.keys import SEPARATOR
from celery_durable.core.records import CARRIED, Record
from celery_durable.core.states import Kind, Status, StepStatus


def of_this_try(current: Pass) -> list[Record]:
    """Replay must come to each."""
    begins_after = _end_of_earlier_tries(current)
    return [record for record in _own_keys(current) if record.position > begins_after]


def of_the_last_try(current: Pass) -> list[Record]:
    """Those before the failure that a retry has cleared. A replay of that try meets no new key
    among them, but it need not come to each: some may be from a try before it.
    """
    notes, keys = notes_of(current), _own_keys(current)
    if notes.had_other_arguments:  # They are gone, so that try cannot be replayed.
        return []
    cleared = (r.position for r in keys if r.spent and r.kind in (Kind.STEP, Kind.TRANSACTION))
    parted_at = notes.failed_at or min(cleared, default=math.inf)
    # A child has the position of its start. Until it has ended again, replay stops at its wait.
    if any(_is_running_again(record) for record in keys if record.position == parted_at):
        parted_at = math.inf
    last = min(parted_at, _end_of_earlier_tries(current))
    return [record for record in keys if record.position <= last]


def is_certain(current: Pass, record: Record) -> bool:
    """For a key of the last try: whether unchanged code comes to it when that is replayed."""
    notes = notes_of(current)
    is_only_try = notes.ended == 1 and notes.retries is not None
    return is_only_try and record.position <= (notes.failed_at or math.inf)


def retries_of_the_last_try(current: Pass) -> int:
    noted = notes_of(current).retries
    return max(current.claim.retries - 1, 0) if noted is None else noted


def _own_keys(current: Pass) -> list[Record]:
    """Not `patched`, which is meant to be removed, nor a handle that is only carried over."""
    return [
        record
        for record in current.history
        if SEPARATOR not in record.key and record.kind != Kind.PATCH and record.position != CARRIED
    ]


def _end_of_earlier_tries(current: Pass) -> float:
    notes, claim = notes_of(current), current.claim
    is_first_try = notes.ended == 1 and not (claim.retries or claim.restarts)
    if is_first_try and claim.ending == Status.FAILED:  # It is noted as ended, but is still this.
        return 0
    # `from_step` keeps keys of earlier tries, and no note of where they end.
    is_from_step = notes.ended and not notes.reached and claim.restarts and claim.generation
    return math.inf if is_from_step else notes.reached


def _is_running_again(record: Record) -> bool:
    return record.kind == Kind.CHILD and bool(record.spent or record.status == StepStatus.WAITING)
