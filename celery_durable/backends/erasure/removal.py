"""Removing every row of ended executions.

Each goes whole, in one transaction: with only some of its steps gone, a retry would run those
again. Children go before their parents, so an erasure that is cut short finds the rest next time.
Nothing here waits for a lock on an execution, event or slot, so it takes them in any order.
"""

from __future__ import annotations

import uuid
from collections.abc import Mapping, Sequence

import sqlalchemy as sa

from celery_durable.backends.db.database import Tx, transaction
from celery_durable.backends.db.sql import Query, Row, arg, chunks, many, word
from celery_durable.backends.erasure.families import LOOSE_ENDS
from celery_durable.backends.erasure.tombstones import ANY_ARGUMENTS, leave_tombstone
from celery_durable.backends.erasure.traces import ADDRESSED, Traces
from celery_durable.backends.events.shelves import set_aside_for
from celery_durable.backends.executions.labels import DELETE_LABELS
from celery_durable.backends.executions.scheduling import end_id
from celery_durable.backends.merges import slots
from celery_durable.backends.retention.rounds import has_any, lock, locking
from celery_durable.backends.retention.sent import delete_events
from celery_durable.backends.schema import (
    events,
    executions,
    gates,
    matches,
    merge_chores,
    metadata,
    outbox,
    shelves,
    steps,
)
from celery_durable.core.events import child_event
from celery_durable.core.merging import Merge
from celery_durable.core.states import KEPT, EventStatus, Status, StepStatus

E, S, V, M, G, C = executions.c, steps.c, events.c, matches.c, gates.c, merge_chores.c


class InUseError(Exception):
    """An execution has changed since it was read, or a row of it is locked. Nothing is removed."""

    def __init__(self, execution_id: str) -> None:
        self.execution_id = execution_id


# One at a time: for a list, MySQL may scan the table, and then waits for every row that is locked.
_DELETE_OWN_ROWS = [
    table.delete().where(table.c.execution_id == arg("id"))
    for table in metadata.sorted_tables
    if table.primary_key.columns.keys()[0] == "execution_id"
]
_DELETE_EXECUTION = executions.delete().where(E.id == arg("id"))
_QUEUED = sa.select(outbox.c.seq).where(outbox.c.addressee.in_(many("ids")))
_DELETE_QUEUED = outbox.delete().where(outbox.c.seq == arg("seq"))
_LOOSE = sa.select(E.id).where(E.id.in_(many("ids")), sa.or_(*(it.element for it in LOOSE_ENDS)))
_ADDRESSEES = sa.select(V.seq, V.addressee).where(V.seq.in_(many("seqs")))
_LOCK_EVENTS, _LOCK_QUEUED = locking(V.seq), locking(outbox.c.seq)


@transaction
def remove_executions(
    tx: Tx, root: Row, batch: Sequence[Row], traces: Mapping[str, Traces]
) -> tuple[list[Row], int]:
    """Locks them and their root, then their events, slots and gates.

    Gives the events that were addressed to them, and the highest number of any that it removed.
    """
    ids = [row.id for row in batch]
    _lock_unchanged(tx, [root, *batch])
    queued = tx.run(_QUEUED, ids=ids).scalars().all()
    addressed = list(tx.run(ADDRESSED, ids=ids))
    # After those reads: mail that is owed to a successor is committed together with its chore.
    for execution_id in tx.run(_LOOSE, ids=ids).scalars():
        raise InUseError(execution_id)
    notes = (seq for each in ids for seq in traces[each].notes)
    seqs = sorted({*(event.seq for event in addressed), *notes, *_ends_to_remove(tx, batch)})
    _lock_all(tx, _LOCK_EVENTS, seqs, root)
    _lock_all(tx, _LOCK_QUEUED, queued, root)
    for row in batch:
        if row.merge is not None:
            _leave_slot(tx, row)
        if row.is_bare:
            leave_tombstone(tx, row.id, row.fingerprint)
        for start_id in traces[row.id].notes.values():
            leave_tombstone(tx, start_id, ANY_ARGUMENTS)
    delete_events(tx, seqs, seqs)
    tx.run_each(_DELETE_QUEUED, ({"seq": seq} for seq in queued))
    _remove_traces(tx, ids, traces)
    tx.run_each(DELETE_LABELS, ({"seq": row.seq} for row in batch))
    for delete in (*_DELETE_OWN_ROWS, _DELETE_EXECUTION):
        tx.run_each(delete, ({"id": each} for each in ids))
    return addressed, max(seqs, default=0)


@transaction
def remove_spent_events(tx: Tx, owner: Row, seqs: Sequence[int]) -> None:
    """Ahead of an execution that has too many for one transaction. Locks it, then them."""
    _lock_unchanged(tx, [owner])
    _lock_all(tx, _LOCK_EVENTS, seqs, owner)
    found = (row for part in chunks(seqs) for row in tx.run(_ADDRESSEES, seqs=part))
    own = [row.seq for row in found if row.addressee == owner.id]  # Else passed on meanwhile.
    delete_events(tx, own, own)


_LOCK = locking(E.seq).add_columns(E.id, E.created_at, E.restarts, E.passes)


def _lock_unchanged(tx: Tx, members: Sequence[Row]) -> None:
    """A retry or a cancel that reopens one raises `restarts`, and a report raises `passes`."""
    found = set(map(tuple, tx.run(_LOCK, all=[row.seq for row in members])))
    for row in members:
        if (row.seq, row.id, row.created_at, row.restarts, row.passes) not in found:
            raise InUseError(row.id)


def _lock_all(tx: Tx, query: Query, seqs: Sequence[int], owner: Row) -> None:
    if any(len(lock(tx, query, part)) < len(part) for part in chunks(seqs)):
        raise InUseError(owner.id)


_PARENT_NEEDS_IT = sa.and_(
    V.status.in_([word(status) for status in (*KEPT, EventStatus.PENDING)]),
    ~has_any(M.event_seq == V.seq),
    has_any(E.id == V.addressee, E.status != word(Status.COMPLETED)),
    has_any(
        *(S.execution_id == V.addressee, S.event == V.name, S.event.is_not(None)),
        S.status.in_([word(StepStatus.WAITING), word(StepStatus.FAILED)]),
    ),
)
_ENDS = sa.select(V.seq, V.name, V.event_id, _PARENT_NEEDS_IT.label("is_needed")).where(
    V.addressee == arg("id"), V.name.in_(many("names"))
)


def _ends_to_remove(tx: Tx, batch: Sequence[Row]) -> list[int]:
    """The events that told their parents. The last, if a parent has yet to take it, is that
    parent's copy, without which it would wait for ever.
    """
    names: dict[str, list[str]] = {}
    for row in batch:
        if row.parent_id is not None:
            names.setdefault(row.parent_id, []).append(child_event(row.id))
    found = [tx.run(_ENDS, id=parent_id, names=names[parent_id]) for parent_id in names]
    last = {(child_event(row.id), end_id(row.restarts)) for row in batch}
    ends = (end for result in found for end in result)
    return [end.seq for end in ends if not (end.is_needed and (end.name, end.event_id) in last)]


_TIMERS = sa.select(C.id).where(
    C.digest == arg("digest"), C.execution_id.is_(None), C.event_seq.is_(None)
)
_DROP_CHORE = merge_chores.delete().where(C.id == arg("id"))


def _leave_slot(tx: Tx, row: Row) -> None:
    """It may still hold its value for `within=`, or behind a predecessor that is undoing."""
    digest = Merge.load(row.merge).digest
    found = tx.run(slots.READ, digest=digest).first()
    if found is None or found.execution_id != row.id:
        return
    if slots.is_locked_by_another(tx, digest):
        raise InUseError(row.id)
    slot = slots.lock(tx, digest)
    if slot.execution_id == row.id:
        slot.point_at(slot.predecessor_id)
        timers = tx.run(_TIMERS, digest=digest).scalars().all()
        tx.run_each(_DROP_CHORE, ({"id": each} for each in timers))
    slots.save(tx, slot)


_THIS_MATCH = (M.event_seq == arg("seq"), M.execution_id == arg("id"), M.key == arg("key"))
# A broadcast that was taken must not come to look as if it had reached nobody.
_UNNAME_MATCH = (
    matches.update()
    .where(*_THIS_MATCH, M.rejection.is_(None))
    .values(execution_id=arg("stand_in", M.execution_id.type), key=arg("no_key", M.key.type))
)
_DELETE_MATCH = matches.delete().where(*_THIS_MATCH)
_SUBSCRIBED = sa.select(S.execution_id, S.key).where(
    S.execution_id.in_(many("ids")), S.event.is_not(None), ~S.addressed_only
)
_CLEAR_SHELF = shelves.delete().where(shelves.c.shelf == arg("shelf"))
# The gate stays, so that its rate holds. Whoever comes to it next writes the value again.
_BLANK_GATE = (
    gates.update()
    .where(G.id == arg("gate"), G.value.is_not(None), G.waiters == 0, G.holders == 0)
    .values(value=arg("value", G.value.type))
)


def _remove_traces(tx: Tx, ids: Sequence[str], traces: Mapping[str, Traces]) -> None:
    taken = [{"id": each, "seq": n, "key": key} for each in ids for n, key in traces[each].matches]
    unnamed = ({**it, "stand_in": f"erased-{uuid.uuid4().hex}", "no_key": "erased"} for it in taken)
    tx.run_each(_UNNAME_MATCH, unnamed)
    tx.run_each(_DELETE_MATCH, taken)
    waits = tx.run(_SUBSCRIBED, ids=ids).all()
    tx.run_each(_CLEAR_SHELF, ({"shelf": set_aside_for(*wait)} for wait in waits))
    used = sorted({gate for each in ids for gate in traces[each].gates})
    tx.run_each(_BLANK_GATE, ({"gate": gate, "value": "(erased)"} for gate in used))
