"""Executions that wait for each other, through limits and children, so that none can go on.

The waits are followed from one execution. All whom it meets are taken to be stuck, and then each is
let off who could go on without those that are left. So whoever was not read counts as free, and a
limit is no obstacle unless those that are stuck hold all of it.
"""

from __future__ import annotations

import itertools
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from celery_durable.backends.limits.desk import is_queued
from celery_durable.backends.reads.limits import (
    GateRow,
    members_among,
    open_members,
    other_branches,
    read_owners,
    tickets_at,
)
from celery_durable.backends.store import SqlStore
from celery_durable.core.states import Kind, Status
from celery_durable.insight.findings import Finding, moment
from celery_durable.insight.limits import stakes_of, title
from celery_durable.insight.wording import execution_link

_MOST_READ = 500
#: Of a group that needs all of its members, and of one that needs any.
_FEW_MEMBERS, _MOST_MEMBERS = 5, 100
_MOST_NAMED = 8
_NEED_ALL = (Kind.ALL, Kind.MAP)


class _Link(NamedTuple):
    waiter: str
    awaited: str
    #: None if it waits for its child.
    gate: GateRow | None


@dataclass
class _Need:
    """What one branch waits for. With neither gates nor children, no other execution stops it."""

    gates: list[GateRow] = field(default_factory=list)
    children: list[str] = field(default_factory=list)
    #: How many of those must be stuck to stop it.
    needed: int = 1
    #: The key of a group or a map that needs all its members.
    group: str | None = None


class _Waits:
    def __init__(self, store: SqlStore, first: str) -> None:
        self._store = store
        #: Those that are parked for a limit or for children.
        self.rows: dict[str, Any] = {}
        #: An execution is stuck only if all its branches are: any may cancel the others.
        self._needs: dict[str, list[_Need]] = defaultdict(list)
        #: For each gate, how many of its permits each execution has.
        self._held: dict[str, Counter[str]] = defaultdict(Counter)
        self._followed: set[str] = set()
        seen, ids = {first}, [first]
        while ids:
            met = dict.fromkeys(each for each in self._read(ids) if each not in seen)
            ids = list(met)[: _MOST_READ - len(seen)]
            seen.update(ids)
        self._add_members()

    def _add_members(self) -> None:
        """Only a few members of a large group were followed. Others were met in other ways."""
        met: dict[str, list[str]] = defaultdict(list)
        for row in self.rows.values():
            met[row.parent_id].append(row.id)
        for id_, children in met.items():
            for need in self._needs.get(id_, ()):
                if need.group is not None:
                    need.children = list(members_among(self._store, id_, need.group, children))

    def _read(self, ids: list[str]) -> Iterator[str]:
        """Gives those whom they wait for."""
        rows = read_owners(self._store, ids).values()
        parked = [row for row in rows if row.status == Status.WAITING or is_queued(row)]
        stakes = stakes_of(self._store, parked)
        for row in parked:
            self.rows[row.id] = row
            for stake in stakes.get(row.id, ()):
                if stake.parks(row):
                    full = [g for g in stake.gates if 0 < (g.concurrency or 0) <= g.holders]
                    self._needs[row.id].append(_Need(gates=full))
                for gate in () if stake.is_waiting else stake.gates:
                    self._held[gate.id][row.id] += 1
            if row.awaiting is not None and row.awaited_kind != Kind.PERMIT:
                self._add_need(row.id, row.awaiting, row.awaited_kind, row.awaited_child)
        self._add_branches([row for row in parked if row.awaiting is not None])
        needs = [need for row in parked for need in self._needs[row.id]]
        yield from (child for need in needs for child in need.children)
        gates = {gate.id: gate for need in needs for gate in need.gates}
        new = [gates[id_] for id_ in gates if id_ not in self._followed]
        self._followed.update(gates)
        room = _MOST_READ
        within = [gate for gate in new if (room := room - (gate.concurrency or 0)) > 0]
        yield from (each.execution_id for each in tickets_at(self._store, within, _MOST_READ, 0))

    def _add_branches(self, rows: list[Any]) -> None:
        ids = [row.id for row in rows if all(n.gates or n.children for n in self._needs[row.id])]
        for wait in other_branches(self._store, ids) if ids else ():
            # A permit has its stake, and each member of a group is marked by itself.
            if wait.kind not in (Kind.PERMIT, Kind.ANY, Kind.ALL):
                self._add_need(wait.execution_id, wait.key, wait.kind, wait.child_id)

    def _add_need(self, id_: str, key: str, kind: str, child: str | None) -> None:
        need = _Need(children=[child] if child and kind == Kind.CHILD else [])
        if kind in _NEED_ALL:
            members = open_members(self._store, id_, key, _MOST_MEMBERS)
            need = _Need(children=list(filter(None, members))[:_FEW_MEMBERS], group=key)
        elif kind == Kind.ANY:
            members = open_members(self._store, id_, key, _MOST_MEMBERS + 1)
            if all(members) and len(members) <= _MOST_MEMBERS:
                need = _Need(children=list(filter(None, members)), needed=len(members))
        self._needs[id_].append(need)

    def _links_from(self, waiter: str, stuck: Collection[str]) -> list[_Link]:
        links = [list(self._links_of(waiter, need, stuck)) for need in self._needs[waiter]]
        return list(dict.fromkeys(itertools.chain(*links))) if all(links) else []

    def _links_of(self, waiter: str, need: _Need, stuck: Collection[str]) -> Iterator[_Link]:
        for gate in need.gates:
            held = {owner: n for owner, n in self._held[gate.id].items() if owner in stuck}
            if sum(held.values()) >= (gate.concurrency or 0):
                yield from (_Link(waiter, owner, gate) for owner in held)
        if len(children := [each for each in need.children if each in stuck]) >= need.needed:
            yield from (_Link(waiter, child, None) for child in children)

    def stuck(self, among: Collection[str]) -> dict[str, list[_Link]]:
        """Each with those that stop it."""
        left = set(among)
        while free := {each for each in left if not self._links_from(each, left)}:
            left -= free
        return {each: self._links_from(each, left) for each in left}


def cycle_findings(store: SqlStore, execution_id: str) -> Iterator[Finding]:
    waits = _Waits(store, execution_id)
    if execution_id not in (stuck := waits.stuck(waits.rows)):
        return
    # They were read one after another. Only those who have not moved since stood so all at once.
    again = read_owners(store, list(stuck)).values()
    still = [row for row in again if _mark(row) == _mark(waits.rows[row.id])]
    for_ever = waits.stuck([row.id for row in still if row.run_at is None])
    stuck = for_ever if execution_id in for_ever else waits.stuck([row.id for row in still])
    if execution_id not in stuck:
        return
    reached = _reached_from(execution_id, stuck)
    path = _path(execution_id, stuck, reached)
    told = "; ".join(_told(link, waits.rows) for link in path[:_MOST_NAMED])
    told += f"; and {len(path) - _MOST_NAMED:,} more" if path[_MOST_NAMED:] else ""
    if any(link.gate and _has_company(link, stuck[link.waiter]) for link in path):
        told += ". The other holders are stuck too"
    timers = [(at, id_) for id_ in {execution_id, *reached} if (at := waits.rows[id_].run_at)]
    end = "can never end"
    if timers:
        at, owner = min(timers)
        first = f"{execution_link(owner)} at {moment(at, still[0].now)}"
        end = f"only a timeout can end, first that of {first}"
    where = "in" if path[-1].awaited == execution_id else "behind"
    yield Finding(
        "deadlock",
        f"It is {where} a cycle that {end}: {told}.",
        "Cancel one in the cycle, or raise the concurrency. To prevent it, give a child a limit "
        "that its ancestors do not hold, and take several limits in one list, or always in the "
        "same order.",
    )


def _has_company(link: _Link, links: list[_Link]) -> bool:
    return any(other.gate and other.awaited != link.awaited for other in links)


def _mark(row: Any) -> tuple[object, ...]:
    return row.status, row.version, row.passes


def _reached_from(first: str, stuck: dict[str, list[_Link]]) -> dict[str, _Link]:
    """Each with the last link of the shortest way to it."""
    reached: dict[str, _Link] = {}
    queue = [first]
    for link in itertools.chain.from_iterable(stuck[waiter] for waiter in queue):
        if link.awaited not in reached:
            reached[link.awaited] = link
            queue.append(link.awaited)
    return reached


def _path(first: str, stuck: dict[str, list[_Link]], reached: dict[str, _Link]) -> list[_Link]:
    """The shortest way back to it. If there is none, a way into a cycle and once round that."""
    if first in reached:
        path = [reached[first]]
        while path[0].waiter != first:
            path.insert(0, reached[path[0].waiter])
        return path
    path = [stuck[first][0]]
    while all(link.waiter != path[-1].awaited for link in path):
        path.append(stuck[path[-1].awaited][0])
    return path


def _told(link: _Link, rows: dict[str, Any]) -> str:
    waiter, awaited = execution_link(link.waiter), execution_link(link.awaited)
    if link.gate is None:
        return f"{waiter} waits for its child {awaited}"
    if link.waiter == link.awaited:
        return f"{waiter} waits for the limit {title(link.gate)}, which it holds itself"
    whose = "its parent " if rows[link.waiter].parent_id == link.awaited else ""
    return f"{waiter} waits for the limit {title(link.gate)}, which {whose}{awaited} holds"
