"""Finishing, reporting, cancelling and retrying."""

import pytest

from celery_durable.backends import schema
from celery_durable.backends.executions.endings import (
    cancel_execution,
    mark_reported,
    postpone_report,
)
from celery_durable.backends.reads.executions import get_execution
from celery_durable.backends.restarts import retry_execution
from celery_durable.core.durations import Deadline
from celery_durable.core.states import Status, StepStatus
from celery_durable.errors import ExecutionNotFoundError, UsageError
from tests.support.driver import (
    HOUR,
    back_off,
    claim,
    fail,
    hinted,
    park_on,
    parked,
    running,
    send,
    status,
    step,
    stored,
    subscribe,
    sweep,
)


def test_an_end_is_swept_until_it_is_reported(store):
    held = running(store)
    assert store.finish(held, Status.COMPLETED, "7", False)
    assert claim(store, held.id) is None
    store.skew += HOUR
    assert sweep(store) == [held.id]
    reporter = claim(store, held.id)
    assert (reporter.status, reporter.result) == ("completed", "7")

    reporter.canvas = '{"left": 1}'
    postpone_report(store, reporter, HOUR)
    assert claim(store, held.id) is None
    store.skew += 2 * HOUR
    reporter = claim(store, held.id)
    assert reporter.canvas == '{"left": 1}'

    mark_reported(store, reporter)
    store.skew += HOUR
    assert sweep(store) == []
    assert claim(store, held.id) is None
    assert cancel_execution(store, held.id, None) is None


def test_no_subscription_outlives_its_execution(store):
    held = running(store)
    subscribe(store, held)
    store.finish(held, Status.COMPLETED, "1", True)
    assert cancel_execution(store, parked(store), None) == "cancelled"
    assert send(store) == ("unmatched", 0)
    with store.connections.borrow() as connection:
        assert connection.execute(schema.subscriptions.select()).all() == []


def test_cancelling_a_parked_execution_hints_it_for_the_report(store, published):
    run = parked(store)
    cancel_execution(store, run, "withdrawn")
    assert hinted(published, run) == 1
    reporter = claim(store, run)
    assert reporter.status == "cancelled"
    assert "withdrawn" in reporter.error


def test_a_cancelled_pass_records_its_step_but_cannot_park_or_complete(store):
    held = running(store)
    wait = subscribe(store, held)
    assert cancel_execution(store, held.id, "withdrawn") == "running"
    assert not park_on(store, held, wait)
    store.record(held, step("pay"))
    assert not back_off(store, held)
    assert not store.finish(held, Status.COMPLETED, "1", True)
    store.mark_failing(held, '"boom"', ())
    assert store.finish(held, Status(held.ending), None, True)
    assert status(store, held.id) == "cancelled"
    assert "withdrawn" in get_execution(store, held.id).error
    assert stored(store, held.id, "pay").status == "completed"


@pytest.mark.parametrize("by_hand", [True, False])
def test_a_retry_clears_only_the_blamed_failures(store, by_hand):
    held = running(store)
    store.record(held, step("paid"))
    for key in ("caught", "blamed"):
        store.record(held, step(key, None, StepStatus.FAILED, error='"boom"'))
    store.poll(held, subscribe(store, held), Deadline(after=0))
    blamed = ["blamed", "paid", "reply"]
    if by_hand:
        fail(store, held, blamed)
        retry_execution(store, held.id)
    else:
        back_off(store, held, blamed)
        store.skew += 2 * HOUR
    again = claim(store, held.id)
    assert (again.status, again.ending, again.error) == ("running", None, None)
    assert {record.key: record.status for record in store.history(again)} == {
        "paid": "completed",
        "caught": "failed",
        "blamed": "retrying",
        "reply": "timed_out",
    }


def test_a_retried_wait_catches_up_on_what_was_sent_before_its_deadline(store):
    patient, hasty = parked(store), parked(store, timeout=HOUR)
    for run in (patient, hasty):
        cancel_execution(store, run, None)
    store.skew += 2 * HOUR
    send(store, payload=1)
    for run in (patient, hasty):
        retry_execution(store, run)
    send(store, payload=2)
    assert subscribe(store, claim(store, patient)).result == "1"
    assert subscribe(store, claim(store, hasty)).status == "waiting"


def test_only_a_known_execution_that_failed_or_was_cancelled_is_retried(store):
    with pytest.raises(UsageError, match="is waiting"):
        retry_execution(store, parked(store))
    with pytest.raises(ExecutionNotFoundError):
        retry_execution(store, "nobody")
