"""Which permits a pass must hold. The store says which it does hold, so replay takes none."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import NoReturn

from celery_durable.core.engine.replay import Pass
from celery_durable.core.history import History
from celery_durable.core.keys import TASK_KEY
from celery_durable.core.limits import Limit, demands_of, per_paths
from celery_durable.core.names import brief
from celery_durable.core.records import Claim, Demand, Park
from celery_durable.core.states import UNSETTLED, Holder, Status, TicketStatus
from celery_durable.core.store import Store
from celery_durable.errors import UsageError


def demands_in(current: Pass, limits: Sequence[Limit]) -> tuple[Demand, ...]:
    """For new work. Only now is it known that their `per` values are labels."""
    demands = _demands(current, limits)
    labels = current.host.labels_at(per_paths(limits), current.claim.arguments)
    current.claim.unsaved_labels.update(labels or {})
    return demands


def _demands(current: Pass, limits: Sequence[Limit]) -> tuple[Demand, ...]:
    return demands_of(
        limits, lambda per: current.host.value_at(per, current.claim.arguments), current.values
    )


def demands_again(current: Pass, limits: Sequence[Limit], key: str) -> tuple[Demand, ...]:
    """For a key that is recorded, so that only a deploy can have made its limits unfit."""
    try:
        return _demands(current, limits)
    except UsageError as error:
        current.mismatch(str(error), key)


def _filled_by_itself(current: Pass, demands: Sequence[Demand]) -> list[Demand]:
    own = Counter(demand.gate for around in current.permits.values() for demand in around)
    if task := current.call(current.store.tickets).get(TASK_KEY):
        own.update(list(task.terms))
    return [each for each in demands if 0 < (each.terms.concurrency or 0) <= own[each.gate]]


def refuse_wait_for_itself(current: Pass, demands: Sequence[Demand], key: str) -> None:
    for demand in _filled_by_itself(current, demands):
        value = "" if demand.value is None else f" for {brief(demand.value)}"
        raise UsageError(
            f"{brief(key)} would wait for ever for the limit {brief(demand.name)}{value}: this "
            "execution holds all of it already, by its task's limit= or a ctx.acquire around this "
            "call. Leave the limit out here, or give this use a name of its own."
        )


def take_for_step(current: Pass, key: str, demands: Sequence[Demand]) -> bool:
    """Before an attempt. False if it is in line."""
    if current.undoing:  # A deploy may have lowered the numbers, and an undo must still run.
        filled = _filled_by_itself(current, demands)
        demands = [demand for demand in demands if demand not in filled]
    current.before_new_work()
    return not demands or current.call(current.store.take, key, Holder.STEP, demands)


def park_in_line(current: Pass, key: str) -> NoReturn:
    current.before_new_work()
    current.wait_in_line(Park(Status.WAITING, ticket=key))


def step_out_to(current: Pass, key: str, around: Mapping[str, tuple[Demand, ...]]) -> None:
    """For the undo with this key: be in the blocks that its step was in, and in no others."""
    current.permits = dict(around)
    tickets = current.call(current.store.tickets)
    current.call(current.store.give_back, tickets.keys() - {TASK_KEY, key, *around})


def drop_finished(store: Store, claim: Claim, history: History) -> None:
    """A transactional step gives its permit back after its commit, and may have died before."""
    steps = (key for key, each in store.tickets(claim).items() if each.holder == Holder.STEP)
    records = filter(None, map(history.get, steps))
    store.give_back(claim, [each.key for each in records if each.status not in UNSETTLED])


def drop_unwanted(store: Store, claim: Claim, awaited: Collection[str]) -> None:
    """Before a park: what a crash, a cancel or a deploy has left, that no code will come for."""

    def is_unwanted(holder: str, status: str) -> bool:
        return holder == Holder.STEP or status != TicketStatus.HELD

    if claim.limited:
        others = ((key, each) for key, each in store.tickets(claim).items() if key not in awaited)
        store.give_back(
            claim, [key for key, each in others if is_unwanted(each.holder, each.status)]
        )
