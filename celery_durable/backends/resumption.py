"""A parent's retry reaches its children: they run again, and it takes their latest ends.

The retry only marks them. Each is resumed when the parent's replay comes to it, after the backoff.
"""

from __future__ import annotations

import sqlalchemy as sa

from celery_durable.backends.db.database import Database, Tx, transaction
from celery_durable.backends.db.sql import NOW, Row, args, word
from celery_durable.backends.executions.checkpoints import THIS_STEP, read_record
from celery_durable.backends.executions.claims import lock_claim, retry_on_outage
from celery_durable.backends.executions.endings import LOCK_CHILD
from celery_durable.backends.executions.obstacles import must_stay
from celery_durable.backends.executions.retries import PASS_OVER, UNTAKEN_ENDS
from celery_durable.backends.executions.scheduling import end_id
from celery_durable.backends.executions.undone_children import restart_child
from celery_durable.backends.schema import steps
from celery_durable.backends.waits.subscriptions import subscribe
from celery_durable.core.interrupts import Unwind
from celery_durable.core.keys import derive
from celery_durable.core.records import Claim, Interest, Record, Resume
from celery_durable.core.states import ENDED, Status, StepStatus

_MARK = steps.update().where(THIS_STEP).values(args(steps, "spent"))
_MARK_FOR_GOOD = steps.update().where(THIS_STEP).values(filled=2**31 - 1)
_MARKED_AT = sa.select(steps.c.filled).where(THIS_STEP)
_REOPEN = _MARK.values(
    **dict.fromkeys(("error", "deadline", "event_seq", "event_id", "sent_at")),
    status=word(StepStatus.WAITING),
    scanning=True,
    updated_at=NOW,
)


@retry_on_outage
def resume_child(
    db: Database, claim: Claim, record: Record, interest: Interest, ahead: int
) -> Record:
    record = _resume(db, claim, record, interest.event, ahead)
    return subscribe(db, claim, record, interest) if record.scanning else record


@transaction
def _resume(tx: Tx, claim: Claim, record: Record, event: str, ahead: int) -> Record:
    """Locks the parent, then the child."""
    lock_claim(tx, claim)
    if claim.ending:
        raise Unwind
    this = {"id": claim.id, "key": record.key}
    record = read_record(tx, claim.id, record.key) or record
    child = tx.run(LOCK_CHILD, id=record.child_id, parent=claim.id).first()
    # An older worker ignores the mark. If one has gone on from the failure, that stands.
    is_handled = (
        record.status == StepStatus.FAILED
        and record.spent
        and ahead > tx.run(_MARKED_AT, **this).scalar_one()
    )
    if child is None or is_handled or record.status not in (StepStatus.WAITING, StepStatus.FAILED):
        tx.run(_MARK, **this, spent=Resume.NONE.value)
        return record._replace(spent=Resume.NONE.value)
    restarts, mark = child.restarts, Resume.NONE.value
    if is_to_run_again(tx, claim.id, record.key, record.spent, child) and not must_stay(tx, child):
        if child.status in ENDED:
            restart_child(tx, child, Resume(record.spent))
            restarts += 1
        else:  # Its undos come first.
            mark = record.spent
            tx.run(_MARK_FOR_GOOD, **this)
    latest = end_id(restarts)
    ends = tx.run(UNTAKEN_ENDS, id=claim.id, event=event).all()
    tx.run_each(PASS_OVER, ({**this, "seq": end.seq} for end in ends if end.event_id != latest))
    is_outdated = record.status == StepStatus.FAILED and record.event_id != latest
    tx.run(_REOPEN if is_outdated else _MARK, **this, spent=mark)
    return read_record(tx, claim.id, record.key) or record


def is_to_run_again(tx: Tx, parent_id: str, key: str, mark: int, child: Row) -> bool:
    if child.ending != Status.CANCELLED:
        return bool(mark and child.ending)
    by_its_parent = read_record(tx, parent_id, derive(key, "cancel")) is not None
    return mark == Resume.FAILED_OR_CANCELLED and not by_its_parent
