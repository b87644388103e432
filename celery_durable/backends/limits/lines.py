"""The order of those who wait, kept so that finding the next one never walks a backlog.

Tickets for the very same gates form a line. Only the first of each line is listed, at one gate that
has stopped it. So a tenant with a long line costs the others one look.

At a gate, the firsts are grouped by family: the gates that they share for certain, which are those
with no value or with this gate's. If one of those stops a first, it would stop its whole family.
"""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import sqlalchemy as sa

from celery_durable.backends.db.database import Tx
from celery_durable.backends.db.sql import Row, Rows, arg, args, word
from celery_durable.backends.limits.gates import Gate
from celery_durable.backends.schema import tickets
from celery_durable.core.states import TicketStatus

T = tickets.c


class First(NamedTuple):
    """The first ticket of a line, and where it is listed."""

    place: int
    id: str
    execution_id: str
    gates: str
    gate: str
    family: str


def line_of(gates: Iterable[str]) -> str:
    return hashlib.sha256(" ".join(sorted(gates)).encode()).hexdigest()


def family_at(gate: Gate, gates: Iterable[Gate]) -> list[Gate]:
    return [each for each in gates if each.value in (None, gate.value)]


def stopping(gates: Sequence[Gate]) -> Gate | None:
    """A gate with no room: if possible one with a value, at which fewer others look."""
    return min((g for g in gates if not g.has_room), key=lambda g: g.value is None, default=None)


# Written so that it suits no index of gates, where PostgreSQL would read the whole line.
THIS_ROW = sa.and_(T.id == arg("ticket"), T.gate.concat(word("")) == arg("gate"))
_LISTED_HERE = sa.and_(T.gate == arg("gate"), T.family.is_not(None))
_LAST_FAMILY = (
    sa.select(T.family).where(_LISTED_HERE).order_by(T.family.desc()).limit(1).correlate(None)
)
_NEXT_FAMILY = (
    sa.select(*(T[name] for name in First._fields), _LAST_FAMILY.scalar_subquery().label("last"))
    .where(_LISTED_HERE, T.family > arg("after"))
    .order_by(T.family, T.place)
    .limit(1)
    .with_hint(tickets, "FORCE INDEX (durable_tickets_firsts)", "mysql")
)


def is_awaited(these: sa.ColumnElement[bool]) -> sa.ColumnElement[bool]:
    """Whether anyone is listed at the gates that meet a condition. The order picks the index."""
    listed = sa.select(T.family).where(these, T.family.is_not(None), T.family > word(""))
    return listed.order_by(T.gate, T.family).limit(1).correlate(None).scalar_subquery().is_not(None)


def ask_for_firsts(tx: Tx, gate: str, after: str = "") -> Rows:
    return tx.run(_NEXT_FAMILY, gate=gate, after=after)


def firsts_at(tx: Tx, gate: str, asked: Rows | None = None) -> list[First]:
    """The oldest of each family. The code has only so many lists of limits, so these are few."""
    found: list[First] = []
    row = (ask_for_firsts(tx, gate) if asked is None else asked).first()
    while row:
        found.append(First(*row[:-1]))
        row = None if row.family == row.last else ask_for_firsts(tx, gate, row.family).first()
    return found


_LIST = tickets.update().where(THIS_ROW).values(args(tickets, "family"))


def list_at(tx: Tx, ticket: str, gate: Gate, gates: Sequence[Gate]) -> None:
    family = line_of(each.id for each in family_at(gate, gates))
    tx.run(_LIST, ticket=ticket, gate=gate.id, family=family)


def unlist(tx: Tx, first: First) -> None:
    tx.run(_LIST, ticket=first.id, gate=first.gate, family=None)


_NEXT_IN_LINE = (
    sa.select(T.id, T.family)
    .where(T.line == arg("line"), T.place > arg("after"))
    .order_by(T.place)
    .limit(arg("rows", sa.Integer))
    .with_hint(tickets, "FORCE INDEX (durable_tickets_by_line)", "mysql")
)


def ask_for_next(tx: Tx, gates: Sequence[Gate], after: int = 0) -> Iterable[Row]:
    """The rows of the ticket that follows this place, in the line for these gates."""
    if not all(gate.waiters > bool(after) for gate in gates):
        return ()
    rows = tx.run(_NEXT_IN_LINE, line=line_of(g.id for g in gates), after=after, rows=len(gates))
    return rows if tx.is_pipelined else rows.all()  # SQLite reads on while later writes change it.


def move_up(tx: Tx, gates: Sequence[Gate], asked: Iterable[Row]) -> None:
    """List what `ask_for_next` has found, unless it is listed."""
    if (rows := list(asked)) and not any(row.family for row in rows):
        list_at(tx, rows[0].id, stopping(gates) or gates[0], gates)


_AT_PLACE = sa.select(T.id).where(T.line == arg("line"), T.place == arg("place")).limit(1)


def free_place(tx: Tx, gates: Sequence[Gate], place: int) -> int:
    """This one, or just ahead. Permits that were taken in one tick of the clock share a place."""
    line = line_of(gate.id for gate in gates)
    while tx.run(_AT_PLACE, line=line, place=place).first():
        place -= 1
    return place


_JOIN = tickets.insert().values(
    id=arg("ticket"),
    status=word(TicketStatus.WAITING),
    **args(tickets, "gate", "execution_id", "key", "holder", "gates", "line", "place"),
)


def join(tx: Tx, gates: Sequence[Gate], **ticket: object) -> None:
    ids = [gate.id for gate in gates]
    shared = {**ticket, "gates": " ".join(ids), "line": line_of(ids)}
    tx.run_each(_JOIN, ({**shared, "gate": gate} for gate in ids))
