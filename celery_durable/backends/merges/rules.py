"""What a start does to its value's holder. The caller has locked the slot, and saves it after."""

from __future__ import annotations

from typing import Any

from celery_durable.backends.db.database import Tx
from celery_durable.backends.db.row_locks import without_gap_locks
from celery_durable.backends.db.sql import Row, arg, args
from celery_durable.backends.executions import scheduling
from celery_durable.backends.executions.endings import cancel_tree
from celery_durable.backends.executions.labels import add_labels, replace_labels
from celery_durable.backends.executions.merge_chores import add_chore
from celery_durable.backends.merges import batches
from celery_durable.backends.merges.slots import HAS_NOT_BEGUN, STATE, Slot, is_joined, state_of
from celery_durable.backends.schema import executions
from celery_durable.core.durations import Deadline
from celery_durable.core.merging import Merge
from celery_durable.core.records import Start
from celery_durable.core.states import Status


def merge_into(tx: Tx, slot: Slot, new: Start, *, hint: bool = True) -> str:
    """Gives the execution that has taken the start: `new.id`, unless it has merged."""
    merge = Merge.load(new.merge)
    if (start := _RULES[merge.kind](tx, slot, new, merge)) is not None:
        start_watched(tx, start, slot.digest, hint=hint)
    assert slot.execution_id is not None
    return slot.execution_id


def start_watched(tx: Tx, start: Start, digest: str, *, hint: bool = True) -> None:
    scheduling.start(tx, [start], hint=hint)
    watch(tx, start.id, digest)


def watch(tx: Tx, execution_id: str, digest: str) -> None:
    """A process of the first release may end it, and leave no chore."""
    add_chore(tx, digest, after=tx.db.redeliver_after, execution_id=execution_id)


def _open(slot: Slot, new: Start, wait: int | None, **fields: Any) -> Start:
    slot.point_at(new.id, opened_at=slot.now, **fields)
    return new._replace(not_before=Deadline(after=wait) if wait else None)


def _unique(tx: Tx, slot: Slot, new: Start, merge: Merge) -> Start | None:
    holder = state_of(tx, slot.execution_id)
    if is_joined(merge, slot, holder):
        if not merge.replace:
            return None
        assert holder is not None
        cancel_tree(without_gap_locks(tx), holder.id, f"it was replaced by {new.id!r}")
        holder = state_of(tx, holder.id)
    predecessor_id = slot.predecessor_id
    if predecessor_id is None and holder is not None and _comes_first(merge, holder):
        predecessor_id = holder.id
        add_chore(tx, slot.digest, execution_id=holder.id)
    when = new.not_before.counted_from(slot.now) if new.not_before else None
    slot.point_at(new.id, opened_at=slot.now, predecessor_id=predecessor_id, not_before=when)
    return new._replace(is_held_back=predecessor_id is not None)


def _comes_first(merge: Merge, holder: Row) -> bool:
    """Whether it has undos to run, or may have unread events that a new one must get first."""
    return holder.ended_at is None or (holder.status == Status.COMPLETED and merge.takes_events)


_LOCK_IF_NOT_BEGUN = STATE.where(HAS_NOT_BEGUN).with_for_update()


def _lock_unless_begun(tx: Tx, slot: Slot) -> Row | None:
    """The lock keeps a claim out until the commit, so its pass sees this start."""
    # It looks first, so that a caller's transaction does not keep a running execution locked.
    if tx.db.in_transaction():
        holder = state_of(tx, slot.execution_id)
        if holder is None or not holder.has_not_begun:
            return None
    elif slot.execution_id is None:
        return None
    return without_gap_locks(tx).run(_LOCK_IF_NOT_BEGUN, id=slot.execution_id).first()


_REPLACED = ("arguments", "route", "canvas")
_REPLACE = (
    executions.update().where(executions.c.id == arg("id")).values(args(executions, *_REPLACED))
)


def _debounce(tx: Tx, slot: Slot, new: Start, merge: Merge) -> Start | None:
    holder = _lock_unless_begun(tx, slot)
    if holder is None:
        return _open(slot, new, merge.period)
    tx = without_gap_locks(tx)
    tx.run(_REPLACE, id=holder.id, **{name: getattr(new, name) for name in _REPLACED})
    replace_labels(tx, holder.seq, new.labels)
    until = slot.now + merge.period
    if merge.max_wait is not None:
        until = min(until, (slot.opened_at or 0) + merge.max_wait)
    if until <= slot.now:
        _hurry(tx, slot, holder)
    else:
        scheduling.delay(tx, [holder], Deadline(at=until))
    return None


def _batch(tx: Tx, slot: Slot, new: Start, merge: Merge) -> Start | None:
    item = tx.db.values.in_batch(new.arguments)
    size = slot.size + len(f",{item}".encode())
    holder = _lock_unless_begun(tx, slot) if slot.item_count < merge.size else None
    if holder is not None and size > tx.db.policy.max_value_bytes:
        _close(tx, slot, holder, new)
        holder = None
    if holder is None:
        wait = merge.max_wait if merge.size > 1 else None
        return _open(slot, new, wait, item_count=1, size=len(new.arguments.encode()))
    batches.add_item(tx, holder.id, slot.item_count, new.id, item)
    add_labels(tx, holder.seq, new.labels)
    slot.item_count, slot.size = slot.item_count + 1, size
    if slot.item_count >= merge.size:
        _close(tx, slot, holder, new)
    elif (slot.opened_at or 0) + (merge.max_wait or 0) <= slot.now:
        _hurry(without_gap_locks(tx), slot, holder)
    return None


def _close(tx: Tx, slot: Slot, holder: Row, new: Start) -> None:
    if not tx.db.in_transaction():  # A caller's may see too little. The pass gathers what is left.
        batches.gather(tx, holder.id)
    if new.demands and not holder.limited:  # Now, or the next batch could get there first.
        scheduling.get_in_line(without_gap_locks(tx), holder, new.demands)
    else:
        _hurry(without_gap_locks(tx), slot, holder)


def _hurry(tx: Tx, slot: Slot, holder: Row) -> None:
    """One with no timer is in line for its limit."""
    if holder.run_at is not None and holder.run_at > slot.now:
        scheduling.wake(tx, [holder])


_RULES = {"unique": _unique, "debounce": _debounce, "batch": _batch}
