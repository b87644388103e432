import uuid
from datetime import timedelta

import pytest

from celery_durable import DuplicateKeyError, WaitTimeoutError, executions, send_event
from celery_durable.backends.executions.sweeps import take_due


@pytest.fixture
def waiter(rig):
    @rig.task
    def waiter(ctx, timeout=None, **options):
        rig.effect("pass")
        try:
            return ctx.wait_for_event("reply", "reply", timeout=timeout, **options).payload
        except WaitTimeoutError:
            return "timed out"

    return waiter


@pytest.mark.parametrize("send", [send_event, send_event.delay], ids=["direct", "delay"])
def test_a_reply_from_inside_the_next_step_comes_back_without_parking(rig, send):
    @rig.task
    def ask(ctx):
        rig.effect("pass")
        reply = ctx.subscribe("reply", "reply")
        ctx.step("ask", lambda: send("reply", "yes") and None)
        return reply.wait(timeout="1h").payload

    assert rig.run(ask).get() == "yes"
    assert rig.ran["pass"] == 1


def test_a_broadcast_sent_before_subscribing_never_matches(rig, waiter):
    receipt = send_event.delay("reply", "early")
    [dispatcher] = rig.take()
    result = rig.run(waiter)
    rig.deliver(dispatcher)
    assert receipt.get()["status"] == "unmatched"
    assert rig.get(result).status == "waiting"


def test_lookback_takes_the_oldest_event_in_its_window(rig, waiter):
    send_event("reply", "too old")
    rig.skip("11m")
    send_event("reply", "first")
    send_event.delay("reply", "second")
    assert rig.run(waiter, lookback="10m").get() == "first"


def test_only_a_matching_event_wakes_a_parked_execution(rig, waiter):
    result = rig.run(waiter, filter={"id": 1})
    assert send_event("reply", {"id": 2})["matched"] == 0
    assert not rig.queue
    assert send_event("reply", {"id": 1})["matched"] == 1
    assert len(rig.queue) == 1
    rig.drain()
    assert (result.get(), rig.ran["pass"]) == ({"id": 1}, 2)


def test_the_timeout_counts_from_the_first_wait_and_is_never_extended(rig):
    @rig.task(max_retries=1)
    def slow(ctx):
        reply = ctx.subscribe("reply", "reply")
        ctx.step("work", rig.skip, "2h")
        reply.wait(timeout="1h")

    result = rig.run(slow)
    step = rig.step(result, "reply")
    assert timedelta(hours=3) <= step.deadline - step.created_at < timedelta(hours=3, minutes=5)
    rig.advance("50m")
    executions.cancel(result.id)
    executions.retry(result.id)
    rig.drain()
    assert rig.step(result, "reply").deadline == step.deadline
    rig.advance("11m")
    with pytest.raises(WaitTimeoutError) as raised:
        result.get()
    assert (raised.value.key, raised.value.event) == ("reply", "reply")


def test_an_event_during_a_backoff_is_kept_and_does_not_shorten_it(rig):
    @rig.task(bind=True)
    def flaky(self, ctx):
        reply = ctx.subscribe("reply", "reply")
        if not self.request.retries:
            raise ctx.retry(countdown="1h")
        return reply.wait().payload

    result = rig.run(flaky)
    assert send_event("reply", "kept")["matched"] == 1
    rig.advance("55m")
    assert rig.get(result).status == "retrying"
    rig.advance("5m")
    assert result.get() == "kept"
    assert len(rig.get(result).steps) == 1


def test_an_event_dispatched_before_the_claimed_waiter_records_its_timeout_wins(rig):
    @rig.task
    def late(ctx):
        rig.effect("pass")
        if rig.ran["pass"] == 2:
            assert send_event("reply", "just in time")["matched"] == 1
        return ctx.wait_for_event("reply", "reply", timeout="1h").payload

    result = rig.run(late)
    rig.advance("2h")
    assert result.get() == "just in time"


def test_a_delayed_event_does_not_wake_the_backoff_after_a_timeout(rig):
    @rig.task(autoretry_for=(WaitTimeoutError,), default_retry_delay=3600, max_retries=1)
    def impatient(ctx):
        ctx.wait_for_event("reply", "reply", timeout="1m")

    result = rig.run(impatient)
    rig.advance("2m")
    assert send_event("reply")["status"] == "unmatched"
    rig.advance("50m")
    assert rig.get(result).status == "retrying"
    rig.advance("11m")
    assert rig.get(result).error.type == "WaitTimeoutError"


def test_an_event_for_another_key_is_stored_and_wakes_nothing(rig):
    @rig.task
    def both(ctx):
        first = ctx.subscribe("a", "a")
        ctx.wait_for_event("b", "b")
        ctx.sleep("nap", "1h")
        return first.wait(timeout=0).payload

    result = rig.run(both)
    assert send_event("a", "A")["matched"] == 1
    assert not rig.queue
    assert [(wait.key, wait.parked) for wait in rig.get(result).waiting_for] == [("b", True)]
    send_event("b")
    rig.drain()
    assert result.state == "SLEEPING"
    rig.advance("1h")
    assert result.get() == "A"


def test_an_event_sent_in_time_wins_though_its_dispatcher_never_ran(rig, waiter):
    result = rig.run(waiter, "1m")
    send_event.delay("reply", "in time")
    rig.take()
    rig.skip("1h")
    [due] = take_due(rig.store, 10)
    rig.runtime.publish([due.hint])
    rig.deliver(rig.queue.popleft())
    assert result.get() == "in time"


def test_a_timeout_is_final(rig):
    @rig.task
    def twice(ctx):
        reply, outcomes = ctx.subscribe("reply", "reply"), []
        for turn in range(2):
            try:
                outcomes.append(reply.wait(timeout="1m").payload)
            except WaitTimeoutError:
                outcomes.append("timed out")
            ctx.sleep(f"nap-{turn}", "1h")
        return outcomes

    result = rig.run(twice)
    rig.advance("1m")
    assert send_event("reply")["matched"] == 0
    assert send_event("reply", to=result.id)["status"] == "buffered"
    rig.advance("1h")
    rig.advance("1h")
    assert result.get() == ["timed out", "timed out"]


def test_addressed_events_wait_in_the_inbox_and_are_taken_once_in_order(rig):
    @rig.task
    def reader(ctx):
        ctx.sleep("nap", "1m")
        waits = [ctx.subscribe(f"note-{i}", "note") for i in range(4)]
        return [wait.wait().payload for wait in waits]

    assert send_event("note", 1, to="reader")["status"] == "unknown_execution"
    result = reader.apply_async(task_id="reader")
    rig.drain()
    assert send_event("note", 2, to="reader")["status"] == "buffered"
    send_event.delay("note", 3, to="reader")
    rig.take()
    rig.advance("1m")
    assert rig.get(result).status == "waiting"
    assert send_event("note", 4, to="reader")["status"] == "delivered"
    rig.drain()
    assert result.get() == [1, 2, 3, 4]
    assert send_event("note", 5, to="reader")["status"] == "finished"


def test_an_addressed_only_wait_ignores_broadcasts(rig, waiter):
    result = rig.run(waiter, addressed_only=True)
    assert send_event("reply", "to all")["matched"] == 0
    send_event("reply", "to you", to=result.id)
    rig.drain()
    assert result.get() == "to you"


def test_events_are_seen_in_the_order_sent_whichever_dispatcher_runs_first(rig, waiter):
    result = rig.run(waiter)
    receipts = [send_event.delay("reply", "first"), send_event.delay("reply", "second")]
    rig.queue.reverse()
    rig.drain()
    assert result.get() == "first"
    assert [receipt.get()["matched"] for receipt in receipts] == [1, 0]


def test_a_zero_timeout_takes_only_what_is_there(rig, waiter):
    assert rig.run(waiter, 0).get() == "timed out"
    result = waiter.delay(0)
    send_event.delay("reply", "there", to=result.id)
    rig.drain()
    assert (result.get(), rig.ran["pass"]) == ("there", 2)


def test_a_repeated_event_id_is_delivered_once(rig, waiter):
    send_event("reply", 1, event_id="hook-1")
    result = rig.run(waiter)
    repeat = send_event.delay("reply", 2, event_id="hook-1")
    rig.drain()
    assert repeat.get() == {"event_id": "hook-1", "status": "duplicate", "matched": 0}
    assert send_event("reply", 3, event_id="hook-1", to=result.id)["status"] == "delivered"


def test_a_receipt_arrives_even_if_the_dispatchers_message_is_lost(rig, waiter, caplog):
    result = rig.run(waiter)
    receipt = send_event.delay("reply", "found")
    rig.take()
    rig.advance("31s")
    assert result.get() == "found"
    assert receipt.state == "SUCCESS"
    assert receipt.get()["matched"] == 1
    assert "No worker ran the task celery_durable.send_event" in caplog.text


def test_an_event_after_a_cancel_runs_nothing(rig, waiter):
    result = rig.run(waiter)
    assert executions.cancel(result.id, "no longer needed")
    assert result.state == "REVOKED"
    assert send_event("reply")["matched"] == 0
    rig.drain()
    cancelled = rig.get(result)
    assert (cancelled.status, cancelled.waiting_for, rig.ran["pass"]) == ("cancelled", [], 1)
    assert cancelled.steps[0].status == "closed"
    assert "no longer needed" in cancelled.error.message
    assert not executions.cancel(result.id)


@pytest.mark.parametrize("addressed", [False, True])
def test_a_retried_execution_gets_the_event_that_came_while_it_was_down(rig, waiter, addressed):
    result = rig.run(waiter)
    executions.cancel(result.id)
    send_event("reply", "meanwhile", to=result.id if addressed else None)
    executions.retry(result.id)
    rig.drain()
    assert result.get() == "meanwhile"


def test_a_step_and_a_wait_cannot_share_a_key(rig):
    @rig.task
    def clash(ctx):
        ctx.step("same", int)
        ctx.wait_for_event("same", "reply")

    with pytest.raises(DuplicateKeyError, match=r'f"same-\{i\}"'):
        rig.run(clash).get()


def test_ids_match_however_they_travelled(rig, waiter):
    token = uuid.uuid4()
    number = rig.run(waiter, filter={"tenant": "a", "id": 42})
    other_tenant = rig.run(waiter, filter={"tenant": "b", "id": 42})
    flag = rig.run(waiter, filter={"flag": True})
    identified = rig.run(waiter, filter={"id": token, "amount": {"$gt": 5}})
    assert send_event("reply", {"tenant": "a", "id": "42", "flag": 1})["matched"] == 1
    assert send_event("reply", {"id": str(token), "amount": 5})["matched"] == 0
    assert send_event("reply", {"id": str(token), "amount": 6})["matched"] == 1
    rig.drain()
    states = [result.state for result in (number, other_tenant, flag, identified)]
    assert states == ["SUCCESS", "WAITING", "WAITING", "SUCCESS"]
