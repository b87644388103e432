"""Starts and sends that commit with an async SQLAlchemy transaction."""

import asyncio
import contextlib
import json
import threading

import httpx
import pytest
import sqlalchemy as sa
from celery import chain, chord, group
from fastapi import Depends, FastAPI, HTTPException
from sqlalchemy.ext.asyncio import AsyncSession, async_scoped_session, create_async_engine

from celery_durable import (
    ConfigurationError,
    IdempotencyConflictError,
    StoreUnavailableError,
    Unique,
    UsageError,
    aio,
    executions,
    send_event,
    send_many,
    start_many,
    using,
)
from celery_durable.backends import schema
from celery_durable.backends.db.database import Tx
from tests.support.loops import Gate, until
from tests.support.proxy import Proxy
from tests.support.rig import RiggedHarness

DRIVERS = {"aiosqlite": "sqlite", "psycopg": "postgresql", "asyncpg": "postgresql"}
DRIVERS["aiomysql"] = "mysql"
on_sqlite = pytest.mark.parametrize("driver", ["aiosqlite"])
on_each_database = pytest.mark.parametrize("driver", ["aiosqlite", "psycopg", "aiomysql"])
on_servers = pytest.mark.parametrize("driver", ["psycopg", "asyncpg", "aiomysql"])


@pytest.fixture(params=DRIVERS)
def driver(request):
    return request.param


@pytest.fixture
def database_url(driver, new_database):
    return new_database(DRIVERS[driver])


def engine_on(url, driver, **options):
    url = sa.make_url(url).set(drivername=f"{DRIVERS[driver]}+{driver}")
    return create_async_engine(url, poolclass=sa.NullPool, **options)


@pytest.fixture
def engine(database_url, driver):
    return engine_on(database_url, driver)


def ids():
    return sorted(each.id for each in executions.list())


async def test_a_start_is_labelled_on_each_driver(rig, engine):
    job = rig.task(lambda ctx, order, user: None, labels=["order", "user"])
    async with engine.begin() as connection, aio.using(connection):
        for _ in range(2):
            await aio.start(job.s(1, "ada").set(task_id="repeated"))
        job.delay(2, "ada")
    found = executions.list(labels={"user": "ada"})
    assert [each.labels["order"] for each in found] == [2, 1]


async def test_only_what_is_committed_happens(rig, engine, listen):
    for name, opened in {"session": AsyncSession(engine), "connection": engine.connect()}.items():
        async with opened as work, aio.using(work):
            await aio.start(listen.s())
            assert (await aio.send_event("note", "rolled back", to=name))["status"] == "queued"
            await work.rollback()
            await aio.start(listen.s().set(task_id=name))
            async with work.begin_nested() as savepoint:
                await aio.start(listen.s())
                await aio.send_event("note", "undone", to=name)
                await savepoint.rollback()
            await aio.send_event("note", "kept \N{MONEY BAG}", to=name)
            assert (await aio.get(name)).status == "pending"
            assert not rig.queue
            await work.commit()
            assert len(rig.queue) == 2
            await aio.start(listen.s())
        rig.advance("1h")
        assert rig.get(name).result == "kept \N{MONEY BAG}"
    assert ids() == ["connection", "session"]


async def test_blocking_starts_and_sends_join_too(rig, engine, listen):
    def start(name):
        listen.apply_async(task_id=name)

    for name, opened in {"session": AsyncSession(engine), "connection": engine.connect()}.items():
        async with opened as work:
            async with aio.using(work):
                start("rolled back")
                assert send_event("note", "rolled back", to=name)["status"] == "queued"
                await work.rollback()
                start(name)
                async with work.begin_nested() as savepoint:
                    start("undone")
                    await savepoint.rollback()
                async with work.begin_nested():
                    await asyncio.to_thread(start, f"{name} in a thread")
                async with work.begin_nested() as savepoint:
                    await savepoint.rollback()
                await work.commit()
                assert len(rig.queue) == 2
                send_event.delay("note", "first", to=name)
                await work.run_sync(lambda _, to=name: send_event("note", "second", to=to))
                send_event.delay("note", "third", to=name)
                await aio.send_event("note", "fourth", to=name)
                start(f"{name} at the end")
            await work.commit()
            async with aio.using(work):
                start("never committed")
        rig.drain()
        assert rig.get(name).result == "first"
        assert payloads_to(rig, name) == ["first", "second", "third", "fourth"]
    names = ("", " at the end", " in a thread")
    assert ids() == [kind + each for kind in ("connection", "session") for each in names]


def payloads_to(rig, name):
    events = schema.events.c
    query = sa.select(events.payload).where(events.addressee == name).order_by(events.seq)
    return [json.loads(each) for each in rig.store.work(lambda tx: tx.run(query).scalars().all())]


@on_sqlite
async def test_a_blocking_start_that_fails_late_fails_the_commit(rig, engine):
    echo = rig.task(lambda ctx, text: text)
    echo.apply_async(["first"], task_id="taken")
    for opened in (AsyncSession(engine), engine.connect()):
        async with opened as work, aio.using(work):
            echo.delay("with it")
            echo.apply_async(["another"], task_id="taken")
            with pytest.raises(IdempotencyConflictError):
                await work.commit()
            await work.rollback()
            await work.execute(sa.select(1))
            await work.commit()
    assert ids() == ["taken"]


@on_sqlite
async def test_a_blocking_send_may_start_its_addressee(rig, engine):
    cart = rig.task(merge=Unique())(lambda ctx: ctx.wait_for_event("item", "add").payload)
    async with engine.begin() as connection, aio.using(connection):
        sent = send_event.delay("add", "tea", to=cart.s())
    rig.drain()
    assert rig.get(sent.get()["execution_id"]).result == "tea"


@on_sqlite
async def test_calls_that_wait_for_their_turn_take_no_thread_and_keep_their_order(rig, engine):
    before = threading.active_count()
    async with engine.begin() as connection, aio.using(connection):
        await asyncio.gather(*(aio.send_event("note", n, to="one") for n in range(40)))
    assert threading.active_count() - before < 10
    assert payloads_to(rig, "one") == list(range(40))


@on_sqlite
async def test_a_start_is_dated_by_the_stores_own_clock(rig, engine, listen):
    rig.advance("1h")
    rig.store.skew = 0  # As in the next test's harness.
    async with engine.begin() as connection, aio.using(connection):
        started = await aio.start(listen.s())
    rig.drain()
    assert rig.get(started).status == "waiting"


@on_each_database
async def test_merges_repeats_and_cancels_join_too_and_may_overlap(rig, engine, listen):
    @rig.task(merge=Unique(per="user"))
    def cart(ctx, user):
        items = ctx.listen("items", "add")
        return [items.next().payload for _ in range(3)]

    doomed = rig.run(listen)
    for is_committed in (False, True):
        async with AsyncSession(engine) as session:
            async with aio.using(session):
                *receipts, _, _, _ = await asyncio.gather(
                    *(aio.send_event("add", number, to=cart.s(1)) for number in range(3)),
                    *(aio.start(listen.s().set(task_id="once")) for _ in range(2)),
                    aio.cancel(doomed.id),
                )
            await (session.commit() if is_committed else session.rollback())
        rig.drain()
        assert rig.get(doomed).status == ("cancelled" if is_committed else "waiting")
        assert len(ids()) == (3 if is_committed else 1)
    [cart_id] = {receipt["execution_id"] for receipt in receipts}
    assert sorted(rig.get(cart_id).result) == [0, 1, 2]


async def test_a_connection_in_autocommit_is_refused(rig, engine):
    async with engine.execution_options(isolation_level="AUTOCOMMIT").connect() as connection:
        with pytest.raises(UsageError, match="AUTOCOMMIT"):
            await aio.using(connection).__aenter__()


@on_sqlite
async def test_what_cannot_be_joined_is_refused(rig, engine, tmp_path):
    async with engine.connect() as connection:
        with pytest.raises(UsageError, match=r"aio\.using"), using(connection):
            pass
    with pytest.raises(UsageError, match="not AsyncEngine"):
        await aio.using(engine).__aenter__()
    with contextlib.closing(RiggedHarness(f"sqlite:///{tmp_path}/store.db")):
        async with AsyncSession(engine) as session:
            with pytest.raises(ConfigurationError, match="Only one database"):
                await aio.using(session).__aenter__()


@on_sqlite
async def test_nothing_slips_out_of_the_transaction(rig, engine, listen):
    plain = rig.app.task(name="aio.plain", shared=False)(ids)
    cart = rig.task(merge=Unique())(lambda ctx: None)
    left, other = asyncio.Event(), rig.run(listen.s().set(task_id="other"))

    async def late():
        await left.wait()
        with pytest.raises(UsageError, match="outlived the block"):
            listen.delay()
        await aio.start(listen.s())

    async with engine.begin() as connection:
        async with aio.using(connection):
            merging = (cart.delay, lambda: send_event("add", to=cart.s()))
            for call in (*merging, other.revoke, lambda: executions.cancel(other.id)):
                with pytest.raises(UsageError, match=r"blocking call.*aio\.start"):
                    call()
                with pytest.raises(UsageError, match="blocking call"):
                    await asyncio.to_thread(call)
            mixed = [listen.s(), plain.s()]
            for signature in (plain.s(), chain(mixed[::-1]), group(mixed), chord(mixed, plain.s())):
                with pytest.raises(UsageError, match=r"aio\.plain is not a durable task"):
                    await aio.start(signature)
            straggler = asyncio.create_task(late())
            await aio.start(chain(listen.s().set(task_id="first"), plain.si()))
        left.set()
        with pytest.raises(UsageError, match="outlived the block"):
            await straggler
        assert not rig.queue
    assert (ids(), len(rig.queue)) == (["first", "other"], 1)


@on_sqlite
async def test_a_fastapi_dependency_covers_its_route(rig, engine, listen):
    async def transaction():
        async with AsyncSession(engine) as session, session.begin(), aio.using(session):
            yield

    api = FastAPI(dependencies=[Depends(transaction)])

    @api.post("/{name}")
    async def place(name: str):
        await aio.start(listen.s().set(task_id=name))
        if name == "refused":
            raise HTTPException(409)

    async with httpx.AsyncClient(transport=httpx.ASGITransport(api)) as client:
        await asyncio.gather(*(client.post(f"http://shop/{name}") for name in ("refused", "kept")))
    assert (ids(), len(rig.queue)) == (["kept"], 1)


@on_sqlite
async def test_a_scoped_session_is_the_same_in_the_tasks_of_a_block(rig, engine, listen):
    scoped = async_scoped_session(lambda: AsyncSession(engine), asyncio.current_task)
    async with aio.using(scoped):
        await asyncio.gather(aio.start(listen.s()), aio.start(listen.s()))
    await scoped.commit()
    await scoped.remove()
    assert len(ids()) == 2


@on_sqlite
async def test_sqlite_does_not_wait_for_the_callers_own_lock(rig, engine):
    async with engine.begin() as connection:
        await connection.exec_driver_sql("CREATE TABLE orders (id INTEGER)")
        await connection.exec_driver_sql("INSERT INTO orders VALUES (1)")
        with pytest.raises(ConfigurationError, match="durable migrate"):
            await aio.using(connection).__aenter__()


@on_sqlite
async def test_a_stalled_broker_blocks_no_loop_and_a_cancel_loses_no_hint(rig, engine, listen):
    gate, publish = Gate(), rig.store.publish
    rig.store.publish = lambda hints: (gate(), publish(hints))

    async def view():
        async with AsyncSession(engine) as session, session.begin(), aio.using(session):
            await aio.start(listen.s())

    task = asyncio.create_task(view())
    await gate.reached()
    task.cancel()
    await asyncio.wait([task])
    gate.open()
    await until(lambda: rig.queue, "the hint")
    assert task.cancelled()


@pytest.mark.parametrize("driver", ["aiosqlite", "asyncpg"])
async def test_half_a_start_cannot_be_committed_after_a_cancel(rig, engine, monkeypatch):
    cart = rig.task(merge=Unique())(lambda ctx: None)
    gate, run = Gate(), Tx._run

    def stop_after_the_insert(tx, statement, rows):
        result = run(tx, statement, rows)
        if "arguments" in rows[0]:
            gate()
        return result

    async with AsyncSession(engine) as session, aio.using(session):
        with monkeypatch.context() as patch:
            patch.setattr(Tx, "_run", stop_after_the_insert)
            task = asyncio.create_task(aio.start(cart.s()))
            await gate.reached()
            task.cancel()
            await asyncio.wait([task])
            gate.open()
        with pytest.raises(sa.exc.PendingRollbackError):
            await session.commit()
        await session.rollback()
        kept = await aio.start(cart.s())
        await session.commit()
    assert ids() == [kept.id]


@on_servers
async def test_a_silent_connection_is_given_up(rig, database_url, driver, listen):
    with Proxy(database_url) as proxy:
        async with AsyncSession(engine_on(proxy.url, driver)) as session, aio.using(session):
            proxy.silence()
            with rig.store.within(0.3), pytest.raises(StoreUnavailableError, match="not answer"):
                await aio.start(listen.s())
            proxy.resume()
    assert not ids()


@pytest.mark.parametrize("driver", ["aiomysql"])
async def test_a_three_byte_connection_damages_no_text(rig, database_url, driver):
    echo = rig.task(lambda ctx, text: text)
    narrow = engine_on(f"{database_url}?charset=utf8", driver)
    async with narrow.begin() as connection, aio.using(connection):
        await aio.start(echo.s("paid \N{MONEY BAG}").set(task_id="\N{BELL}"))
    rig.drain()
    assert rig.get("\N{BELL}").result == "paid \N{MONEY BAG}"


@on_sqlite
async def test_an_eager_task_runs_at_the_commit(rig, engine):
    rig.app.conf.task_always_eager = True
    task = rig.task(lambda ctx: ctx.step("run", rig.effect, "run"))
    async with engine.begin() as connection, aio.using(connection):
        await aio.start(task.s())
        task.delay()
        assert not rig.ran
    assert rig.ran == {"run": 2}


async def test_lists_go_with_the_transaction_on_each_driver(rig, engine, listen):
    def notes(results):
        return [{"event": "note", "payload": each.id, "to": each.id} for each in results]

    for end in ("rollback", "commit"):
        async with AsyncSession(engine) as session, aio.using(session):
            awaited = await aio.start_many([listen.s().set(task_id="é"), listen.s()])
            await aio.send_many(notes(awaited))
            blocking = start_many([listen.s(), listen.s()])
            send_many(notes(blocking))
            await getattr(session, end)()
    rig.drain()

    assert ids() == sorted(each.get() for each in (*awaited, *blocking))
