"""Programs too rare for the quick profile to generate, in which a replay could show."""

import contextlib
from datetime import timedelta

import pydantic
import pytest

from celery_durable import UsageError, WaitTimeoutError, define_event, send_event
from celery_durable.core.events import EventType
from tests.support.rig import RiggedHarness


@pytest.fixture
def rig():
    with contextlib.closing(RiggedHarness("memory://")) as rig:
        yield rig


def fail_once(rig):
    rig.effect("flaky")
    if rig.ran["flaky"] == 1:
        raise ConnectionError("declined")


@pytest.mark.parametrize("how", ["call", "wait_any", "wait_all"])
def test_a_timeout_that_ran_out_before_its_child_was_retried_times_out(rig, how):
    left = [timedelta(hours=1)]

    @rig.task
    def child(ctx):
        ctx.step("flaky", fail_once, rig)
        ctx.sleep("pause", "1d")

    @rig.task(autoretry_for=(ConnectionError,), default_retry_delay=7200)
    def parent(ctx):
        try:
            if how == "call":
                return ctx.call("child", child.s(), timeout=left[0])
            handle = ctx.start("child", child.s())
            getattr(ctx, how)("group", [handle], timeout=left[0])
            return handle.wait()
        except WaitTimeoutError:
            return "too late"

    result = rig.run(parent)
    left[0] -= timedelta(hours=2)
    rig.advance("2h")
    assert rig.get(result).result == "too late"
    assert isinstance(rig.run(parent).result, UsageError)  # A first try still refuses it.


@pytest.mark.parametrize("in_a_child", [False, True])
def test_a_patch_is_new_to_a_try_that_has_gone_another_way(rig, in_a_child):
    @rig.task
    def child(ctx):
        ctx.step("flaky", fail_once, rig)

    @rig.task
    def order(ctx):
        try:
            ctx.call("charge", child.s()) if in_a_child else ctx.step("charge", fail_once, rig)
        except ConnectionError as error:
            ctx.step("apologise", int)
            raise ctx.retry(exc=error, countdown=0) from error
        ctx.step("pack", int)
        return ctx.patched("courier")

    assert rig.get(rig.run(order)).result is True


def test_a_patch_is_still_old_to_a_try_that_has_yet_to_come_to_its_failure(rig):
    deployed = []

    @rig.task(autoretry_for=(ConnectionError,), default_retry_delay=3600)
    def order(ctx):
        is_new = deployed and (ctx.step("log", int) or ctx.patched("check"))
        ctx.step("charge", fail_once, rig)
        return is_new

    result = rig.run(order)
    deployed.append(True)
    rig.advance("1h")
    assert rig.get(result).result is False


@pytest.mark.parametrize("is_replayed", [False, True])
def test_a_group_that_times_out_at_once_has_judged_its_events(rig, is_replayed):
    least = [1]

    class Bid(pydantic.BaseModel):
        amount: int

        @pydantic.model_validator(mode="after")
        def is_enough(self):
            assert self.amount >= least[0]
            return self

    bid = define_event("rare.bid", Bid)

    @rig.task
    def auction(ctx):
        ctx.sleep("before", "1h")
        handles = [ctx.listen("bids", bid), ctx.subscribe("close", "close")]
        if is_replayed:
            ctx.sleep("between", "1m")
        with contextlib.suppress(WaitTimeoutError):
            ctx.wait_all("both", handles, timeout=0)
        ctx.sleep("after", "1d")
        return handles[0].next(timeout=0).payload.amount

    result = rig.run(auction)
    for amount in (1, 2):
        send_event.delay(bid, {"amount": amount}, to=result.id)
    rig.drain()
    least[0] = 2
    rig.advance("1h")
    rig.advance("1h")
    least[0] = 3
    rig.advance("1d")
    assert rig.get(result).result == 2


@pytest.mark.parametrize("is_stream", [False, True])
def test_a_wait_keeps_its_timeout_if_the_event_in_hand_is_refused(rig, is_stream):
    @rig.task
    def waiter(ctx):
        handle = (ctx.listen if is_stream else ctx.subscribe)("count", EventType("rare.count", int))
        ctx.sleep("pause", "1h")
        try:
            return handle.next("1h") if is_stream else handle.wait("1h")
        except WaitTimeoutError:
            return "timed out"

    result = rig.run(waiter)
    send_event.delay("rare.count", "many")
    rig.drain()
    rig.advance("1h")
    rig.advance("1h")
    assert rig.get(result).result == "timed out"
