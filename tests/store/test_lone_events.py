"""PostgreSQL's short cut for the usual event must end as the whole dispatch would have."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from unittest import mock

import pytest
import sqlalchemy as sa

from celery_durable.backends import schema
from celery_durable.backends.events.receipts import read_receipt
from celery_durable.backends.executions.endings import cancel_execution
from celery_durable.backends.reads.steps import steps_of
from celery_durable.backends.waits import subscriptions
from celery_durable.backends.waits.delivery import catch_up, lock_executions
from celery_durable.backends.waits.dispatch import dispatch_batch, dispatch_in_order
from celery_durable.backends.waits.lone import dispatch_lone, send_lone
from celery_durable.core.filters.matcher import Filter
from celery_durable.core.records import Interest
from tests.support.costs import Meter
from tests.support.driver import (
    HOUR,
    claim,
    envelope,
    hinted,
    park_on,
    parked,
    put,
    running,
    send,
    status,
    stored,
    subscribe,
    unique,
)
from tests.support.races import Race, interleavings, reply_lost
from tests.support.statements import round_trips

pytestmark = pytest.mark.parametrize("store", ["postgresql", "pgbouncer"], indirect=True)


def is_the_write(sql):
    return sql.startswith("WITH free")


def rows_of(store, run, seq):
    """All that a dispatch writes, with each time, id and number reduced to whether it is set."""
    own = {
        schema.executions: schema.executions.c.id == run,
        schema.steps: schema.steps.c.execution_id == run,
        schema.subscriptions: schema.subscriptions.c.execution_id == run,
        schema.events: schema.events.c.seq == seq,
        schema.matches: schema.matches.c.event_seq == seq,
    }
    varies = ("_at", "id", "seq", "since", "position", "identity", "addressee")
    with store.connections.borrow() as connection:
        found = [connection.execute(it.select().where(own[it])).mappings().all() for it in own]
    return [
        {name: row[name] is not None if name.endswith(varies) else row[name] for name in row}
        for rows in found
        for row in rows
    ]


@pytest.mark.parametrize("how", ["broadcast", "addressed", "unmatched"])
def test_it_leaves_the_rows_receipt_and_hint_of_a_whole_dispatch(store, published, how):
    outcomes = []
    for dispatch in (dispatch_lone, dispatch_in_order):
        run = parked(store, filter={"n": 1})
        payload = {"n": 2 if how == "unmatched" else 1}
        seq = put(store, payload=payload, to=run if how == "addressed" else None)
        receipt = dispatch(store, seq)
        assert receipt == read_receipt(store, seq)
        assert stored(store, run).event_id == (None if how == "unmatched" else receipt["event_id"])
        outcomes.append((rows_of(store, run, seq), hinted(published, run)))
    assert outcomes[0] == outcomes[1]


def test_a_send_takes_two_round_trips(store):
    for n in range(3):  # It learns the filter's shape, and prepares its statements.
        run = parked(store, filter={"n": n})
        with round_trips() as trips:
            assert send(store, payload={"n": n}) == ("delivered", 1)
    is_pooled = store.connections.url.port != port_of_the_server(store)
    assert (len(trips), status(store, run)) == (2 + is_pooled, "pending")


def port_of_the_server(store):
    return store.work(lambda tx: tx.run(sa.select(sa.func.inet_server_port())).scalar())


def test_a_filter_of_a_new_shape_is_not_missed(store):
    for n, path in enumerate("abc"):
        runs = [parked(store, filter={each: n}) for each in {"a", path}]
        parked(store, filter={"z": "never"})
        assert send(store, payload={"a": n, path: n}) == ("delivered", len(runs))


def test_it_overtakes_no_earlier_event(store):
    run = parked(store)
    put(store, payload="first")
    assert send(store, payload="second") == ("unmatched", 0)
    assert stored(store, run).result == '"first"'


def test_an_event_from_before_the_wait_does_not_settle_it(store):
    seq = put(store)
    run = parked(store)
    assert (dispatch_lone(store, seq), status(store, run)) == (None, "waiting")


def test_an_event_that_a_pass_has_taken_is_neither_unmatched_nor_offered_again(store):
    held = running(store)
    subscribe(store, held)
    seq = put(store)
    store.work(lambda tx: catch_up(tx, held))
    assert dispatch_lone(store, seq) is None
    reopened = store.reject(held, stored(store, held.id), "not an order")
    assert reopened.scanning
    assert park_on(
        store, held, store.subscribe(held, reopened, Interest("paid", Filter.parse(None)))
    )
    assert (dispatch_lone(store, seq), status(store, held.id)) == (None, "waiting")


@pytest.mark.parametrize("now", [{"event": "refunded"}, {"addressed_only": True}])
def test_a_wait_that_a_deploy_has_changed_takes_no_event_for_its_old_self(store, now):
    """Its worker died in the scan, so it is opened again, and keeps its old buckets."""
    held = running(store)
    with (
        mock.patch.object(subscriptions, "scan", side_effect=SystemExit),
        pytest.raises(SystemExit),
    ):
        subscribe(store, held, lookback=HOUR)
    changed = Interest("paid", Filter.parse(None))._replace(**now)
    assert park_on(store, held, store.subscribe(held, stored(store, held.id), changed))
    assert (send(store), status(store, held.id)) == (("unmatched", 0), "waiting")


def test_no_burst_of_waits_matches_or_events_makes_it_read_more(store):
    meter = Meter(store)

    def run(*statements):
        with store.connections.borrow(spare=True) as connection:
            for sql in statements:
                connection.exec_driver_sql(sql)

    def cost(dispatch):
        event, before = unique("paid"), meter.read()
        parked(store, event, timeout=HOUR)
        assert dispatch(store, put(store, event))["matched"] == 1
        return meter.read() - before

    def least(dispatch):
        return min(cost(dispatch) for _ in range(3))

    run(*(f"ALTER TABLE {name} SET (autovacuum_enabled = off)" for name in schema.metadata.tables))
    run("ANALYZE")  # Statements are now planned for empty tables.
    most, ids = 2 * least(dispatch_in_order), "FROM generate_series(1, 30000) AS n"
    least(dispatch_lone)
    run(f"INSERT INTO durable_subscriptions SELECT n, 'reply', 'launch', '[]' {ids}")
    assert max(least(dispatch_lone), least(dispatch_in_order)) < most
    run(
        f"INSERT INTO durable_matches (event_seq, execution_id, key) SELECT 1, n, 'reply' {ids}",
        "INSERT INTO durable_events (identity, send_id, event_id, name, payload, size, status, "
        f"sent_at, due_at) SELECT n, n, n, 'launch', '1', 1, 'pending', 1, 1 {ids}",
        "ANALYZE",  # Every match now seems to be of one event, and every event to be pending.
        "UPDATE durable_events SET status = 'dispatched', due_at = NULL",
        "VACUUM durable_events",
    )
    assert least(dispatch_lone) < most


def test_of_two_senders_one_settles_the_wait(store, published):
    for race in interleavings(store):
        event = unique("paid")
        run = parked(store, event)
        receipts = race(partial(send, store, event, 1), partial(send, store, event, 2))
        assert sorted(receipts) == [("delivered", 1), ("unmatched", 0)]
        winner = receipts.index(("delivered", 1)) + 1
        assert (stored(store, run).result, hinted(published, run)) == (str(winner), 1)


def test_a_rival_dispatcher_delivers_it_once(store, published):
    for race in interleavings(store):
        event = unique("paid")
        run = parked(store, event)
        receipt, _ = race(partial(send, store, event), partial(dispatch_batch, store))
        assert (receipt, hinted(published, run)) == (("delivered", 1), 1)


def test_a_cancel_is_not_woken_again(store):
    outcomes = set()
    for race in interleavings(store):
        event = unique("paid")
        run = parked(store, event)
        receipt, _ = race(partial(send, store, event), partial(cancel_execution, store, run, None))
        outcomes.add((receipt[0], stored(store, run).status, status(store, run)))
    assert outcomes == {
        ("delivered", "completed", "cancelled"),
        ("unmatched", "waiting", "cancelled"),
    }


def test_a_timeout_that_comes_between_its_read_and_its_write_stands(store):
    """The pass then waits under the same key again, as after `continue_as_new`."""
    run = parked(store, timeout=HOUR)
    store.skew += 2 * HOUR

    def time_out():
        held = claim(store, run)
        assert store.poll(held, stored(store, run), None).status == "timed_out"
        store.forget_wait(held, stored(store, run))
        assert park_on(store, held, subscribe(store, held, event="other"))

    receipt, _ = Race(store, is_the_write).run(partial(send, store), time_out)
    assert (receipt, status(store, run)) == (("unmatched", 0), "waiting")


def test_a_wait_that_is_not_parked_on_wakes_nobody(store, published):
    held = running(store)
    subscribe(store, held, "early")
    assert park_on(store, held, subscribe(store, held, event="other"))
    assert send(store) == ("delivered", 1)
    assert [row.status for row in steps_of(store, held.id)] == ["completed", "waiting"]
    assert (status(store, held.id), published) == ("waiting", [])


def test_a_lost_reply_loses_no_hint(store, published):
    run, event = parked(store), envelope()
    with reply_lost(store):
        assert send_lone(store, event) == (None, None)
    assert (status(store, run), hinted(published, run)) == ("pending", 1)


@pytest.mark.parametrize("lock_seconds", [0.2])
def test_for_a_locked_execution_the_event_is_held(store):
    run, receipts = parked(store), []
    store.work(lambda tx: (lock_executions(tx, [run]), receipts.append(in_thread(send, store))))
    assert receipts == [("queued", 0)]


def in_thread(function, *args):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(function, *args).result()
