"""One transaction's work at some locked gates: tickets come and go, and the next are admitted.

A ticket's status changes only while its execution is locked too. So a pass that is about to park
either sees that it was admitted, or is seen to be parked and is woken.
"""

from __future__ import annotations

import functools
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import sqlalchemy as sa

from celery_durable.backends.db.database import Database, Tx
from celery_durable.backends.db.sql import Row, arg, args
from celery_durable.backends.executions import scheduling
from celery_durable.backends.executions.claims import HINT_COLUMNS
from celery_durable.backends.executions.holds import is_wary
from celery_durable.backends.limits import lines
from celery_durable.backends.limits.gates import (
    Gate,
    clear_admissions,
    count_admission,
    lock_gates,
    new_ticket_id,
    open_gates,
    save_gate,
)
from celery_durable.backends.limits.lines import THIS_ROW, First
from celery_durable.backends.schema import executions, tickets
from celery_durable.core.durations import Deadline
from celery_durable.core.records import Demand, Terms, Ticket
from celery_durable.core.states import Holder, Status, TicketStatus

E = executions.c

#: How many waiters one transaction looks at. The sweeper sees to the rest. Those that are locked do
#: not count, since it would begin with them again.
_MOST_LOOKS = 200
#: How many more transactions follow one that found a lock taken.
_MOST_ROUNDS = 3
_LOCKED_OUT_MICROS = 1_000_000
#: How long anyone but the sweeper tries to serve others.
PATIENCE_SECONDS = 3

_SET = tickets.update().where(THIS_ROW).values(**args(tickets, "status"), line=None, family=None)
DELETE_ROW = tickets.delete().where(THIS_ROW)
_THIS = E.id == arg("id")
_EXISTS = sa.select(E.id).where(_THIS)
_WAIT_FOR = _EXISTS.with_for_update()
WAITER = sa.select(*HINT_COLUMNS, E.seq, E.status, E.run_at, E.ended_at, E.limited)
_LOCK_IF_FREE = WAITER.where(_THIS).with_for_update(skip_locked=True)


class Obstacle(NamedTuple):
    """What another transaction had locked, and this one could not wait for."""

    gates: Collection[str] = ()
    execution_id: str | None = None


def is_live(execution: Row) -> bool:
    """Whether its tickets stand. Without the flag it is a later execution with the same id."""
    return execution.ended_at is None and bool(execution.limited)


def is_queued(execution: Row) -> bool:
    return execution.status == Status.PENDING and execution.run_at is None


def is_parked(execution: Row) -> bool:
    """Whether it may be parked for a limit."""
    return execution.status == Status.WAITING or is_queued(execution)


class Desk:
    """Locks the gates. Whoever has made one ends with `close`."""

    def __init__(
        self,
        tx: Tx,
        ids: Iterable[str] = (),
        demands: Collection[Demand] = (),
        *,
        if_free: bool = False,
        round_: int = 0,
    ) -> None:
        self._tx = tx
        self._round = round_
        self.gates: dict[str, Gate] = {}
        self._firsts: dict[str, list[First]] = {}
        #: The families that a shared gate stops. One of each waits there, on behalf of the rest.
        self._stopped: set[tuple[str, str]] = set()
        #: Those whose executions stay locked. They keep their places.
        self._passed_over: list[First] = []
        self._obstacle: Obstacle | None = None
        self._looks = 0
        #: The new status of each ticket that was admitted.
        self._admitted: dict[str, TicketStatus] = {}
        wanted = {*ids, *(demand.gate for demand in demands)}
        if demands:
            open_gates(tx, demands, wanted)
        self._lock(wanted, if_free=if_free)

    def _lock(self, ids: Collection[str], *, if_free: bool) -> None:
        tx = self._tx
        rows = lock_gates(tx, ids, if_free=if_free) if ids else ()
        # A freed slot stands empty until this commits, so what may be needed shares the trip.
        early = {gate: lines.ask_for_firsts(tx, gate) for gate in ids if tx.is_pipelined}
        locked = [Gate(*row) for row in rows]
        for gate in (gate for gate in locked if gate.id in early):
            self._firsts[gate.id] = lines.firsts_at(tx, gate.id, early[gate.id])
        clear_admissions(self._tx, locked)
        self.gates.update((gate.id, gate) for gate in locked)

    def renumber(self, gate_id: str, terms: Terms, *, is_declared: bool) -> None:
        if gate := self.gates.get(gate_id):
            gate.renumber(terms, is_declared=is_declared)
            clear_admissions(self._tx, [gate] if terms.rate is None else [])

    def join(
        self,
        execution_id: str,
        key: str,
        holder: Holder,
        demands: Sequence[Demand],
        place: int | None = None,
    ) -> Ticket:
        """Get in line: at its end, or at a place that the same key has had."""
        gates = [self.gates[demand.gate] for demand in demands]
        if place is None:
            place = max(max(gate.now, gate.last_place + 1) for gate in gates)
        else:
            place = lines.free_place(self._tx, gates, place)
        terms = {demand.gate: demand.terms for demand in demands}
        new = Ticket(new_ticket_id(execution_id), holder, TicketStatus.WAITING, terms, place)
        owner = {"execution_id": execution_id, "key": key, "holder": holder}
        lines.join(self._tx, gates, ticket=new.id, place=place, **owner)
        for gate in gates:
            gate.waiters += 1
            gate.last_place = max(gate.last_place, place)
        self._move_up(gates)
        return new

    def leave(self, ticket: Ticket) -> None:
        self._remove(ticket.id, [self.gates[gate] for gate in ticket.terms], ticket.status)

    def _remove(self, ticket: str, gates: Sequence[Gate], status: str) -> None:
        self._tx.run_each(DELETE_ROW, ({"ticket": ticket, "gate": gate.id} for gate in gates))
        for gate in gates:
            gate.waiters -= status == TicketStatus.WAITING
            gate.holders -= status != TicketStatus.WAITING
            gate.reserved -= status == TicketStatus.GRANTED
        if status == TicketStatus.WAITING:
            self._move_up(gates)

    def use(self, ticket: Ticket) -> Ticket:
        """Its holder is about to run, if it has been admitted. Gives it as it then stands."""
        status = self._admitted.get(ticket.id, ticket.status)
        if status == TicketStatus.GRANTED:
            gates, status = [self.gates[gate] for gate in ticket.terms], TicketStatus.HELD
            self._set(ticket.id, gates, status)
            for gate in gates:
                gate.reserved -= 1
                count_admission(self._tx, gate, ticket.id)
        return ticket._replace(status=status)

    def _set(self, ticket: str, gates: Sequence[Gate], status: TicketStatus) -> None:
        rows = ({"ticket": ticket, "gate": gate.id, "status": status} for gate in gates)
        self._tx.run_each(_SET, rows)

    def _move_up(self, gates: Sequence[Gate], asked: Iterable[Row] | None = None) -> None:
        lines.move_up(
            self._tx, gates, lines.ask_for_next(self._tx, gates) if asked is None else asked
        )
        self._forget_firsts(gates)

    def _forget_firsts(self, gates: Sequence[Gate]) -> None:
        for gate in gates:
            self._firsts.pop(gate.id, None)

    def serve(self, asking: str | None = None) -> None:
        """Admit all who fit, oldest first. The holder of the ticket `asking` needs no wake."""
        while self._obstacle is None and (first := self._next()):
            self._looks += 1
            ids = first.gates.split()
            if self._looks - len(self._passed_over) > _MOST_LOOKS:
                self._obstacle, self._round = Obstacle(), _MOST_ROUNDS
            elif missing := set(ids) - set(self.gates):
                self._lock(missing, if_free=True)  # Someone older may be listed at those.
                if not missing <= set(self.gates):
                    self._obstacle = Obstacle(missing)
            else:
                self._consider(first, [self.gates[gate] for gate in ids], asking)

    def _next(self) -> First | None:
        open_ = [gate.id for gate in self.gates.values() if gate.waiters and gate.has_room]
        for gate in open_:
            if gate not in self._firsts:
                self._firsts[gate] = lines.firsts_at(self._tx, gate)
        firsts = (first for gate in open_ for first in self._firsts[gate])
        return min((f for f in firsts if (f.gate, f.family) not in self._stopped), default=None)

    def _consider(self, first: First, gates: Sequence[Gate], asking: str | None) -> None:
        tx = self._tx
        shared = lines.stopping(lines.family_at(self.gates[first.gate], gates))
        if full := shared or lines.stopping(gates):
            lines.unlist(tx, first)
            lines.list_at(tx, first.id, full, gates)
            self._forget_firsts(gates)
            if shared:
                self._stopped.add((first.gate, first.family))
            return
        following = lines.ask_for_next(tx, gates, first.place)
        if first.id == asking:
            self._admit(first, gates, following)
        elif (row := tx.run(_LOCK_IF_FREE, id=first.execution_id).first()) and is_live(row):
            self._admit(first, gates, following)
            self._wake(row)
        elif row is not None or not tx.run(_EXISTS, id=first.execution_id).first():
            self._remove(first.id, gates, TicketStatus.WAITING)
        elif is_wary(tx):
            lines.unlist(tx, first)  # Until `close`.
            self._passed_over.append(first)
            self._move_up(gates, following)
        else:
            self._obstacle = Obstacle(execution_id=first.execution_id)

    def _admit(self, first: First, gates: Sequence[Gate], following: Iterable[Row]) -> None:
        has_rate = any(gate.rate is not None for gate in gates)
        status = self._admitted[first.id] = TicketStatus.GRANTED if has_rate else TicketStatus.HELD
        self._set(first.id, gates, status)
        for gate in gates:
            gate.waiters -= 1
            gate.holders += 1
            gate.reserved += has_rate
        self._move_up(gates, following)

    def _wake(self, row: Row) -> None:
        if is_parked(row):
            scheduling.wake(self._tx, [row])
        else:
            self._tx.run(scheduling.RAISE_VERSION, ids=[row.id])

    def close(self) -> None:
        """Serve, and store the gates. Each has a timer for whatever is left to do."""
        tx, db = self._tx, self._tx.db
        self.serve()
        for first in self._passed_over:
            gates = [self.gates[gate] for gate in first.gates.split()]
            lines.list_at(tx, first.id, self.gates[first.gate], gates)
        is_soon = False
        for gate in self.gates.values():
            times = [gate.due_at]
            if gate.waiters and gate.has_room and (self._obstacle or self._passed_over):
                times.append(gate.now + (0 if self._obstacle else _LOCKED_OUT_MICROS))
            due_at = min((time for time in times if time is not None), default=None)
            save_gate(tx, gate, due_at)
            if gate.waiters and due_at is not None:
                is_soon |= db.policy.is_before_next_sweep(Deadline(at=due_at), gate.now)
        if self._obstacle and self._round < _MOST_ROUNDS:
            ids = {*self.gates, *self._obstacle.gates}
            again = (db, ids, self._obstacle.execution_id, self._round + 1)
            tx.post_commit.remainders.append(functools.partial(serve, *again))
        elif is_soon:
            tx.post_commit.remainders.append(db.look_soon)


def serve(
    db: Database, ids: Collection[str], execution_id: str | None = None, round_: int = 0
) -> None:
    """Admit who is next at these gates. It may first wait for the lock of one who is."""

    def unit(tx: Tx) -> None:
        if execution_id is not None and not is_wary(tx):
            tx.run(_WAIT_FOR, id=execution_id).all()
        Desk(tx, ids, round_=round_).close()

    with db.within(PATIENCE_SECONDS):
        db.work(unit)
