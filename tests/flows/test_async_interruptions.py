"""What a worker's signals, and another branch's locks, do to async steps and bodies."""

import asyncio
import signal
import sys
import threading

import pytest

from celery_durable import ReplayMismatchError, executions

pytestmark = pytest.mark.timeout(60)


async def terminated():
    """The signal comes while the loop is in none of the user's code."""
    asyncio.get_running_loop().call_soon(signal.raise_signal, signal.SIGTERM)
    await asyncio.Event().wait()


def plain_body(ctx, undo):
    ctx.options(undo=undo).step("charge", str, "refund")
    ctx.step("ship", terminated)


def parallel_body(ctx, undo):
    ctx.options(undo=undo).step("charge", str, "refund")
    ctx.options(timeout=0.2).parallel({"ship": terminated})


async def async_body(ctx, undo):
    await ctx.options(undo=undo).step("charge", str, "refund")
    await ctx.step("ship", terminated)


async def awaiting_body(ctx, undo):
    await ctx.options(undo=undo).step("charge", str, "refund")
    await terminated()


@pytest.mark.parametrize("body", [plain_body, parallel_body, async_body, awaiting_body])
def test_a_process_that_is_terminated_on_its_loop_has_died_and_not_failed(memory_rig, body):
    rig = memory_rig

    async def awaited(ctx):
        await body(ctx, rig.effect)

    is_async = body in (async_body, awaiting_body)
    result = rig.task(awaited if is_async else lambda ctx: body(ctx, rig.effect)).delay()
    before = signal.signal(signal.SIGTERM, lambda *_: sys.exit(-15))
    try:
        with pytest.raises(SystemExit):
            rig.drain()
    finally:
        signal.signal(signal.SIGTERM, before)

    assert rig.get(result).status not in ("failed", "completed")
    assert not rig.ran


def test_a_transaction_may_wait_for_what_another_branchs_coroutine_holds(rig):
    held, wanted, freed = threading.Event(), threading.Event(), threading.Event()

    async def hold():
        held.set()
        while not wanted.is_set():
            await asyncio.sleep(0.001)
        freed.set()

    def write(connection):
        wanted.set()
        return freed.wait(10)

    @rig.task
    async def both(ctx):
        async def second():
            await ctx.step("first", held.wait, 30)
            return await ctx.transaction("write", write)

        return await asyncio.gather(ctx.step("hold", hold), second())

    assert rig.run(both).get() == [None, True]


def test_a_park_leaves_a_semaphore_that_outlives_the_pass_as_it_was(memory_rig):
    room = asyncio.Semaphore(1)

    @memory_rig.task
    async def crowded(ctx):
        async def branch(key):
            async with room:
                await ctx.wait_for_event(key, key)

        await asyncio.gather(*map(branch, "abc"), return_exceptions=True)

    assert memory_rig.get(memory_rig.run(crowded)).status == "waiting"
    assert not room.locked()


async def unawaited(ctx):
    ctx.sleep("nap", 1)
    await ctx.sleep("other", 0)


async def clocked(ctx):
    await asyncio.wait_for(ctx.sleep("nap", 1), 60)


@pytest.mark.parametrize("mistake", [unawaited, clocked])
def test_a_mistake_in_awaiting_undoes_nothing(memory_rig, mistake):
    rig, is_mended = memory_rig, False

    @rig.task
    async def order(ctx):
        await ctx.options(undo=rig.effect).step("charge", str, "refund")
        if not is_mended:
            await mistake(ctx)

    result = rig.run(order)
    with pytest.raises(ReplayMismatchError, match="'nap'"):
        result.get()
    is_mended = True
    executions.retry(result)
    rig.drain()

    assert (rig.get(result).status, rig.ran) == ("completed", {})
