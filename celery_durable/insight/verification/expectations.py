"""Which recorded keys unchanged code comes to. After a retry, it may rightly go another way."""

from __future__ import annotations

from celery_durable.core.engine.replay import Pass
from celery_durable.core.engine.tries import is_own_key, notes_of
from celery_durable.core.records import Record
from celery_durable.core.states import Kind, Status


def of_this_try(current: Pass) -> list[Record]:
    """Replay must come to each."""
    begins_after = _end_of_earlier_tries(current)
    return [each for each in current.history if is_own_key(each) and each.position > begins_after]


def of_the_last_try(current: Pass) -> list[Record]:
    """Those before its failure. A replay with that try's `retries` must come to each."""
    notes, keys = notes_of(current), list(filter(is_own_key, current.history))
    if notes.course is not None:
        return [r for r in keys if any(low <= r.position <= high for low, high in notes.course)]
    # The first release kept no notes. All its tries went alike as far as the first failure.
    cleared = (r.position for r in keys if r.spent and r.kind in (Kind.STEP, Kind.TRANSACTION))
    last = min([notes.reached, *cleared])
    return [record for record in keys if record.position <= last]


def is_noted(current: Pass) -> bool:
    """If not, some of `of_the_last_try` may be keys that only a try before it had."""
    return notes_of(current).course is not None


def retries_of_the_last_try(current: Pass) -> int:
    return notes_of(current).retries if is_noted(current) else max(current.claim.retries - 1, 0)


def _end_of_earlier_tries(current: Pass) -> int:
    notes, claim = notes_of(current), current.claim
    if claim.ending == Status.FAILED and not (claim.retries or claim.restarts):
        # It is noted as ended, but is the only one, unless Celery's `Reject` has cleared a step.
        return notes.reached if any(r.spent and r.attempts for r in current.history) else 0
    return notes.reached or notes.kept_to
