"""A write whose commit went through, but whose reply did not, takes effect once."""

import pytest

from celery_durable.backends.events.log import store_event
from celery_durable.backends.executions.endings import cancel_execution
from celery_durable.backends.reads.executions import get_execution
from celery_durable.backends.restarts import retry_execution
from celery_durable.backends.waits.dispatch import dispatch_event
from celery_durable.core.interrupts import ClaimLost
from celery_durable.core.states import Status
from tests.support.driver import (
    HOUR,
    back_off,
    claim,
    envelope,
    fail,
    hinted,
    parked,
    running,
    send,
    start,
    step,
    subscribe,
    unique,
)
from tests.support.races import reply_lost


def test_a_claim_knows_itself(store):
    run = start(store)
    with reply_lost(store):
        held = claim(store, run)
    assert (held.passes, held.recoveries) == (1, 0)


def test_a_checkpoint_and_an_end_are_repeated_harmlessly(store):
    held, paid = running(store), step("pay")
    with reply_lost(store):
        store.record(held, paid)
    with reply_lost(store):
        assert store.finish(held, Status.COMPLETED, "1", True)
    assert list(store.history(held)) == [paid]


def test_a_send_is_not_its_own_duplicate_and_still_wakes(store, published):
    run = parked(store)
    with reply_lost(store):
        sent = store_event(store, envelope())
    assert not sent.duplicate
    with reply_lost(store):
        assert dispatch_event(store, sent.seq)["matched"] == 1
    assert hinted(published, run) == 1


def test_a_subscription_takes_one_event_from_the_inbox(store):
    held = running(store)
    for number in range(4):
        send(store, payload=number, to=held.id)
    for number, (lookback, commit) in enumerate([(None, 1), (HOUR, 1), (HOUR, 2)]):
        with reply_lost(store, commit):
            assert subscribe(store, held, unique("key"), lookback=lookback).result == str(number)
    assert subscribe(store, held).result == "3"


def test_a_backoff_counts_one_retry(store):
    held = running(store)
    with reply_lost(store), pytest.raises(ClaimLost):
        back_off(store, held)
    row = get_execution(store, held.id)
    assert (row.status, row.retries) == ("retrying", 1)


def test_a_cancel_knows_that_it_ended_the_execution(store, published):
    run = parked(store)
    with reply_lost(store):
        assert cancel_execution(store, run, None) == "cancelled"
    assert hinted(published, run) == 1


def test_a_retry_knows_that_it_resumed_the_execution(store, published):
    held = running(store)
    fail(store, held)
    with reply_lost(store):
        retry_execution(store, held.id)
    assert [(hint.id, hint.reason) for hint in published] == [(held.id, "retry")]
    assert get_execution(store, held.id).restarts == 1
