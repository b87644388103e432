"""Which event settles a wait, whom it wakes, and when a timeout wins."""

import json

import pytest

from celery_durable.backends.events.log import Sent, store_event
from celery_durable.backends.events.receipts import read_receipt
from celery_durable.backends.executions.sweeps import note_event_unhinted, read_agenda
from celery_durable.backends.waits import dispatch
from celery_durable.backends.waits.dispatch import dispatch_event, dispatch_neglected
from celery_durable.core.durations import Deadline
from celery_durable.core.interrupts import ClaimLost
from celery_durable.core.records import Park
from celery_durable.core.states import Status
from tests.support.driver import (
    HOUR,
    back_off,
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
    sweep,
)


def test_a_broadcast_sent_before_subscribing_never_matches(store):
    early = put(store, payload=1)
    run = parked(store)
    assert read_receipt(store, early) is None
    assert dispatch_event(store, early)["status"] == "unmatched"
    assert send(store, payload=2) == ("delivered", 1)
    assert stored(store, run).result == "2"


def test_a_parked_execution_is_woken_once_and_only_by_a_match(store, published):
    run = parked(store, filter={"id": 42, "amount": {"$gt": 5}})
    assert send(store, "refunded", {"id": 42, "amount": 9}) == ("unmatched", 0)
    assert send(store, "paid", {"id": 43, "amount": 9}) == ("unmatched", 0)
    assert send(store, "paid", {"id": 42, "amount": 5}) == ("unmatched", 0)
    assert published == []
    assert send(store, "paid", {"id": "42", "amount": 9}) == ("delivered", 1)
    assert send(store, "paid", {"id": 42, "amount": 10}) == ("unmatched", 0)
    assert hinted(published, run) == 1
    store.skew += HOUR
    assert sweep(store) == [run]
    (record,) = store.history(claim(store, run))
    assert json.loads(record.result)["amount"] == 9


def test_an_event_is_stored_but_wakes_nobody_who_is_not_parked_on_its_key(store, published):
    busy, elsewhere, failing = claims = [running(store) for _ in range(3)]
    for held in claims:
        subscribe(store, held)
    park_on(store, elsewhere, subscribe(store, elsewhere, "other", "shipped"))
    back_off(store, failing)
    assert send(store, payload=1) == ("delivered", 3)
    assert [stored(store, held.id).result for held in claims] == ["1"] * 3
    assert [status(store, held.id) for held in claims] == ["running", "waiting", "retrying"]
    assert published == []
    assert not any(claim(store, held.id) for held in claims)
    assert store.park(busy, Park(Status.SLEEPING, "nap", Deadline(after=HOUR)))


def test_a_deadline_counts_from_the_first_wait_and_is_never_extended(store):
    held = running(store)
    wait = subscribe(store, held)
    store.skew += 2 * HOUR
    deadline = store.poll(held, wait, Deadline(after=HOUR)).deadline
    assert deadline == held.now + HOUR
    store.skew += HOUR // 2
    assert store.poll(held, wait, Deadline(after=HOUR)).deadline == deadline


def test_an_event_dispatched_before_the_timeout_is_recorded_wins(store, published):
    run = parked(store, timeout=HOUR)
    store.skew += 2 * HOUR
    held = claim(store, run)
    (wait,) = store.history(held)
    assert send(store, payload=1) == ("delivered", 1)
    assert store.poll(held, wait, None).result == "1"
    assert published == []


def test_only_an_undispatched_event_that_was_sent_in_time_beats_the_timeout(store, monkeypatch):
    monkeypatch.setattr(dispatch, "BATCH_EVENTS", 2)
    lucky, unlucky = parked(store, "early", HOUR), parked(store, "late", HOUR)
    for _ in range(5):
        put(store, "noise")
    put(store, "early")
    store.skew += 2 * HOUR
    put(store, "late")
    assert store.poll(claim(store, lucky), stored(store, lucky), None).status == "completed"
    assert store.poll(claim(store, unlucky), stored(store, unlucky), None).status == "timed_out"


def test_a_timeout_is_final_and_the_late_event_leaves_the_backoff_whole(store, published):
    run = parked(store, timeout=HOUR)
    store.skew += 2 * HOUR
    held = claim(store, run)
    assert store.poll(held, stored(store, run), None).status == "timed_out"
    back_off(store, held)
    assert send(store) == ("unmatched", 0)
    assert send(store, to=run) == ("buffered", 0)
    assert published == []
    assert claim(store, run) is None
    store.skew += 2 * HOUR
    assert store.poll(claim(store, run), stored(store, run), None).status == "timed_out"


def test_addressed_events_are_kept_and_taken_once_each_in_order(store):
    assert send(store, payload=1, to="run") == ("unknown_execution", 0)
    held = running(store, "run")
    assert send(store, payload=2, to="run") == ("buffered", 0)
    third = put(store, payload=3, to="run")
    assert subscribe(store, running(store)).result is None
    assert subscribe(store, held, "picky", filter={"id": 1}).result is None
    assert [subscribe(store, held, key).result for key in "abcde"] == ["1", "2", "3", None, None]
    assert dispatch_event(store, third)["matched"] == 1
    assert send(store, payload=4, to="run") == ("delivered", 1)
    assert [stored(store, "run", key).result for key in "de"] == ["4", None]
    store.finish(held, Status.COMPLETED, "1", True)
    assert send(store, to="run") == ("finished", 0)


def test_an_inbox_event_survives_the_loss_of_the_claim_that_took_it(store):
    held = running(store)
    for number in (1, 2):
        send(store, payload=number, to=held.id)
    subscribe(store, held)
    store.skew += HOUR
    heir = claim(store, held.id)
    with pytest.raises(ClaimLost):
        subscribe(store, held, "next")
    assert [record.result for record in store.history(heir)] == ["1"]
    assert subscribe(store, heir, "next").result == "2"


def test_an_addressed_only_wait_ignores_broadcasts(store):
    run = parked(store, addressed_only=True)
    put(store, payload=1)
    assert send(store, payload=2, to=run) == ("delivered", 1)
    assert stored(store, run).result == "2"


def test_a_lookback_takes_the_oldest_match_in_its_window(store):
    send(store, payload={"id": 1, "n": "too old"})
    store.skew += 2 * HOUR
    for _ in range(120):
        put(store, payload={"id": 2})
    send(store, payload={"id": 1, "n": "oldest"})
    put(store, payload={"id": 1, "n": "newer"})
    wait = subscribe(store, running(store), filter={"id": 1}, lookback=HOUR)
    assert json.loads(wait.result)["n"] == "oldest"


def test_a_rejected_event_reopens_the_wait_which_misses_nothing(store):
    held = running(store)
    subscribe(store, held)
    invalid = put(store, payload="invalid")
    send(store, payload=1)
    store.reject(held, stored(store, held.id), "not a number")
    send(store, payload=2)
    assert subscribe(store, held).result == "1"
    assert read_receipt(store, invalid)["matched"] == 0


def test_an_event_id_removes_repeats_with_the_same_name_and_addressee(store):
    first = store_event(store, envelope(event_id="e"))
    assert store_event(store, envelope(event_id="e")) == Sent(first.seq, duplicate=True)
    assert not store_event(store, envelope("shipped", event_id="e")).duplicate
    assert not store_event(store, envelope(to="run", event_id="e")).duplicate
    assert dispatch_event(store, first.seq) == {
        "event_id": "e",
        "status": "unmatched",
        "matched": 0,
    }


def test_an_event_whose_dispatcher_never_comes_is_swept(store, published):
    run, seq = parked(store), put(store)
    assert read_agenda(store).neglected_event is None
    note_event_unhinted(store, seq)
    assert read_agenda(store).neglected_event == seq
    assert dispatch_neglected(store, seq)
    assert hinted(published, run) == 1
    assert read_agenda(store).neglected_event is None


def test_an_event_in_the_inbox_wins_over_a_deadline_that_had_passed_before_the_wait(store):
    held = running(store)
    assert send(store, to=held.id) == ("buffered", 0)
    assert subscribe(store, held, timeout=Deadline(at=held.now - HOUR)).status == "completed"
