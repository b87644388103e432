"""After a retry of a map's parent: which children run again, and how the others have ended."""

from __future__ import annotations

import json
from collections.abc import Sequence

import sqlalchemy as sa

from celery_durable.backends.db.database import Tx, transaction
from celery_durable.backends.db.sql import NOW, Row, arg, args, word
from celery_durable.backends.executions.checkpoints import THIS_STEP
from celery_durable.backends.executions.claims import lock_claim
from celery_durable.backends.executions.endings import LOCK_CHILD, not_found, with_its_parent
from celery_durable.backends.executions.lookups import THESE_STEPS
from celery_durable.backends.executions.maps.siblings import for_a_sibling
from celery_durable.backends.executions.obstacles import must_stay
from celery_durable.backends.executions.retries import PASS_OVER, UNTAKEN_ENDS
from celery_durable.backends.executions.undone_children import restart_child
from celery_durable.backends.schema import events, executions, steps
from celery_durable.core.events import child_event
from celery_durable.core.interrupts import Unwind
from celery_durable.core.keys import split
from celery_durable.core.records import Claim, Resume
from celery_durable.core.states import ENDED, Status, StepStatus
from celery_durable.errors import ExecutionCancelledError

E, S, V = executions.c, steps.c, events.c

_BEGUN = sa.select(S.key, S.status, S.spent, S.child_id).where(THESE_STEPS)
_SET = (
    steps.update()
    .where(THIS_STEP)
    .values(**args(steps, "status", "spent", "result", "error"), scanning=False, updated_at=NOW)
)
_RESULT = sa.select(E.result).where(E.id == arg("id"))
_PAYLOAD = sa.select(V.payload).where(V.seq == arg("seq"))
_UNMARK = steps.update().where(THIS_STEP, S.status == word(StepStatus.FAILED)).values(spent=0)


@transaction
def review(tx: Tx, claim: Claim, keys: Sequence[str], resume: Resume) -> None:
    """Locks the parent, then the children. Puts in line again those that are to run again."""
    lock_claim(tx, claim)
    if claim.ending:
        raise Unwind
    for member in sorted(tx.run(_BEGUN, id=claim.id, keys=list(keys))):
        if member.child_id and member.status != StepStatus.COMPLETED:
            child = tx.run(LOCK_CHILD, id=member.child_id, parent=claim.id).first()
            mark = mark_for(tx, claim.id, member, child, resume)
            _follow(
                tx, claim.id, member, child, 0 if mark and child and must_stay(tx, child) else mark
            )


def mark_for(tx: Tx, parent_id: str, member: Row, child: Row | None, resume: Resume) -> int:
    """`resume` is NONE if the retry is not for a failure of this map."""
    values = tx.db.values
    if child is None or child.ending is None:
        return Resume.NONE.value
    if child.ending == Status.FAILED:
        is_stopped = values.is_mismatch(child.error, child.id)
        return max(int(member.spent), resume.value, Resume.FAILED.value if is_stopped else 0)
    error = values.load_failure(child.error)
    ours = (with_its_parent(parent_id), for_a_sibling(split(member.key)[0]))
    is_by_us = isinstance(error, ExecutionCancelledError) and error.reason in ours
    # Its own children were cancelled with it, and only this mark resumes those.
    is_wanted = is_by_us or Resume.FAILED_OR_CANCELLED in (resume, member.spent)
    return (Resume.FAILED_OR_CANCELLED if is_wanted else Resume.NONE).value


def run_again(tx: Tx, parent_id: str, member: Row) -> StepStatus:
    """Its turn has come. Locks the child, which may have been retried by hand meanwhile."""
    this = {"id": member.child_id, "parent": parent_id}
    child = tx.run(LOCK_CHILD, **this).first()
    if child is not None and child.ending and child.status in ENDED:
        if must_stay(tx, child):
            return _follow(tx, parent_id, member, child, 0)
        restart_child(tx, child, Resume(member.spent))
        child = tx.run(LOCK_CHILD, **this).one()
    return _follow(tx, parent_id, member, child, member.spent if child and child.ending else 0)


def _follow(tx: Tx, parent_id: str, member: Row, child: Row | None, mark: int) -> StepStatus:
    """Make a member say what its child's row says. No end that was sent so far will settle it."""
    this = {"id": parent_id, "key": member.key}
    ends = tx.run(UNTAKEN_ENDS, id=parent_id, event=child_event(member.child_id)).all()
    tx.run_each(PASS_OVER, ({**this, "seq": end.seq} for end in ends))
    result = error = None
    if child is None and ends:  # It was pruned, but its last end is still here.
        end = json.loads(tx.run(_PAYLOAD, seq=max(ends).seq).scalar_one())
        result, error = end["result"], end["error"]
    elif child is None and member.status == StepStatus.FAILED:
        tx.run(_UNMARK, **this)
        return StepStatus.FAILED
    elif child is None:
        error = tx.db.values.dump_failure(not_found(tx, member.child_id))
    elif child.status == Status.COMPLETED:
        result = tx.run(_RESULT, id=child.id).scalar_one()
    elif child.status in ENDED:
        error = child.error
    status = StepStatus.COMPLETED if result else StepStatus.FAILED if error else StepStatus.WAITING
    tx.run(_SET, **this, status=status, spent=mark, result=result, error=error)
    return status
