"""Scenarios for `async def` tasks with several branches."""

import asyncio
import functools
import sys
from unittest import mock

from celery_durable import Limit, WaitTimeoutError, executions
from celery_durable.core.keys import undo_key
from tests.proof import scenarios
from tests.proof.limit_scenarios import begin, holding, let_go, rival
from tests.proof.map_scenarios import within_the_bound
from tests.proof.scenarios import decline
from tests.proof.workflow_scenarios import HOURLY, undoable, undone
from tests.support.loops import until
from tests.support.output import said

scenario = functools.partial(scenarios.scenario, samples=4)


def tell(world, name, payload=None):
    world.send(name, payload, to=world.id)
    world.drain()


def outlasting(world, ctx, key, condition):
    """A step with an undo, which runs until the condition holds or its worker is dead."""

    async def slow():
        world.counted(ctx, key, lambda: None)()
        await until(lambda: world.faults.dead or condition(), f"{key} to be let go")

    undo = world.counted(ctx, undo_key(key), lambda: None)
    return ctx.options(undo=lambda _: undo()).step(key, slow)


async def side_by_side(*calls):
    """Cancels the others at the first failure, and raises that."""
    if sys.version_info < (3, 11):
        return await asyncio.gather(*calls)
    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(call) for call in calls]
    except Exception as failures:
        raise failures.exceptions[0] from None
    return [task.result() for task in tasks]


@scenario([[1, 2], ["finance", "legal", "nap"]], in_flight=2)
def branches_of_steps_and_waits_that_emit(world):
    @world.task
    async def task(ctx):
        order = []

        async def branch(key, wait):
            await wait
            order.append(key)
            ctx.emit(key)
            await world.do(ctx, f"after-{key}")

        steps = world.do(ctx, "one", lambda: 1), world.do(ctx, "two", lambda: 2)
        numbers = await asyncio.gather(*steps)
        await side_by_side(
            branch("nap", ctx.sleep("nap", "2h")),
            branch("legal", ctx.wait_for_event("legal", "legal")),
            branch("finance", ctx.wait_for_event("finance", "finance", timeout="9h")),
        )
        return [numbers, order]

    begin(world, task)
    tell(world, "finance")
    assert world.ran["after-finance"]
    tell(world, "legal")
    assert world.ran["after-legal"]
    world.advance("3h")
    assert said(world.app, world.id) == ["finance", "legal", "nap"]


@scenario(ValueError, status="failed", in_flight=2)
def a_branch_that_fails_while_anothers_step_runs(world):
    @world.task
    async def task(ctx):
        failures = []

        async def pay():
            try:
                await world.do(ctx, "pay", decline)
            except ValueError as error:
                failures.append(error)
                raise

        await undoable(world, ctx, "hold")
        slow = outlasting(world, ctx, "book", lambda: failures)
        await side_by_side(slow, pay(), ctx.wait_for_event("never", "never"))

    begin(world, task)
    assert undone(world) == ["book", "hold"]


@scenario(mock.ANY, status="cancelled")
def a_cancel_of_parked_branches(world):
    @world.task
    async def task(ctx):
        async def branch(key):
            await ctx.wait_for_event(f"may-{key}", key)
            await undoable(world, ctx, key)
            await ctx.sleep(f"nap-{key}", "9h")

        await asyncio.gather(*map(branch, ("flight", "hotel", "car")))

    begin(world, task)
    tell(world, "car")
    tell(world, "flight")
    world.cancel()
    world.drain()
    assert undone(world) == ["flight", "car"]


@scenario(mock.ANY, status="cancelled", varies={"book", "book#undo", "stop"}, in_flight=0)
def a_cancel_while_a_branchs_step_runs(world):
    @world.task
    async def task(ctx):
        async def stop():
            await ctx.step("stop", executions.cancel, world.id, app=world.app)
            await world.do(ctx, "never")

        async def slow():
            await until(lambda: world.faults.dead or is_stopped(), "the cancel to be recorded")

        def is_stopped():
            return (world.id, "stop") in world._read_settled()

        book = ctx.options(undo=lambda _: None).step("book", slow)
        await asyncio.gather(book, stop(), ctx.wait_for_event("reply", "reply"))

    begin(world, task)
    assert {step.status for step in world.get(world.id).steps if step.key == "book"} <= {"undone"}
    assert not world.ran


@scenario(["paid", "yes"], reopens={"ship"})
def a_step_retry_and_a_task_retry_beside_a_wait(world):
    pay = ship = decline

    @world.task(autoretry_for=[ValueError], default_retry_delay=3600)
    async def task(ctx):
        replies = []

        async def ship_last():
            """If it ended before the reply was handed over, the play would have a commit less."""
            world.counted(ctx, "ship", ship)()
            await until(lambda: world.faults.dead or replies, "the reply to be handed over")

        async def work():
            paid = await ctx.options(retry=HOURLY).step("pay", world.counted(ctx, "pay", pay))
            await ctx.step("ship", ship_last)
            return paid

        async def listen():
            replies.append((await ctx.wait_for_event("reply", "reply")).payload)

        paid, _ = await side_by_side(work(), listen())
        return [paid, *replies]

    begin(world, task)
    pay = lambda: "paid"  # noqa: E731
    world.advance("90m")
    assert world.get(world.id).retries == 1
    ship = lambda: None  # noqa: E731
    tell(world, "reply", "yes")
    world.advance("2h")


@scenario(["a", "a", "b", "b"])
def two_branches_on_one_lock(world):
    limit = Limit("proof.branches", concurrency=1)

    @world.task
    async def task(ctx):
        inside = []

        async def branch(key):
            async with ctx.acquire(f"lock-{key}", limit):
                inside.append(key)
                await world.do(ctx, key)
                await ctx.wait_for_event(f"go-{key}", "go")
                inside.append(key)

        await asyncio.gather(branch("a"), branch("b"))
        return inside

    rival(world, holding(world, limit), "first")
    begin(world, task)
    rival(world, holding(world, limit), "last")
    for ran, name in ((["first"], "first"), (["first", "a"], None), (["first", "a", "b"], None)):
        assert list(world.ran) == ran
        let_go(world, name)
    let_go(world, "last")


@scenario([0, 1, 2, None])
def limited_steps_in_line_beside_a_wait(world):
    limit = Limit("proof.branch-steps", concurrency=1)

    @world.task
    async def task(ctx):
        async def reply():
            return (await ctx.wait_for_event("reply", "reply")).payload

        step = ctx.options(limit=limit).step
        calls = [step(f"call-{n}", world.counted(ctx, f"call-{n}", n.__int__)) for n in range(3)]
        return await asyncio.gather(*calls, reply())

    rival(world, holding(world, limit), "rival")
    begin(world, task)
    assert list(world.ran) == ["rival"]
    let_go(world, "rival")
    assert len(world.ran) == 4
    tell(world, "reply")


@scenario([[[1, 1], "short"], [[4, 4], "long"]])
def two_maps_of_which_the_second_ends_first(world):
    @world.task
    def child(ctx, hours):
        within_the_bound(world, 2)
        ctx.sleep("nap", hours * 3600)
        return hours

    @world.task
    async def task(ctx):
        async def branch(key, hours):
            naps = await ctx.map(key, [child.s(hours)] * 2, concurrency=1)
            return [naps, await world.do(ctx, f"after-{key}", lambda: key)]

        branches = [asyncio.ensure_future(branch(*each)) for each in (("long", 4), ("short", 1))]
        return [await each for each in asyncio.as_completed(branches)]

    begin(world, task)
    for _ in range(2):
        world.advance("90m")
    assert list(world.ran) == ["after-short"]
    for _ in range(2):
        world.advance("5h")


@scenario([["one", "two"], ["three", "four"], "late"])
def two_groups_beside_a_wait(world):
    @world.task
    async def task(ctx):
        async def every(key, *names):
            handles = [await ctx.subscribe(name, name) for name in names]
            events = await ctx.wait_all(key, handles)
            await world.do(ctx, f"after-{key}")
            return [event.payload for event in events]

        async def alone():
            try:
                await ctx.wait_for_event("alone", "alone", timeout="1h")
            except WaitTimeoutError:
                return await world.do(ctx, "late", lambda: "late")

        groups = every("first", "one", "two"), every("second", "three", "four")
        return await asyncio.gather(*groups, alone())

    begin(world, task)
    for name in ("one", "three", "four"):
        tell(world, name, name)
    assert list(world.ran) == ["after-second"]
    world.advance("2h")
    assert list(world.ran) == ["after-second", "late"]
    tell(world, "two", "two")


async def race(*calls):
    tasks = [asyncio.ensure_future(call) for call in calls]
    done, losers = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    for loser in losers:
        loser.cancel()
    return next(task for task in tasks if task in done)


@scenario(["first", "second"], reopens={"loser"})
def a_race_whose_loser_gives_its_event_to_a_later_wait(world):
    @world.task
    async def task(ctx):
        winner = await race(ctx.wait_for_event("loser", "b"), ctx.wait_for_event("winner", "a"))
        return [winner.result().payload, (await ctx.wait_for_event("later", "b")).payload]

    begin(world, task)
    world.send("a", "first", to=world.id)
    world.send("b", "second", to=world.id)


@scenario("answered", reopens={"ask", "reply"})
def a_withdrawn_wait_that_a_retry_opens_again(world):
    ask = decline

    @world.task(default_retry_delay=3600)
    async def task(ctx):
        reply = asyncio.ensure_future(ctx.wait_for_event("reply", "reply"))
        try:
            await world.do(ctx, "ask", ask)
        except ValueError as error:
            reply.cancel()
            await world.do(ctx, "complain")
            raise ctx.retry(error) from error
        return (await reply).payload

    begin(world, task)
    assert world.step(world.id, "reply").status == "closed"
    ask = lambda: None  # noqa: E731
    tell(world, "reply", "answered")
    world.advance("2h")
