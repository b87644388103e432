"""A gate is one limit for one value. Its row has the numbers and the counts, and is the lock.

Gates are locked after executions, in the order of their ids. Whoever holds one waits for no further
lock: it takes only what is free.
"""

from __future__ import annotations

import dataclasses
import hashlib
import uuid
from collections.abc import Collection, Iterable
from dataclasses import dataclass

import sqlalchemy as sa

from celery_durable.backends.db.database import Tx
from celery_durable.backends.db.sealed import if_readable
from celery_durable.backends.db.sql import NOW, PerDialect, Rows, arg, args, many
from celery_durable.backends.schema import admissions, gates
from celery_durable.core.records import Demand, Terms

A, G = admissions.c, gates.c

#: With nobody in line, spent admissions are cleared no more often than this.
_CLEARING_MICROS = 1_000_000
OWNER_LENGTH = 16
_TERMS = (*Terms._fields, "declared")
_COUNTS = ("waiters", "holders", "reserved", "admitted")


@dataclass
class Gate:
    """A locked row, as this transaction has changed it so far."""

    id: str
    value: str | None
    concurrency: int | None
    rate: int | None
    period: int | None
    declared: str | None
    waiters: int
    holders: int
    reserved: int
    admitted: int
    last_place: int
    now: int
    #: The time of its first admission that still counts.
    oldest: int | None = None

    @property
    def is_spent(self) -> bool:
        """One that has been woken counts until it runs, or late ones would all pass together."""
        return self.rate is not None and self.reserved + self.admitted >= self.rate

    @property
    def has_room(self) -> bool:
        return not self.is_spent and (self.concurrency is None or self.holders < self.concurrency)

    @property
    def due_at(self) -> int | None:
        if self.oldest is None or self.period is None:
            return None
        soonest = 0 if self.waiters and self.is_spent else self.now + _CLEARING_MICROS
        return max(self.oldest + self.period, soonest)

    def renumber(self, terms: Terms, *, is_declared: bool) -> None:
        self.concurrency, self.rate, self.period = terms
        self.declared = spelt(terms) if is_declared else None


def owner_mark(execution_id: str) -> str:
    return hashlib.sha256(execution_id.encode()).hexdigest()[:OWNER_LENGTH]


def new_ticket_id(execution_id: str) -> str:
    """A rate's admissions outlast their tickets. By this mark an erasure finds their gates."""
    return owner_mark(execution_id) + uuid.uuid4().hex


def spelt(terms: Terms) -> str:
    return " ".join(map(str, terms))


THIS_GATE = G.id == arg("gate")
_HAS_OTHER_TERMS = sa.or_(
    *(G[name].is_distinct_from(given) for name, given in args(gates, *Terms._fields).items())
)
_OPEN = PerDialect(
    lambda dialect: dialect.or_update(
        dialect.insert(gates).values(id=arg("gate"), **args(gates, "name", "value", *_TERMS)),
        *_TERMS,
        "value",  # An erasure may have blanked it.
        # New numbers may make room, and a shortcut serves nobody.
        due_at=sa.case((sa.and_(G.waiters > 0, _HAS_OTHER_TERMS), NOW), else_=G.due_at),
    )
)
_FIELDS = [field.name for field in dataclasses.fields(Gate) if field.name in G]
_LOCK = (
    sa.select(*(if_readable(G[name]) for name in _FIELDS), NOW.label("now"))
    .where(G.id.in_(many("gates")))
    .order_by(G.id)
    .with_for_update()
    # MySQL would scan a small table, and wait for every row that is locked.
    .with_hint(gates, "FORCE INDEX (PRIMARY)", "mysql")
)
_LOCK_IF_FREE = _LOCK.with_for_update(skip_locked=True)
_LOCK_ONE = sa.select(G.id).where(THIS_GATE).with_for_update()


def open_gates(tx: Tx, demands: Iterable[Demand], others: Iterable[str] = ()) -> None:
    """Lock them, with no reply to wait for. A demand makes its gate, or gives it its numbers."""
    by_gate = {demand.gate: demand for demand in demands}
    for gate in sorted({*by_gate, *others}):
        if (demand := by_gate.get(gate)) is None:
            tx.run(_LOCK_ONE, gate=gate)
            continue
        declared = spelt(demand.terms) if demand.is_declared else None
        named = {"name": demand.name, "value": demand.value}
        tx.run(_OPEN, gate=gate, **named, **demand.terms._asdict(), declared=declared)


def lock_gates(tx: Tx, ids: Collection[str], *, if_free: bool) -> Rows:
    """Each row is a `Gate`'s fields."""
    return tx.run(_LOCK_IF_FREE if if_free else _LOCK, gates=sorted(ids))


_ITS = A.gate == arg("gate")
_CLEAR = admissions.delete().where(_ITS, A.at <= arg("until"))
_OLDEST = sa.select(sa.func.min(A.at)).where(_ITS, A.at > arg("until"))
_ADMIT = admissions.insert().inline().values(**args(admissions, "gate", "ticket"), at=NOW)


def clear_admissions(tx: Tx, locked: Iterable[Gate]) -> None:
    """Remove those that count no longer."""
    replies = []
    for gate in locked:
        if gate.admitted:
            old = {"gate": gate.id, "until": gate.now - gate.period if gate.period else 2**62}
            replies.append((gate, tx.run(_CLEAR, **old), tx.run(_OLDEST, **old)))
    for gate, cleared, oldest in replies:
        gate.admitted -= cleared.rowcount
        gate.oldest = oldest.scalar()


def count_admission(tx: Tx, gate: Gate, ticket: str) -> None:
    if gate.rate is not None:
        tx.run(_ADMIT, gate=gate.id, ticket=ticket)
        gate.admitted += 1
        gate.oldest = gate.oldest or gate.now


_CHANGING = (*_TERMS, *_COUNTS, "last_place")
_SAVE = gates.update().where(THIS_GATE).values(args(gates, *_CHANGING, "due_at"))
_DELETE = gates.delete().where(THIS_GATE)
DELETE_IF_IDLE = _DELETE.where(*(G[name] == 0 for name in _COUNTS))


def save_gate(tx: Tx, gate: Gate, due_at: int | None) -> None:
    if any(getattr(gate, name) for name in _COUNTS):
        changing = {name: getattr(gate, name) for name in _CHANGING}
        tx.run(_SAVE, gate=gate.id, **changing, due_at=due_at)
    else:
        tx.run(_DELETE, gate=gate.id)
