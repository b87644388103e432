"""An id may be used again once its execution is pruned. The new one inherits nothing."""

from __future__ import annotations

from collections.abc import Sequence

import sqlalchemy as sa

from celery_durable.backends.db.database import Tx
from celery_durable.backends.db.sql import Rows, arg, chunks, many, word
from celery_durable.backends.schema import events, matches
from celery_durable.core.states import KEPT, EventStatus

V, M = events.c, matches.c

_GONE = "gone-"
#: For an event that was addressed to an execution which has been pruned since.
IS_FOR_A_NAMESAKE = V.identity.startswith(word(_GONE))

_ADDRESSED = sa.select(V.seq).where(
    V.addressee.in_(many("ids")), V.status != word(EventStatus.PENDING), ~IS_FOR_A_NAMESAKE
)
_ENDS = sa.select(V.seq).where(V.addressee == arg("id"), V.name == arg("event"), ~IS_FOR_A_NAMESAKE)
# Out of the inbox, and no longer the event that a later one with its `event_id` would repeat.
_DISOWN = (
    events.update()
    .where(V.seq.in_(many("seqs")))
    .values(
        identity=word(_GONE).concat(sa.cast(V.seq, sa.String(20))),
        status=sa.case(
            (V.status.in_([word(each) for each in KEPT]), word(EventStatus.DISPATCHED)),
            else_=V.status,
        ),
    )
)


def disown_events(tx: Tx, execution_ids: Sequence[str]) -> None:
    """For executions that are being pruned. Their events stay listed, for their own retention."""
    _disown(tx, tx.run(_ADDRESSED, ids=list(execution_ids)))


def disown_ends(tx: Tx, parent_id: str, event: str) -> None:
    """For a child that is being started, and so cannot have ended yet."""
    _disown(tx, tx.run(_ENDS, id=parent_id, event=event))


def _disown(tx: Tx, found: Rows) -> None:
    # Read first, because MySQL would lock the gaps in the index that an update searched.
    for seqs in chunks(found.scalars().all()):
        tx.run(_DISOWN, seqs=seqs)


_OWN_WAIT = sa.and_(M.execution_id == arg("id"), M.key == arg("key"))
_TAKEN_BY_NAMESAKE = sa.select(V.seq).where(
    V.name == arg("event"),
    V.sent_at >= arg("earliest", sa.BigInteger),
    V.sent_at <= arg("created_at", sa.BigInteger),
    V.addressee.is_(None),
    sa.exists().where(M.event_seq == V.seq, _OWN_WAIT),
)
_FORGET_MATCHES = matches.delete().where(M.event_seq.in_(many("seqs")), _OWN_WAIT)


def forget_matches(tx: Tx, id: str, key: str, event: str, earliest: int, created_at: int) -> None:
    """For a key's first wait, which may look back at broadcasts that a namesake has taken."""
    window = {"event": event, "earliest": earliest, "created_at": created_at}
    for seqs in chunks(tx.run(_TAKEN_BY_NAMESAKE, id=id, key=key, **window).scalars().all()):
        tx.run(_FORGET_MATCHES, id=id, key=key, seqs=seqs)
