"""Renewing the leases of passes that are still running.

Every statement here commits alone. A step that takes the GIL could stop the heartbeat in the middle
of a transaction, whose locks would then keep anyone else from renewing.
"""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple

import sqlalchemy as sa

from celery_durable.backends.db.database import Database, Tx, autocommit
from celery_durable.backends.db.sql import many
from celery_durable.backends.executions.claims import LEASED
from celery_durable.backends.schema import executions

E = executions.c

#: How long to wait for a connection that is open, before trying to open another.
_BUSY_SECONDS = 0.25


class Lease(NamedTuple):
    id: str
    token: int


_THESE = E.id.in_(many("ids"))
_UNLOCKED = sa.select(E.id, E.claim).where(_THESE).with_for_update(skip_locked=True)
_RENEW = (
    executions.update()
    .where(_THESE, E.claim.in_(many("tokens")), E.run_at.is_not(None))
    .values(LEASED)
)


def renew_leases(db: Database, leases: Collection[Lease]) -> list[Lease]:
    """Extend those whose rows are not locked, and give the others.

    It takes a connection that is open already, since a server at its limit gives no new one.
    """

    def unit(tx: Tx) -> list[Lease]:
        claims = {row.id: row.claim for row in tx.run(_UNLOCKED, ids=[one.id for one in leases])}
        if held := [lease for lease in leases if claims.get(lease.id) == lease.token]:
            _renew(tx, held)
        return [lease for lease in leases if lease.id not in claims]

    is_free = db.connections.wait_for_turn(min(_BUSY_SECONDS, db.policy.lease / 12))
    return db.work(unit, atomic=False, spare=not is_free)


def _renew(tx: Tx, leases: Collection[Lease]) -> None:
    ids, tokens = zip(*leases, strict=True)
    tx.run(_RENEW, ids=list(ids), tokens=list(tokens), lease=tx.db.lease)


@autocommit
def renew_when_unlocked(tx: Tx, lease: Lease) -> None:
    """Waits for the row's lock, and so gets it ahead of any worker that would take over."""
    _renew(tx, [lease])
