"""Taking back the events that an execution's waits have taken, but that it has not read."""

from __future__ import annotations

from collections.abc import Sequence

import sqlalchemy as sa

from celery_durable.backends.db.database import Tx
from celery_durable.backends.db.sql import Row, arg, chunks, word
from celery_durable.backends.events import shelves
from celery_durable.backends.executions.lookups import THESE_STEPS
from celery_durable.backends.schema import events, matches, steps
from celery_durable.core.keys import split
from celery_durable.core.states import EventStatus, StepStatus

S, V, M = steps.c, events.c, matches.c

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


def give_back(tx: Tx, execution_id: str, unread: list[Row]) -> None:
    """Put the addressed ones back in the inbox, where they keep their places in the order."""
    addressed = set(tx.run(_ADDRESSED, id=execution_id).scalars())
    # A broadcast's match would hide it from a lookback under the same key.
    taken = ({"id": execution_id, "seq": row.event_seq, "key": split(row.key)[0]} for row in unread)
    tx.run_each(_UNMATCH, taken)
    tx.run_each(_TO_INBOX, ({"seq": row.event_seq} for row in unread if row.event_seq in addressed))
    shelves.clear_inbox(tx, execution_id)


_STATUS_OF_MAIL = sa.select(V.status).where(V.seq == S.event_seq, V.start != word(""))
_SETTLED = sa.select(S.key, S.event_seq, _STATUS_OF_MAIL.scalar_subquery().label("status")).where(
    THESE_STEPS, S.status == word(StepStatus.COMPLETED)
)


def with_mail(tx: Tx, execution_id: str, keys: Sequence[str]) -> list[Row]:
    """Those of these waits that hold an event which was sent to a signature, with its status."""
    settled = (row for part in chunks(keys) for row in tx.run(_SETTLED, id=execution_id, keys=part))
    return [step for step in settled if step.status is not None]
