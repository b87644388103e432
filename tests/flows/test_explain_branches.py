"""What people are told of an execution that is parked in several branches."""

import asyncio
import contextlib
import re

import pytest

from celery_durable import Limit, RetryPolicy, WaitTimeoutError, executions, send_event
from tests.flows.test_explain_limits import hold, refuse, said, start, summary, waits

ONE, TWO = Limit("branch-one", concurrency=1), Limit("branch-two", concurrency=1)


@pytest.fixture
def quick(memory_rig):
    return memory_rig


def tell(rig, name):
    send_event(name, to="run", app=rig.app)
    rig.drain()


def in_words(rig):
    """Without the dates, which leaves how far off each is."""
    return re.sub(r"\d{4}-[^(]*\(in (\d+h)[^)]*\)", r"\1", summary(rig, "run"))


def test_every_branchs_wait_is_shown_with_its_own_timer(rig):
    @rig.task
    def child(ctx):
        ctx.wait_for_event("never", "never")

    @rig.task
    async def task(ctx):
        await ctx.subscribe("aside", "aside")
        inbox = await ctx.listen("inbox", "note")
        await asyncio.gather(
            ctx.wait_for_event("legal", "signed"),
            ctx.sleep("nap", "2h30m"),
            inbox.next(timeout="5h30m"),
            ctx.options(limit=ONE).step("call", int),
            ctx.call("child", child.s().set(task_id="kid")),
        )

    hold(rig, ONE)
    start(rig, task, "run")

    parked = dict.fromkeys(["inbox", "legal", "nap", "child", "call"], True)
    assert dict(waits(rig, "run")) == {"aside": False, **parked}
    told = in_words(rig)
    assert "is waiting in several branches, and any of them wakes it: " in told
    assert sorted(told.removesuffix(".").partition("wakes it: ")[2].split("; ")) == [
        "at 'call' in line for the limit 'branch-one'",
        "at 'child' for the end of its child 'kid'",
        "at 'inbox' for the next event 'note', until 5h",
        "at 'legal' for the event 'signed'",
        "at 'nap' asleep, until 2h",
    ]
    advice = {each.key: each.advice for each in executions.explain("run", app=rig.app).findings}
    assert advice["legal"] == advice["inbox"] == "To settle it, send that event."
    assert "not parked on it" in advice["aside"]


def test_a_wait_is_not_given_the_timer_of_a_step_that_backs_off(quick):
    @quick.task
    async def task(ctx):
        retry = RetryPolicy(attempts=2, backoff="90m", jitter=False)
        await asyncio.gather(
            ctx.wait_for_event("legal", "signed"), ctx.options(retry=retry).step("call", refuse)
        )

    start(quick, task, "run")

    assert in_words(quick).endswith("for the event 'signed'. The wait has no timeout.")
    assert "The next is due" in said(quick, "run", "backoff")[0]


def test_groups_and_maps_are_parked_on_whichever_of_them_leads(quick):
    @quick.task
    def child(ctx):
        ctx.wait_for_event("never", "never")

    @quick.task
    async def task(ctx):
        one, two = [await ctx.subscribe(key, key) for key in ("one", "two")]
        await asyncio.gather(
            ctx.wait_all("all", [one]), ctx.wait_any("any", [two]), ctx.map("map", [child.s()])
        )

    start(quick, task, "run")

    assert dict(waits(quick, "run")) == dict.fromkeys(
        ["one", "two", "all", "any", "map", "map#0"], True
    )
    assert all(f"at '{key}' for" in summary(quick, "run") for key in ("all", "any", "map"))


def test_what_another_branch_has_read_is_not_called_unread(quick):
    @quick.task
    async def task(ctx):
        await ctx.subscribe("aside", "aside")
        with contextlib.suppress(WaitTimeoutError):
            await asyncio.gather(
                ctx.wait_for_event("slow", "slow", timeout="1h"), ctx.wait_for_event("read", "read")
            )

    start(quick, task, "run")
    quick.skip("1m")
    tell(quick, "read")
    tell(quick, "aside")
    assert [each.split("'")[1] for each in said(quick, "run", "unread")] == ["aside"]
    quick.advance("2h")

    assert [each.split("'")[1] for each in said(quick, "run", "never_read")] == ["aside"]


def test_a_cycle_is_reported_only_once_no_branch_can_end_it(quick):
    @quick.task(limit=ONE)
    def child(ctx):
        pass

    @quick.task
    async def task(ctx):
        async with ctx.acquire("lock", ONE):
            calls = [ctx.call(key, child.s()) for key in "ab"]
            await asyncio.gather(*calls, ctx.wait_for_event("enough", "enough"))

    start(quick, task, "run")
    assert not said(quick, "run", "deadlock")
    tell(quick, "enough")

    assert "can never end" in said(quick, "run", "deadlock")[0]


def test_branches_that_wait_for_each_others_locks_are_a_cycle(quick):
    @quick.task
    async def task(ctx):
        async def branch(key, first, second):
            async with ctx.acquire(f"{key}-1", first):
                await ctx.wait_for_event(f"{key}-go", "go")
                await ctx.acquire(f"{key}-2", second)

        await asyncio.gather(branch("a", ONE, TWO), branch("b", TWO, ONE))

    start(quick, task, "run")
    tell(quick, "go")
    assert not said(quick, "run", "deadlock")
    tell(quick, "go")

    assert "can never end" in said(quick, "run", "deadlock")[0]
