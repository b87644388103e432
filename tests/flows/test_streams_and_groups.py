"""`listen`, `wait_any`, `wait_all`, `close` and `cancel_on`."""

from datetime import timedelta

import pytest
import sqlalchemy as sa

from celery_durable import WaitTimeoutError, define_event, executions, send_event
from celery_durable.backends import schema
from celery_durable.core import events


def subscriptions(rig):
    with rig.store.connections.borrow() as connection:
        return connection.scalar(sa.select(sa.func.count()).select_from(schema.subscriptions))


def tell(rig, *args, **kwargs):
    receipt = send_event(*args, **kwargs)
    rig.drain()
    return receipt["status"]


def next_or_none(stream, timeout):
    try:
        return stream.next(timeout).payload
    except WaitTimeoutError:
        return None


@pytest.fixture
def number():
    """A type that only the waiter knows."""
    number = define_event("number", int)
    del events._definitions["number"]
    return number


def test_a_stream_gives_each_event_once_in_order_and_works_after_a_timeout(rig):
    @rig.task
    def reader(ctx):
        stream = ctx.listen("inbox", "message", filter={"room": 1})
        ctx.sleep("nap", "1m")
        return [(next_or_none(stream, "1h") or {}).get("n") for _ in range(14)]

    result = rig.run(reader)
    for n in range(11):
        send_event.delay("message", {"room": 1, "n": n}, to=result.id if n % 2 else None)
    send_event.delay("message", {"room": 2, "n": "elsewhere"})
    rig.queue.reverse()
    rig.advance("1m")
    rig.advance("1h")
    tell(rig, "message", {"room": 1, "n": "late"})
    rig.advance("1h")
    assert result.get() == [*range(11), None, "late", None]
    assert subscriptions(rig) == 0


@pytest.mark.parametrize(
    ("options", "seen"),
    [({}, [2, 3, 4]), ({"lookback": "1h"}, [1, 2, 3, 4]), ({"addressed_only": True}, [2, 4])],
)
def test_a_stream_takes_what_its_options_allow(memory_rig, options, seen):
    rig = memory_rig

    @rig.task
    def reader(ctx):
        stream = ctx.listen("inbox", "message", **options)
        ctx.sleep("nap", "1m")
        return list(iter(lambda: next_or_none(stream, 0), None))

    send_event("message", 0.5)
    rig.skip("2h")
    send_event("message", 1)
    send_event("message", 2, to="stream-reader")
    result = reader.apply_async(task_id="stream-reader")
    rig.drain()
    send_event("message", 3)
    send_event("message", 4, to="stream-reader")
    rig.advance("1m")
    assert rig.get(result).result == seen


def test_a_stream_catches_up_after_a_retry_without_repeats(rig):
    @rig.task
    def reader(ctx):
        stream = ctx.listen("inbox", "message")
        return [stream.next().payload for _ in range(3)]

    result = rig.run(reader)
    tell(rig, "message", 1)
    executions.cancel(result)
    tell(rig, "message", 2)
    executions.retry(result)
    tell(rig, "message", 3)
    assert rig.get(result).result == [1, 2, 3]


def test_wait_any_has_one_winner_on_every_pass_and_leaves_no_subscription(rig):
    winners = []

    @rig.task
    def checkout(ctx):
        paid, failed, _ = handles = [ctx.subscribe(key, key) for key in ("paid", "failed", "never")]
        winners.append(ctx.wait_any("outcome", handles).key)
        ctx.sleep("nap", "1h")
        return [failed.wait().payload, paid.wait().payload]

    result = rig.run(checkout)
    send_event("failed", 1)
    tell(rig, "paid", 2)
    rig.advance("1h")
    assert (result.get(), winners, subscriptions(rig)) == ([1, 2], ["failed"] * 2, 0)


def test_wait_all_wakes_once_and_keeps_the_order_given(rig):
    @rig.task
    def gather(ctx):
        rig.effect("pass")
        handles = [ctx.subscribe("a", "a"), ctx.listen("b", "b"), ctx.subscribe("c", "c")]
        return [event.payload for event in ctx.wait_all("all", handles) + ctx.wait_all("no", [])]

    result = rig.run(gather)
    for name in "cba":
        tell(rig, name, name)
    assert (result.get(), rig.ran["pass"]) == (list("abc"), 2)


@pytest.mark.parametrize("call", ["wait_any", "wait_all"])
def test_a_groups_timeout_is_final_and_leaves_its_handles_usable(memory_rig, call):
    rig = memory_rig

    @rig.task
    def gather(ctx):
        a, b = ctx.subscribe("a", "a"), ctx.listen("b", "b")
        try:
            getattr(ctx, call)("group", [a, b], timeout="1h")
        except WaitTimeoutError as error:
            return [error.key, a.wait().payload, b.next().payload]

    result = rig.run(gather)
    rig.advance("1h")
    tell(rig, "b", 2)
    tell(rig, "a", 1)
    assert result.get() == ["group", 1, 2]


def test_an_event_sent_in_time_decides_a_group_though_its_dispatcher_is_late(memory_rig):
    rig = memory_rig
    task = rig.task(lambda ctx: ctx.wait_any("any", [ctx.listen("a", "a")], timeout="1h").key)
    result = rig.run(task)
    rig.skip("59m")
    send_event.delay("a")
    rig.take()
    rig.advance("2m")
    assert result.get() == "a"


def test_several_waits_share_one_deadline(memory_rig):
    rig = memory_rig

    @rig.task
    def reader(ctx):
        deadline, stream = ctx.now("start") + timedelta(hours=1), ctx.listen("inbox", "message")
        return [next_or_none(stream, deadline) for _ in range(3)]

    result = rig.run(reader)
    rig.advance("50m")
    tell(rig, "message", 1)
    rig.advance("10m")
    assert result.get() == [1, None, None]


def test_a_stream_skips_what_fails_its_schema_and_keeps_its_deadline(rig, number):
    @rig.task
    def reader(ctx):
        stream = ctx.listen("inbox", number)
        return [next_or_none(stream, "1h") for _ in range(2)]

    result = rig.run(reader)
    tell(rig, "number", "bad")
    tell(rig, "number", 1)
    rig.advance("50m")
    tell(rig, "number", "bad")
    rig.advance("10m")
    assert result.get() == [1, None]


@pytest.mark.parametrize("opener", ["subscribe", "listen"])
@pytest.mark.parametrize("call", ["wait_any", "wait_all"])
@pytest.mark.parametrize("answered", [False, True])
def test_an_invalid_event_decides_no_group(memory_rig, number, opener, call, answered):
    rig, sizes = memory_rig, []

    @rig.task
    def gather(ctx):
        rig.effect("pass")
        assert rig.ran["pass"] < 10
        handle = getattr(ctx, opener)("number", number)
        try:
            getattr(ctx, call)("group", [handle], timeout="1h")
        finally:
            sizes.append(ctx.history_size)
        ctx.sleep("nap", "1m")

    result = rig.run(gather)
    tell(rig, "number", "bad")
    assert rig.get(result).status == "waiting"
    if answered:
        tell(rig, "number", 1)
    rig.advance("1h")
    assert rig.step(result, "group").status == ("completed" if answered else "timed_out")
    if answered:
        assert (result.state, sizes[-1]) == ("SUCCESS", sizes[-2])


@pytest.mark.parametrize("opener", ["subscribe", "listen", "cancel_on"])
def test_a_closed_handle_takes_no_more_events(rig, opener):
    @rig.task
    def closer(ctx):
        handle = getattr(ctx, opener)("early", "news")
        handle.close()
        handle.close()
        ctx.sleep("nap", "1h")
        return ctx.wait_for_event("late", "news").payload

    result = rig.run(closer)
    assert (rig.step(result, "early").status, subscriptions(rig)) == ("closed", 0)
    assert [tell(rig, "news", 1), tell(rig, "news", 2, to=result.id)] == ["unmatched", "buffered"]
    rig.advance("1h")
    assert result.get() == 2


def test_cancel_on_takes_an_event_from_the_inbox_before_any_step(memory_rig):
    rig = memory_rig

    @rig.task
    def order(ctx):
        ctx.cancel_on("withdrawn", "withdrawn")
        ctx.step("pay", rig.effect, "pay")

    send_event("withdrawn", to="withdrawn-order")
    result = order.apply_async(task_id="withdrawn-order")
    rig.drain()
    assert (result.state, rig.ran) == ("REVOKED", {})


def test_an_event_sent_before_the_close_cancels_though_its_dispatcher_is_late(rig):
    @rig.task
    def order(ctx):
        withdrawal = ctx.cancel_on("withdrawn", "withdrawn")
        ctx.step("meanwhile", lambda: send_event.delay("withdrawn").id)
        withdrawal.close()
        ctx.step("pay", rig.effect, "pay")

    assert (rig.run(order).state, rig.ran) == ("REVOKED", {})


@pytest.mark.parametrize(
    ("last", "status", "outcome", "reminders"),
    [
        (("approved", {"id": 7, "by": "bo"}), "completed", ["al", "bo"], 1),
        (("withdrawn", {"id": 7}), "cancelled", None, 1),
        (("withdrawn", {"id": 8}), "completed", "expired", 3),
    ],
)
def test_two_of_three_approve_within_a_week_with_reminders(rig, last, status, outcome, reminders):
    @rig.task
    def approval(ctx):
        ctx.cancel_on("withdrawn", "withdrawn", filter={"id": 7})
        votes = ctx.listen("votes", "approved", filter={"id": 7, "by": ["al", "bo", "cy"]})
        start, approvers = ctx.now("start"), set()
        for hours in (48, 96, 144, 168):
            while vote := next_or_none(votes, start + timedelta(hours=hours)):
                approvers.add(vote["by"])
                if len(approvers) == 2:
                    return sorted(approvers)
            if hours < 168:
                ctx.step(f"remind-{hours}", rig.effect, "reminder")
        return "expired"

    result = rig.run(approval)
    for name in ("al", "al", "stranger"):
        tell(rig, "approved", {"id": 7, "by": name})
    rig.advance("49h")
    tell(rig, *last)
    for _ in range(5):
        rig.advance("24h")
    execution = rig.get(result)
    assert (execution.status, execution.result, rig.ran["reminder"]) == (status, outcome, reminders)
    assert subscriptions(rig) == 0
