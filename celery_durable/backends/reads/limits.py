"""Limits in use: their numbers, who holds them and who is in line. No query here locks."""

from __future__ import annotations

import json
from collections.abc import Collection, Sequence
from typing import NamedTuple

import sqlalchemy as sa

from celery_durable.backends.db.database import Tx, autocommit
from celery_durable.backends.db.sealed import if_readable, is_sealed, shown
from celery_durable.backends.db.sql import NOW, Query, Row, arg, chunks, many, word
from celery_durable.backends.schema import admissions, executions, gates, reviews, steps, tickets
from celery_durable.backends.types import JSON
from celery_durable.core.events import child_event
from celery_durable.core.keys import ANY_BRANCH
from celery_durable.core.records import Demand, load_demands
from celery_durable.core.states import StepStatus, TicketStatus

A, E, G, S, T = admissions.c, executions.c, gates.c, steps.c, tickets.c

#: No count or search reads more rows than this.
MOST_COUNTED = 10_000
_ROWS = arg("rows", sa.Integer)


def _using(query: Query, table: sa.Table, index: str) -> Query:
    return query.with_hint(table, f"FORCE INDEX ({index})", "mysql")


_HAS_LINE = G.waiters > sa.literal_column("0")  # Inline, to match the partial index.
_LONGEST = _using(
    sa.select(G.id, G.name, G.value, G.waiters).where(_HAS_LINE).order_by(G.waiters.desc()),
    gates,
    "durable_gates_by_line",
)
ANY_LINE = _LONGEST.with_only_columns(G.waiters).limit(1).scalar_subquery().is_not(None)
_LINES = _LONGEST.limit(MOST_COUNTED).subquery()
_BY_NAME = _using(
    sa.select(G.id, G.value, G.holders).order_by(G.name, G.declared), gates, "durable_gates_by_name"
)
_NAMED = _BY_NAME.where(G.name == arg("name"))
_SOME_NAMED = _NAMED.limit(MOST_COUNTED).subquery()
_NAMED_LINES = sa.select(_LINES.c.id).where(_LINES.c.name == arg("name"))

_OF_ALL = tuple(each.with_only_columns(G.id).limit(_ROWS) for each in (_LONGEST, _BY_NAME))
_OF_NAME = (
    _NAMED_LINES.order_by(_LINES.c.waiters.desc()).limit(_ROWS),
    _NAMED.with_only_columns(G.id).limit(_ROWS),
)
_OF_VALUE = tuple(
    query.add_columns(if_readable(column)).where(
        sa.or_(column == arg("value", JSON), is_sealed(column))
    )
    for query, column in (
        (_NAMED_LINES, _LINES.c.value),
        (sa.select(_SOME_NAMED.c.id), _SOME_NAMED.c.value),
    )
)


@autocommit
def find_gates(tx: Tx, name: str | None, value: str | None, limit: int) -> list[str]:
    """Their ids, those with the longest lines first. `value` is as people are shown it."""
    given = {key: it for key, it in {"name": name, "value": value}.items() if it is not None}
    queries = _OF_ALL if name is None else _OF_NAME if value is None else _OF_VALUE
    rows = (row for query in queries for row in tx.run(query, **given, rows=limit).all())
    found = (row.id for row in rows if queries is not _OF_VALUE or row.value == value)
    return list(dict.fromkeys(found))[:limit]


class GateRow(NamedTuple):
    id: str
    name: str
    value: str | None
    concurrency: int | None
    rate: int | None
    period: int | None
    now: int
    waiters: int = 0
    holders: int = 0
    reserved: int = 0
    #: In the last period.
    admitted: int = 0
    due_at: int | None = None
    #: When a spent rate has room again, unless that depends on those who have yet to run.
    room_at: int | None = None


_GATES = sa.select(
    *(NOW.label(f) if f == "now" else shown(G[f], is_json=False) for f in GateRow._fields[:-1])
).where(G.id.in_(many("ids")))
_ITS = A.gate == arg("gate")
_WINDOW = sa.select(
    sa.select(sa.func.count()).where(_ITS, A.at <= arg("until")).scalar_subquery(),
    sa.select(A.at).where(_ITS).order_by(A.at).offset(_ROWS).limit(1).scalar_subquery(),
)


@autocommit
def read_gates(tx: Tx, ids: Sequence[str]) -> dict[str, GateRow]:
    """One that is idle has no row."""
    found = [GateRow(*row) for some in chunks(ids) for row in tx.run(_GATES, ids=some).all()]
    return {gate.id: _as_of_now(tx, gate) for gate in found}


def _as_of_now(tx: Tx, gate: GateRow) -> GateRow:
    """Its row still counts the admissions that nobody has cleared yet."""
    if not gate.admitted or gate.rate is None or gate.period is None:
        return gate
    excess, until = gate.admitted + gate.reserved - gate.rate, gate.now - gate.period
    old, last_to_go = tx.run(_WINDOW, gate=gate.id, until=until, rows=max(excess, 0)).one()
    is_spent = excess >= 0 and last_to_go is not None and last_to_go > until
    room_at = last_to_go + gate.period if is_spent else None
    return gate._replace(admitted=max(gate.admitted - old, 0), room_at=room_at)


_TICKETS = sa.select(T.id, T.gate, T.execution_id, T.key, T.holder, T.status, T.place)
_HERE = _using(
    _TICKETS.where(T.gate == arg("gate"), T.status == arg("status")).order_by(T.place),
    tickets,
    "durable_tickets_by_gate",
)
_FIRST_HERE = _HERE.limit(_ROWS)
_BEFORE = _HERE.with_only_columns(T.place).where(T.place < arg("place")).limit(MOST_COUNTED)
_AHEAD = sa.select(sa.func.count()).select_from(_BEFORE.subquery())
_THEIRS = _using(
    _TICKETS.where(T.execution_id.in_(many("ids"))).order_by(T.place, T.gate),
    tickets,
    "durable_tickets_by_execution",
)


@autocommit
def tickets_at(tx: Tx, these: Collection[GateRow], holders: int, waiters: int) -> list[Row]:
    """For each gate, its oldest holders and the front of its line."""
    replies = [
        tx.run(_FIRST_HERE, gate=gate.id, status=str(status), rows=rows)
        for gate in these
        for status, rows in (
            (TicketStatus.GRANTED, min(gate.reserved, holders)),
            (TicketStatus.HELD, min(gate.holders - gate.reserved, holders - gate.reserved)),
            (TicketStatus.WAITING, min(gate.waiters, waiters)),
        )
        if rows > 0
    ]
    return [row for reply in replies for row in reply]


@autocommit
def count_ahead(tx: Tx, gate: str, place: int) -> int:
    waiting = str(TicketStatus.WAITING)
    return int(tx.run(_AHEAD, gate=gate, status=waiting, place=place).scalar_one())


@autocommit
def tickets_of(tx: Tx, ids: Sequence[str]) -> list[Row]:
    """A row for each gate of each, oldest first."""
    return [row for some in chunks(ids) for row in tx.run(_THEIRS, ids=some).all()]


_NOTE = sa.select(reviews).where(reviews.c.execution_id == arg("id"))


@autocommit
def noted_start(tx: Tx, execution_id: str) -> tuple[int, list[Demand]] | None:
    """When it was started, and under which limits, if it has yet to get in line for them."""
    note = tx.run(_NOTE, id=execution_id).first()
    if note is None or note.demands is None:
        return None
    return note.noted_at, list(load_demands(json.loads(note.demands)))


_OWNERS = (
    sa.select(E.id, E.task, shown(E.route), E.status, E.parent_id, E.limited, E.awaiting, E.version)
    .add_columns(E.passes, E.run_at, E.due_at, E.hinted_at, E.ended_at, NOW.label("now"))
    .add_columns(S.kind.label("awaited_kind"), S.child_id.label("awaited_child"))
    .outerjoin_from(executions, steps, sa.and_(S.execution_id == E.id, S.key == E.awaiting))
    .where(E.id.in_(many("ids")))
)


@autocommit
def read_owners(tx: Tx, ids: Sequence[str]) -> dict[str, Row]:
    """Where these executions stand, and what kind of wait each is parked on."""
    return {row.id: row for some in chunks(ids) for row in tx.run(_OWNERS, ids=some).all()}


_BRANCHES = (
    sa.select(S.execution_id, S.key, S.kind, S.child_id)
    .where(S.execution_id.in_(many("ids")), S.awaited_by == arg("key"))
    .where(S.status.in_([word(StepStatus.WAITING), word(StepStatus.SLEEPING)]))
    .limit(MOST_COUNTED)
)


@autocommit
def other_branches(tx: Tx, ids: Sequence[str]) -> list[Row]:
    """The waits that these are parked on besides their `awaiting`."""
    return [row for some in chunks(ids) for row in tx.run(_BRANCHES, ids=some, key=ANY_BRANCH)]


_MEMBERS = (
    sa.select(S.child_id)
    .where(S.execution_id == arg("id"), S.awaited_by == arg("key"))
    .where(S.status == word(StepStatus.WAITING), S.event.is_not(None))
    .limit(_ROWS)
)


@autocommit
def open_members(tx: Tx, execution_id: str, key: str, limit: int) -> Sequence[str | None]:
    """What a group still lacks: a child's id, or None for an event."""
    return tx.run(_MEMBERS, id=execution_id, key=key, rows=limit).scalars().all()


_THESE_MEMBERS = _MEMBERS.where(S.event.in_(many("ends")))


@autocommit
def members_among(tx: Tx, execution_id: str, key: str, children: Sequence[str]) -> Sequence[str]:
    ends = [child_event(child) for child in children]
    found = tx.run(_THESE_MEMBERS, id=execution_id, key=key, ends=ends, rows=len(ends))
    return found.scalars().all()


class Totals(NamedTuple):
    name: str
    values: int
    holders: int
    waiters: int
    #: Microseconds for which its oldest waiter has been in line.
    longest_wait: int
    #: Whether counting stopped at `MOST_COUNTED` gates, so that these are lower bounds.
    capped: bool


_FRONT = _using(
    sa.select(T.place).where(T.gate == _LINES.c.id, T.status == word(TicketStatus.WAITING)),
    tickets,
    "durable_tickets_by_gate",
)
_EACH_LINE = sa.select(
    _LINES.c.name,
    _LINES.c.waiters,
    _FRONT.order_by(T.place).limit(1).scalar_subquery().label("since"),
).subquery()
_WAITERS = sa.func.sum(_EACH_LINE.c.waiters)
_LINES_BY_NAME = (
    sa.select(_EACH_LINE.c.name, _WAITERS, NOW - sa.func.min(_EACH_LINE.c.since), sa.func.count())
    .group_by(_EACH_LINE.c.name)
    .order_by(_WAITERS.desc(), _EACH_LINE.c.name)
)
_NEXT_NAME = sa.select(G.name).where(G.name > arg("name")).order_by(G.name).limit(1)
_COUNTS = sa.select(sa.func.count(), sa.func.sum(_SOME_NAMED.c.holders))


@autocommit
def totals_by_name(tx: Tx, limit: int) -> list[Totals]:
    """Those with the most waiters first."""
    lines = {name: rest for name, *rest in tx.run(_LINES_BY_NAME)}
    are_lines_capped = sum(count for *_, count in lines.values()) >= MOST_COUNTED
    names, last = dict.fromkeys(list(lines)[:limit]), ""
    # One look for each name, so that its values are not walked.
    while len(names) < limit and (following := tx.run(_NEXT_NAME, name=last).scalar()):
        names[last := following] = None
    found = []
    for name, reply in [(name, tx.run(_COUNTS, name=name)) for name in names]:
        (values, holders), (waiters, wait, _) = reply.one(), lines.get(name, (0, 0, 0))
        counts = (values, int(holders or 0), int(waiters), max(int(wait or 0), 0))
        found.append(Totals(name, *counts, values >= MOST_COUNTED or are_lines_capped))
    return found
