"""Storing an event, and saying what became of it."""

from __future__ import annotations

import hashlib
from typing import NamedTuple

import sqlalchemy as sa

from celery_durable.backends.database import Tx, autocommit
from celery_durable.backends.dialects import Dialect
from celery_durable.backends.schema import events, executions, matches
from celery_durable.backends.sql import NOW, PerDialect, arg, args, later, word
from celery_durable.core.records import Envelope, Receipt
from celery_durable.core.states import EventStatus
from celery_durable.errors import EventValidationError

V, M = events.c, matches.c


class Sent(NamedTuple):
    seq: int
    duplicate: bool


@PerDialect
def _INSERT(dialect: Dialect) -> sa.Executable:  # noqa: N802
    insert = dialect.or_ignore(
        dialect.insert(events)
        .inline()
        .values(
            **args(events, *Envelope._fields, "identity", "size"),
            status=word(EventStatus.PENDING),
            sent_at=NOW,
            due_at=later("grace"),
        )
    )
    return insert.returning(V.seq) if dialect.returning else insert


_FIRST = sa.select(V.seq, V.send_id).where(V.identity == arg("identity"))


def insert_event(tx: Tx, envelope: Envelope) -> Sent:
    """Locks nothing."""
    parts = (envelope.name, envelope.addressee or "", envelope.event_id)
    identity = hashlib.sha256("\0".join(parts).encode()).hexdigest()
    inserted = tx.run(
        _INSERT,
        **envelope._asdict(),
        identity=identity,
        size=len(envelope.payload),
        grace=tx.db.redeliver_after,
    )
    if seq := inserted.scalar() if tx.db.dialect.returning else inserted.lastrowid:
        return Sent(seq, duplicate=False)
    first = tx.run(_FIRST, identity=identity).first()
    if first is None:  # Pruned between the two statements.
        return insert_event(tx, envelope)
    return Sent(first.seq, duplicate=first.send_id != envelope.send_id)


store_event = autocommit(insert_event)

_OUTCOME = sa.select(
    V.name,
    V.event_id,
    V.status,
    V.error,
    sa.select(sa.func.count())
    .where(M.event_seq == V.seq, M.rejection.is_(None))
    .scalar_subquery()
    .label("matched"),
    sa.exists().where(executions.c.id == V.addressee).label("known"),
).where(V.seq == arg("seq"))


@autocommit
def receipt(tx: Tx, seq: int) -> Receipt | None:
    """None while the event is not dispatched. Raises if it was rejected."""
    row = tx.run(_OUTCOME, seq=seq).first()
    if row is None:  # Only a dispatched event is pruned.
        return Receipt(event_id="", status="duplicate", matched=0)
    if row.status == EventStatus.PENDING:
        return None
    if row.status == EventStatus.REJECTED:
        raise EventValidationError(row.error, event=row.name)
    if row.matched:
        status = "delivered"
    elif row.status == EventStatus.DISPATCHED:
        status = "unmatched"
    else:
        status = row.status if row.known else "unknown_execution"
    return Receipt(event_id=row.event_id, status=status, matched=row.matched)
