"""Events that were sent inside a caller's transaction.

An event's number is its place in the order, so it must not get one before it is committed: a
subscription made in between would take it for an old event. It waits here until then. Whoever is
about to rely on the order first admits all that is committed, in case its sender has died.
"""

from __future__ import annotations

import sqlalchemy as sa

from celery_durable.backends.db.database import Database, Tx, autocommit, transaction
from celery_durable.backends.db.sql import NOW, arg, args
from celery_durable.backends.events.log import Sent, find_event, insert_event
from celery_durable.backends.executions.checkpoints import write_record
from celery_durable.backends.executions.claims import fence, patient
from celery_durable.backends.schema import outbox
from celery_durable.core.records import Claim, Envelope, Record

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


def admit_committed(tx: Tx) -> None:
    """Locks the rows in order, so it waits for anyone who is admitting them already."""
    while True:
        seqs = tx.run(_COMMITTED).scalars().all()
        for seq in seqs:
            if row := tx.run(_LOCK, seq=seq).first():
                insert_event(tx, Envelope(*row[:-1]), sent_at=row.sent_at)
                tx.run(_DELETE, seq=seq)
        if len(seqs) < _PAGE:
            return


admit = transaction(admit_committed)


@autocommit
def queue_event(tx: Tx, envelope: Envelope) -> None:
    """Locks nothing, so the caller's transaction holds nobody up."""
    tx.run(_PUT, **envelope._asdict())


@transaction
def admit_queued(tx: Tx, envelope: Envelope) -> Sent | None:
    """For the sender, after its commit. None if a savepoint undid the send."""
    admit_committed(tx)
    return find_event(tx, envelope)


_insert = autocommit(insert_event)


def store_event(db: Database, envelope: Envelope) -> Sent:
    """One statement, unless it is a repeat or must first let queued events take their places."""
    sent = _insert(db, envelope, yielding=True)
    while sent is None:
        admit(db)
        sent = _insert(db, envelope)
    return sent


@patient
@transaction
def record_and_send(tx: Tx, claim: Claim, record: Record, envelope: Envelope) -> None:
    """Locks the execution. The sender is inside this call until the commit, so needs no outbox."""
    fence(tx, claim)
    admit_committed(tx)
    write_record(tx, claim.id, record)
    if sent := insert_event(tx, envelope):
        tx.events.append(sent.seq)
