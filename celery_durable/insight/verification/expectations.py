"""Which recorded keys unchanged code comes to. After a retry, it may rightly go another way."""

from __future__ import annotations

import dataclasses

from celery_durable.core.engine.replay import Pass
from celery_durable.core.engine.tries import is_own_key, notes_of
from celery_durable.core.records import Claim, Record
from celery_durable.core.states import Kind, Status, StepStatus


def of_this_try(current: Pass) -> list[Record]:
    """Replay must come to each."""
    begins_after = _end_of_earlier_tries(current)
    return [record for record in of_all_tries(current) if record.position > begins_after]


def of_the_last_try(current: Pass) -> list[Record]:
    """Those before its failure. A replay with that try's `retries` must come to each."""
    notes, keys = notes_of(current), of_all_tries(current)
    if notes.course is not None:
        return [r for r in keys if any(low <= r.position <= high for low, high in notes.course)]
    # The first release kept no notes. All its tries went alike as far as the first failure.
    last = min([notes.reached, *(record.position for record in _cleared_steps(current))])
    return [record for record in keys if record.position <= last]


def of_all_tries(current: Pass) -> list[Record]:
    return list(filter(is_own_key, current.history))


def cleared_failures(current: Pass, as_stored: list[Record]) -> frozenset[str] | None:
    """The keys that must fail again for the last try to be replayed to its end, if it can be."""
    claim, notes = current.claim, notes_of(current)
    if claim.ending == Status.FAILED:  # Nothing is cleared yet, but the notes may be older.
        is_mismatch = current.values.is_mismatch(claim.error, claim.id)
        is_the_last = is_noted(current) and notes.retries == claim.retries and not is_mismatch
        return frozenset() if is_the_last else None
    failures = list(filter(_is_yet_to_run_again, as_stored))
    first = notes.failed_at
    if not is_noted(current):
        first = min((record.position for record in _cleared_steps(current)), default=None)
    if notes.course == [] or not any(record.position == first for record in failures):
        return None
    return frozenset(record.key for record in failures)


def _is_yet_to_run_again(record: Record) -> bool:
    """Until then it has its error."""
    if record.kind == Kind.CHILD:
        return record.status == StepStatus.FAILED and bool(record.spent)
    return record.status == StepStatus.RETRYING and 0 < record.spent == record.attempts


def _cleared_steps(current: Pass) -> list[Record]:
    return [r for r in current.history if r.spent and r.kind in (Kind.STEP, Kind.TRANSACTION)]


def is_noted(current: Pass) -> bool:
    """If not, some of `of_the_last_try` may be keys that only a try before it had."""
    return notes_of(current).course is not None


def claim_of_the_last_try(current: Pass) -> Claim:
    claim, notes = current.claim, notes_of(current)
    retries = notes.retries if is_noted(current) else max(claim.retries - 1, 0)
    arguments = notes.arguments or claim.arguments
    return dataclasses.replace(claim, retries=retries, arguments=arguments, parked_on=None)


def _end_of_earlier_tries(current: Pass) -> int:
    notes, claim = notes_of(current), current.claim
    if claim.ending == Status.FAILED and not (claim.retries or claim.restarts):
        # It is noted as ended, but is the only one, unless Celery's `Reject` has cleared a step.
        return notes.reached if any(r.spent and r.attempts for r in current.history) else 0
    return notes.reached or notes.kept_to
