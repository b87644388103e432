"""Removing one broadcast, and finding who has a copy of it."""

from __future__ import annotations

import sqlalchemy as sa

from celery_durable.backends.db.database import Tx, autocommit, transaction
from celery_durable.backends.db.sql import Row, arg
from celery_durable.backends.events.log import identity_for
from celery_durable.backends.retention.rounds import has_any
from celery_durable.backends.retention.sent import delete_events
from celery_durable.backends.schema import events, executions, holds, matches, merge_chores, steps
from celery_durable.core.keys import derive
from celery_durable.core.states import EventStatus
from celery_durable.errors import EventNotFoundError

E, S, V, M, C = executions.c, steps.c, events.c, matches.c, merge_chores.c

_FIND = sa.select(V.seq, V.send_id, V.status).where(V.identity == arg("identity"))


@autocommit
def find_broadcast(tx: Tx, name: str, event_id: str) -> Row:
    row = tx.run(_FIND, identity=identity_for(name, "", event_id)).first()
    if row is None:
        raise EventNotFoundError(
            f"There is no broadcast {name!r} with the id {event_id!r} in {tx.db.shown_url}. Check "
            "both. Events are removed after durable_event_retention, and one that was sent with "
            "to= is erased with its execution."
        )
    return row


_HOLDERS = sa.select(M.execution_id).where(
    M.event_seq == arg("seq"),
    sa.or_(
        has_any(S.execution_id == M.execution_id, S.event_seq == M.event_seq),
        sa.and_(M.key == arg("trigger"), has_any(E.id == M.execution_id)),
    ),
)


def holders_of(tx: Tx, seq: int) -> list[str]:
    """Those with a wait that it settled, and those whose start it triggered or was merged into."""
    return sorted(set(tx.run(_HOLDERS, seq=seq, trigger=derive("", "trigger")).scalars()))


read_holders = autocommit(holders_of)

_THIS = sa.select(V.status).where(V.seq == arg("seq"))
_LOCK = _THIS.with_for_update(skip_locked=True)
_IS_HELD = sa.select(holds.c.event_seq).where(holds.c.event_seq == arg("seq")).limit(1)
_UNMERGED = sa.select(C.digest).where(C.event_seq == arg("seq"))


@transaction
def remove_broadcast(tx: Tx, seq: int) -> list[str] | None:
    """Locks it, if it is free. Gives its holders, or None while it is on its way to anyone."""
    holders: list[str] = tx.first_seen("holders", [])
    status = tx.run(_LOCK, seq=seq).scalar()
    if status is None and not tx.run(_THIS, seq=seq).first():
        return holders if tx.repeated else None  # The reply to an earlier commit was lost.
    if status in (None, EventStatus.PENDING) or tx.run(_IS_HELD, seq=seq).first():
        return None
    if digests := tx.run(_UNMERGED, seq=seq).scalars().all():
        tx.post_commit.merges.update(dict.fromkeys(digests))
        return None
    holders[:] = holders_of(tx, seq)
    delete_events(tx, [seq], [seq])
    return holders
