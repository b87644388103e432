"""Limits as people read them: each with its numbers, its holders and its line."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from celery_durable.backends.limits.desk import is_live, is_queued
from celery_durable.backends.reads import limits as reads
from celery_durable.backends.reads.limits import GateRow
from celery_durable.backends.store import SqlStore
from celery_durable.core.keys import TASK_KEY, show_key, split
from celery_durable.core.names import check_name
from celery_durable.core.per import WHOLE, Value
from celery_durable.core.states import Holder, Status, TicketStatus
from celery_durable.errors import EncryptionKeyError
from celery_durable.insight.findings import quoted

#: Holders, and waiters, that are named for each of several limits.
FEW = 3
_UNITS = (("d", 86400_000_000), ("h", 3600_000_000), ("m", 60_000_000), ("s", 1_000_000))


class Party(NamedTuple):
    """One that holds a limit, or is in line for it."""

    execution_id: str
    #: None for a task's own limit.
    key: str | None
    #: When it asked for the limit.
    since: int
    #: Its execution's row. None once that has ended, until the permit is freed.
    row: Any

    @property
    def status(self) -> str:
        return "ended" if self.row is None else str(self.row.status)

    @property
    def is_woken(self) -> bool:
        """Whether it may run, and no worker has taken it."""
        row = self.row
        is_due = row is not None and row.run_at is not None and row.run_at <= row.now
        return is_due and row.status != Status.RUNNING


@dataclass(frozen=True)
class Usage:
    """One limit, for one value."""

    gate: GateRow
    holders: list[Party] = field(default_factory=list)
    line: list[Party] = field(default_factory=list)

    @property
    def rate(self) -> str | None:
        """As it is written in a `Limit`."""
        count, period = self.gate.rate, self.gate.period
        if count is None or period is None:
            return None
        whole = ((unit, period // size) for unit, size in _UNITS if period % size == 0)
        unit, length = next(whole, ("ms", period / 1000))
        return f"{count}/{unit}" if length == 1 else f"{count}/{length:.15g}{unit}"

    @property
    def used(self) -> int:
        """How much of its rate. One that is woken counts before it has run."""
        return self.gate.admitted + self.gate.reserved

    @property
    def is_full(self) -> bool:
        return self.gate.concurrency is not None and self.gate.holders >= self.gate.concurrency

    @property
    def is_spent(self) -> bool:
        return self.gate.rate is not None and self.used >= self.gate.rate

    @property
    def has_room(self) -> bool:
        return not (self.is_full or self.is_spent)

    @property
    def more_holders(self) -> int:
        return max(self.gate.holders - len(self.holders), 0)

    @property
    def more_in_line(self) -> int:
        return max(self.gate.waiters - len(self.line), 0)


def title(gate: GateRow) -> str:
    return quoted(gate.name) + ("" if gate.value is None else f" for {quoted(gate.value)}")


def find(store: SqlStore, name: str | None, value: str | None, limit: int) -> list[GateRow]:
    """The longest lines first."""
    name = None if name is None else check_name(name, "name of a limit")
    if name is not None and value is not None:
        value = value and check_name(value, "value")
        # By its id a value is found among any number of others. Several parts are shown joined.
        spellings = (Value.given(each, "The limit") for each in (value, value.split(", ")))
        if exact := reads.read_gates(
            store, [each.digest(name, store.values) for each in spellings]
        ):
            return list(exact.values())
    ids = reads.find_gates(store, name, value, limit)
    if name is not None and value is None:
        # The limit as a whole must not be lost among its values. Its id takes the key.
        with suppress(EncryptionKeyError):
            ids.append(WHOLE.digest(name, store.values))
    found = reads.read_gates(store, ids).values()

    def order(gate: GateRow) -> tuple[Any, ...]:
        return (name is None or gate.value is not None, -gate.waiters, gate.name, gate.value or "")

    return sorted(found, key=order)[:limit]


def usages(store: SqlStore, gates: Sequence[GateRow], holders: int, waiters: int) -> list[Usage]:
    """Each with at most that many of its holders and of its line, oldest first."""
    found = {gate.id: Usage(gate) for gate in gates}
    tickets = reads.tickets_at(store, gates, holders, waiters) if gates else []
    owners = reads.read_owners(store, list({ticket.execution_id for ticket in tickets}))
    for ticket in sorted(tickets, key=lambda ticket: ticket.place):
        usage, row = found[ticket.gate], owners.get(ticket.execution_id)
        row = row if row is not None and is_live(row) else None
        party = Party(ticket.execution_id, _key_of(ticket), ticket.place, row)
        (usage.line if ticket.status == TicketStatus.WAITING else usage.holders).append(party)
    return list(found.values())


def _key_of(ticket: Any) -> str | None:
    return None if ticket.holder == Holder.TASK else show_key(ticket.key)


class Stake(NamedTuple):
    """An execution's permit for a list of limits, or its place in line for one."""

    key: str
    holder: str
    is_waiting: bool
    #: Orders a line. It is about the time at which it was asked for.
    place: int
    gates: list[GateRow]
    #: For a start that has yet to get in line.
    is_noted: bool = False

    @property
    def shown_key(self) -> str:
        return show_key(self.key)

    @property
    def what(self) -> str:
        key, part = split(self.key)
        if self.holder == Holder.STEP:
            return f"the {'undo of the ' if part else ''}step {quoted(key)}"
        return "the task" if self.holder == Holder.TASK else f"the block {quoted(key)}"

    @property
    def limits(self) -> str:
        return f"the limit{'s' if self.gates[1:] else ''} {' and '.join(map(title, self.gates))}"

    def parks(self, row: Any) -> bool:
        """Whether this is what the execution is parked for."""
        if self.holder == Holder.TASK:
            return self.is_waiting and is_queued(row)
        return self.is_waiting and row.status == Status.WAITING


def stakes_of(store: SqlStore, rows: Iterable[Any]) -> dict[str, list[Stake]]:
    """By execution, oldest first. It costs nothing for one that has no limits."""
    ids = [row.id for row in rows if is_live(row)]
    tickets = reads.tickets_of(store, ids) if ids else []
    gates = reads.read_gates(store, list({each.gate for each in tickets})) if tickets else {}
    found: dict[str, dict[str, Stake]] = {}
    for each in tickets:
        if gate := gates.get(each.gate):  # Or it was freed between the two reads.
            new = Stake(each.key, each.holder, each.status == TicketStatus.WAITING, each.place, [])
            stake = found.setdefault(each.execution_id, {}).setdefault(each.id, new)
            stake.gates.append(gate)
            stake.gates.sort(key=title)
    return {owner: list(stakes.values()) for owner, stakes in found.items()}


def own_stakes(store: SqlStore, row: Any) -> list[Stake]:
    """With that of a start which is not in line yet."""
    # The note first: a review that comes between the two reads turns it into a ticket.
    note = reads.noted_start(store, row.id) if is_live(row) and is_queued(row) else None
    stakes = stakes_of(store, [row]).get(row.id, [])
    if note is None or any(stake.holder == Holder.TASK for stake in stakes):
        return stakes
    noted_at, demands = note
    in_use = reads.read_gates(store, [demand.gate for demand in demands])
    idle = (GateRow(each.gate, each.name, each.value, *each.terms, row.now) for each in demands)
    gates = sorted((in_use.get(gate.id, gate) for gate in idle), key=title)
    return [*stakes, Stake(TASK_KEY, Holder.TASK, True, noted_at, gates, is_noted=True)]
