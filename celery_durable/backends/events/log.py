"""Storing events. An event's number, `seq`, is its place in the order of sending.

One that is sent inside a caller's transaction must get no number before that commits, or a
subscription made in between would take it for an old event. So it waits in the outbox. Whoever is
about to rely on the order first empties the outbox, in case such a sender has died.
"""

from __future__ import annotations

import hashlib
from typing import NamedTuple

import sqlalchemy as sa

from celery_durable.backends.db.database import Database, Tx, autocommit
from celery_durable.backends.db.sql import NOW, PerDialect, arg, args, word
from celery_durable.backends.dialects import Dialect
from celery_durable.backends.schema import events, outbox
from celery_durable.core.records import Envelope
from celery_durable.core.states import EventStatus

V = events.c


class Sent(NamedTuple):
    seq: int
    duplicate: bool


_SENT_AT = sa.func.coalesce(arg("sent_at", sa.BigInteger), NOW)
_VALUES = {
    **args(events, *Envelope._fields, "identity", "size"),
    "status": word(EventStatus.PENDING),
    "sent_at": _SENT_AT,
    "due_at": _SENT_AT + arg("grace", sa.BigInteger),
}
ANY_QUEUED = sa.select(outbox.c.seq).exists()


@PerDialect
def _INSERT(dialect: Dialect) -> sa.Executable:  # noqa: N802
    row = sa.select(*_VALUES.values()).where(sa.or_(~arg("behind_outbox", sa.Boolean), ~ANY_QUEUED))
    insert = dialect.or_ignore(dialect.insert(events).from_select(list(_VALUES), row))
    return insert.returning(V.seq) if dialect.returning else insert


_FIRST = sa.select(V.seq, V.send_id).where(V.identity == arg("identity"))


def _identity(envelope: Envelope) -> str:
    parts = (envelope.name, envelope.addressee or "", envelope.event_id)
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()


def insert_event(
    tx: Tx, envelope: Envelope, *, sent_at: int | None = None, behind_outbox: bool = False
) -> Sent | None:
    """Locks nothing. With `behind_outbox`, it stores nothing unless the outbox is empty."""
    inserted = tx.run(
        _INSERT,
        **envelope._asdict(),
        identity=_identity(envelope),
        size=len(envelope.payload),
        sent_at=sent_at,
        grace=tx.db.redeliver_after,
        behind_outbox=behind_outbox,
    )
    if seq := inserted.scalar() if tx.db.dialect.returning else inserted.lastrowid:
        return Sent(seq, duplicate=False)
    return find_event(tx, envelope)


def find_event(tx: Tx, envelope: Envelope) -> Sent | None:
    first = tx.run(_FIRST, identity=_identity(envelope)).first()
    return Sent(first.seq, duplicate=first.send_id != envelope.send_id) if first else None


_PAGE = 1000
_PUT = outbox.insert().inline().values(**args(outbox, *Envelope._fields), sent_at=NOW)
# Without a lock: MySQL would wait for the rows of transactions that are still open.
_COMMITTED = sa.select(outbox.c.seq).order_by(outbox.c.seq).limit(_PAGE)
_THIS = outbox.c.seq == arg("seq")
_LOCK = (
    sa.select(*(outbox.c[name] for name in Envelope._fields), outbox.c.sent_at)
    .where(_THIS)
    .with_for_update()
)
_DELETE = outbox.delete().where(_THIS)


def empty_outbox(tx: Tx) -> None:
    """Number the committed events. Locks their rows in order, and so waits for a rival."""
    while _number_page(tx):
        pass


def drain_outbox(db: Database) -> None:
    """The same in many transactions, since a long outbox would outlast the bound on one."""
    while db.work(_number_page):
        pass


def _number_page(tx: Tx) -> bool:
    """True if there may be more."""
    seqs = tx.run(_COMMITTED).scalars().all()
    for seq in seqs:
        if row := tx.run(_LOCK, seq=seq).first():
            insert_event(tx, Envelope(*row[:-1]), sent_at=row.sent_at)
            tx.run(_DELETE, seq=seq)
    return len(seqs) >= _PAGE


@autocommit
def queue_event(tx: Tx, envelope: Envelope) -> None:
    """Locks nothing, so the caller's transaction holds nobody up."""
    tx.run(_PUT, **envelope._asdict())


def number_queued_event(db: Database, envelope: Envelope) -> Sent | None:
    """For the sender, after its commit. None if a savepoint undid the send."""
    more, sent = True, None
    while more:
        more, sent = db.work(lambda tx: (_number_page(tx), find_event(tx, envelope)))
    return sent


_insert = autocommit(insert_event)


def store_event(db: Database, envelope: Envelope) -> Sent:
    """One statement, unless it is a repeat or must first let queued events take their places."""
    sent = _insert(db, envelope, behind_outbox=True)
    while sent is None:
        drain_outbox(db)
        sent = _insert(db, envelope)
    return sent
