"""What matching costs, and events with many subscribers."""

import pytest

from celery_durable.backends.events.receipts import read_receipt
from celery_durable.backends.executions.sweeps import read_agenda
from celery_durable.backends.reads.steps import steps_of
from celery_durable.backends.waits import dispatch, offers
from celery_durable.backends.waits.delivery import StoredEvent
from celery_durable.backends.waits.dispatch import (
    dispatch_batch,
    dispatch_event,
    dispatch_neglected,
)
from celery_durable.core.filters.matcher import Filter
from tests.support.driver import HOUR, parked, put, running, send, status, subscribe


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(dispatch, "BATCH_EXECUTIONS", 2)


def test_a_dispatcher_locks_only_the_executions_whose_equalities_match(store, monkeypatch):
    runs = {
        (tenant, order): parked(store, filter={"tenant": tenant, "order": [order, order + 100]})
        for tenant in "ab"
        for order in range(3)
    }
    by_order = parked(store, filter={"order": 101})
    locked, lock = [], offers.lock_executions
    monkeypatch.setattr(
        offers, "lock_executions", lambda tx, ids: locked.extend(ids) or lock(tx, ids)
    )
    assert send(store, payload={"tenant": "b", "order": 101}) == ("delivered", 2)
    assert sorted(locked) == [runs["b", 1], by_order]


def test_a_batch_tries_each_event_against_its_own_filter_alone(store, monkeypatch):
    for order in range(20):
        parked(store, filter={"tenant": "a", "order": order})
    seqs = [put(store, payload={"tenant": "a", "order": order}) for order in range(20)]
    tried, matches = [], Filter.matches
    monkeypatch.setattr(Filter, "matches", lambda *args: tried.append(args) or matches(*args))
    assert dispatch_batch(store) == seqs[-1]
    assert len(tried) == 20
    assert {read_receipt(store, seq)["matched"] for seq in seqs} == {1}


@pytest.mark.usefixtures("small_batches")
def test_a_later_event_passes_a_fan_out_without_overtaking_it(store, published):
    crowd = [parked(store) for _ in range(6)]
    last = running(store)
    subscribe(store, last, "first")
    subscribe(store, last, "second", addressed_only=True)
    wide = put(store, payload="wide")
    dispatch_batch(store)
    assert send(store, payload="narrow", to=last.id) == ("delivered", 1)
    assert read_receipt(store, wide) is None
    assert [row.result for row in steps_of(store, last.id)] == ['"wide"', '"narrow"']
    newcomer = parked(store)
    assert dispatch_event(store, wide)["matched"] == 7
    assert sorted(hint.id for hint in published) == crowd
    assert status(store, newcomer) == "waiting"


@pytest.mark.usefixtures("small_batches")
def test_the_sweeper_finishes_many_fan_outs_over_several_buckets(store):
    crowd = [running(store) for _ in range(4)]
    for held in crowd:
        subscribe(store, held, "any", filter={"n": {"$gte": 11}})
        subscribe(store, held, "ours", filter={"tenant": "a", "n": {"$gte": 5}})
    seqs = [put(store, payload={"tenant": "a", "n": n}) for n in range(12)]
    for _ in seqs:
        dispatch_batch(store)
    store.skew += HOUR
    while (neglected := read_agenda(store).neglected_event) is not None:
        assert dispatch_neglected(store, neglected)
    assert [read_receipt(store, seq)["matched"] for seq in seqs] == [0, 0, 0, 0, 0, 4] * 2


@pytest.mark.parametrize("addressed", [True, False])
def test_no_payload_is_read_once_every_wait_for_it_is_settled(store, monkeypatch, addressed):
    held = running(store)
    to = held.id if addressed else None
    for number in range(5):
        send(store, payload=number, to=to)
    read, text = set(), StoredEvent.text
    monkeypatch.setattr(StoredEvent, "text", lambda event: read.add(event.seq) or text(event))
    record = subscribe(store, held, lookback=HOUR)
    assert (record.result, read) == ("0", {record.event_seq})


def test_a_dispatch_does_not_multiply_out_a_filters_alternatives(store, monkeypatch):
    digits = list(range(5))
    wide, narrow = parked(store, filter={"a": digits, "b": digits}), parked(store, filter={"a": 1})
    expanded, combinations = [], Filter.combinations
    monkeypatch.setattr(
        Filter, "combinations", lambda each: expanded.append(each.spec) or combinations(each)
    )
    assert send(store, payload={"a": 1, "b": 9}) == ("delivered", 1)
    assert (status(store, wide), status(store, narrow)) == ("waiting", "pending")
    assert send(store, payload={"a": 1, "b": 4}) == ("delivered", 1)
    assert not any("b" in spec for spec in expanded)
