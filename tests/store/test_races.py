"""Two callers on two connections, with one cutting in before each statement of the other."""

from functools import partial

import pytest

from celery_durable.backends.events.receipts import read_receipt
from celery_durable.backends.executions.endings import cancel_execution
from celery_durable.backends.reads.steps import steps_of
from celery_durable.backends.waits import dispatch
from celery_durable.backends.waits.dispatch import dispatch_batch
from celery_durable.core.interrupts import ClaimLost
from tests.support.databases import CONNECTIONS, DATABASES
from tests.support.driver import (
    HOUR,
    claim,
    hinted,
    park_on,
    parked,
    put,
    running,
    send,
    status,
    step,
    stored,
    subscribe,
    unique,
)
from tests.support.races import Race, interleavings

# The in-memory store has a single connection.
pytestmark = pytest.mark.parametrize("store", [*DATABASES, *CONNECTIONS], indirect=True)


def test_parking_and_dispatch_leave_exactly_one_wake_up(store, published):
    outcomes = set()
    for stale in (False, True):
        for race in interleavings(store):
            held, event = running(store), unique("paid")
            wait = subscribe(store, held, event=event)
            if stale:  # Another key was settled in this pass, so parking has to look again.
                subscribe(store, held, "other", "other")
                send(store, "other")
            seq = put(store, event)
            did_park, _ = race(partial(park_on, store, held, wait), partial(dispatch_batch, store))
            assert read_receipt(store, seq)["matched"] == 1
            outcome = (did_park, status(store, held.id), hinted(published, held.id))
            outcomes.add(outcome)
    assert outcomes == {(True, "pending", 1), (False, "running", 0)}


def test_an_event_and_a_timeout_leave_one_outcome(store):
    outcomes = set()
    for race in interleavings(store):
        event = unique("paid")
        run = parked(store, event, HOUR)
        store.skew += 2 * HOUR
        seq = put(store, event)
        poll = partial(store.poll, claim(store, run), stored(store, run), None)
        seen, _ = race(poll, partial(dispatch_batch, store))
        outcomes.add((seen.status, stored(store, run).status, read_receipt(store, seq)["matched"]))
    assert outcomes == {("completed", "completed", 1), ("timed_out", "timed_out", 0)}


def test_an_event_sent_in_time_wins_while_a_dispatcher_has_it_in_hand(store):
    for race in interleavings(store):
        event = unique("paid")
        run = parked(store, event, HOUR)
        seq = put(store, event)
        store.skew += 2 * HOUR
        poll = partial(store.poll, claim(store, run), stored(store, run), None)
        seen, _ = race(poll, partial(dispatch_batch, store))
        assert (seen.status, read_receipt(store, seq)["matched"]) == ("completed", 1)


@pytest.mark.parametrize("addressed", [False, True])
def test_a_dispatcher_that_overtakes_another_keeps_the_order(store, monkeypatch, addressed):
    monkeypatch.setattr(dispatch, "BATCH_EVENTS", 1)
    for race in interleavings(store):
        held, event = running(store), unique("paid")
        for key in "ab":
            subscribe(store, held, key, event)
        seqs = [put(store, event, n, to=held.id if addressed else None) for n in (1, 2)]
        race(partial(dispatch_batch, store), partial(dispatch_batch, store))
        matched = [read_receipt(store, seq)["matched"] for seq in seqs]
        results = [row.result for row in steps_of(store, held.id)]
        assert (results, matched) == ((["1", "2"], [1, 1]) if addressed else (["1", "1"], [2, 0]))


def test_an_addressed_event_reaches_an_execution_that_is_just_starting(store):
    def begin(run):
        held = running(store, run)
        for key in "ab":
            subscribe(store, held, key)

    for race in interleavings(store):
        run = unique("run")
        race(partial(send, store, payload=1, to=run), partial(begin, run))
        assert [row.result for row in steps_of(store, run)] == ["1", None]


def test_a_lookback_misses_no_event_that_is_being_dispatched(store):
    for race in interleavings(store):
        held, event = running(store), unique("paid")
        race(
            partial(subscribe, store, held, event=event, lookback=HOUR),
            partial(send, store, event, 1),
        )
        assert stored(store, held.id).result == "1"


def test_a_new_event_does_not_get_ahead_of_a_lookback(store):
    for race in interleavings(store):
        held, event = running(store), unique("paid")
        send(store, event, 1)
        put(store, event, 2)
        race(
            partial(subscribe, store, held, event=event, lookback=HOUR),
            partial(dispatch_batch, store),
        )
        assert stored(store, held.id).result == "1"


def test_subscribing_does_not_wait_for_the_dispatcher_of_another_event(store):
    held = running(store)
    put(store, "other")
    race = Race(store, lambda sql: sql == "COMMIT")
    race.run(partial(dispatch_batch, store), partial(subscribe, store, held))
    assert race.stopped
    assert race.blocked == (store.dialect.name == "sqlite")  # It has one writer at a time.


def test_a_rival_can_cut_into_the_pipeline_that_psycopg_users_run(store):
    for _ in range(2):  # A statement is pipelined from its second use on.
        parked(store)
        put(store)
        race = Race(store, lambda sql: sql == "COMMIT")
        race.run(partial(dispatch_batch, store), lambda: None)
    assert race.in_pipeline == (store.connections.engine.driver == "psycopg")


def test_a_cancel_is_not_lost_to_a_park(store):
    outcomes = set()
    for race in interleavings(store):
        held = running(store)
        wait = subscribe(store, held)
        did_park, _ = race(
            partial(park_on, store, held, wait), partial(cancel_execution, store, held.id, "")
        )
        outcomes.add((did_park, status(store, held.id), held.ending))
    assert outcomes == {(True, "cancelled", None), (False, "running", "cancelled")}


def test_a_checkpoint_that_races_a_takeover_is_refused_or_seen(store):
    def checkpoint(held):
        try:
            store.record(held, step("pay"))
        except ClaimLost:
            return False
        return True

    def take_over(run):
        heir = claim(store, run)
        return heir and store.history(heir)

    outcomes = set()
    for race in interleavings(store):
        held = running(store)
        store.skew += HOUR
        recorded, history = race(partial(checkpoint, held), partial(take_over, held.id))
        outcomes.add(
            (recorded, None if history is None else len(history), len(store.history(held)))
        )
    # A checkpoint that comes first renews the lease, so there is no takeover.
    assert outcomes == {(True, None, 1), (False, 0, 0)}
