"""Awaiting a result, a reply or output."""

import asyncio
import threading
from decimal import Decimal

import pytest
from celery import chain, chord, exceptions, group
from sqlalchemy import NullPool
from sqlalchemy.ext.asyncio import create_async_engine

from celery_durable import (
    ExecutionCancelledError,
    ExecutionNotFoundError,
    UsageError,
    WaitTimeoutError,
    aio,
    durable_task,
    send_event,
)
from celery_durable.runtime.client.watcher import Watcher
from celery_durable.runtime.off_loop import MOST_THREADS
from tests.support.loops import until
from tests.support.rig import app_on


@pytest.fixture
def database_url(new_database):
    return new_database("sqlite")


@pytest.fixture
def task(rig):
    @rig.task
    def task(ctx):
        event = ctx.wait_for_event("question", "question")
        ctx.emit("asked")
        ctx.reply("answer", event, "answered")
        if event.payload == "fail":
            raise KeyError("missing")
        return Decimal("1.5"), {2}

    return task


async def all_wait(rig, count):
    await until(lambda: len(Watcher.of(rig.store)._waiters) == count, f"{count} waiters")


async def collect(outputs):
    return [each.value async for each in outputs]


async def test_waiters_hold_no_thread_and_a_cancel_disturbs_no_other(rig, task):
    started, before = rig.run(task), threading.active_count()

    def waits():
        asked = aio.ask(started.id, "question", event_id="1", timeout=None)
        return [asked, aio.result(started), collect(aio.follow(started.id))]

    tasks = [asyncio.create_task(each) for _ in range(50) for each in waits()]
    await all_wait(rig, 150)
    assert threading.active_count() - before <= MOST_THREADS + 1
    for doomed in tasks[3:]:
        doomed.cancel()
    await all_wait(rig, 3)
    rig.drain()
    assert await asyncio.gather(*tasks[:3]) == ["answered", (Decimal("1.5"), {2}), ["asked"]]


async def test_a_result_raises_what_code_for_either_library_would_catch(rig, task):
    failing, cancelled = rig.run(task), rig.run(task)
    for error in (WaitTimeoutError, exceptions.TimeoutError):
        with pytest.raises(error, match="has not ended"):
            await aio.result(failing.id, timeout=0.01)
    await aio.send_event("question", "fail", to=failing.id)
    await aio.cancel(cancelled.id, "unwanted")
    rig.drain()
    with pytest.raises(KeyError, match="missing"):
        await aio.result(failing.id)
    for error in (ExecutionCancelledError, exceptions.TaskRevokedError):
        with pytest.raises(error, match="unwanted"):
            await aio.result(cancelled.id)
    with pytest.raises(ExecutionNotFoundError):
        await aio.result("nobody")


def total(numbers):
    return sum(numbers)


def double(ctx, number):
    return 2 * int(number)


async def outcome_of(rig, signature):
    """By the id alone, and from before any worker has seen it."""
    waiting = asyncio.create_task(aio.result((await aio.start(signature)).id, timeout=30))
    await asyncio.wait([waiting], timeout=0.05)
    assert not waiting.done()
    rig.drain()
    return await waiting


async def test_a_result_waits_for_a_canvas_a_plain_task_or_a_send(rig):
    twice = rig.task(double)
    assert await outcome_of(rig, chain(twice.s(1), twice.s(), twice.s())) == 8
    assert await outcome_of(rig, group(twice.s(1), twice.s(2) | twice.s())) == [2, 8]
    assert await outcome_of(rig, group(twice.s(n) for n in range(2))) == [0, 2]
    assert (await outcome_of(rig, send_event.s("note")))["status"] == "unmatched"
    with pytest.raises(ValueError, match="no number"):
        await outcome_of(rig, chain(twice.s("no number"), twice.s(), twice.s()))
    with pytest.raises(WaitTimeoutError):
        await aio.result(chain(twice.s(1), twice.s()).delay(), timeout=0.01)
    plain = rig.app.task(name="aio.total", shared=False)(total)
    assert await outcome_of(rig, plain.s([1, 2])) == 3
    assert await outcome_of(rig, chord([twice.s(1), twice.s(2)], plain.s()) | twice.s()) == 12
    with pytest.raises(exceptions.ChordError, match="no number"):
        await outcome_of(rig, chord([twice.s(1), twice.s("no number")], plain.s()))
    with pytest.raises(TypeError):
        await outcome_of(rig, plain.s(None) | twice.s())


async def test_with_no_result_backend_a_result_does_not_wait_for_what_cannot_come(database_url):
    with app_on(database_url, task_default_queue="aio.unserved") as app:
        twice = durable_task(app=app, name="aio.double", shared=False)(double)
        started = await aio.start(twice.s(1) | twice.s() | twice.s())
        await aio.cancel(started.parent.parent.id)
        with pytest.raises(ExecutionCancelledError):
            await aio.result(started.id, timeout=30)
        plain = app.task(name="aio.total", shared=False)(total)
        for signature in (plain.s([]), group(plain.s([]), plain.s([]))):
            with pytest.raises(UsageError, match="result_backend"):
                await aio.result((await aio.start(signature)).id, timeout=0)
        started = await aio.start(twice.s(1) | app.signature("aio.perhaps_durable"))
        with pytest.raises(WaitTimeoutError):
            await aio.result(started.id, timeout=0)


async def test_a_result_waits_for_a_task_that_was_started_by_its_name(rig):
    twice = rig.task(double)
    del rig.app.tasks[twice.name]  # As in a process that does not import it.
    started = await aio.start(rig.app.signature(twice.name, [4]))
    with pytest.raises(WaitTimeoutError):
        await aio.result(started.id, timeout=0.01)
    rig.app.tasks[twice.name] = twice
    rig.drain()
    assert await aio.result(started.id) == 8


async def test_waiting_inside_a_transaction_is_refused(rig, task, database_url):
    engine = create_async_engine(database_url.replace(":", "+aiosqlite:", 1), poolclass=NullPool)
    started = rig.run(task)
    async with engine.begin() as connection, aio.using(connection):
        for wait in (aio.ask(started.id, "question"), aio.result(started.id)):
            with pytest.raises(UsageError, match="inside an open transaction"):
                await wait
