"""Mail: events that were sent to a signature, and so are owed to whichever execution has its value.

Such an event carries its own `start`. Once it is known to have been read, that is left empty.
"""

from __future__ import annotations

import json
import uuid
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import sqlalchemy as sa

from celery_durable.backends.db.database import Tx, autocommit
from celery_durable.backends.db.sql import Row, arg, chunks, later, many, word
from celery_durable.backends.events import mailboxes
from celery_durable.backends.merges.rules import merge_into
from celery_durable.backends.merges.slots import HAS_NOT_BEGUN, Slot
from celery_durable.backends.schema import events, executions, holds, matches, steps
from celery_durable.backends.waits.delivery import lock_executions
from celery_durable.backends.waits.returns import give_back, with_mail
from celery_durable.core.keys import split
from celery_durable.core.merging import Merge
from celery_durable.core.records import CARRIED, Claim, Start
from celery_durable.core.states import EventStatus, Kind, Status, StepStatus
from celery_durable.core.unread import Unread

E, S, V, M, H = executions.c, steps.c, events.c, matches.c, holds.c

#: Up to this many unread events go straight to the next execution, and need no mailbox.
FEW = 16


def start_for(text: str, send_id: str) -> Start:
    """The execution that an event starts, if its value has none."""
    start = Start.load(text)
    merge = Merge.load(start.merge)._replace(started_for=send_id)
    return start._replace(id=str(uuid.uuid4()), merge=merge.dump())


_OWN_MATCH = sa.and_(M.event_seq == V.seq, M.execution_id == V.addressee)
_MAIL = (
    sa.select(
        *(V.seq, V.send_id, V.event_id, V.name, V.status),
        (V.start == word("")).label("was_read"),
        sa.select(sa.func.count()).where(_OWN_MATCH).scalar_subquery().label("takers"),
    )
    .with_hint(events, "FORCE INDEX (durable_events_inbox)", "mysql")
    .where(V.addressee == arg("id"), V.start.is_not(None), V.status != word(EventStatus.REJECTED))
)
_TAKEN = sa.select(S.key, S.status, S.position, S.spent, S.event_seq).where(
    S.execution_id == arg("id"), sa.or_(S.event_seq.is_not(None), S.kind == word(Kind.STREAM))
)
_NOTE = sa.select(E.unread, E.status).where(E.id == arg("id"))
_LAST_OF_THE_BODY = sa.select(sa.func.max(S.position)).where(
    S.execution_id == arg("id"), S.kind != word(Kind.TURN), S.kind != word(Kind.UNDO)
)


class Mail(NamedTuple):
    #: In the order sent.
    unread: list[Row]
    has_read_any: bool

    def would_loop(self, merge: Merge) -> bool:
        """Whether its execution was started for these events, and a new one would fare the same."""
        was_started = any(event.send_id == merge.started_for for event in self.unread)
        return was_started and not self.has_read_any


def mail_of(tx: Tx, execution_id: str) -> Mail:
    """For an execution that has ended, or is ending."""
    mail = sorted(tx.run(_MAIL, id=execution_id), key=lambda event: event.seq)
    has_taken = any(event.takers for event in mail)
    holders = left_in_handles(tx, execution_id, only_certain=True) if has_taken else ()
    left = {step.event_seq for step in holders}
    unread = [each for each in mail if not each.was_read and (not each.takers or each.seq in left)]
    return Mail(unread, has_read_any=len(unread) < len(mail))


read_mail = autocommit(mail_of)


def left_in_handles(tx: Tx, execution_id: str, *, only_certain: bool = False) -> list[Row]:
    """The waits and turns whose events it has not read."""
    noted, found = tx.run(_NOTE, id=execution_id), tx.run(_TAKEN, id=execution_id)
    text, status = noted.first() or (None, None)
    note, by_key = Unread.load(text), {step.key: step for step in found}
    # A worker of the first release may have read on, and left the note as it was.
    may_be_stale = only_certain and status != Status.COMPLETED
    if may_be_stale and note.reached is not None:
        last = tx.run(_LAST_OF_THE_BODY, id=execution_id).scalar()
        note = Unread({}) if (last or 0) > note.reached else note

    def is_unread(step: Row) -> bool:
        key, turn = split(step.key)
        head = by_key.get(key, step)
        if head.position == CARRIED:  # The last generation never opened it.
            return bool(int(turn or 1) > head.spent)
        # If it completed with a note that is not final, a worker of the first release read on.
        return (note.is_final or status != Status.COMPLETED) and note.has(step.key)

    settled = (step for step in by_key.values() if step.status == StepStatus.COMPLETED)
    return [step for step in settled if is_unread(step)]


_THESE = V.seq.in_(many("seqs"))
_LOCK = (
    sa.select(V.seq)
    .where(_THESE)
    .order_by(V.seq)
    .with_for_update()
    .with_hint(events, "FORCE INDEX (PRIMARY)", "mysql")
)
_MATCHED = sa.select(M.event_seq).where(M.event_seq.in_(many("seqs")))


def lock_untaken(tx: Tx, execution_id: str, mail: Sequence[Row]) -> list[Row]:
    """Of an execution that may yet be given events, or be retried. Locks the events, then it."""
    parts = list(chunks([event.seq for event in mail]))
    for seqs in parts:
        tx.run(_LOCK, seqs=seqs)
    lock_executions(tx, [execution_id] if mail else [])
    taken = {seq for seqs in parts for seq in tx.run(_MATCHED, seqs=seqs).scalars()}
    return [event for event in mail if event.seq not in taken]


_START = sa.select(V.start).where(V.seq == arg("seq"))
_READDRESS = (
    events.update()
    .where(_THESE)
    .with_hint("FORCE INDEX (PRIMARY)", dialect_name="mysql")
    .values(addressee=arg("id"), status=word(EventStatus.PENDING), due_at=later("grace"))
)
# A new execution has no wait yet, so what was dispatched once goes straight to its inbox.
_TO_INBOX = _READDRESS.where(V.status != word(EventStatus.PENDING)).values(
    status=word(EventStatus.BUFFERED), due_at=None
)
_IF_LEFT = _READDRESS.where(V.addressee != arg("id"))
_UNMATCH = matches.delete().where(M.event_seq == arg("seq"))
# A wait that had taken one no longer counts as having left it unread.
_DISOWN = (
    steps.update()
    .where(S.execution_id == arg("id"), S.event_seq.in_(many("seqs")))
    .values(event_seq=None)
)
_HELD = sa.select(H.event_seq).where(H.execution_id == arg("id"))
_RELEASE = holds.delete().where(H.execution_id == arg("id"), H.event_seq == arg("seq"))


def forward(
    tx: Tx, slot: Slot, execution_id: str, mail: Sequence[Row], mailbox: str | None = None
) -> None:
    """To the holder, or a new one. Locks the events, which keep their places in the order.

    The oldest must be among `mail`, and not in the `mailbox`, which goes with them.
    """
    start = start_for(tx.run(_START, seq=mail[0].seq).scalar_one(), mail[0].send_id)
    # The times in its signature counted from the send.
    canvas = json.dumps({**json.loads(start.canvas), "eta": None, "expires": None})
    heir = merge_into(tx, slot, start._replace(not_before=None, canvas=canvas))
    stashed: list[int] = []
    if mailbox or len(mail) > FEW:
        if given := _give_mailbox(tx, heir, mailbox or mailboxes.new_mailbox(slot.digest)):
            stashed = _stash(tx, given, mail[1:])
        elif mailbox:
            empty_mailbox(tx, mailbox, execution_id)
            mail = mail_of(tx, execution_id).unread
    seqs = sorted({event.seq for event in mail}.difference(stashed))
    for part in chunks(seqs):
        if heir == start.id:
            tx.run(_TO_INBOX, seqs=part, id=heir)
        tx.run(_IF_LEFT, seqs=part, id=heir, grace=tx.db.redeliver_after)
    taken = [event.seq for event in mail if event.takers]
    tx.run_each(_UNMATCH, ({"seq": seq} for seq in taken))
    for part in chunks(taken):
        tx.run(_DISOWN, id=execution_id, seqs=part)
    held = set(seqs).intersection(tx.run(_HELD, id=execution_id).scalars())
    tx.run_each(_RELEASE, ({"id": execution_id, "seq": seq} for seq in sorted(held)))
    tx.post_commit.events.append(seqs[-1])


_MERGE = sa.select(E.merge).where(E.id == arg("id"), HAS_NOT_BEGUN).with_for_update()
_SET_MERGE = executions.update().where(E.id == arg("id")).values(merge=arg("merge"))


def set_merge(tx: Tx, execution_id: str, merge: Merge) -> None:
    tx.run(_SET_MERGE, id=execution_id, merge=merge.dump())


def _give_mailbox(tx: Tx, heir: str, mailbox: str) -> str | None:
    """Locks the heir. None if it has one, or has begun: its waits would not look there."""
    stored = tx.run(_MERGE, id=heir).scalar()
    if stored is None or (merge := Merge.load(stored)).mailbox:
        return None
    set_merge(tx, heir, merge._replace(mailbox=mailbox))
    return mailbox


def _stash(tx: Tx, mailbox: str, mail: Sequence[Row]) -> list[int]:
    _, newest = mailboxes.span(tx, mailbox) or (0, 0)
    seqs = [each.seq for each in mail if each.seq > newest and each.status != EventStatus.PENDING]
    mailboxes.put(tx, mailbox, seqs)
    return seqs


def empty_mailbox(tx: Tx, mailbox: str, execution_id: str) -> None:
    """Into its owner's inbox. Locks the owner, which a retry may have started again."""
    lock_executions(tx, [execution_id])
    mailboxes.take_all(tx, mailbox, execution_id)


def give_up_mailbox(tx: Tx, execution_id: str, merge: Merge, *, passes_on: bool) -> str | None:
    """At its owner's end. Gives it if it is to be handed on, and else leaves it empty."""
    if merge.mailbox is None:
        return None
    set_merge(tx, execution_id, merge._replace(mailbox=None))
    if (span := mailboxes.span(tx, merge.mailbox)) is None:
        return None
    found = mail_of(tx, execution_id)
    # These cannot go back into it. If they are many, all start afresh in a new one.
    older = [event.seq for event in found.unread if event.seq < span[1]]
    if not passes_on or found.would_loop(merge) or len(older) > FEW:
        empty_mailbox(tx, merge.mailbox, execution_id)
        return None
    if not older or span[0] < older[0]:
        mailboxes.take(tx, [span[0]], execution_id)
    return merge.mailbox


_MARK_READ = (
    events.update()
    .where(_THESE)
    .with_hint("FORCE INDEX (PRIMARY)", dialect_name="mysql")
    .values(start=word(""))
)


@contextmanager
def keeping_unread(tx: Tx, execution_id: str) -> Iterator[None]:
    """Around a retry that forgets waits: the mail that they held unread goes back to the inbox."""
    held = with_mail(tx, execution_id, [step.key for step in left_in_handles(tx, execution_id)])
    yield
    kept = {step.key for step in with_mail(tx, execution_id, [step.key for step in held])}
    if dropped := [step for step in held if step.key not in kept]:
        give_back(tx, execution_id, dropped)


def before_forgetting(
    tx: Tx, claim: Claim, records: Collection[Row], turns: Mapping[str, int]
) -> None:
    """For `continue_as_new` and `replace`: what closed handles left unread goes back to the inbox.

    The rest is marked as read, and so may be pruned while the execution lives on.
    """
    read = {row.key: turns.get(row.key, row.spent) for row in records if row.kind == Kind.STREAM}
    keys = [row.key for row in records if row.kind in (Kind.EVENT, Kind.TURN)]
    mail, note = with_mail(tx, claim.id, keys), Unread.load(claim.unread)

    def is_unread(step: Row) -> bool:
        key, turn = split(step.key)
        return int(turn) > read[key] if key in read else note.has(step.key)

    if unread := [step for step in mail if is_unread(step)]:
        give_back(tx, claim.id, unread)
    # A dispatcher may hold a pending one while it waits for this execution.
    done = (step for step in mail if step.status != EventStatus.PENDING and not is_unread(step))
    for seqs in chunks([step.event_seq for step in done]):
        tx.run(_MARK_READ, seqs=seqs)
