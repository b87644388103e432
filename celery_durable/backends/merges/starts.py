"""Storing a start that merges, and giving a retried execution its value back."""

from __future__ import annotations

import json
from typing import NamedTuple

import sqlalchemy as sa

from celery_durable.backends.db.database import Database, Tx, autocommit, transaction
from celery_durable.backends.db.sql import Row, arg
from celery_durable.backends.events.log import identity_of, insert_event
from celery_durable.backends.executions.repeats import ORIGINAL, check_is_same
from celery_durable.backends.merges import batches, slots
from celery_durable.backends.merges.mail import mail_of
from celery_durable.backends.merges.rules import merge_into, watch
from celery_durable.backends.merges.tidying import enter
from celery_durable.backends.schema import events
from celery_durable.core.events import RESERVED_PREFIX
from celery_durable.core.merging import Merge
from celery_durable.core.records import Envelope, Start
from celery_durable.errors import UsageError


def store_call(db: Database, new: Start, *, hint: bool = True) -> str:
    """For a start whose id is new. Gives the execution that has taken it."""
    merge = Merge.load(new.merge)
    may_join = merge.kind == "unique" and not merge.replace
    joined = may_join and db.work(lambda tx: slots.join(tx, merge), atomic=False)
    return joined or _merge_call(db, new, merge, hint)


@transaction
def _merge_call(tx: Tx, new: Start, merge: Merge, hint: bool) -> str:
    """Locks the slot, then its holder."""
    takers: list[str] = tx.first_seen("takers", [])
    slot = enter(tx, merge.digest)
    # An earlier attempt may have been committed, and its reply lost.
    taker = next((each for each in takers if has_taken(tx, each, new, merge)), None)
    if taker is None:
        takers.append(taker := merge_into(tx, slot, new, hint=hint))
    slots.save(tx, slot)
    return taker


_ARGUMENTS = slots.STATE.add_columns(slots.E.arguments)


def has_taken(tx: Tx, execution_id: str, new: Start, merge: Merge) -> bool:
    row = tx.run(_ARGUMENTS, id=execution_id).first()
    if row is None or row.id == new.id or merge.kind == "unique":
        return row is not None
    if merge.kind == "batch":
        return batches.has_taken(tx, row.id, new.id)
    return bool(row.arguments == new.arguments and not row.has_not_begun)


#: An event that no wait takes. It notes which execution took a message, in case that comes again.
MERGED = f"{RESERVED_PREFIX}merged"
_TAKER = sa.select(events.c.payload).where(events.c.identity == arg("identity"))


@transaction
def store_message(tx: Tx, new: Start, expires_at: int | None) -> str | None:
    """For a bare message. Locks the slot, then its holder.

    Gives the execution that took it, or None if it has expired, and so must change none.
    """
    slot = enter(tx, Merge.load(new.merge).digest)
    note = Envelope(new.id, MERGED, "", None, new.id, checked=True)
    if original := tx.run(ORIGINAL, id=new.id).first():
        check_is_same(tx.db, new, original)
        taker = new.id
    elif noted := tx.run(_TAKER, identity=identity_of(note)).scalar():
        taker = json.loads(noted)
    elif expires_at is not None and expires_at < slot.now:
        taker = None
    elif (taker := merge_into(tx, slot, new, hint=False)) != new.id:
        seq = insert_event(tx, note._replace(payload=json.dumps(taker))).seq
        tx.post_commit.events.append(seq)
    slots.save(tx, slot)
    return taker


@autocommit
def read_slot(tx: Tx, merge: Merge) -> Row | None:
    return tx.run(slots.READ, digest=merge.digest).first()


def take_value_back(tx: Tx, execution: Row) -> None:
    """For `executions.retry`, which has locked the execution. Locks the slot."""
    merge = Merge.load(execution.merge)
    if merge.kind != "unique":
        return
    # Both are looked at before the lock too, which a refusal would leave a caller holding.
    check_value_is_free(tx, execution, merge)
    slot = slots.lock(tx, merge.digest)
    _refuse_if_taken(tx, execution, merge, slot)
    began = slot.opened_at if slot.execution_id == execution.id else slot.now
    slot.point_at(execution.id, opened_at=began)
    slots.save(tx, slot)
    watch(tx, execution.id, merge.digest)


def check_value_is_free(tx: Tx, execution: Row, merge: Merge) -> None:
    _refuse_if_taken(tx, execution, merge, slots.committed(tx, slots.READ, digest=merge.digest))


def _refuse_if_taken(tx: Tx, execution: Row, merge: Merge, slot: slots.Slot | Row | None) -> None:
    refusal = f"The execution {execution.id!r} cannot be retried"
    if merge.has_stale_copies:
        raise UsageError(f"{refusal}: {STALE_COPIES}.")
    if (rival := _rival(tx, execution.id, merge, slot)) is None:
        return
    fix = "Wait for its end, or cancel it" if rival.is_live else "Wait until within= has passed"
    instead = (
        " To give that one the events that this one left unread, use `celery durable pass-on` or "
        "executions.pass_on(id)."
    )
    raise UsageError(
        f"{refusal}: {execution.task} is Unique, and {rival.id!r} is now the execution for its "
        f"value. {fix}, and then retry.{instead if mail_of(tx, execution.id).unread else ''}"
    )


STALE_COPIES = "its events were passed on, and it would read them a second time"


class Rival(NamedTuple):
    """The execution that has the value, and so keeps another from being retried."""

    id: str
    #: If not, it has completed, and keeps the value for the rest of its `within`.
    is_live: bool


@autocommit
def read_rival(tx: Tx, execution_id: str, merge: Merge) -> Rival | None:
    return _rival(tx, execution_id, merge, tx.run(slots.READ, digest=merge.digest).first())


def _rival(tx: Tx, execution_id: str, merge: Merge, slot: slots.Slot | Row | None) -> Rival | None:
    for other in (slot.execution_id, slot.predecessor_id) if slot else ():
        if slot is None or other is None or other == execution_id:
            continue
        state = slots.state_of(tx, other)
        is_live = state is not None and state.ended_at is None
        if is_live or (other == slot.execution_id and slots.is_joined(merge, slot, state)):
            return Rival(other, is_live)
    return None
