"""Passing over an execution whose row another transaction keeps locked, and noting what it is owed.

A lock is waited for once, because most are gone in a moment. If it stays, whoever has an event or a
hint for that execution leaves a hold, and goes on. A sweeper makes the holds good once it is free.

The server ends that wait after a second, and the unit then runs again without waiting. A held
event stays pending until `waits.arrears` has offered it, so that a deadline or an older worker
still sees it.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable
from contextlib import suppress

import sqlalchemy as sa

from celery_durable.backends.db.database import Database, Tx
from celery_durable.backends.db.outer_transactions import joining
from celery_durable.backends.db.sql import NOW, PerDialect, arg, chunks, many
from celery_durable.backends.schema import executions, holds
from celery_durable.core.logs import Throttle, logger
from celery_durable.errors import StoreUnavailableError

E, H = executions.c, holds.c

#: The `event_seq` of a hold for a hint.
HINT = 0
ANY_HELD = sa.select(H.event_seq).correlate(None).exists()
#: After one long wait, a process waits for no such lock for this long. There may be many of them.
WARY_SECONDS = 5
_WARN_EVERY_SECONDS = 60
_warnings = Throttle()


def is_wary(tx: Tx, locks: str = "executions", patience: float | None = None) -> bool:
    """Whether this unit, or a recent one, has waited long enough for a lock of this kind."""
    db = tx.db
    # A server may end a wait a little before its time.
    if tx.waited >= (patience or 0.9 * db.connections.lock_seconds) and db.dialect.row_locks:
        db.wary_until[locks] = tx.began + WARY_SECONDS
    return tx.began < db.wary_until.get(locks, float("-inf"))


_THESE = sa.select(E.id).where(E.id.in_(many("ids")))
_FREE = _THESE.with_for_update(skip_locked=True)


def locked_by_others(tx: Tx, ids: Collection[str]) -> set[str]:
    """Locks the rest of these executions."""
    taken: set[str] = set()
    for chunk in chunks(sorted(ids)):
        if missing := set(chunk) - set(tx.run(_FREE, ids=chunk).scalars()):
            taken.update(tx.run(_THESE, ids=list(missing)).scalars())
    return taken


def is_locked(db: Database, execution_id: str) -> bool:
    """On a connection of our own, since looking takes the lock for a moment."""
    if db.dialect.row_locks:
        with suppress(StoreUnavailableError), joining(db, None):  # A reader may lack the grant.
            return bool(db.work(lambda tx: locked_by_others(tx, [execution_id]), atomic=False))
    return False


_HOLD = PerDialect(
    lambda dialect: dialect.or_ignore(
        dialect.insert(holds).values(execution_id=arg("id"), event_seq=arg("seq"))
    )
)


def hold(tx: Tx, owed: Iterable[tuple[str, int]]) -> None:
    """Each is an execution's id, with an event's number or `HINT`. Locks nothing."""
    rows = [{"id": execution_id, "seq": seq} for execution_id, seq in sorted(owed)]
    tx.run_each(_HOLD, rows)
    refused = tx.db.refused_owed.current()  # What refused them has been logged.
    rows = [row for row in rows if row["id"] not in refused]
    if rows and _warnings.allows(tx.db.shown_url, _WARN_EVERY_SECONDS):
        logger.warning(
            "Another transaction keeps the execution %r locked, so what comes for it is held "
            "until that ends. If it lasts, look for a transaction that was left open.",
            rows[0]["id"],
            extra={"execution_id": rows[0]["id"]},
        )


_WITH_HOLDS = _THESE.where(sa.exists().where(H.execution_id == E.id))


def with_holds(tx: Tx, ids: Collection[str]) -> set[str]:
    return set(tx.run(_WITH_HOLDS, ids=list(ids)).scalars()) if ids else set()


_HOLDS_OF_THESE = H.execution_id.in_(many("ids"))
_DROP = holds.delete().where(_HOLDS_OF_THESE, H.event_seq.in_(many("seqs")))
_HINT_AGAIN = (
    executions.update()
    .where(E.id.in_(many("ids")), E.run_at <= NOW)
    .values(hinted_at=None, due_at=NOW)
)


def drop_holds(tx: Tx, ids: Collection[str], seqs: Collection[int]) -> None:
    """The caller has locked the executions, and has offered them the events."""
    if HINT in seqs:
        tx.run(_HINT_AGAIN, ids=list(ids))
    tx.run(_DROP, ids=list(ids), seqs=list(seqs))
