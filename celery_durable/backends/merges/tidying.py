"""Doing a value's chores: what follows an end, and the starts that triggers have left."""

from __future__ import annotations

import uuid
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress

import sqlalchemy as sa

from celery_durable.backends.db.database import Database, Tx, autocommit, transaction
from celery_durable.backends.db.sql import NOW, Row, arg, later
from celery_durable.backends.events.log import empty_outbox
from celery_durable.backends.executions import scheduling
from celery_durable.backends.executions.holds import is_wary
from celery_durable.backends.executions.merge_chores import add_chore
from celery_durable.backends.merges import batches, mail, slots
from celery_durable.backends.merges.rules import merge_into, start_watched
from celery_durable.backends.merges.slots import Slot
from celery_durable.backends.schema import events, executions, matches, merge_chores
from celery_durable.backends.waits.delivery import PENDING, UNFINISHED
from celery_durable.core.durations import Deadline, to_micros
from celery_durable.core.logs import logger
from celery_durable.core.merging import Merge
from celery_durable.core.records import Start
from celery_durable.core.states import ENDED, Status
from celery_durable.errors import EncryptionKeyError, StoreUnavailableError

C, E, V, M = merge_chores.c, executions.c, events.c, matches.c

_PAGE = 250
#: A chore that cannot be done yet is put off this long. It still comes before any later one.
_SOON = to_micros(1)
_WHILE_UNDOING = to_micros(5)
_LONGEST_PAUSE = to_micros(86400)

# Dispatchers work side by side, so one with an earlier event may have yet to leave its start.
_EARLIER = (
    sa.select(V.seq)
    .with_hint(events, "FORCE INDEX (durable_events_pending)", "mysql")
    .where(PENDING, UNFINISHED, V.seq < C.event_seq, V.addressee.is_(None))
    .where(sa.func.coalesce(V.name, V.name) == C.event)  # So that it suits no other index.
    .limit(1)
    .scalar_subquery()
)
_IS_DUE = sa.and_(C.digest == arg("digest"), C.due_at <= NOW + _SOON)
_DUE = (
    sa.select(
        *(C.id, C.execution_id, C.send_id, C.event_seq, (NOW - C.created_at).label("age")),
        *slots.of_execution(C.execution_id, "status", "ending", "merge"),
        _EARLIER.label("earlier"),
    )
    .where(_IS_DUE)
    .order_by(sa.func.coalesce(C.event_seq, 0))
    .limit(_PAGE)
)
_THIS = C.id == arg("id")
_DROP = merge_chores.delete().where(_THIS)
_PUT_OFF = merge_chores.update().where(_THIS).values(due_at=later("after"))


def enter(tx: Tx, digest: str) -> Slot:
    """Lock a slot for a start, which must not overtake what the chores hold."""
    slot = slots.lock(tx, digest)
    if not tx.db.in_transaction():  # A caller's would keep all that they touch locked.
        while _do_chores(tx, slot):
            pass
    return slot


def tidy(db: Database, digests: Iterable[str]) -> None:
    for digest in digests:
        try:
            while _tidy(db, digest):
                pass
        except StoreUnavailableError as error:
            if error.fault != "refusal" or error.refused == "all":
                raise
            logger.error("Merged starts are held back, and will be tried again: %s", error)
            transaction(_put_off_all)(db, digest, db.redeliver_after)


_DUE_VALUES = sa.select(C.digest).where(C.due_at <= NOW).order_by(C.due_at).limit(_PAGE)


@autocommit
def due_values(tx: Tx) -> list[str]:
    return list(dict.fromkeys(tx.run(_DUE_VALUES).scalars()))


@transaction
def _tidy(tx: Tx, digest: str) -> bool:
    """Locks the slot if it must, and waits for that only once. True if there may be more."""
    chores = tx.run(_DUE, digest=digest).all()
    if all(map(_needs_nothing, chores)):
        _look_again(tx, chores)
        return len(chores) == _PAGE
    has_waited = tx.waited >= 0.9 * tx.db.connections.lock_seconds
    if (is_wary(tx, "merges") and slots.is_locked_by_another(tx, digest)) or has_waited:
        _put_off_all(tx, digest, _SOON)
        return False
    slot = slots.lock(tx, digest)
    has_more = _do_chores(tx, slot)
    slots.save(tx, slot)
    return has_more


_FREE = sa.select(C.id).where(_IS_DUE).with_for_update(skip_locked=True)


def _put_off_all(tx: Tx, digest: str, after: int) -> None:
    ids = tx.run(_FREE, digest=digest).scalars()
    tx.run_each(_PUT_OFF, ({"id": each, "after": after} for each in ids))


def _is_live(chore: Row) -> bool:
    return chore.status is not None and chore.status not in ENDED


def _needs_nothing(chore: Row) -> bool:
    return bool(_is_live(chore) and not (chore.send_id and chore.ending))


def _look_again(tx: Tx, chores: Sequence[Row]) -> None:
    """For executions that are live. The older one is, the more rarely it is looked at."""

    def pause(chore: Row) -> int:
        usual = min(max(chore.age, tx.db.redeliver_after, 2 * _SOON), _LONGEST_PAUSE)
        return _WHILE_UNDOING if chore.ending else int(usual)

    for chore in sorted(chores, key=lambda chore: chore.id):
        if chore.send_id:
            tx.run(_DROP, id=chore.id)
        else:
            tx.run(_PUT_OFF, id=chore.id, after=pause(chore))


def _do_chores(tx: Tx, slot: Slot) -> bool:
    """One page of them. True if there may be more."""
    chores = tx.run(_DUE, digest=slot.digest).all()
    _look_again(tx, [chore for chore in chores if _needs_nothing(chore)])
    ends = [chore for chore in chores if not (_needs_nothing(chore) or chore.event_seq)]
    about = {chore.execution_id: chore for chore in ends if chore.execution_id}
    for execution_id, chore in about.items():
        late = {each.send_id for each in ends if each.execution_id == execution_id and each.send_id}
        _follow_end(tx, slot, chore, late)
    tx.run_each(_DROP, ({"id": chore.id} for chore in ends))
    if any(chore.execution_id is None for chore in ends):
        _vacate(tx, slot)
    is_done = _start_triggered(tx, slot, [chore for chore in chores if chore.event_seq])
    return is_done and len(chores) == _PAGE


_WATCHES = sa.select(C.id).where(C.execution_id == arg("id"), C.send_id.is_(None))


def _follow_end(tx: Tx, slot: Slot, chore: Row, late: Collection[str]) -> None:
    """`late` are sends whose transactions were still open when it ended, or began to."""
    execution_id, merge = chore.execution_id, chore.merge and Merge.load(chore.merge)
    watches = [] if _is_live(chore) else tx.run(_WATCHES, id=execution_id).scalars().all()
    tx.run_each(_DROP, ({"id": each} for each in watches))
    if watches and slot.execution_id == execution_id:
        _vacate(tx, slot)
    if merge and merge.kind == "unique":  # Any rule: a deploy may since have let it take events.
        _pass_mail_on(tx, slot, chore, merge, late, reports=bool(watches))
    elif merge and merge.kind == "batch":
        _pass_items_on(tx, chore, merge)
    elif late and chore.status is None:  # It was erased before the sender had committed.
        empty_outbox(tx)
        unread = mail.mail_of(tx, execution_id).unread
        if owed := [event for event in unread if event.send_id in late]:
            mail.forward(tx, slot, execution_id, owed)
    if watches and slot.predecessor_id == execution_id:
        _release_successor(tx, slot)


_MERGE = sa.select(E.merge).where(E.id == arg("id"))


def _vacate(tx: Tx, slot: Slot) -> None:
    """Empty the slot, unless a later start would still need it."""
    holder = slots.state_of(tx, slot.execution_id)
    if slot.predecessor_id is not None or (holder is not None and holder.ended_at is None):
        return
    merge = holder and Merge.load(tx.run(_MERGE, id=holder.id).scalar())
    is_unique = merge and merge.kind == "unique"
    if merge and is_unique and slots.is_joined(merge, slot, holder):
        add_chore(tx, slot.digest, after=(slot.opened_at or 0) + (merge.within or 0) - slot.now)
    elif not (holder and is_unique and tx.run(_WATCHES, id=holder.id).first()):
        slot.point_at(None)


def _release_successor(tx: Tx, slot: Slot) -> None:
    slot.predecessor_id = None
    successor = tx.run(slots.STATE.with_for_update(), id=slot.execution_id).first()
    if successor is None or not successor.has_not_begun:  # It was cancelled as it waited.
        _vacate(tx, slot)
    elif slot.not_before is not None and slot.not_before > slot.now:
        scheduling.delay(tx, [successor], Deadline(at=slot.not_before))
    else:
        scheduling.wake(tx, [successor])


def _pass_mail_on(
    tx: Tx, slot: Slot, chore: Row, merge: Merge, late: Collection[str], *, reports: bool
) -> None:
    empty_outbox(tx)
    is_completed = chore.status == Status.COMPLETED
    mailbox = mail.give_up_mailbox(tx, chore.execution_id, merge, passes_on=is_completed)
    found = mail.mail_of(tx, chore.execution_id)
    passed_on = found.unread
    if not is_completed or found.would_loop(merge):
        passed_on = [event for event in found.unread if event.send_id in late]
    if not is_completed:
        passed_on = mail.lock_untaken(tx, chore.execution_id, passed_on)
    if passed_on:
        mail.forward(tx, slot, chore.execution_id, passed_on, mailbox)
    if reports and (left := len(found.unread) - len(passed_on)):
        logger.warning(
            "The execution %r %s, so %d event(s) that were sent to its signature stay unread. "
            "executions.explain names them, and executions.pass_on sends them on.",
            chore.execution_id,
            "was started for events, and read none" if is_completed else f"is {chore.status}",
            left,
            extra={"execution_id": chore.execution_id},
        )


_AS_STARTED = sa.select(sa.func.coalesce(E.started_as, E.task), E.route, E.canvas).where(
    E.id == arg("id")
)


def _pass_items_on(tx: Tx, chore: Row, merge: Merge) -> None:
    """A cancelled batch keeps its items for a retry. Any other has some left only if a worker of
    the first release ran it, which saw none but those in the arguments.
    """
    if chore.status == Status.CANCELLED:
        with suppress(EncryptionKeyError):  # They stay rows, and a retry's pass gathers them.
            batches.gather(tx, chore.execution_id)
    elif rows := batches.take_items(tx, chore.execution_id):
        task, route, canvas = tx.run(_AS_STARTED, id=chore.execution_id).one()
        arguments = tx.db.values.as_batch([row.item for row in rows])
        start = Start(str(uuid.uuid4()), task, arguments, "", route, canvas, merge=chore.merge)
        start_watched(tx, start, merge.digest)


_START = sa.select(C.start).where(_THIS)
_REMATCH = (
    matches.update()
    .where(M.event_seq == arg("seq"), M.execution_id == arg("was"))
    .values(execution_id=arg("id"))
)


def _start_triggered(tx: Tx, slot: Slot, chores: Sequence[Row]) -> bool:
    """In the order of their events. False if some have to wait for an earlier event."""
    for chore in chores:
        # An event that is stuck must not hold up all the later ones for good.
        if chore.earlier is not None and chore.age < tx.db.redeliver_after:
            _put_off_all(tx, slot.digest, _SOON // 10)
            return False
        start = Start.load(tx.run(_START, id=chore.id).scalar_one())
        if (taker := merge_into(tx, slot, start)) != start.id:
            tx.run(_REMATCH, seq=chore.event_seq, was=start.id, id=taker)
        tx.run(_DROP, id=chore.id)
    return True
