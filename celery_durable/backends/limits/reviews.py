"""Bringing an execution's tickets in line with it, once its start or its cancel is committed.

Those may be part of a caller's long transaction, which must not lock a limit that others share. So
they only leave a note. Whoever wrote it reviews it after the commit, or else the sweeper does.
"""

from __future__ import annotations

import json
from collections.abc import Collection, Sequence
from typing import Any

import sqlalchemy as sa

from celery_durable.backends.db.database import Database, Tx, autocommit, transaction
from celery_durable.backends.db.sealed import Unopened, if_readable
from celery_durable.backends.db.sql import NOW, Row, arg, many
from celery_durable.backends.executions import scheduling
from celery_durable.backends.executions.holds import is_wary, locked_by_others
from celery_durable.backends.limits.desk import PATIENCE_SECONDS, WAITER, Desk, is_live, is_queued
from celery_durable.backends.limits.permits import read_tickets
from celery_durable.backends.schema import executions, reviews
from celery_durable.core.keys import TASK_KEY
from celery_durable.core.records import load_demands
from celery_durable.core.states import Holder

E, R = executions.c, reviews.c

_BATCH = 50
_LOCK = (
    # A start that `Debounce` has put off gets in line again when it is due.
    WAITER.add_columns(sa.and_(E.passes == 0, E.run_at > NOW).label("is_put_off"))
    .where(E.id.in_(many("ids")))
    .order_by(E.id)
    .with_for_update()
    .with_hint(executions, "FORCE INDEX (durable_executions_id)", "mysql")
)
_EXISTING = sa.select(E.id).where(E.id.in_(many("ids")))
_NOTES = sa.select(*map(if_readable, R)).where(R.execution_id.in_(many("ids")))
_DONE = reviews.delete().where(R.execution_id == arg("id"), R.noted_at == arg("noted_at"))


def review(db: Database, ids: Sequence[str]) -> None:
    """Starts get in line in this order."""
    for at in range(0, len(ids), _BATCH):
        with db.within(PATIENCE_SECONDS):
            review_batch(db, ids[at : at + _BATCH], if_free=False)


@transaction
def review_batch(tx: Tx, ids: Collection[str], *, if_free: bool) -> bool:
    """Locks the executions, then their gates. False if others have them all locked."""
    ids = set(ids)  # A unit that ran twice has named its executions twice.
    if if_free or is_wary(tx):
        ids -= locked_by_others(tx, ids)
    if not ids:
        return False
    locked, noted = tx.run(_LOCK, ids=sorted(ids)), tx.run(_NOTES, ids=list(ids))
    tickets = read_tickets(tx, ids)
    rows, notes = {row.id: row for row in locked}, noted.all()
    live = {row.id: row for row in rows.values() if is_live(row) and not row.is_put_off}
    ended = {row.id for row in rows.values() if row.ended_at is not None}
    queued = [
        (row, note.demands)
        for note in notes
        if note.demands and (row := live.get(note.execution_id))
        if is_queued(row)
    ]
    # The claim of a worker that has the key puts these in line.
    scheduling.wake(tx, [row for row, text in queued if isinstance(text, Unopened)])
    starts = sorted(
        (row.seq, row.id, load_demands(json.loads(text)))
        for row, text in queued
        if not isinstance(text, Unopened)
    )
    # A start has no ticket yet, so any under its id are those of an execution that was pruned.
    done = (ids - live.keys()) | {execution_id for _, execution_id, _ in starts}
    demands = [demand for *_, wanted in starts for demand in wanted]
    gates = (gate for id_ in done for ticket in tickets[id_].values() for gate in ticket.terms)
    desk = Desk(tx, gates, demands)
    # A pruned one has no row to lock. Before we had the gates, another may have freed its tickets,
    # or started an execution with its id.
    if any(tickets[id_] for id_ in done - ended):
        tickets = read_tickets(tx, done)
    pruned = list(ids - rows.keys())
    reused = set(tx.run(_EXISTING, ids=pruned).scalars() if pruned else ())
    notes = [note for note in notes if note.execution_id not in reused]
    for ticket in (each for id_ in done - reused for each in tickets[id_].values()):
        desk.leave(ticket)
    for _, execution_id, wanted in starts:
        desk.join(execution_id, TASK_KEY, Holder.TASK, wanted)
    desk.close()
    tx.run_each(_DONE, ({"id": note.execution_id, "noted_at": note.noted_at} for note in notes))
    return True


_AFTER = (
    sa.select(R.noted_at, R.execution_id)
    .where(R.noted_at >= arg("noted_at"))
    .where(sa.or_(R.noted_at > arg("noted_at"), R.execution_id > arg("id")))
    .order_by(R.noted_at, R.execution_id)
    .limit(_BATCH)
)


@autocommit
def _noted_after(tx: Tx, noted_at: int, execution_id: str) -> Sequence[Row]:
    return tx.run(_AFTER, noted_at=noted_at, id=execution_id).all()


def review_neglected(db: Database) -> bool:
    """The oldest batch of notes whose executions are free. False if there is none."""
    after: Sequence[Any] = (0, "")
    while page := _noted_after(db, *after):
        if review_batch(db, [note.execution_id for note in page], if_free=True):
            return True
        after = page[-1]
    return False
