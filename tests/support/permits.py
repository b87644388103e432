"""Shorthand for using limits at the store, as passes, senders and the sweeper do."""

import hashlib

from celery_durable.backends.executions.scheduling import store_starts
from celery_durable.backends.limits.permits import read_tickets
from celery_durable.backends.limits.reviews import review_neglected
from celery_durable.backends.limits.upkeep import serve_due
from celery_durable.backends.schema import executions, steps
from celery_durable.core.per import WHOLE, Value
from celery_durable.core.policy import Policy
from celery_durable.core.records import Demand, Park, Start, Terms
from celery_durable.core.states import Holder, Status
from celery_durable.core.values.boundary import Values
from tests.support.driver import running, unique

_VALUES = Values(Policy(), lambda text: hashlib.sha256(text.encode()).hexdigest())


def demand(name=None, concurrency=1, rate=None, period=None, value=None):
    name = name or unique("limit")
    of = WHOLE if value is None else Value.given(value, name)
    return Demand(of.digest(name, _VALUES), name, of.shown, Terms(concurrency, rate, period), True)


def queue(store, *demands, execution_id=None):
    """Start an execution whose task has these limits, and give its id."""
    execution_id = execution_id or unique("run")
    store_starts(store, [Start(execution_id, "task", "[]", "same", demands=tuple(sorted(demands)))])
    return execution_id


def take(store, held, *demands, holder=Holder.STEP):
    return store.take(held, "call", holder, sorted(demands))


def holding(store, *demands, holder=Holder.STEP):
    """A claim with a permit under the key "call"."""
    held = running(store)
    assert take(store, held, *demands, holder=holder)
    return held


def park_in_line(store, held, until=None):
    return store.park(held, Park(Status.WAITING, until=until, ticket="call"))


def in_line(store, *demands, until=None):
    """Give the id of an execution that is parked for these limits."""
    held = running(store)
    assert not take(store, held, *demands)
    assert park_in_line(store, held, until)
    return held.id


def standing(store, *ids):
    """The status of each one's only ticket, or None."""
    found = store.work(lambda tx: read_tickets(tx, ids))
    assert all(len(found[each]) <= 1 for each in ids)
    return [next((ticket.status for ticket in found[each].values()), None) for each in ids]


def sweep_limits(store):
    for _ in range(100):
        if not (review_neglected(store) or serve_due(store)):
            return
    raise AssertionError("The sweeper never rests")


def remove(store, execution_id):
    """As pruning does, which knows nothing of limits."""

    def unit(tx):
        tx.run(steps.delete().where(steps.c.execution_id == execution_id))
        tx.run(executions.delete().where(executions.c.id == execution_id))

    store.work(unit)
