"""While one execution's row stays locked, only that execution waits, and it loses nothing."""

import contextlib

import pytest
import sqlalchemy as sa

from celery_durable.backends import restarts
from celery_durable.backends.db import database
from celery_durable.backends.db.outer_transactions import OuterConnection, joining
from celery_durable.backends.events.receipts import read_receipt
from celery_durable.backends.executions.endings import cancel_execution
from celery_durable.backends.reads.steps import steps_of
from celery_durable.backends.schema import events, executions, holds
from celery_durable.backends.waits import dispatch
from celery_durable.backends.waits.arrears import release_holds
from celery_durable.backends.waits.dispatch import dispatch_event
from celery_durable.backends.waits.triggers import Trigger, write_triggers
from celery_durable.core.filters.matcher import Filter
from celery_durable.core.records import Interest, Record
from celery_durable.core.states import Kind, Status, StepStatus
from celery_durable.errors import StoreUnavailableError
from celery_durable.insight.explanations import explain
from tests.support.costs import Meter, insert, store_events
from tests.support.driver import (
    HOUR,
    claim,
    parked,
    put,
    running,
    send,
    start,
    status,
    stored,
    subscribe,
    sweep,
)
from tests.support.statements import statements

pytestmark = [
    pytest.mark.timeout(60),
    pytest.mark.parametrize("store", ["postgresql", "pgbouncer", "mysql"], indirect=True),
]


@pytest.fixture
def lock_seconds():
    return 0.05


@contextlib.contextmanager
def open_transaction(store):
    """A caller's, which is rolled back unless it commits."""
    engine = sa.create_engine(
        store.connections.url, poolclass=sa.NullPool, isolation_level="READ COMMITTED"
    )
    with engine.connect() as connection:
        if connection.dialect.name == "postgresql":
            connection.connection.driver_connection.prepare_threshold = None
        yield connection


@contextlib.contextmanager
def cancelling(store, *ids):
    with open_transaction(store) as connection:
        with joining(store, OuterConnection(connection)):
            for execution_id in ids:
                cancel_execution(store, execution_id, None)
        yield connection


def opened(store, kind, event="paid", key="reply"):
    held = running(store)
    record = Record(key, kind, StepStatus.WAITING, 1)
    store.subscribe(held, record, Interest(event, Filter.parse(None)))
    return held.id


def turns(store, execution_id):
    rows = [row for row in steps_of(store, execution_id) if row.kind == Kind.TURN]
    return [int(row.result) for row in sorted(rows, key=lambda row: int(row.key[6:]))]


def release_all(store):
    while release_holds(store):
        pass
    left = sa.select(
        sa.exists().select_from(holds) | sa.exists().where(events.c.status == "pending")
    )
    assert not store.work(lambda tx: tx.run(left).scalar())


def test_only_the_locked_execution_waits_and_its_events_keep_their_order(store):
    locked, beside = opened(store, Kind.STREAM), opened(store, Kind.STREAM)
    unrelated = parked(store, "shipped")
    with cancelling(store, locked):
        assert [send(store, "paid", number) for number in (1, 2)] == [("delivered", 1)] * 2
        assert send(store, "paid", 3, to=locked) == ("queued", 0)
        assert send(store, "shipped") == ("delivered", 1)
        assert not release_holds(store)
        kinds = [[found.kind for found in explain(store, id_).findings] for id_ in (locked, beside)]
        assert ["locked" in each for each in kinds] == [True, False]
        assert (turns(store, beside), status(store, unrelated)) == ([1, 2], "pending")
    last = put(store, "paid", 4)
    dispatch_event(store, last)  # The row is free, but this must not overtake the others.
    release_all(store)

    assert (turns(store, locked), turns(store, beside)) == ([1, 2, 3, 4], [1, 2, 4])
    assert read_receipt(store, last)["matched"] == 2


def test_nothing_else_waits_even_where_tables_are_so_small_that_a_scan_is_tempting(store):
    locked = parked(store, "other")
    with cancelling(store, locked), store.within(5):
        waiters = [parked(store) for _ in range(6)]
        assert send(store) == ("delivered", 6)
        assert send(store, to=waiters[0]) == ("buffered", 0)
        store.skew += HOUR
        assert sorted(sweep(store)) == waiters
        for held in [claim(store, each) for each in waiters[:3]]:
            subscribe(store, held, "next", lookback=2 * HOUR)
            assert store.finish(held, Status.COMPLETED, "1", True)
        assert cancel_execution(store, waiters[3], None) == Status.CANCELLED
        restarts.retry_execution(store, waiters[3], None)
    assert store.wary_until == {}


def test_if_the_cancel_commits_what_was_held_gets_its_true_receipt(store):
    locked = parked(store)
    with cancelling(store, locked) as connection:
        seqs = [put(store), put(store, to=locked)]
        assert {dispatch_event(store, seq)["status"] for seq in seqs} == {"queued"}
        connection.commit()
    release_all(store)
    assert [read_receipt(store, seq)["status"] for seq in seqs] == ["unmatched", "finished"]


def test_a_held_event_that_was_sent_in_time_beats_the_timeout(store):
    locked, other = parked(store, timeout=HOUR), parked(store, "shipped", timeout=HOUR)
    with cancelling(store, locked):
        send(store, "paid", 7)
        store.skew += 2 * HOUR
        assert store.poll(claim(store, other), stored(store, other), None).status == "timed_out"
    assert store.poll(claim(store, locked), stored(store, locked), None).result == "7"
    release_all(store)


def test_an_event_held_for_two_reaches_each_when_that_one_is_free(store):
    first, second = parked(store), parked(store)
    with cancelling(store, second):
        with cancelling(store, first):
            dispatch_event(store, seq := put(store))
        assert release_holds(store)
        assert (status(store, first), status(store, second)) == ("pending", "waiting")
    release_all(store)
    assert read_receipt(store, seq)["matched"] == 2


def test_a_fan_out_passes_over_it_and_a_trigger_fires_at_once_and_once(store, monkeypatch):
    monkeypatch.setattr(dispatch, "BATCH_EXECUTIONS", 2)
    write_triggers(store, [Trigger("audit", "paid", Filter.parse(None).text, "{}", "{}")])
    waiters = [parked(store) for _ in range(5)]
    with cancelling(store, waiters[2]):
        assert dispatch_event(store, seq := put(store))["matched"] == 4 + 1
    release_all(store)
    assert read_receipt(store, seq)["matched"] == 5 + 1


def test_a_held_event_is_not_lost_if_the_first_release_ends_its_fan_out(store, monkeypatch):
    monkeypatch.setattr(dispatch, "BATCH_EXECUTIONS", 2)
    waiters = [parked(store) for _ in range(3)]
    with cancelling(store, waiters[0]):
        dispatch_event(store, seq := put(store))
    # It goes on from the last page, and knows nothing of holds.
    store.work(lambda tx: tx.run(events.update().values(status="dispatched")))
    release_all(store)
    assert (status(store, waiters[0]), read_receipt(store, seq)["matched"]) == ("pending", 3)


def test_a_cancelling_event_waits_for_a_locked_descendant_and_holds_nobody_else_up(store):
    parent, beside = opened(store, Kind.CANCEL_ON), parked(store)
    grandchild = start(store, parent_id=start(store, parent_id=parent))
    with cancelling(store, grandchild):
        assert send(store) == ("delivered", 1)
        assert status(store, beside) == "pending"
        assert not release_holds(store)
    release_all(store)
    assert status(store, grandchild) == "cancelled"


def test_a_wait_for_a_lock_that_the_client_cuts_short_is_no_outage(store, monkeypatch):
    """Behind other waiters, one statement waits for several locks in turn."""
    monkeypatch.setattr(database, "_LAST_TRY_SECONDS", 0.01)
    store.connections.lock_seconds = 1
    store.close()
    locked = start(store)
    fails = pytest.raises(StoreUnavailableError)
    with cancelling(store, locked), store.within(1.5), fails as raised:
        cancel_execution(store, locked, None)
    assert raised.value.fault == "contention"
    store.outage.began(raised.value)
    assert not store.outage.active


def test_explain_names_the_lock_of_one_that_is_overdue_with_nothing_held(store):
    locked = running(store).id
    store.skew += HOUR
    assert explain(store, locked).findings[0].kind == "lease_lapsed"
    with cancelling(store, locked):
        assert [finding.kind for finding in explain(store, locked).findings] == ["locked"]


def test_a_hint_for_it_frees_the_worker_and_is_sent_again_when_it_is_free(store):
    locked = start(store)
    with cancelling(store, locked):
        assert claim(store, locked) is None
        assert claim(store, start(store))
    assert sweep(store) == []
    release_all(store)
    assert sweep(store) == [locked]


def test_a_pass_keeps_a_steps_result_for_as_long_as_the_lock_lasts(store, monkeypatch):
    held = running(store)
    store.policy = type(store.policy)(lease=0.01, database_timeout=1.2)
    with contextlib.ExitStack() as stack:
        stack.enter_context(cancelling(store, held.id))
        monkeypatch.setattr(store.outage, "began", lambda error: stack.close())
        store.record(held, Record("pay", Kind.STEP, StepStatus.COMPLETED, 1, "1"))
    assert stored(store, held.id, "pay").result == "1"


def test_a_frozen_dispatcher_keeps_no_other_waiting(store, monkeypatch):
    monkeypatch.setattr(dispatch, "RIVAL_SECONDS", 0.04)
    waiter, seq = parked(store), put(store)
    with open_transaction(store) as frozen:
        frozen.execute(sa.select(events).where(events.c.seq == seq).with_for_update())
        assert dispatch_event(store, seq)["status"] == "queued"
        assert send(store, "shipped") == ("unmatched", 0)
    assert dispatch_event(store, seq)["status"] == "delivered"
    assert status(store, waiter) == "pending"


def test_what_is_held_adds_nothing_to_other_events_and_drains_in_batches(store):
    def costs(count):
        locked = opened(store, Kind.STREAM, f"paid-{count}")
        with open_transaction(store) as caller:
            caller.execute(executions.update().where(executions.c.id == locked).values(needed=1))
            seqs = [put(store, f"paid-{count}", number) for number in range(count)]
            dispatch_event(store, seqs[-1])
            parked(store, "shipped")
            with statements() as unrelated:
                assert send(store, "shipped") == ("delivered", 1)
        with statements() as drain:
            release_all(store)
        assert turns(store, locked) == list(range(count))
        return len(unrelated), len(drain)

    (few, drain_few), (many, drain_many) = costs(25), costs(250)
    assert many <= few + 3  # Whether it is still wary depends on the time.
    assert drain_many <= 12 * drain_few


def test_a_pass_that_no_sweeper_finds_free_does_not_read_what_is_held_at_each_wait(store):
    held, numbers, taken = running(store), range(100), []
    store_events(store, "paid", numbers, to=held.id, status="pending")
    seqs = store.work(lambda tx: tx.run(sa.select(events.c.seq)).scalars().all())
    insert(store, holds, ({"execution_id": held.id, "event_seq": seq} for seq in seqs))
    store.work(lambda tx: tx.run(events.update().values(due_at=None)))
    cost = Meter(store).cost(
        lambda: taken.extend(subscribe(store, held, f"{n}").result for n in numbers)
    )
    assert taken == [str(n) for n in numbers]
    assert cost.rows < 6000  # To read the earlier ones each time takes twice that.
