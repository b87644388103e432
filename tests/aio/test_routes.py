"""What a FastAPI route does with executions, timeouts and its session."""

import copy
import dataclasses
import threading

import httpx
import pytest
import sqlalchemy as sa
from celery import exceptions
from fastapi import FastAPI
from sqlalchemy.ext.asyncio import AsyncSession, create_async_engine
from sqlalchemy.orm import Session, scoped_session

from celery_durable import (
    StepError,
    UsageError,
    WaitTimeoutError,
    aio,
    durable_task,
    executions,
    using,
)
from celery_durable.backends.db.database import Tx
from celery_durable.executions import Execution
from celery_durable.runtime.runtime import runtime_of
from tests.support.rig import app_on

FIELDS = {
    *("id", "task", "started_as", "status", "args", "kwargs", "result", "error", "progress"),
    *("labels", "retries", "parent_id", "created_at", "ended_at", "steps", "waiting_for"),
}


@pytest.fixture
def database_url(new_database):
    return new_database("sqlite")


@pytest.fixture
def order(rig):
    @rig.task(labels=["number"])
    def order(ctx, number):
        ctx.step("price", lambda: 5)
        ctx.wait_for_event("paid", "paid")

    return rig.run(order, 7)


async def test_a_route_returns_executions_and_reads_nothing_on_its_loop(rig, order, monkeypatch):
    api, threads = FastAPI(), set()

    @api.get("/bare")
    async def bare():
        return [await aio.get(order.id)]

    @api.get("/typed")
    async def typed() -> list[Execution]:
        return [await aio.get(order.id)]

    @api.get("/listed")
    def listed() -> list[Execution]:
        return executions.list()

    def noting(*args, run=Tx.run, **values):
        threads.add(threading.current_thread())
        return run(*args, **values)

    monkeypatch.setattr(Tx, "run", noting)
    transport = httpx.ASGITransport(api)
    async with httpx.AsyncClient(transport=transport, base_url="http://test") as client:
        for path in ("/bare", "/typed", "/listed"):
            [shown] = (await client.get(path)).json()
            assert shown.keys() == FIELDS
            assert (shown["args"], shown["labels"]) == ([7], {"number": 7})
            assert [step["result"] for step in shown["steps"]] == [5, None]
    assert threads
    assert threading.current_thread() not in threads
    assert api.openapi()["components"]["schemas"]["Execution"]["properties"].keys() == FIELDS


def test_an_execution_is_a_dataclass_of_its_public_fields(order):
    whole, [listed] = executions.get(order.id), executions.list()
    assert {whole} == {listed}
    assert copy.copy(listed).args == dataclasses.replace(listed, retries=1).args == [7]
    assert dataclasses.asdict(listed) == dataclasses.asdict(whole)
    assert dataclasses.asdict(whole).keys() == FIELDS


@pytest.mark.parametrize("kind", [WaitTimeoutError, exceptions.TimeoutError])
async def test_a_task_that_failed_on_a_timeout_does_not_look_pending(rig, kind):
    @rig.task
    def task(ctx):
        if kind is WaitTimeoutError:
            ctx.wait_for_event("paid", "paid", timeout="1h")
        raise kind("too slow")

    started = rig.run(task)
    rig.advance("2h")
    with pytest.raises(StepError) as raised:
        await aio.result(started.id, timeout=1)
    assert not isinstance(raised.value, kind)
    assert type(raised.value.__cause__) is kind
    assert raised.value.error_type.endswith(kind.__name__)
    assert raised.value.key == ("paid" if kind is WaitTimeoutError else None)


@pytest.fixture
def app(database_url):
    """Whoever waits does the workers' work."""
    with app_on(database_url, task_always_eager=True) as app:
        yield app
        runtime_of(app).store.close()


@pytest.fixture
def echo(app):
    @durable_task(app=app)
    def echo(ctx):
        event = ctx.wait_for_event("question", "question")
        ctx.emit("asked")
        if event.payload == "relay":
            ctx.reply("answer", event, error=WaitTimeoutError("Not in time.", event_id="inner"))
        else:
            ctx.reply("answer", event, "answered")
        return "done"

    return echo


async def test_only_an_asks_own_timeout_has_an_id_to_ask_again_with(echo):
    with pytest.raises(WaitTimeoutError, match="Not in time") as replied:
        await aio.ask(echo.delay().id, "question", "relay")
    with pytest.raises(WaitTimeoutError) as own:
        await aio.ask("nobody", "question", event_id="outer", timeout=0)
    assert (replied.value.event_id, own.value.event_id) == (None, "outer")


@pytest.mark.parametrize("is_session", [True, False])
async def test_waits_work_after_the_commit_inside_the_block(echo, database_url, is_session):
    url = database_url.replace(":", "+aiosqlite:", 1)
    engine = create_async_engine(url, poolclass=sa.NullPool)
    async with AsyncSession(engine) if is_session else engine.connect() as given, aio.using(given):
        started = await aio.start(echo.s())
        await given.commit()
        assert (await aio.get(started.id)).id == started.id
        assert await aio.ask(started.id, "question") == "answered"
        assert [each.value async for each in aio.follow(started.id)] == ["asked"]
        assert await aio.result(started) == "done"
        assert not given.in_transaction()

        undone = await aio.start(echo.s())
        with pytest.raises(UsageError, match="open transaction"):
            await aio.ask(undone.id, "question")
        await given.rollback()
    assert [each.id for each in executions.list()] == [started.id]


@pytest.mark.parametrize("kind", ["session", "scoped", "connection"])
def test_blocking_waits_work_after_the_commit_inside_the_block(echo, database_url, kind):
    engine = sa.create_engine(database_url, poolclass=sa.NullPool)
    with engine.connect() if kind == "connection" else Session(engine) as opened:
        given = scoped_session(lambda: opened) if kind == "scoped" else opened
        with using(given):
            started = echo.delay()
            given.commit()
            assert executions.ask(started.id, "question") == "answered"
            assert [each.value for each in executions.follow(started.id)] == ["asked"]
            assert not opened.in_transaction()


def test_an_idle_session_does_not_hide_a_transaction_around_it(echo, database_url):
    engine = sa.create_engine(database_url, poolclass=sa.NullPool)
    started = echo.delay()
    with engine.begin() as connection:
        with Session(connection) as session, using(session):
            session.commit()
            with pytest.raises(UsageError, match="open transaction"):
                executions.ask(started.id, "question")
        refused = pytest.raises(UsageError, match="open transaction")
        with using(connection), engine.connect() as idle, using(idle), refused:
            executions.ask(started.id, "question")
