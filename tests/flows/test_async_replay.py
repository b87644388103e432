"""What generated programs and crashes have shown of branches, each as a case of its own."""

import asyncio
import sys

import pytest

from celery_durable import Limit, UsageError, executions, send_event
from tests.support.books import rows_left
from tests.support.loops import until

pytestmark = pytest.mark.timeout(60)


@pytest.fixture
def quick(memory_rig):
    return memory_rig


def tell(rig, result, name):
    send_event.delay(name, to=result.id)
    rig.drain()


def test_a_lock_is_held_until_the_step_of_its_cancelled_branch_has_ended(quick):
    lock, log = Limit("replay-lock", concurrency=1), []

    async def slow():
        await until(lambda: "went on" in log, "the other branch to go on")
        await asyncio.sleep(0.05)
        log.append("slow")

    @quick.task
    async def hasty(ctx):
        async def locked(key, fn):
            async with ctx.acquire(f"lock-{key}", lock):
                await ctx.step(key, fn)

        loser = asyncio.ensure_future(locked("slow", slow))
        await ctx.step("winner", asyncio.sleep, 0.01)
        loser.cancel()
        await asyncio.wait([loser])
        await ctx.step("on", log.append, "went on")
        await locked("next", lambda: log.append("next"))

    quick.run(hasty).get()

    assert log == ["went on", "slow", "next"]
    assert not rows_left(quick.store)


def test_the_undo_of_a_cancelled_branchs_step_waits_for_its_lock(quick):
    lock = Limit("replay-undo-lock", concurrency=1)

    @quick.task
    def holder(ctx):
        with ctx.acquire("lock", lock):
            ctx.wait_for_event("go", "go")

    @quick.task
    async def hasty(ctx):
        async def locked():
            async with ctx.acquire("lock", lock):
                undoable = ctx.options(undo=lambda _: quick.effect("undo"))
                await undoable.step("slow", until, lambda: quick.ran, "the winner's next step")

        loser = asyncio.ensure_future(locked())
        await ctx.step("winner", asyncio.sleep, 0.01)
        loser.cancel()
        await asyncio.wait([loser])
        await ctx.step("on", quick.effect, "on")
        await ctx.wait_for_event("never", "never")

    result, rival = quick.run(hasty), quick.run(holder)
    executions.cancel(result.id)
    quick.drain()
    assert not quick.ran["undo"]
    tell(quick, rival, "go")

    assert (quick.get(result).status, quick.ran["undo"]) == ("cancelled", 1)


def same_on_every_pass(rig, course):
    """`course(ctx, seen)` notes what it sees."""
    passes, kept = [], []

    @rig.task
    async def repeated(ctx):
        passes.append(seen := [])
        await course(ctx, seen)
        kept.append([asyncio.ensure_future(asyncio.sleep(0)) for _ in range(3)])  # Moves addresses.
        await asyncio.gather(*kept[-1])
        for number in range(4):
            await ctx.wait_for_event(f"again-{number}", "again")

    result = rig.run(repeated)
    for _ in range(4):
        tell(rig, result, "again")
    result.get()
    assert passes == [passes[0]] * 5
    return passes[0]


@pytest.mark.skipif(sys.version_info < (3, 11), reason="needs Python 3.11")
def test_a_task_group_cancels_its_branches_in_the_same_order_on_every_pass(quick):
    async def course(ctx, seen):
        async def branch(number):
            try:
                await ctx.sleep(f"nap-{number}", "1h")
            finally:
                seen.append(number)

        try:
            async with asyncio.TaskGroup() as group:
                for number in range(12):
                    group.create_task(branch(number))
                await ctx.step("fails", lambda: 1 / 0)
        except Exception:
            seen.append("failed")

    assert len(same_on_every_pass(quick, course)) == 13


def test_as_completed_starts_its_coroutines_in_their_order(quick):
    async def course(ctx, seen):
        turn = asyncio.Semaphore(1)

        async def branch(number):
            async with turn:
                return await ctx.step(f"step-{number}", int, number)

        for each in asyncio.as_completed([branch(number) for number in range(9)]):
            seen.append(await each)

    assert same_on_every_pass(quick, course) == list(range(9))


def test_as_completed_makes_bare_calls_in_the_same_order_on_every_pass(quick):
    async def course(ctx, seen):
        for each in asyncio.as_completed({ctx.patched(f"patch-{n}") for n in range(9)}):
            await each
        seen += [key for key in ctx._pass.used if key.startswith("patch")]

    assert len(same_on_every_pass(quick, course)) == 9


def test_as_completed_is_refused_coroutines_whose_order_is_lost(quick):
    @quick.task
    async def unordered(ctx):
        async def branch(key):
            await ctx.step(key, quick.effect, key)

        branches = {branch("a"), branch("b")}
        try:
            await asyncio.gather(*asyncio.as_completed(branches))
        finally:
            for each in branches:
                each.close()

    with pytest.raises(UsageError, match="Pass it a list"):
        quick.run(unordered).get()
    assert not quick.ran


def test_an_earlier_try_is_replayed_in_its_own_order_for_its_undos(quick):
    async def card():
        quick.effect("card")
        if quick.ran["card"] == 1:
            raise ConnectionError
        await until(lambda: quick.ran["gave up"], "the sleep to win")

    @quick.task
    async def paying(ctx):
        async def pay():
            try:
                await ctx.step("card", card)
            except ConnectionError as error:
                await ctx.options(undo=lambda _: quick.effect("undo")).step("hold", int)
                raise ctx.retry(error, countdown=60) from error
            await ctx.wait_for_event("never", "never")

        branches = [asyncio.ensure_future(each) for each in (pay(), ctx.sleep("limit", "1h"))]
        done, _ = await asyncio.wait(branches, return_when=asyncio.FIRST_COMPLETED)
        done.pop().result()
        quick.effect("gave up")
        branches[0].cancel()
        await ctx.sleep("grace", "1h")
        raise TimeoutError

    result = quick.run(paying)
    quick.advance("2h")
    quick.advance("2h")

    assert (quick.get(result).status, quick.ran["undo"]) == ("failed", 1)
