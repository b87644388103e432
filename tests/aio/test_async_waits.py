"""Awaiting a result, a reply or output."""

import asyncio
import threading
from decimal import Decimal

import pytest
from celery import exceptions
from sqlalchemy import NullPool
from sqlalchemy.ext.asyncio import create_async_engine

from celery_durable import (
    ExecutionCancelledError,
    ExecutionNotFoundError,
    UsageError,
    WaitTimeoutError,
    aio,
)
from celery_durable.runtime.client.watcher import Watcher
from celery_durable.runtime.off_loop import MOST_THREADS
from tests.support.loops import until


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


async def test_waiting_inside_a_transaction_is_refused(rig, task, database_url):
    engine = create_async_engine(database_url.replace(":", "+aiosqlite:", 1), poolclass=NullPool)
    started = rig.run(task)
    async with engine.begin() as connection, aio.using(connection):
        for wait in (aio.ask(started.id, "question"), aio.result(started.id)):
            with pytest.raises(UsageError, match="inside an open transaction"):
                await wait
