"""Deciding that an execution is cancelled or fails, ending it, and noting that Celery was told."""

from __future__ import annotations

import json
from collections.abc import Callable, Collection, Sequence
from typing import Literal

import sqlalchemy as sa

from celery_durable.backends.db.database import Database, Tx, autocommit, transaction
from celery_durable.backends.db.row_locks import without_gap_locks
from celery_durable.backends.db.sealed import if_readable
from celery_durable.backends.db.sql import Row, arg, args, later, word
from celery_durable.backends.db.steps import StepTransaction
from celery_durable.backends.executions import scheduling
from celery_durable.backends.executions.checkpoints import forget
from celery_durable.backends.executions.claims import HELD, lock_claim, retry_on_outage
from celery_durable.backends.schema import executions, steps
from celery_durable.core.cancels import cancelled_error
from celery_durable.core.records import UNSAVED, Claim
from celery_durable.core.states import ENDED, Kind, Status, StepStatus
from celery_durable.core.unread import Unread
from celery_durable.errors import ExecutionNotFoundError

E, S = executions.c, steps.c

_THIS = E.id == arg("id")
#: What a cancel or a retry goes by.
STANDING = sa.select(
    *(E.id, E.seq, E.task, E.status, E.ending, E.error, E.claim, E.blamed, E.merge),
    if_readable(E.route),
    *(E.restarts, E.parent_id, E.limited, E.emitted, E.tries.is_not(None).label("has_notes")),
    E.recoveries,
).where(_THIS)
_LOCK = STANDING.with_for_update()
LOCK_CHILD = _LOCK.where(E.parent_id == arg("parent"))
_HAS_UNDOS = (
    sa.select(S.key).where(S.execution_id == arg("id"), S.undoable, S.result.is_not(None)).limit(1)
)
# A step whose record the store refused may have an undo too. Only a pass can tell.
_TRIES = sa.select(E.tries).where(_THIS)
FAILED_UNDOS = sa.select(S.key).where(
    S.execution_id == arg("id"), S.kind == word(Kind.UNDO), S.status == word(StepStatus.FAILED)
)
_FAILED_UNDOS = FAILED_UNDOS.add_columns(S.status, S.error)
# Ended ones too, whose own children may still be live. An older one is a namesake's child.
_CHILDREN = sa.select(E.id).where(E.parent_id == arg("id"), E.seq > arg("seq"))
REOPEN = (
    executions.update()
    .where(_THIS)
    .values(
        **dict.fromkeys(("ending", "error", "claim", "ended_at")),
        status=word(Status.PENDING),
        recoveries=0,
        restarts=E.restarts + 1,
    )
)
_FLAG = (
    executions.update()
    .where(_THIS)
    .values(ending=word(Status.CANCELLED), version=E.version + 1, **args(executions, "error"))
    .values(recoveries=0)  # Deaths so far must not count against its undos.
)
_NOTE_CANCEL = executions.update().where(_THIS).values(args(executions, "error"))


def lock_execution(tx: Tx, execution_id: str) -> Row:
    row = tx.run(_LOCK, id=execution_id).first()
    if row is None:
        raise not_found(tx, execution_id)
    return row


@transaction
def cancel_execution(tx: Tx, execution_id: str, reason: str | None) -> Status | None:
    """Locks the execution, then its descendants. Gives its new status, or None if it had ended."""
    tx = without_gap_locks(tx)
    row = lock_execution(tx, execution_id)
    is_live = row.status not in ENDED or held_undos(tx, row) is not None
    was_live = tx.first_seen("live", is_live)
    # An earlier attempt may have cancelled it, and the reply to that commit have been lost.
    was_reopened = row.restarts != tx.first_seen("restarts", row.restarts)
    if is_live and not (was_reopened and row.ending == Status.CANCELLED):
        return cancel_tree(tx, execution_id, reason)
    return Status(row.status) if was_live and row.ending == Status.CANCELLED else None


def cancel_tree(tx: Tx, execution_id: str, reason: str | None) -> Status:
    parents = [lock_execution(tx, execution_id)]
    status = _cancel(tx, parents[0], reason)
    while parents:
        parent = parents.pop()
        for child_id in sorted(tx.run(_CHILDREN, id=parent.id, seq=parent.seq).scalars()):
            if child := tx.run(LOCK_CHILD, id=child_id, parent=parent.id).first():  # Or pruned.
                parents.append(child)
                _cancel(tx, child, with_its_parent(parent.id))
    return status


def with_its_parent(parent_id: str) -> str:
    """The reason for a child's cancel. It is stored, and a retry of the parent looks for it."""
    return f"its parent {parent_id!r} was cancelled"


def held_undos(tx: Tx, row: Row) -> list[Row] | None:
    """For an execution that has ended: None, unless a deploy has kept its undos from running."""
    if row.status == Status.COMPLETED:
        return None
    is_mismatch = tx.db.values.is_mismatch
    held = [undo for undo in tx.run(_FAILED_UNDOS, id=row.id) if is_mismatch(undo.error, row.id)]
    return held if held or is_mismatch(row.error, row.id) else None


def flag_cancelled(tx: Tx, live: Sequence[Row], reason: str | None) -> list[str]:
    """Decide how these live executions end, and give their errors. The caller has locked them."""

    def error(row: Row) -> str:
        # It has parked since a death, as for a rate. One that is claimed has a pass to judge that.
        is_in_doubt = bool(row.recoveries) and row.claim is None
        return tx.db.values.dump_failure(cancelled_error(row.id, reason, is_in_doubt=is_in_doubt))

    rows = [{"id": each.id, "error": error(each)} for each in live]
    tx.run_each(_FLAG, rows)
    return [row["error"] for row in rows]


def _cancel(tx: Tx, row: Row, reason: str | None) -> Status:
    if isinstance(step := tx.db.outer_transaction(), StepTransaction):
        step.locked.add(row.id)
    if row.status in ENDED and (held := held_undos(tx, row)) is not None:
        forget(tx, row.id, held)
        tx.run(REOPEN, id=row.id)
        row = lock_execution(tx, row.id)
    if row.ending == Status.FAILED and row.status not in ENDED and row.error:
        # It still ends as failed, so its error is the only place for the reason.
        tx.run(
            _NOTE_CANCEL, id=row.id, error=tx.db.values.with_late_cancel(row.error, reason or "")
        )
    if row.ending or row.status in ENDED:
        return Status(row.status)
    [error] = flag_cancelled(tx, [row], reason)
    if row.claim is not None:
        # The pass keeps its claim, so that the step in flight is recorded and can be undone.
        return Status.RUNNING
    if may_have_undos(tx, row.id, has_notes=row.has_notes):
        scheduling.wake(tx, [row])
        return Status.PENDING
    scheduling.end(tx, [scheduling.End(row, Status.CANCELLED, None, error)])
    return Status.CANCELLED


def may_have_undos(tx: Tx, execution_id: str, *, has_notes: bool) -> bool:
    return bool(
        tx.run(_HAS_UNDOS, id=execution_id).first()
        or (has_notes and f'"{UNSAVED}"' in (tx.run(_TRIES, id=execution_id).scalar() or ""))
    )


_MARK_FAILING = (
    executions.update()
    .where(HELD)
    .values(ending=word(Status.FAILED), **args(executions, "error", "blamed", "tries", "unread"))
)


@retry_on_outage
@transaction
def mark_failing(tx: Tx, claim: Claim, error: str, blamed: Collection[str]) -> None:
    """Locks the execution. It ends only after its undos."""
    lock_claim(tx, claim)
    if not claim.ending:
        keys = json.dumps(sorted(blamed))
        notes = {"tries": claim.tries, "unread": claim.unread}
        tx.run(_MARK_FAILING, id=claim.id, token=claim.token, error=error, blamed=keys, **notes)
        claim.ending, claim.error = Status.FAILED, error


KEEP_TOKENS = executions.update().where(_THIS).values(args(executions, "tokens"))
_AMEND = {"error": _NOTE_CANCEL, "tokens": KEEP_TOKENS}


@retry_on_outage
@transaction
def amend(tx: Tx, claim: Claim, field: Literal["error", "tokens"], text: str) -> None:
    """Locks the execution."""
    lock_claim(tx, claim, checkpoint=False)
    tx.run(_AMEND[field], id=claim.id, **{field: text})
    setattr(claim, field, text)


@retry_on_outage
def finish(
    db: Database,
    claim: Claim,
    status: Status,
    result: str | None,
    subscribed: bool,
    free_permits: Callable[[Tx], None] | None = None,
) -> bool:
    """Locks the execution. One statement, but for a subscription, parent, limit or merge."""
    if claim.merge is not None and status == Status.COMPLETED:
        # A pass that only replayed has written no note, and unread events go by the last one.
        claim.unread = Unread.load(claim.unread)._replace(is_final=True).dump()

    def unit(tx: Tx) -> bool:
        error = claim.error if result is None else None
        # A limit's lock may be what held the last attempt up. It then leaves a note, like a cancel.
        free = None if tx.repeated else free_permits
        end = scheduling.End(claim, status, result, error, subscribed, frees_permits=bool(free))
        [ended] = scheduling.end(tx, [end])
        if not ended:
            lock_claim(tx, claim)  # Raises if the claim is lost, and else learns of the cancel.
        elif free:
            free(tx)
        return ended

    # Whatever else `scheduling.end` writes must commit with the end.
    has_more = subscribed or claim.parent_id is not None or bool(claim.limited or claim.merge)
    finished = db.work(unit, atomic=has_more)
    if finished:
        claim.status, claim.result = status, result
    return finished


_RELEASE = executions.update().where(HELD).values(claim=None)
_REPORTED = _RELEASE.values(run_at=None, due_at=None)
_POSTPONE = _RELEASE.values(
    run_at=later("after"), due_at=later("after"), **args(executions, "canvas")
)


@retry_on_outage
@autocommit
def mark_reported(tx: Tx, claim: Claim) -> None:
    tx.run(_REPORTED, id=claim.id, token=claim.token)


@retry_on_outage
@autocommit
def postpone_report(tx: Tx, claim: Claim, after: int) -> None:
    """Keep what is left of the claim's canvas, to be reported later."""
    tx.run(_POSTPONE, id=claim.id, token=claim.token, after=after, canvas=claim.canvas)


def not_found(tx: Tx, execution_id: str) -> ExecutionNotFoundError:
    return ExecutionNotFoundError(
        f"There is no execution {execution_id!r} in {tx.db.shown_url}. Check the id and the "
        "store; ended executions are removed after durable_retention.",
        execution_id=execution_id,
    )
