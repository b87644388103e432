"""Writing and reading what is recorded under an execution's keys."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any

import sqlalchemy as sa

from celery_durable.backends.db.database import Database, Tx, transaction
from celery_durable.backends.db.sql import NOW, PerDialect, Row, arg, args, word
from celery_durable.backends.db.steps import StepTransaction, savepoint
from celery_durable.backends.dialects import Dialect
from celery_durable.backends.events.log import empty_outbox, insert_event
from celery_durable.backends.executions.claims import HELD, BehindClaim, lock_claim, retry_on_outage
from celery_durable.backends.executions.fences import put_up_fence
from celery_durable.backends.executions.labels import save_with_checkpoint
from celery_durable.backends.schema import executions, steps, subscriptions
from celery_durable.core.keys import child_key, split
from celery_durable.core.records import Claim, Envelope, Record, Resume
from celery_durable.core.states import Kind, StepStatus

S = steps.c

THIS_STEP = sa.and_(S.execution_id == arg("id"), S.key == arg("key"))
RECORD = sa.select(*(S[name] for name in Record._fields))
THIS_RECORD = RECORD.where(THIS_STEP)

_FIXED = ("key", "kind", "position")
_CHANGING = ("status", "result", "error", "attempts", "deadline", "undoable", "duration")
_VALUES = {
    "execution_id": arg("id", S.execution_id.type),
    **args(steps, *_FIXED, *_CHANGING),
    "created_at": NOW,
    "updated_at": NOW,
}
_WRITE = PerDialect(
    lambda dialect: dialect.or_update(
        dialect.insert(steps).values(_VALUES), *_CHANGING, "updated_at"
    )
)


def _write_behind(held: sa.CTE, dialect: Dialect) -> sa.Executable:
    """One that was given up on may still reach the server, after a later one of the same claim."""
    insert = dialect.insert(steps).from_select(
        list(_VALUES), sa.select(*_VALUES.values()).select_from(held)
    )
    new = insert.excluded
    is_as_far = sa.or_(
        S.status == word(StepStatus.RETRYING), new.status != word(StepStatus.RETRYING)
    )
    written = insert.on_conflict_do_update(
        index_elements=list(steps.primary_key),
        set_={name: new[name] for name in (*_CHANGING, "updated_at")},
        where=sa.or_(S.attempts < new.attempts, sa.and_(S.attempts == new.attempts, is_as_far)),
    )
    return sa.select(held).add_cte(written.cte("written"))


_CHECKED_WRITE = BehindClaim(_write_behind)


def _fields(record: Record) -> dict[str, Any]:
    return {name: getattr(record, name) for name in _FIXED + _CHANGING}


def write_record(tx: Tx, execution_id: str, record: Record) -> None:
    """The caller has locked the execution."""
    tx.run(_WRITE, id=execution_id, **_fields(record))


def read_record(tx: Tx, execution_id: str, key: str) -> Record | None:
    row = tx.run(THIS_RECORD, id=execution_id, key=key).first()
    return None if row is None else Record(*row)


@retry_on_outage
def record(db: Database, claim: Claim, record: Record) -> None:
    """Locks the execution. On PostgreSQL, checking the claim and writing are one statement."""

    def in_one_statement(tx: Tx) -> None:
        _CHECKED_WRITE.run(tx, claim, **_fields(record))

    def in_two_statements(tx: Tx) -> None:
        lock_claim(tx, claim)
        write_record(tx, claim.id, record)

    # Nothing would tell a late write that opens a wait again from a timely one.
    is_one = db.dialect.writable_ctes and record.status != StepStatus.WAITING
    under_claim = in_one_statement if is_one else in_two_statements
    step = db.outer_transaction()
    if isinstance(step, StepTransaction):
        step.begin_checkpoint()
        db.work(lambda tx: _record_in_step(tx, step, claim, record, under_claim))
        if step.labels:
            save_with_checkpoint(db, claim, step)
    else:
        db.work(under_claim, atomic=not is_one)


def _record_in_step(
    tx: Tx, step: StepTransaction, claim: Claim, record: Record, under_claim: Callable[[Tx], None]
) -> None:
    """Above READ COMMITTED, an execution that has changed since the step began cannot be locked.

    The claim is then checked at the commit, on a connection of our own.
    """
    if not step.has_snapshot():
        under_claim(tx)
        return
    # That connection may find all of a pooler's sessions taken by steps, or wait for this one.
    if step.is_pooled() or claim.id in step.locked:
        try:
            with savepoint(tx):
                under_claim(tx)
            return
        except sa.exc.DBAPIError as error:
            if tx.db.diagnose(error).fault != "contention":
                raise
    write_record(tx, claim.id, record)
    put_up_fence(tx, claim.id)
    step.unchecked = claim, record.key


def record_unchecked(tx: Tx, claim: Claim, record: Record) -> None:
    """Like `record`, with no reply to wait for. The caller finds out whether the claim held."""
    if tx.db.dialect.writable_ctes:
        held = {"id": claim.id, "token": claim.token, "lease": tx.db.lease}
        tx.run(_CHECKED_WRITE.renewing, **held, **_fields(record))
    else:
        lock_claim(tx, claim)
        write_record(tx, claim.id, record)


_CLEAR = (
    steps.update()
    .where(THIS_STEP, S.status == word(StepStatus.FAILED))
    .values(status=word(StepStatus.RETRYING), deadline=None, spent=S.attempts, updated_at=NOW)
    .values(handed=None)
)
_UNFINISHED_CHILD = sa.and_(
    S.kind == word(Kind.CHILD), S.status.in_([word(StepStatus.FAILED), word(StepStatus.WAITING)])
)
_RESUME = (
    steps.update()
    .where(THIS_STEP, sa.or_(_UNFINISHED_CHILD, S.kind == word(Kind.MAP)))
    .values(**args(steps, "spent", "filled"), handed=None)
)
_LAST_POSITION = sa.select(sa.func.max(S.position)).where(S.execution_id == arg("id"))


def clear_failures(tx: Tx, execution_id: str, keys: Collection[str], resume: Resume) -> None:
    """Let these steps and children run again. The caller has locked the execution."""
    children = {key: split(key)[0] for key in keys if key == child_key(split(key)[0])}
    tx.run_each(_CLEAR, ({"id": execution_id, "key": key} for key in keys if key not in children))
    if children:
        last = tx.run(_LAST_POSITION, id=execution_id).scalar() or 0
        mark = {"id": execution_id, "spent": resume.value, "filled": last}
        tx.run_each(_RESUME, ({**mark, "key": key} for key in children.values()))


_PIN = steps.update().where(THIS_STEP).values(args(steps, "seen"))
_PIN_ARGUMENTS = executions.update().where(HELD).values(args(executions, "seen"))


@retry_on_outage
@transaction
def pin(tx: Tx, claim: Claim, seen: Mapping[str | None, str]) -> None:
    """Locks the execution."""
    lock_claim(tx, claim, checkpoint=False)
    pins = ({"id": claim.id, "key": key, "seen": text} for key, text in seen.items() if key)
    tx.run_each(_PIN, pins)
    if None in seen:
        tx.run(_PIN_ARGUMENTS, id=claim.id, token=claim.token, seen=seen[None])
        claim.seen = seen[None]


_NOTE_ORDER = steps.update().where(THIS_STEP).values(args(steps, "handed"))


@retry_on_outage
@transaction
def note_order(tx: Tx, claim: Claim, handed: Mapping[str, int]) -> None:
    """Locks the execution."""
    lock_claim(tx, claim, checkpoint=False)
    rows = ({"id": claim.id, "key": key, "handed": number} for key, number in handed.items())
    tx.run_each(_NOTE_ORDER, rows)


UNSUBSCRIBE = subscriptions.delete().where(
    subscriptions.c.execution_id == arg("id"), subscriptions.c.key == arg("key")
)
_FORGET = steps.delete().where(THIS_STEP)


def forget(tx: Tx, execution_id: str, records: Iterable[Row]) -> None:
    dropped = [({"id": execution_id, "key": row.key}, row.status) for row in records]
    tx.run_each(_FORGET, (key for key, _ in dropped))
    tx.run_each(UNSUBSCRIBE, (key for key, status in dropped if status == StepStatus.WAITING))


@retry_on_outage
@transaction
def record_and_send(tx: Tx, claim: Claim, record: Record, envelope: Envelope) -> None:
    """Locks the execution. The sender is inside this call until the commit, so needs no outbox."""
    lock_claim(tx, claim)
    empty_outbox(tx)
    write_record(tx, claim.id, record)
    tx.post_commit.events.append(insert_event(tx, envelope).seq)
