"""What `explain` says of an execution's limits: which are in its way, and which it holds."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from celery_durable.backends.reads.limits import MOST_COUNTED, count_ahead
from celery_durable.backends.store import SqlStore
from celery_durable.core.keys import split
from celery_durable.core.states import Holder
from celery_durable.insight.findings import Finding, moment, quoted, span
from celery_durable.insight.limits import Party, Stake, Usage, own_stakes, title, usages
from celery_durable.insight.wording import execution_link, worded
from celery_durable.insight.workers import unswept_findings, worker_findings

_MOST_NAMED = 5
#: Among these, the holders that no worker has taken are named first.
_MOST_HOLDERS_READ = 100
_UNTIL = {
    Holder.TASK: "That lasts until the execution has ended.",
    Holder.STEP: "That lasts until the attempt is recorded.",
    Holder.BLOCK: "That lasts until the block is left, or its permit is closed.",
}


class Standing:
    """Where one execution stands with its limits."""

    def __init__(self, store: SqlStore, row: Any) -> None:
        self._store, self._row = store, row
        self._stakes = own_stakes(store, row)
        self.in_line = {stake.key: stake for stake in self._stakes if stake.is_waiting}

    @property
    def parked_for(self) -> list[Stake]:
        return [stake for stake in self._stakes if stake.parks(self._row)]

    def activity(self, deadline: int | None) -> str | None:
        """Completes "The execution ...", if it is parked for a limit."""
        row, stake = self._row, next(iter(self.parked_for), None)
        if stake is None:
            return None
        if stake.holder == Holder.TASK:
            line = "has yet to get in line" if stake.is_noted else "is in line"
            return f"is pending: it {line} for {stake.limits}"
        if row.awaiting is None and stake.holder == Holder.BLOCK:
            return f"is waiting to take {stake.limits} again, before it goes on in {stake.what}"
        timeout = f"times out at {moment(deadline, row.now)}" if deadline else "has no timeout"
        what = "its undo is " if split(stake.key)[1] else ""
        key = quoted(split(stake.key)[0])
        return f"is waiting at {key}: {what}in line for {stake.limits}. The wait {timeout}"

    def unswept(self) -> Iterator[Finding]:
        """What a sweeper should have done for it by now."""
        for stake in self.in_line.values():
            if stake.is_noted:
                since, what = stake.place, "It has been waiting to get in line"
            elif all(Usage(gate).has_room for gate in stake.gates):
                times = (gate.due_at for gate in stake.gates if gate.due_at is not None)
                since, what = min(times, default=self._row.now), "Its line has been due to move"
            else:
                continue
            yield from unswept_findings(what, self._row.now - since, self._store.policy)

    def findings(self) -> Iterator[Finding]:
        for stake in list(self.in_line.values())[:_MOST_NAMED]:
            yield from self._line(stake)
        held = [stake for stake in self._stakes if not stake.is_waiting]
        for stake in held[:_MOST_NAMED]:
            behind = max(gate.waiters for gate in stake.gates)
            others = f" Others in line: {behind:,}." if behind else ""
            message = f"It holds {stake.limits}, for {stake.what}.{others}"
            yield Finding("permit", message, _UNTIL[Holder(stake.holder)], _key_of(stake))
        if more := len(held[_MOST_NAMED:]):
            lister = worded("`celery durable show`", on_a_page="“Limits”")
            yield Finding("permit", f"It holds {more:,} more, which {lister} lists.")

    def _line(self, stake: Stake) -> Iterator[Finding]:
        found = usages(self._store, stake.gates, _MOST_HOLDERS_READ, 0)
        is_stopped = not all(usage.has_room for usage in found)
        stalled: dict[str, list[Finding]] = {}
        for usage in sorted(found, key=lambda usage: usage.has_room):
            named = sorted(usage.holders, key=lambda party: not party.is_woken)[:_MOST_NAMED]
            message = [_state(usage), _holders(usage, named), self._place(stake, usage)]
            advice = _advice(usage, is_stopped=is_stopped)
            yield Finding("limit", " ".join(filter(None, message)), advice, _key_of(stake))
            for party in () if usage.has_room else named:
                if party.row is not None and party.execution_id != self._row.id:
                    subject = f"The holder {execution_link(party.execution_id)}"
                    late = worker_findings(party.row, self._store.policy, subject)
                    stalled[party.execution_id] = list(late)
        # They would all say much the same.
        yield from next(filter(None, stalled.values()), ())

    def _place(self, stake: Stake, usage: Usage) -> str:
        waiters = usage.gate.waiters
        if stake.is_noted:
            return f"The start has no place in line yet. Others in line: {waiters:,}."
        ahead = count_ahead(self._store, usage.gate.id, stake.place)
        place = f"past number {ahead:,}" if ahead >= MOST_COUNTED else f"number {ahead + 1:,}"
        return (
            f"T{stake.what[1:]} is {place} of {max(waiters, ahead + 1):,} in line, and has waited "
            f"{span(self._row.now - stake.place)}."
        )


def _key_of(stake: Stake) -> str | None:
    return None if stake.holder == Holder.TASK else stake.shown_key


def _state(usage: Usage) -> str:
    gate, numbers = usage.gate, []
    if gate.concurrency is not None:
        numbers.append(f"{gate.holders:,} of {gate.concurrency:,} held")
    if usage.rate is not None:
        numbers.append(f"{usage.used:,} used of its rate of {usage.rate}")
    verdict = "has room" if usage.has_room else "is in the way"
    state = f"The limit {title(gate)} {verdict}: {', and '.join(numbers)}."
    if not usage.is_spent:
        return state
    if gate.room_at is None:
        return f"{state} The rate has room again one period after those whom it woke have run."
    return f"{state} The rate has room again at {moment(gate.room_at, gate.now)}."


def _holders(usage: Usage, named: list[Party]) -> str:
    more = usage.gate.holders - len(named)
    listed = ", ".join(map(_holder, named)) + (f" and {more:,} more" if more > 0 else "")
    return f"It is held by {listed}." if named else ""


def _holder(party: Party) -> str:
    state = "woken, but no worker has taken it" if party.is_woken else party.status
    if party.row is None:
        state = "ended, so a sweeper will free it"
    at = "" if party.key is None else f" at {quoted(party.key)}"
    name = (quoted if party.row is None else execution_link)(party.execution_id)
    return f"{name}{at} ({state})"


def _advice(usage: Usage, *, is_stopped: bool) -> str:
    if usage.is_full:
        look = worded("Explain", on_a_page="Open")
        return f"The line moves when a holder lets go. {look} a holder to see what that needs."
    if usage.is_spent:
        return "The line moves by itself, as the rate allows."
    if is_stopped:
        return "Limits in one list are taken together, so it keeps its place while others pass."
    return "A worker's sweeper admits it in its turn, unless a transaction keeps its row locked."
