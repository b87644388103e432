"""Programs too rare for the quick profile to generate, which a retry once made go wrong."""

import contextlib
from datetime import timedelta

import pytest

from celery_durable import UsageError, WaitTimeoutError
from tests.support.rig import RiggedHarness


@pytest.fixture
def rig():
    with contextlib.closing(RiggedHarness("memory://")) as rig:
        yield rig


def fail_once(rig):
    rig.effect("flaky")
    if rig.ran["flaky"] == 1:
        raise ConnectionError("declined")


@pytest.mark.parametrize("in_a_group", [False, True])
def test_a_timeout_that_ran_out_before_its_child_was_retried_times_out(rig, in_a_group):
    left = [timedelta(hours=1)]

    @rig.task
    def child(ctx):
        ctx.step("flaky", fail_once, rig)
        ctx.sleep("pause", "1d")

    @rig.task(autoretry_for=(ConnectionError,), default_retry_delay=7200)
    def parent(ctx):
        try:
            if in_a_group:
                return ctx.wait_all("all", [ctx.start("child", child.s())], timeout=left[0])
            return ctx.call("child", child.s(), timeout=left[0])
        except WaitTimeoutError:
            return "too late"

    result = rig.run(parent)
    left[0] -= timedelta(hours=2)
    rig.advance("2h")
    assert rig.get(result).result == "too late"
    assert isinstance(rig.run(parent).result, UsageError)  # A first try still refuses it.
