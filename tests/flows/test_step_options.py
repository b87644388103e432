"""`ctx.options` with a retry or a timeout, and `ctx.parallel`."""

import asyncio
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from celery_durable import RetryPolicy, StepTimeoutError, UsageError, executions, send_event
from tests.support.waiting import until


def flaky(rig, name, failures):
    rig.effect(name)
    if rig.ran[name] <= failures:
        raise ConnectionError(name)
    return name


def test_a_backoff_parks_grows_to_its_limit_and_is_not_cut_short(rig):
    policy = RetryPolicy(attempts=4, backoff="10m", factor=3, max_backoff="1h", jitter=False)

    @rig.task
    def pay(ctx):
        ctx.subscribe("news", "news")
        ctx.step("before", rig.effect, "before")
        return ctx.options(retry=policy).step("pay", flaky, rig, "pay", 3)

    result = rig.run(pay)
    send_event("news")
    for attempts, minutes in enumerate([10, 30, 60], 1):
        rig.advance((minutes - 1) * 60)
        assert (rig.get(result).status, rig.ran["pay"]) == ("retrying", attempts)
        assert (result.state, rig.step(result, "pay").status) == ("RETRY", "retrying")
        rig.advance("1m")
    step = rig.step(result, "pay")
    assert (result.get(), step.attempts, step.error, rig.ran["before"]) == ("pay", 4, None, 1)


@pytest.mark.parametrize(("on", "attempts"), [(OSError, 3), ((KeyError,), 1)])
def test_a_step_fails_after_its_attempts_and_a_retry_grants_as_many_again(memory_rig, on, attempts):
    rig = memory_rig

    @rig.task
    def pay(ctx):
        ctx.options(retry=RetryPolicy(backoff=0, on=on)).step("pay", flaky, rig, "pay", 99)

    result = rig.run(pay)
    assert (rig.get(result).error.type, rig.ran["pay"]) == ("ConnectionError", attempts)
    executions.retry(result)
    rig.drain()
    assert (rig.get(result).status, rig.ran["pay"]) == ("failed", 2 * attempts)


@pytest.mark.parametrize(
    "options", [{"attempts": 0}, {"factor": 0.5}, {"on": ["OSError"]}, {"backoff": "1 month"}]
)
def test_a_bad_policy_is_refused_by_name(options):
    with pytest.raises(UsageError, match=next(iter(options))):
        RetryPolicy(**options)


def stubborn():
    while True:
        try:
            time.sleep(60)
        except Exception:
            continue


async def endless():
    await asyncio.sleep(60)


@pytest.mark.parametrize("slow", [stubborn, endless])
def test_a_timeout_interrupts_the_step_and_replays_alike(memory_rig, slow):
    rig, handler = memory_rig, signal.getsignal(signal.SIGALRM)

    @rig.task
    def impatient(ctx):
        try:
            ctx.options(retry=RetryPolicy(2, 0), timeout="20ms").step("slow", slow)
        except StepTimeoutError as error:
            ctx.sleep("nap", "1h")
            return error.key

    result = rig.run(impatient)
    rig.advance("1h")
    assert (result.get(), rig.step(result, "slow").attempts) == ("slow", 2)
    assert signal.getsignal(signal.SIGALRM) == handler


@pytest.mark.parametrize("finalizers", [1, 3])
def test_a_timeout_that_strikes_in_a_finalizer_still_interrupts_the_step(memory_rig, finalizers):
    rig, hook = memory_rig, sys.unraisablehook

    class SlowToFree:
        def __del__(self):
            time.sleep(5)  # Python drops whatever is raised here.

    def slow():
        try:
            for _ in range(finalizers):
                SlowToFree()
            time.sleep(5)
            rig.effect("went on")
        finally:
            time.sleep(0.05)
            rig.effect("cleaned up")

    result = rig.run(rig.task(lambda ctx: ctx.options(timeout="200ms").step("slow", slow)))
    assert isinstance(result.result, StepTimeoutError)
    assert (rig.ran, sys.unraisablehook) == ({"cleaned up": 1}, hook)


def test_in_a_thread_a_timeout_is_raised_when_the_step_returns(memory_rig):
    rig = memory_rig

    def slow():
        time.sleep(0.05)
        rig.effect("returned")

    result = rig.task(lambda ctx: ctx.options(timeout="10ms").step("slow", slow)).delay()
    with ThreadPoolExecutor(1) as pool:
        pool.submit(rig.drain).result()
    assert (rig.get(result).error.type, rig.ran["returned"]) == ("StepTimeoutError", 1)


def test_a_coroutine_in_time_gives_its_result_or_its_own_timeout(memory_rig):
    async def own():
        raise asyncio.TimeoutError

    @memory_rig.task
    def fetch(ctx):
        try:
            ctx.options(timeout="1m").step("own", own)
        except asyncio.TimeoutError as error:
            value = ctx.options(timeout="1m").step("quick", asyncio.sleep, 0, 7)
            return [isinstance(error, StepTimeoutError), value]

    assert memory_rig.run(fetch).get() == [False, 7]


def test_parallel_steps_overlap_and_each_is_checkpointed_alone(rig):
    together = threading.Barrier(2, timeout=30)

    def meet(name):
        together.wait()
        return rig.effect(name, name)

    @rig.task
    def quotes(ctx):
        steps = {key: partial(meet, key) for key in "ab"}
        steps |= {"c": partial(flaky, rig, "c", 1), "d": partial(asyncio.sleep, 0, "d")}
        return ctx.options(retry=RetryPolicy(backoff="1h")).parallel(steps)

    result = rig.run(quotes)
    assert [step.key for step in rig.get(result).steps if step.status != "completed"] == ["c"]
    rig.advance("1h")
    assert result.get() == {key: key for key in "abcd"}
    assert rig.ran == {"a": 1, "b": 1, "c": 2}


def test_one_retry_runs_every_failed_parallel_step_again(memory_rig):
    rig = memory_rig

    @rig.task
    def quotes(ctx):
        return ctx.parallel({key: partial(flaky, rig, key, key != "b") for key in "abc"})

    result = rig.run(quotes)
    assert rig.get(result).error.message == "a"
    executions.retry(result)
    rig.drain()
    assert (rig.get(result).status, rig.ran) == ("completed", {"a": 2, "b": 1, "c": 2})


def test_a_cancel_lets_parallel_steps_in_flight_finish_and_undoes_them(rig):
    together = threading.Barrier(2, timeout=30)

    @rig.task
    def book(ctx):
        def hold(name):
            if together.wait() == 0:
                executions.cancel(ctx.execution_id, app=rig.app)
            until(lambda: ctx.cancelled, "the step to see the cancel")
            return name

        ctx.options(undo=rig.effect).parallel({key: partial(hold, key) for key in "ab"})
        ctx.step("later", rig.effect, "later")

    assert rig.get(rig.run(book)).status == "cancelled"
    assert rig.ran == {"a": 1, "b": 1}
