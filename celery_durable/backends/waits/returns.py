"""Taking back the events that an execution's waits have taken, but that it has not read."""

from __future__ import annotations

import sqlalchemy as sa

from celery_durable.backends.db.database import Tx
from celery_durable.backends.db.sql import Row, arg, word
from celery_durable.backends.events import shelves as shelving
from celery_durable.backends.schema import events, matches, shelves
from celery_durable.core.keys import split
from celery_durable.core.states import EventStatus

V, M, F = events.c, matches.c, shelves.c

_ADDRESSED = sa.select(V.seq).where(V.addressee == arg("id"))
_UNMATCH = matches.delete().where(
    M.event_seq == arg("seq"), M.execution_id == arg("id"), M.key == arg("key")
)
_TO_INBOX = (
    events.update()
    .where(V.seq == arg("seq"), V.status == word(EventStatus.DISPATCHED))
    .where(~sa.exists().where(M.event_seq == arg("seq")))
    .values(status=word(EventStatus.BUFFERED))
)
_SHELVED = sa.select(F.shelf, F.event_seq).where(F.event_seq == V.seq, V.addressee == arg("id"))


def give_back(tx: Tx, execution_id: str, unread: list[Row]) -> None:
    """Put the addressed ones back in the inbox, where they keep their places in the order."""
    addressed = set(tx.run(_ADDRESSED, id=execution_id).scalars())
    # A broadcast's match would hide it from a lookback under the same key.
    taken = ({"id": execution_id, "seq": row.event_seq, "key": split(row.key)[0]} for row in unread)
    tx.run_each(_UNMATCH, taken)
    tx.run_each(_TO_INBOX, ({"seq": row.event_seq} for row in unread if row.event_seq in addressed))
    # A wait looks on its shelves first, where it would find later events before these.
    shelving.remove(tx, map(tuple, tx.run(_SHELVED, id=execution_id).all()))
