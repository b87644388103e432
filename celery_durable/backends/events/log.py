"""Storing an event, and saying what became of it."""

from __future__ import annotations

import hashlib
from typing import NamedTuple

import sqlalchemy as sa

from celery_durable.backends.db.database import Tx, autocommit
from celery_durable.backends.db.sql import NOW, PerDialect, arg, args, word
from celery_durable.backends.dialects import Dialect
from celery_durable.backends.schema import events, executions, matches, outbox
from celery_durable.core.records import Envelope, Receipt
from celery_durable.core.states import EventStatus
from celery_durable.errors import EventValidationError

V, M = events.c, matches.c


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
    row = sa.select(*_VALUES.values()).where(sa.or_(~arg("yielding", sa.Boolean), ~ANY_QUEUED))
    insert = dialect.or_ignore(dialect.insert(events).from_select(list(_VALUES), row))
    return insert.returning(V.seq) if dialect.returning else insert


_FIRST = sa.select(V.seq, V.send_id).where(V.identity == arg("identity"))


def _identity(envelope: Envelope) -> str:
    parts = (envelope.name, envelope.addressee or "", envelope.event_id)
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()


def insert_event(
    tx: Tx, envelope: Envelope, *, sent_at: int | None = None, yielding: bool = False
) -> Sent | None:
    """Locks nothing. If `yielding`, it gives None rather than overtake an event in the outbox."""
    inserted = tx.run(
        _INSERT,
        **envelope._asdict(),
        identity=_identity(envelope),
        size=len(envelope.payload),
        sent_at=sent_at,
        grace=tx.db.redeliver_after,
        yielding=yielding,
    )
    if seq := inserted.scalar() if tx.db.dialect.returning else inserted.lastrowid:
        return Sent(seq, duplicate=False)
    return find_event(tx, envelope)


def find_event(tx: Tx, envelope: Envelope) -> Sent | None:
    first = tx.run(_FIRST, identity=_identity(envelope)).first()
    return Sent(first.seq, duplicate=first.send_id != envelope.send_id) if first else None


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
    status = outcome_word(row.status, row.matched, known=row.known)
    return Receipt(event_id=row.event_id, status=status, matched=row.matched)


def outcome_word(status: str, matched: int, *, known: bool) -> str:
    """`known` is whether the addressee exists."""
    if status in (EventStatus.PENDING, EventStatus.REJECTED):
        return status
    if matched:
        return "delivered"
    if status == EventStatus.DISPATCHED:
        return "unmatched"
    return status if known else "unknown_execution"
