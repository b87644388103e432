"""What became of an event."""

from __future__ import annotations

import sqlalchemy as sa

from celery_durable.backends.db.database import Tx, autocommit
from celery_durable.backends.db.sql import arg
from celery_durable.backends.events.log import CHOSEN
from celery_durable.backends.events.mailboxes import execution_at
from celery_durable.backends.schema import events, executions, matches
from celery_durable.core.records import Receipt
from celery_durable.core.states import EventStatus
from celery_durable.errors import EventNotFoundError, EventValidationError

V, M = events.c, matches.c

_OUTCOME = sa.select(
    V.name,
    V.send_id,
    V.event_id,
    V.status,
    V.error,
    CHOSEN,
    sa.select(sa.func.count())
    .where(M.event_seq == V.seq, M.rejection.is_(None))
    .scalar_subquery()
    .label("matched"),
    sa.exists().where(executions.c.id == V.addressee).label("known"),
).where(V.seq == arg("seq"))


@autocommit
def read_receipt(tx: Tx, seq: int, send_id: str | None = None) -> Receipt | None:
    """None while the event is not dispatched. Raises if it was rejected.

    Whoever has held on to a number gives its `send_id` too: after a failover to a copy that was
    behind, the number may be another event's.
    """
    row = tx.run(_OUTCOME, seq=seq).first()
    if send_id is not None and (row is None or row.send_id != send_id):
        raise gone(tx.db.shown_url, send_id)
    if row is None:  # Only a dispatched event is pruned.
        return duplicate_receipt("")
    if row.status == EventStatus.PENDING:
        return None
    if row.status == EventStatus.REJECTED:
        raise EventValidationError(row.error, event=row.name)
    chosen = execution_at(tx, row.execution_id)
    status = outcome_word(row.status, row.matched, known=row.known or chosen != row.execution_id)
    return receipt_of(row.event_id, status, row.matched, chosen)


def receipt_of(event_id: str, status: str, matched: int, execution_id: str | None) -> Receipt:
    receipt = Receipt(event_id=event_id, status=status, matched=matched)
    if execution_id is not None:
        receipt["execution_id"] = execution_id
    return receipt


def gone(url: str, send_id: str) -> EventNotFoundError:
    return EventNotFoundError(
        f"The event that was sent as {send_id!r} is gone from {url}. Unless it was pruned or "
        "erased, the database has lost it, as in a restore or a failover to a copy that was "
        "behind: send it again."
    )


def outcome_word(status: str, matched: int, *, known: bool) -> str:
    """`known` is whether the addressee exists."""
    if status in (EventStatus.PENDING, EventStatus.REJECTED):
        return status
    if matched:
        return "delivered"
    if status == EventStatus.DISPATCHED:
        return "unmatched"
    return status if known else "unknown_execution"


def duplicate_receipt(event_id: str, execution_id: str | None = None) -> Receipt:
    return receipt_of(event_id, "duplicate", 0, execution_id)
