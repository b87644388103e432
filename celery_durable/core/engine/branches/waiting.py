"""The calls of an async body that must wait: news of them while steps run, and their one park."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from celery_durable.core.durations import Deadline
from celery_durable.core.engine.branches.requests import Request
from celery_durable.core.engine.replay import Pass
from celery_durable.core.interrupts import Suspend, Unwind
from celery_durable.core.records import Park
from celery_durable.core.states import Kind, Status, TicketStatus

#: A limit wakes only an execution that is `waiting`.
_STATUSES = (Status.WAITING, Status.RETRYING, Status.SLEEPING)


def suspension(current: Pass, fn: Callable[..., Any], *args: Any) -> Any:
    """Call it. What would have ended a `def` body's pass stops only this branch, and is given."""
    try:
        fn(*args)
    except (Suspend, Unwind) as reason:
        if isinstance(reason, Suspend):
            if reason.park.status == Status.PENDING:
                raise
            if (until := reason.park.until) is not None:
                fixed = Deadline(at=until.counted_from(current.claim.now))
                reason.park = reason.park._replace(until=fixed)
        if current.stopped is reason:
            current.stopped = None
        reason.__traceback__ = reason.__context__ = None
        return reason
    return None


def take_those_with_news(current: Pass, blocked: dict[Request, Suspend | Unwind]) -> list[Request]:
    """Remove and give the calls that are worth making again. All of them cost three reads."""
    claim = current.claim
    current.call(current.store.peek)
    parks = {each: why.park for each, why in blocked.items() if isinstance(why, Suspend)}
    keys = sorted({key for park in parks.values() for key in _keys(park)})
    changed = set()
    for fresh in current.call(current.store.records, keys) if keys else ():
        known = current.history.get(fresh.key)
        if known is None or (known.status, known.result) != (fresh.status, fresh.result):
            changed.add(current.keep(fresh).key)
    in_line = set()
    if any(park.ticket for park in parks.values()):
        claim.tickets = None
        tickets = current.call(current.store.tickets)
        in_line = {key for key, each in tickets.items() if each.status == TicketStatus.WAITING}

    def has_news(park: Park) -> bool:
        is_over = _time(park) <= claim.now
        is_admitted = park.ticket is not None and park.ticket not in in_line
        return is_over or is_admitted or not changed.isdisjoint(_keys(park))

    found = [request for request, park in parks.items() if has_news(park)]
    for request in found:
        del blocked[request]
    return found


def as_one(current: Pass, reasons: Sequence[Suspend | Unwind]) -> Suspend | Unwind:
    """What ends a pass in which no branch can go on."""
    waits = [each for each in reasons if isinstance(each, Suspend)]
    if current.claim.ending or not waits:
        return Unwind()
    if len(waits) == 1 and not current.branching.has_begun:
        return waits[0]

    def rank(wait: Suspend) -> tuple[Any, ...]:
        """The first one's key is what the execution is parked on. A group can count down there."""
        park, record = wait.park, current.history.get(wait.park.key or "")
        is_many = (park.group and park.group.every) or (record and record.kind == Kind.MAP)
        return park.key is None, _STATUSES.index(park.status), not is_many, _time(park)

    lead, parks = min(waits, key=rank), tuple(each.park for each in waits)
    status = min((park.status for park in parks), key=_STATUSES.index)
    whole = lead.park._replace(status=status, until=min(parks, key=_time).until, branches=parks)
    return Suspend(whole, next((each.cause for each in waits if each.park.status == status), None))


def _keys(park: Park) -> list[str]:
    return [*filter(None, [park.key]), *(park.group.keys if park.group else ())]


def _time(park: Park) -> float:
    return float("inf") if park.until is None else park.until.at or 0
