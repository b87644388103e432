"""What an `async def` task awaits besides `ctx`. We look into asyncio for it, on each Python."""

import asyncio
import contextlib
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import pytest
from asgiref.sync import sync_to_async

from celery_durable import AsyncContext, Limit, ReplayMismatchError, UsageError, send_event
from celery_durable.core.engine.branches import driver
from celery_durable.core.engine.loops import job
from tests.support.waiting import until

pytestmark = pytest.mark.timeout(60)


@pytest.fixture
def quick(memory_rig):
    return memory_rig


def send(rig, name, payload=None):
    send_event.delay(name, payload)
    rig.drain()


def in_own_pool():
    return asyncio.get_running_loop().run_in_executor(ThreadPoolExecutor(1), time.sleep, 0.05)


async def by_callback():
    future = asyncio.get_running_loop().create_future()
    in_own_pool().add_done_callback(lambda _: future.set_result(None))
    await future


async def subprocess():
    await (await asyncio.create_subprocess_exec(sys.executable, "-Sc", "")).wait()


OUTSIDE = {
    "asgiref": lambda: sync_to_async(time.sleep)(0.05),
    "shield": lambda: asyncio.shield(in_own_pool()),
    "gather": lambda: asyncio.gather(asyncio.shield(in_own_pool())),
    "wait_for": lambda: asyncio.wait_for(in_own_pool(), 30),
    "callback": by_callback,
    "subprocess": subprocess,
}


@pytest.mark.parametrize("kind", OUTSIDE)
def test_it_parks_only_once_a_thread_or_a_process_has_answered(quick, kind):
    @quick.task
    async def both(ctx):
        async def other():
            await OUTSIDE[kind]()
            await ctx.step("other", quick.effect, "other")

        await asyncio.gather(ctx.wait_for_event("go", "go"), other())

    assert (quick.get(quick.run(both)).status, quick.ran) == ("waiting", {"other": 1})


@pytest.mark.parametrize("join", [asyncio.gather, lambda *both: asyncio.wait(both)])
def test_it_parks_when_a_thread_that_it_awaits_with_a_wait_has_ended(quick, join, monkeypatch):
    monkeypatch.setattr(driver, "MOST_AWAY_SECONDS", 10)

    @quick.task
    async def both(ctx):
        await join(asyncio.ensure_future(ctx.wait_for_event("go", "go")), in_own_pool())

    assert quick.get(quick.run(both)).status == "waiting"


def test_branches_may_pass_results_on_in_futures(quick, monkeypatch):
    monkeypatch.setattr(driver, "MOST_AWAY_SECONDS", 0)
    needs = {"ship": ["pay", "pack"], "pack": ["pay"], "pay": []}

    @quick.task
    async def graph(ctx):
        done = {name: asyncio.get_running_loop().create_future() for name in needs}

        async def node(name):
            before = await asyncio.gather(*(done[each] for each in needs[name]))
            done[name].set_result(sum(before) + (await ctx.wait_for_event(name, name)).payload)

        nodes = asyncio.gather(*map(node, needs))
        return [await done["ship"], await nodes][0]

    result = quick.run(graph)
    for name in reversed(needs):
        assert quick.get(result).status == "waiting"
        send(quick, name, 1)

    assert result.get() == 4


@pytest.mark.parametrize(
    "join",
    [lambda task: asyncio.gather(task, return_exceptions=True), lambda task: asyncio.wait([task])],
)
def test_a_park_is_not_returned_as_a_branchs_error(quick, join):
    @quick.task
    async def tolerant(ctx):
        await join(asyncio.ensure_future(ctx.wait_for_event("go", "go")))
        quick.effect("after")

    quick.run(tolerant)
    assert not quick.ran
    send(quick, "go")

    assert quick.ran == {"after": 1}


def test_a_body_that_waits_for_its_branches_parks_without_delay(quick, monkeypatch):
    monkeypatch.setattr(job, "CLEANUP_SECONDS", 600)

    @quick.task
    async def consumer(ctx):
        producer = asyncio.ensure_future(ctx.wait_for_event("go", "go"))
        await asyncio.Queue().get()
        await producer

    assert quick.get(quick.run(consumer)).status == "waiting"


def test_a_generator_may_be_left_inside_a_lock(quick):
    @quick.task
    async def reader(ctx):
        async def numbers():
            async with ctx.acquire("first", Limit("reader", concurrency=1)):
                yield 1

        async for _ in numbers():
            break
        async with ctx.acquire("second", Limit("reader", concurrency=1)):
            return "free"

    assert quick.run(reader).get() == "free"


def test_a_clock_on_a_queue_that_a_wait_feeds_is_refused(quick):
    @quick.task
    async def impatient(ctx):
        queue = asyncio.Queue()

        async def feed():
            queue.put_nowait(await ctx.wait_for_event("go", "go"))

        async def take():
            with contextlib.suppress(asyncio.TimeoutError):
                await asyncio.wait_for(queue.get(), 2)

        await asyncio.gather(feed(), take())

    with pytest.raises(UsageError, match=r"'go' under.*test_async_awaits.py:\d+.*ctx.wait_any"):
        quick.run(impatient).get()


def test_a_clock_that_ran_out_beside_a_step_runs_out_on_replay(quick):
    @quick.task
    async def watched(ctx):
        finished = asyncio.Event()

        async def work():
            await ctx.step("work", until, lambda: quick.ran["warn"], "the warning")
            finished.set()

        async def watch():
            try:
                await asyncio.wait_for(finished.wait(), 0.1)
            except asyncio.TimeoutError:
                await ctx.step("late", int)
                return await ctx.step("warn", quick.effect, "warn", "late")

        outcome = (await asyncio.gather(work(), watch()))[1]
        await ctx.sleep("replay", "1h")
        return outcome

    result = quick.run(watched)
    quick.advance("1h")

    assert result.get() == "late"


def test_a_race_with_a_long_plain_sleep_is_refused_without_waiting_for_it(quick, monkeypatch):
    monkeypatch.setattr(driver, "PATIENCE_SECONDS", 0)
    monkeypatch.setattr(driver, "MOST_AWAY_SECONDS", 600)

    @quick.task
    async def racing(ctx):
        both = map(asyncio.ensure_future, [ctx.wait_for_event("go", "go"), asyncio.sleep(3600)])
        await asyncio.wait(list(both), return_when=asyncio.FIRST_COMPLETED)

    with pytest.raises(ReplayMismatchError, match=r"timeout=.*ctx.wait_any"):
        quick.run(racing).get()


def test_a_task_that_the_loop_has_not_made_is_refused_ctx(quick, monkeypatch):
    monkeypatch.setattr(driver, "MOST_AWAY_SECONDS", 0)

    @quick.task
    async def unseen(ctx):
        await asyncio.Task(ctx.wait_for_event("go", "go"))

    with pytest.raises(UsageError, match=r"asyncio.Task.*asyncio.create_task"):
        quick.run(unseen).get()


def test_a_mock_of_ctx_is_awaited_as_ctx_is():
    ctx = mock.create_autospec(AsyncContext, instance=True)

    assert isinstance(ctx.step, mock.AsyncMock)
    assert not isinstance(ctx.emit, mock.AsyncMock)


def test_branches_that_wait_only_for_each_other_do_not_hold_the_worker(quick, monkeypatch):
    monkeypatch.setattr(driver, "MOST_AWAY_SECONDS", 0)

    @quick.task
    async def stuck(ctx):
        queue = asyncio.Queue()

        async def produce():
            await queue.put(await ctx.step("fails", lambda: 1 / 0))

        producer = asyncio.ensure_future(produce())
        producer.add_done_callback(lambda task: task.exception())
        await queue.get()

    with pytest.raises(ReplayMismatchError, match=r"only for each other.*awaits.py:\d+"):
        quick.run(stuck).get()


def test_a_branch_that_cancels_the_body_once_it_has_returned_changes_nothing(quick):
    @quick.task
    async def leaving(ctx):
        body = asyncio.current_task()
        asyncio.ensure_future(asyncio.Event().wait()).add_done_callback(lambda _: body.cancel())
        return await ctx.step("a", str, "done")

    assert quick.run(leaving).get() == "done"
