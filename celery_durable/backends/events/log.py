"""Storing events. An event's number, `seq`, is its place in the order of sending.

One that is sent inside a caller's transaction must get no number before that commits, or a
subscription made in between would take it for an old event. So it waits in the outbox. Whoever is
about to rely on the order first empties the outbox, in case such a sender has died.
"""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

import sqlalchemy as sa

from celery_durable.backends.db import refusals, sequences
from celery_durable.backends.db.database import Database, RunAgain, Tx, autocommit, transaction
from celery_durable.backends.db.sealed import if_readable
from celery_durable.backends.db.sql import NOW, PerDialect, Row, Rows, arg, args, many, word
from celery_durable.backends.dialects import Dialect
from celery_durable.backends.events.mailboxes import execution_at
from celery_durable.backends.schema import events, outbox
from celery_durable.core.merging import Merge
from celery_durable.core.records import Envelope, Start
from celery_durable.core.states import EventStatus
from celery_durable.errors import StoreUnavailableError

V = events.c


class Sent(NamedTuple):
    seq: int
    duplicate: bool
    #: Its addressee, if it was sent to a signature.
    execution_id: str | None = None


_SENT_AT = sa.func.coalesce(arg("sent_at", sa.BigInteger), NOW)
VALUES = {
    **args(events, *Envelope._fields, "identity", "size"),
    "status": word(EventStatus.PENDING),
    "sent_at": _SENT_AT,
    "due_at": _SENT_AT + arg("grace", sa.BigInteger),
}
ANY_QUEUED = sa.select(outbox.c.seq).exists()


@PerDialect
def _INSERT(dialect: Dialect) -> sa.Executable:  # noqa: N802
    has_its_turn = sa.or_(~arg("behind_outbox", sa.Boolean), ~ANY_QUEUED)
    insert = dialect.or_ignore(sequences.numbered(dialect, events, VALUES, has_its_turn))
    return insert.returning(V.seq) if dialect.returning else insert


#: The addressee of an event that was sent to a signature.
CHOSEN = sa.case((V.start.is_not(None), V.addressee)).label("execution_id")
FIRST = sa.select(V.seq, V.send_id, CHOSEN).where(V.identity == arg("identity"))


def identity_of(envelope: Envelope) -> str:
    if envelope.start is None:
        return identity_for(envelope.name, envelope.addressee or "", envelope.event_id)
    digest = Merge.load(Start.load(envelope.start).merge).digest
    return identity_for_value(envelope.name, digest, envelope.event_id)


def identity_for(name: str, to: str, event_id: str) -> str:
    return hashlib.sha256("\0".join((name, to, event_id)).encode()).hexdigest()


def identity_for_value(name: str, digest: str, event_id: str) -> str:
    """For a send to a signature. A repeat may come when its value has another execution."""
    return identity_for(name, f"\0{digest}", event_id)


def insert_event(
    tx: Tx, envelope: Envelope, *, sent_at: int | None = None, identity: str | None = None
) -> Sent:
    """Locks nothing."""
    tries = sequences.tries(tx, events)
    while (sent := _try_insert(tx, envelope, sent_at=sent_at, identity=identity)) is None:
        next(tries)
    return sent


def _try_insert(
    tx: Tx,
    envelope: Envelope,
    *,
    sent_at: int | None = None,
    identity: str | None = None,
    behind_outbox: bool = False,
) -> Sent | None:
    """With `behind_outbox`, it stores nothing unless the outbox is empty."""
    identity = identity or identity_of(envelope)
    fields = _fields(tx, envelope, identity)
    inserted = tx.run(_INSERT, **fields, sent_at=sent_at, behind_outbox=behind_outbox)
    if seq := inserted.scalar() if tx.db.dialect.returning else inserted.lastrowid:
        return Sent(seq, False, envelope.start and envelope.addressee)
    return find_event(tx, envelope, identity)


def insert_ahead(tx: Tx, envelope: Envelope, identity: str) -> Rows:
    """Gives the event's number, unless it is a repeat or the outbox is not empty."""
    fields = _fields(tx, envelope, identity)
    return tx.run_ahead(_INSERT, **fields, sent_at=None, behind_outbox=True)


def _fields(tx: Tx, envelope: Envelope, identity: str) -> dict[str, object]:
    size, grace = len(envelope.payload), tx.db.redeliver_after
    return {**envelope._asdict(), "identity": identity, "size": size, "grace": grace}


def find_event(tx: Tx, envelope: Envelope, identity: str | None = None) -> Sent | None:
    first = tx.run(FIRST, identity=identity or identity_of(envelope)).first()
    if first is None:
        return None
    return Sent(first.seq, first.send_id != envelope.send_id, execution_at(tx, first.execution_id))


_PAGE = 1000
QUEUED = {**args(outbox, *Envelope._fields, "identity"), "sent_at": NOW}
_PUT = PerDialect(
    lambda dialect: dialect.or_ignore(
        sequences.numbered(dialect, outbox, QUEUED)
    ).execution_options(preserve_rowcount=True)
)
# Without a lock: MySQL would wait for the rows of transactions that are still open.
_COMMITTED = (
    sa.select(outbox.c.seq).where(outbox.c.seq > arg("after")).order_by(outbox.c.seq).limit(_PAGE)
)
_THIS = outbox.c.seq == arg("seq")
# What this process cannot open it moves as it is, or a wait could time out past that event.
_LOCK = (
    sa.select(*(if_readable(outbox.c[name]) for name in (*Envelope._fields, "sent_at", "identity")))
    .where(_THIS)
    .with_for_update()
)
_DELETE = outbox.delete().where(_THIS)


def empty_outbox(tx: Tx) -> None:
    """Number the committed events. Locks their rows in order, and so waits for a rival."""
    after: int | None = 0
    while after is not None:
        after = _number_page(tx, after)


def drain_outbox(db: Database) -> None:
    """The same in many transactions, since a long outbox would outlast the bound on one."""
    after: int | None = 0
    while after is not None:
        after = transaction(_number_page)(db, after)


def _number_page(tx: Tx, after: int) -> int | None:
    """Gives where to go on from, if there may be more."""
    seqs: Sequence[int] = tx.run(_COMMITTED, after=after).scalars().all()
    refused = tx.db.refused_queued.current()
    for seq in seqs:
        if seq not in refused and (row := tx.run(_LOCK, seq=seq).first()):
            _number(tx, seq, Envelope(*row[:-2]), row.sent_at, row.identity)
    return seqs[-1] if len(seqs) == _PAGE else None


def _number(tx: Tx, seq: int, envelope: Envelope, sent_at: int, identity: str | None) -> None:
    """One that is refused stays in the outbox, and the transaction runs again without it."""
    try:
        insert_event(tx, envelope, sent_at=sent_at, identity=identity)
    except (sa.exc.DBAPIError, StoreUnavailableError) as error:
        failure = error if isinstance(error, StoreUnavailableError) else tx.db.diagnose(error)
        if failure.refused in (None, "all") or tx.db.outer_transaction():
            raise
        refusals.log_held_back(envelope.name, failure)
        tx.db.refused_queued.add(seq, tx.db.policy.redeliver_after)
        raise RunAgain from None
    tx.run(_DELETE, seq=seq)


def take_from_outbox(tx: Tx, seqs: Sequence[int]) -> None:
    """One by one: for a list, MySQL may scan the table, and wait for open transactions' rows."""
    tx.run_each(_DELETE, ({"seq": seq} for seq in seqs))


def put_in_outbox(tx: Tx, envelope: Envelope) -> None:
    """Locks nothing, so the caller's transaction holds nobody up."""
    tries = sequences.tries(tx, outbox)
    while not tx.run(_PUT, **envelope._asdict(), identity=identity_of(envelope)).rowcount:
        next(tries)


queue_event = autocommit(put_in_outbox)


def number_queued_event(db: Database, envelope: Envelope) -> Sent | None:
    """For the sender, after its commit. None if a savepoint undid the send."""
    after, sent = _number_and_find(db, 0, envelope)
    while after is not None:
        after, sent = _number_and_find(db, after, envelope)
    return sent


@transaction
def _number_and_find(tx: Tx, after: int, envelope: Envelope) -> tuple[int | None, Sent | None]:
    return _number_page(tx, after), find_event(tx, envelope)


def store_event(db: Database, envelope: Envelope) -> Sent:
    """One statement, unless it is a repeat or must first let queued events take their places."""
    if sent := db.work(lambda tx: _try_insert(tx, envelope, behind_outbox=True), atomic=False):
        return sent
    drain_outbox(db)
    return db.work(lambda tx: insert_event(tx, envelope), atomic=False)


_SENDERS = (
    sa.select(V.name, V.event_id, V.headers)
    .where(V.seq.in_(many("seqs")), V.headers.is_not(None))
    .order_by(V.seq)
)


@autocommit
def read_senders(tx: Tx, seqs: Sequence[int]) -> Sequence[Row]:
    """Those of the events that have headers."""
    return tx.run(_SENDERS, seqs=list(seqs)).all()
