"""Async steps share their thread's event loop."""

import asyncio
import contextlib
import multiprocessing
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from types import SimpleNamespace

import pytest
from celery import current_task

from celery_durable import RetryPolicy, StepTimeoutError, durable_task
from celery_durable.core.engine import attempts, timeouts
from celery_durable.core.engine.loops import job
from celery_durable.core.engine.surroundings import Surroundings
from tests.support.keep_alive import connection_of, new_client, serving
from tests.support.rig import app_on
from tests.support.waiting import until

pytestmark = pytest.mark.timeout(30)


@pytest.fixture
def rig(memory_rig):
    return memory_rig


@pytest.fixture
def fetch():
    with serving() as url:
        yield partial(connection_of, new_client(), url)


@pytest.fixture
def eager():
    with app_on("memory://", task_always_eager=True) as app:
        yield partial(durable_task, app=app, shared=False)


async def forever():
    await asyncio.Event().wait()


def test_steps_passes_parallel_steps_and_undos_share_a_client(rig, fetch):
    used = []

    async def call(*_):
        used.append(await fetch())

    @rig.task
    def book(ctx):
        ctx.options(undo=call).step("first", call)
        ctx.options(timeout="1m").step("timed", call)
        ctx.sleep("nap", "1h")
        ctx.parallel({"a": call, "b": lambda: call("b"), "plain": lambda: None})
        raise ValueError

    result = rig.run(book)
    rig.advance("1h")
    assert (rig.get(result).error.type, len(used), len(set(used))) == ("ValueError", 5, 1)


@pytest.mark.parametrize("caller", ["function", "coroutine"])
def test_eager_tasks_share_a_client_whatever_starts_them(eager, fetch, caller):
    async def call():
        return [await fetch(), current_task.request.id]

    @eager(name=f"from-{caller}")
    def twice(ctx):
        return [ctx.step("first", call), *ctx.parallel({"a": call, "b": call}).values()]

    async def view():
        return twice.delay()

    connection = twice.delay().get()[0][0]
    result = asyncio.run(view()) if caller == "coroutine" else twice.delay()
    assert result.get() == [[connection, result.id]] * 3


def test_an_async_step_can_run_an_eager_task_that_has_async_steps(eager):
    @eager
    def inner(ctx):
        return ctx.step("a", asyncio.sleep, 0, 1) + ctx.parallel({"b": two})["b"]

    async def two():
        return 2

    async def start():
        return inner.apply().result

    @eager
    def outer(ctx):
        return ctx.step("start", start) + ctx.parallel({"again": start})["again"]

    assert outer.delay().get() == 6


@pytest.mark.parametrize("ending", ["raises", "times out"])
@pytest.mark.parametrize("parallel", [False, True])
def test_a_step_that_fails_cancels_its_own_tasks_and_no_others(rig, ending, parallel):
    tasks = {}

    async def spawn(name, coroutine):
        tasks[name] = asyncio.create_task(coroutine)

    async def fail():
        await asyncio.create_task(spawn("grandchild", forever()))
        await spawn("child", forever())
        if ending == "raises":
            raise ValueError
        await forever()

    @rig.task
    def careless(ctx):
        ctx.step("connect", lambda: spawn("keep-alive", forever()))
        steps = ctx.options(timeout="1m" if ending == "raises" else "200ms")
        with contextlib.suppress(ValueError, StepTimeoutError):
            steps.parallel({"fail": fail}) if parallel else steps.step("fail", fail)
        return {name: task.cancelled() for name, task in tasks.items()}

    assert rig.run(careless).get() == {"keep-alive": False, "grandchild": True, "child": True}
    tasks["keep-alive"].cancel()


async def blocks():
    time.sleep(60)


async def blocks_in_a_task():
    await asyncio.gather(blocks(), forever())


async def ignores_cancels():
    while True:
        with contextlib.suppress(asyncio.CancelledError):
            await forever()


@pytest.mark.parametrize("slow", [blocks, blocks_in_a_task, ignores_cancels])
@pytest.mark.parametrize("parallel", [False, True])
def test_a_timeout_stops_a_coroutine_and_leaves_the_loop_usable(
    rig, fetch, monkeypatch, slow, parallel
):
    monkeypatch.setattr(job, "CLEANUP_SECONDS", 0.05)

    @rig.task
    def impatient(ctx):
        before, steps = ctx.step("before", fetch), ctx.options(timeout="50ms")
        with pytest.raises(StepTimeoutError):
            steps.parallel({"slow": slow}) if parallel else steps.step("slow", slow)
        return ctx.step("after", fetch) == before

    assert rig.run(impatient).get() is True


def test_an_attempt_has_cleaned_up_and_its_threads_have_ended_before_the_next(rig):
    order, cleaned = [], threading.Event()

    def work():
        cleaned.wait(20)
        order.append("thread")

    async def slow():
        order.append("attempt")
        if cleaned.is_set():
            return
        try:
            await asyncio.gather(asyncio.get_running_loop().run_in_executor(None, work), forever())
        finally:
            await asyncio.sleep(0)
            order.append("cleanup")
            cleaned.set()

    options = {"timeout": "200ms", "retry": RetryPolicy(2, 0)}
    rig.run(rig.task(lambda ctx: ctx.options(**options).step("slow", slow)))
    assert order == ["attempt", "cleanup", "thread", "attempt"]


@pytest.mark.parametrize("kind", [asyncio.CancelledError, SystemExit, KeyboardInterrupt])
@pytest.mark.parametrize("parallel", [False, True])
def test_an_exit_or_a_cancellation_reaches_its_own_step_unchanged(rig, monkeypatch, kind, parallel):
    raised, caught = kind("mine"), []

    def call(*args):
        try:
            return real(*args)
        except kind as error:
            caught.append(error)

    real = timeouts.call
    monkeypatch.setattr(attempts.timeouts, "call", call)

    async def leave():
        await asyncio.sleep(0)
        raise raised

    @rig.task
    def leaving(ctx):
        other = partial(asyncio.sleep, 0.01)
        ctx.parallel({"leave": leave, "other": other}) if parallel else ctx.step("leave", leave)
        return ctx.step("after", asyncio.sleep, 0, "usable")

    assert (rig.run(leaving).get(), caught) == ("usable", [raised])


@pytest.mark.parametrize("number", [signal.SIGUSR1, signal.SIGTERM])
def test_what_a_signal_raises_amid_parallel_coroutines_goes_to_the_task(rig, number):
    def limit(*_):
        raise TimeoutError

    async def signalled():
        signal.raise_signal(number)

    result = rig.task(lambda ctx: ctx.parallel({"step": signalled})).delay()
    before = signal.signal(number, limit)
    try:
        rig.drain()
    finally:
        assert signal.signal(number, before) is limit
    assert rig.get(result).error.type == "TimeoutError"
    assert rig.step(result, "step").status == "completed"


@pytest.mark.parametrize("caller", ["function", "coroutine"])
def test_a_loop_ends_with_its_thread(rig, caller):
    seen = []

    async def note():
        seen.extend([asyncio.create_task(forever()), threading.current_thread()])

    async def view():
        rig.drain()

    rig.task(lambda ctx: ctx.step("note", note)).delay()
    with ThreadPoolExecutor(1) as pool:
        pool.submit(rig.drain if caller == "function" else lambda: asyncio.run(view())).result()
    task, thread = seen
    until(lambda: task.get_loop().is_closed() and not thread.is_alive(), "the loop to close", 10)
    assert task.cancelled()


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_fork_has_a_loop_of_its_own_and_leaves_its_parents_alone():
    def run(fn):
        return timeouts.call(fn, "key", 10, SimpleNamespace(surroundings=Surroundings))

    async def loop_woken_by_a_thread():
        await asyncio.to_thread(time.sleep, 0.01)
        return asyncio.get_running_loop()

    def in_child():
        assert run(loop_woken_by_a_thread) is not parents

    parents = run(loop_woken_by_a_thread)
    child = multiprocessing.get_context("fork").Process(target=in_child, daemon=True)
    child.start()
    child.join()
    assert (child.exitcode, run(loop_woken_by_a_thread)) == (0, parents)
