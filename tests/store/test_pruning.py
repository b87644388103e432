"""Pruning passes once over what it must keep, and never waits for a row that someone has locked."""

import contextlib

import pytest
import sqlalchemy as sa

from celery_durable.backends import schema
from celery_durable.backends.events import shelves
from celery_durable.backends.executions.endings import cancel_execution, mark_reported
from celery_durable.backends.retention import prune_in_batches
from celery_durable.backends.store import SqlStore
from celery_durable.core.states import Status
from tests.support.costs import Meter, copy_execution, store_events
from tests.support.databases import DATABASES
from tests.support.driver import HOUR, claim, parked, running, send, start, step, subscribe

pytestmark = pytest.mark.parametrize("store", DATABASES, indirect=True)
E, V = schema.executions.c, schema.events.c


def prune(store):
    batches = list(prune_in_batches(store, 60, 60))
    return sum(each.executions for each in batches), sum(each.events for each in batches)


def finish(store, held):
    assert store.finish(held, Status.COMPLETED, "1", True)
    mark_reported(store, held)
    return held.id


def test_no_round_reads_again_what_an_earlier_one_had_to_keep(store):
    parent = running(store)
    child = finish(store, claim(store, start(store, parent_id=parent.id)))

    def later_round(size):
        store_events(store, "paid", range(size), to=parent.id)
        copy_execution(store, child, size)
        store.skew += HOUR
        assert prune(store) == (0, 0)
        store_events(store, "other", [1])
        store.skew += HOUR
        removed = []
        cost = Meter(store).cost(lambda: removed.append(prune(store)))
        assert removed == [(0, 1)]
        return cost

    small, large = later_round(60), later_round(600)
    assert large[:2] == small[:2]
    assert large.reads <= 2 * small.reads + 20
    # Any process goes on from there, and sees at once that the parent has ended.
    finish(store, parent)
    url = store.connections.url.render_as_string(hide_password=False)
    with contextlib.closing(SqlStore(url, store.policy, print)) as other:
        other.skew = store.skew
        assert prune(other) == (661, 660)
        other.skew += HOUR
        assert prune(other) == (1, 1)


def test_an_event_that_was_kept_and_then_read_goes_within_a_day(store):
    held = running(store)
    send(store, to=held.id)
    store.skew += HOUR
    assert prune(store) == (0, 0)
    subscribe(store, held)
    store.skew += 24 * HOUR
    assert prune(store) == (0, 1)


def test_an_end_that_is_reported_late_goes_in_the_next_round(store):
    cancel_execution(store, run := parked(store), None)
    store.skew += HOUR
    assert prune(store) == (0, 0)
    mark_reported(store, claim(store, run))
    assert prune(store) == (1, 0)


def test_rows_that_are_locked_are_left_for_the_next_round(store):
    def finished():
        held = running(store)
        store.record(held, step("one"))
        subscribe(store, held)
        send(store, to=held.id)
        return finish(store, held)

    runs = [finished() for _ in range(6)]
    seqs = store.work(lambda tx: tx.run(sa.select(V.seq).order_by(V.seq)).scalars().all())
    store.work(lambda tx: shelves.put(tx, [("shelf", seq) for seq in seqs]))
    store.skew += HOUR
    locks = [
        E.id == runs[0],
        sa.and_(schema.steps.c.execution_id == runs[1], schema.steps.c.key == "one"),
        V.seq == seqs[2],
        sa.and_(schema.matches.c.event_seq == seqs[3], schema.matches.c.key == "reply"),
        sa.and_(schema.shelves.c.event_seq == seqs[4], schema.shelves.c.shelf == "shelf"),
    ]
    with contextlib.ExitStack() as stack:
        if can_lock_rows := store.dialect.name != "sqlite":
            engine = sa.create_engine(store.connections.url, isolation_level="READ COMMITTED")
            stack.callback(engine.dispose)
            other = stack.enter_context(engine.begin())
            for where in locks:
                assert other.execute(sa.select(sa.literal(1)).where(where).with_for_update()).all()
        assert prune(store) == ((3, 3) if can_lock_rows else (6, 6))
    assert prune(store) == ((3, 3) if can_lock_rows else (0, 0))
    assert store.work(lambda tx: tx.run(schema.shelves.select()).all()) == []
