"""Calls from an event loop, outside any transaction."""

import asyncio
import contextlib
import contextvars
import os

import pytest
from celery import Celery, group
from celery.result import task_join_will_block
from celery.signals import before_task_publish

from celery_durable import ExecutionNotFoundError, UsageError, aio, durable_task, executions
from celery_durable.runtime.off_loop import MOST_THREADS
from tests.support.loops import Gate, until
from tests.support.proxy import Proxy
from tests.support.rig import RiggedHarness, app_on
from tests.support.statements import statements


@pytest.fixture
def database_url(new_database):
    return new_database("sqlite")


@contextlib.contextmanager
def publishing(receiver):
    before_task_publish.connect(receiver, weak=False)
    try:
        yield
    finally:
        before_task_publish.disconnect(receiver)


async def test_each_call_does_what_its_blocking_twin_does(rig, listen):
    first = await aio.start(listen.s().set(task_id="first"))
    others = await aio.start(group(listen.s(), listen.s()))
    rig.drain()
    receipt = await aio.send_event("note", "hi", to=first.id, event_id=7)
    assert receipt == {"event_id": "7", "status": "delivered", "matched": 1}
    assert await aio.cancel(others.results[0].id, "unwanted")
    rig.drain()
    assert first.get() == (await aio.get("first")).result == "hi"
    assert "unwanted" in (await aio.get(others.results[0])).error.message
    with pytest.raises(ExecutionNotFoundError):
        await aio.get("nobody")
    with pytest.raises(UsageError, match=r"aio.start\(task.s\(...\)\)"):
        await aio.start(listen)


async def test_an_execution_comes_with_values_that_are_otherwise_read_on_demand(rig):
    @rig.task
    def large(ctx):
        for number in range(6):
            ctx.step(number, lambda: "x" * 3_000_000)

    started = rig.run(large)

    def reads_of(execution):
        with statements() as seen:
            assert len(execution.steps) == 6
            assert (execution.args, execution.waiting_for, execution.error) == ([], [], None)
        return len(seen)

    assert reads_of(executions.get(started.id)) > 0
    assert reads_of(await aio.get(started.id)) == 0


async def test_a_frozen_store_stops_neither_the_loop_nor_its_threads(new_database):
    url = new_database("postgresql")
    with Proxy(url) as proxy, contextlib.closing(RiggedHarness(proxy.url)) as rig:
        task = rig.task(lambda ctx: ctx.wait_for_event("note", "note"))
        await aio.start(task.s().set(task_id="known"))
        proxy.freeze()
        calls = [aio.start(task.s()), aio.get("known"), aio.cancel("known")]
        calls += [aio.send_event("other") for _ in range(MOST_THREADS + 10)]
        tasks = [asyncio.create_task(each) for each in calls]
        borrowers = rig.store.connections.borrowers
        await until(lambda: len(borrowers) == MOST_THREADS, "every thread to be held up")
        assert await asyncio.to_thread(int, "1") == 1
        assert not any(each.done() for each in tasks)
        proxy.resume()
        await asyncio.gather(*tasks)


async def test_a_cancel_lets_a_call_finish_or_keeps_it_from_beginning(rig, listen):
    with publishing(gate := Gate()):
        tasks = [asyncio.create_task(aio.start(listen.s())) for _ in range(MOST_THREADS + 3)]
        await gate.reached(MOST_THREADS)
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)
        gate.open()
        await until(lambda: len(rig.queue) == MOST_THREADS, "the hints")
    assert all(task.cancelled() for task in tasks)
    await aio.send_event("other")  # It is queued behind those that were dropped.
    assert len(executions.list()) == len(gate.arrivals) == MOST_THREADS


async def test_a_call_has_its_callers_context(rig, listen):
    request, seen = contextvars.ContextVar("request"), []

    async def view(name):
        request.set(name)
        await aio.start(listen.s().set(task_id=name))

    with publishing(lambda headers, **_: seen.append((headers["id"], request.get(None)))):
        await asyncio.gather(view("a"), view("b"))
    assert set(seen) == {("a", "a"), ("b", "b")}


async def test_the_current_app_is_that_of_the_loops_thread(rig, new_database):
    with app_on(new_database("sqlite"), task_always_eager=True) as other:
        task = durable_task(app=other, name="aio.other")(_nothing)
        task.apply_async(task_id="there")
        assert (await aio.get("there")).status == "completed"
        rig.app.set_current()
        with pytest.raises(ExecutionNotFoundError):
            await aio.get("there")
        assert await aio.get("there", app=other)


async def test_eager_starts_that_overlap_do_not_leave_get_forbidden(database_url):
    with app_on(database_url, task_always_eager=True) as app:
        gates, starts = [Gate(), Gate()], []

        @durable_task(app=app, name="aio.overlapping", shared=False)
        def overlapping(ctx, number):
            gates[number]()

        for number, gate in enumerate(gates):
            starts.append(asyncio.create_task(aio.start(overlapping.s(number))))
            await gate.reached()
        for gate, start in zip(gates, starts, strict=True):
            gate.open()
            await start
    assert not task_join_will_block()


def _nothing(ctx):
    pass


async def test_async_steps_of_eager_tasks_do_not_wait_for_their_own_threads(database_url):
    with Celery(durable_database_url=database_url, task_always_eager=True) as app:
        gate = Gate()

        async def announce():
            return (await aio.send_event("begun"))["status"]

        @durable_task(app=app)
        def announcing(ctx):
            gate()
            return ctx.step("announce", announce)

        started = asyncio.gather(*(aio.start(announcing.s()) for _ in range(MOST_THREADS)))
        await gate.reached(MOST_THREADS)
        gate.open()
        assert {result.get() for result in await started} == {"unmatched"}


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_gets_threads_of_its_own(rig):
    asyncio.run(aio.send_event("before"))
    if (child := os.fork()) == 0:
        try:
            asyncio.run(asyncio.wait_for(aio.send_event("after"), 30))
            os._exit(0)
        finally:
            os._exit(1)
    assert os.waitpid(child, 0)[1] == 0
