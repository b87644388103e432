"""Waiting for events on a worker that stays up."""

import time
from datetime import datetime, timezone

import pytest

from celery_durable import EventValidationError, UnknownEventError, executions, send_event
from tests.e2e import tasks
from tests.support.statuses import step_statuses, until_status
from tests.support.waiting import until_past

pytestmark = pytest.mark.usefixtures("celery_setup")


def decide(order_id, **options):
    payload = {"order_id": order_id, "approved": True}
    return send_event.delay("approval.decided", payload, **options).get(timeout=30)


def test_a_reply_sent_from_the_next_step_comes_back_without_parking(effects, ref):
    result = tasks.instant_reply.delay(ref)

    assert result.get(timeout=30) == {"ref": ref, "answer": 42}
    assert effects.names(result.id) == ["pass"]


def test_only_a_matching_event_wakes_a_parked_execution_and_only_once(effects, ref):
    result = tasks.refund.delay(ref)
    until_status(result.id, "waiting")

    miss = decide(f"not-{ref}")
    assert (miss["status"], miss["matched"]) == ("unmatched", 0)
    assert executions.get(result.id).status == "waiting"

    hit = decide(ref)
    assert (hit["status"], hit["matched"]) == ("delivered", 1)
    assert result.get(timeout=30) == "paid"
    assert effects.names(result.id) == ["pass", "post-card", "pass", "pay"]


def test_a_broadcast_wakes_every_matching_execution(ref):
    results = [tasks.refund.delay(ref) for _ in range(3)]
    for result in results:
        until_status(result.id, "waiting")

    assert decide(ref)["matched"] == 3
    assert [result.get(timeout=30) for result in results] == ["paid"] * 3


def test_a_wait_that_gets_no_event_times_out(ref):
    result = tasks.refund.delay(ref, timeout="300ms")

    assert result.get(timeout=30) == "expired"
    assert step_statuses(result.id)["approve"] == "timed_out"
    assert decide(ref)["status"] == "unmatched"


def test_an_event_racing_the_timeout_gives_one_outcome_that_all_agree_on(effects, ref):
    deadline = time.time() + 2
    at = datetime.fromtimestamp(deadline, timezone.utc)
    results = [tasks.race.delay(f"{ref}-{i}", at) for i in range(24)]

    # From just before the deadline to after the sweeps that notice it.
    receipts = []
    for i in range(len(results)):
        until_past(deadline - 0.1 + i * 0.025)
        receipts.append(send_event.delay("finish", {"ref": f"{ref}-{i}"}))
    for result in results:
        effects.wait_for(result.id, "outcome")
        send_event.delay("replay", to=result.id)

    for result, receipt in zip(results, receipts, strict=True):
        outcome = result.get(timeout=30)
        stored = step_statuses(result.id)["race"]
        matched = receipt.get(timeout=30)["matched"]
        assert (outcome, stored, matched) in [
            ("event", "completed", 1),
            ("timeout", "timed_out", 0),
        ]
        assert {entry["value"] for entry in effects.entries(result.id, "outcome")} == {outcome}


def test_addressed_events_are_kept_until_waits_take_one_each_in_order(effects, ref):
    before_start = send_event.delay("note", "first", to=ref).get(timeout=30)
    result = tasks.read_inbox.apply_async([4], task_id=ref)
    effects.wait_for(ref, "busy")
    before_wait = [send_event.delay("note", text, to=ref) for text in ("second", "third")]

    assert before_start["status"] == "unknown_execution"
    assert [sent.get(timeout=30)["status"] for sent in before_wait] == ["buffered"] * 2

    effects.open_gate(ref, "busy")
    until_status(ref, "waiting")
    assert send_event.delay("note", "fourth", to=ref).get(timeout=30)["status"] == "delivered"
    assert result.get(timeout=30) == ["first", "second", "third", "fourth"]


def test_an_invalid_payload_is_refused_and_a_valid_one_is_validated_once(ref):
    result = tasks.take_quote.delay(ref)
    until_status(result.id, "waiting")

    with pytest.raises(EventValidationError, match="amount"):
        send_event.delay(tasks.QUOTED, {"ref": ref, "amount": "lots"})
    send_event.delay(tasks.QUOTED, {"ref": ref, "amount": 21})

    assert result.get(timeout=30) == ["Quote", 42]


def test_the_dispatcher_rejects_for_a_sender_that_lacks_the_definition(celery_setup, effects, ref):
    def send(amount):
        args = ["quote.given", {"ref": ref, "amount": amount}]
        return celery_setup.app.send_task("celery_durable.send_event", args).get(timeout=30)

    result = tasks.take_quote.delay(ref)
    until_status(result.id, "waiting")

    with pytest.raises(EventValidationError, match="amount") as refusal:
        send("lots")
    assert refusal.value.event == "quote.given"
    assert executions.get(result.id).status == "waiting"
    assert effects.names(result.id) == ["pass"]

    assert send(21)["status"] == "delivered"
    assert result.get(timeout=30) == ["Quote", 42]


def test_a_direct_send_matches_in_the_sender_and_wakes_a_worker(ref):
    result = tasks.refund.delay(ref)
    until_status(result.id, "waiting")

    receipt = send_event("approval.decided", {"order_id": ref, "approved": False}, event_id=ref)

    assert receipt == {"event_id": ref, "status": "delivered", "matched": 1}
    assert result.get(timeout=30) == "declined"


def test_the_receipt_says_when_the_addressee_has_finished(ref):
    result = tasks.echo.delay("done")
    result.get(timeout=30)

    receipt = decide(ref, to=result.id)

    assert (receipt["status"], receipt["matched"]) == ("finished", 0)


def test_a_repeated_event_id_is_delivered_once(effects, ref):
    effects.open_gate(ref, "busy")
    result = tasks.read_inbox.apply_async([2], task_id=ref)
    until_status(ref, "waiting")

    sends = [("first", "a"), ("repeat", "a"), ("second", "b")]
    receipts = [
        send_event.delay("note", text, to=ref, event_id=event_id).get(timeout=30)
        for text, event_id in sends
    ]

    assert receipts[0] == {"event_id": "a", "status": "delivered", "matched": 1}
    assert receipts[1] == {"event_id": "a", "status": "duplicate", "matched": 0}
    assert result.get(timeout=30) == ["first", "second"]


def test_a_strict_dispatcher_refuses_an_undefined_name(deployment):
    deployment.start_worker(queues=["strict"], settings={"durable_strict_events": True})
    queue = deployment.broker.queue("strict")

    def send(*args):
        sent = deployment.app.send_task("celery_durable.send_event", args, queue=queue)
        return sent.get(timeout=30)

    with pytest.raises(UnknownEventError, match=r"quote\.gvien"):
        send("quote.gvien", {})
    assert send("quote.given", {"ref": "nobody", "amount": 1})["status"] == "unmatched"
