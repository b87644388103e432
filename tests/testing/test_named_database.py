"""A harness whose store is in the test's own database."""

import asyncio
from datetime import timedelta
from unittest import mock

import pytest
import sqlalchemy as sa
from celery import Celery
from sqlalchemy.ext.asyncio import create_async_engine

from celery_durable import (
    ConfigurationError,
    StoreUnavailableError,
    UsageError,
    aio,
    durable_task,
    executions,
    migrations,
    send_event,
    using,
)
from celery_durable.backends import schema
from celery_durable.backends.retention import prune_in_batches
from celery_durable.runtime.runtime import runtime_of
from celery_durable.testing import Harness, explore
from celery_durable.testing.store import HarnessStore
from tests.support.rig import app_on

pytest_plugins = ["pytest_celery_durable"]

paid = sa.Table("paid", sa.MetaData(), sa.Column("cents", sa.Integer))
ASYNC_DRIVERS = {"sqlite": "aiosqlite", "postgresql": "asyncpg", "mysql": "aiomysql"}
on_sqlite = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


@pytest.fixture
def celery_app(tmp_path):
    app = Celery("shop", broker="memory://", fixups=[])
    app.conf.durable_database_url = f"sqlite:///{tmp_path}/real.sqlite3"
    yield app
    assert not (tmp_path / "real.sqlite3").exists()


@pytest.fixture
def engine(database_url):
    engine = sa.create_engine(database_url, poolclass=sa.NullPool)
    paid.create(engine)
    return engine


@pytest.fixture
def durable_test_database_url(engine):
    return engine.url


@pytest.fixture
def pay(celery_app):
    @durable_task(app=celery_app)
    def pay(ctx, cents):
        ctx.transaction("pay", lambda db: db.execute(paid.insert().values(cents=cents)).rowcount)
        return ctx.now("now")

    return pay


def rows(engine, table=paid):
    with engine.connect() as connection:
        return connection.execute(table.select()).all()


def test_starts_and_steps_commit_with_the_tests_own_rows(durable, engine, pay):
    async def route():
        name = engine.dialect.name
        url = engine.url.set(drivername=f"{name}+{ASYNC_DRIVERS[name]}")
        async with create_async_engine(url, poolclass=sa.NullPool).begin() as db, aio.using(db):
            await aio.start(pay.s(3))

    with engine.connect() as connection, using(connection):
        pay.delay(1)
        connection.rollback()
        pay.delay(2)
        connection.commit()
    asyncio.run(route())
    durable.drain()
    assert sorted(rows(engine)) == [(2,), (3,)]


def test_the_next_test_has_a_blank_store_and_clock_and_keeps_its_own_rows(celery_app, engine, pay):
    times = []
    for days in (30, 0):
        with Harness(celery_app, database_url=engine.url) as durable:
            durable.advance(timedelta(days=days))
            result = pay.apply_async((days,), task_id="same")
            send_event("unread", to=result.id)
            durable.drain()
            times.append(executions.get(result).result)
    assert times[0] - times[1] > timedelta(days=29)
    assert sorted(rows(engine)) == [(0,), (30,)]
    assert [table for table in schema.metadata.sorted_tables if rows(engine, table)] == [
        schema.store
    ]


def test_two_tests_cannot_use_one_database_at_once(durable, celery_app, engine):
    with pytest.raises(UsageError, match="Another harness is using"):
        Harness(celery_app, database_url=engine.url).__enter__()


@on_sqlite
def test_a_store_with_rows_is_refused_and_left_alone(celery_app, engine, database_url):
    with app_on(database_url) as real:
        migrations.migrate(app=real)
        send_event("precious", app=real)
    with engine.begin() as connection:
        connection.exec_driver_sql("UPDATE durable_version SET version_num = '0001'")
    with pytest.raises(ConfigurationError, match="has rows in durable_events"):
        Harness(celery_app, database_url=database_url).__enter__()
    assert len(rows(engine, schema.events)) == 1
    assert rows(engine, sa.table("durable_version", sa.column("version_num"))) == [("0001",)]


@on_sqlite
def test_a_test_that_leaves_a_lock_does_not_fail_the_next(celery_app, engine, pay):
    celery_app.conf.durable_database_timeout = 0.5
    with engine.connect() as connection:
        harness = Harness(celery_app, database_url=engine.url).__enter__()
        pay.delay(1)
        connection.execute(paid.insert())
        with pytest.raises(StoreUnavailableError):
            harness.__exit__(None, None, None)
    with Harness(celery_app, database_url=engine.url):
        assert executions.list() == []


@on_sqlite
def test_the_keys_of_one_test_do_not_lock_out_the_next(celery_app, engine, pay):
    for key in ("a" * 43 + "=", "b" * 42 + "A=", None):
        celery_app.conf.durable_encryption_keys = key and [key]
        with Harness(celery_app, database_url=engine.url):
            assert pay.delay(1).get()


@on_sqlite
def test_explore_sees_a_transaction_commit_once(celery_app, engine, pay):
    def scenario(durable):
        with engine.begin() as connection, using(connection):
            connection.execute(paid.delete())
            pay.delay(5)
        durable.drain()
        assert rows(engine) == [(5,)]

    assert explore(scenario, celery_app, database_url=engine.url) >= 6


@on_sqlite
def test_without_it_each_refusal_names_the_fix(celery_app, engine, pay):
    with Harness(celery_app):
        for other in (engine, sa.create_engine("sqlite://")):
            with other.begin() as connection, pytest.raises(ConfigurationError) as refusal:
                using(connection).__enter__()
            assert "Harness(app, database_url=" in str(refusal.value)
            assert "set durable_database_url" not in str(refusal.value)
        assert "given a connection to a database in memory of its own" in str(refusal.value)
        with pytest.raises(Exception, match=r"no such table: paid.*Harness\(app, database_url="):
            pay.delay(1).get()


@pytest.mark.parametrize("url", ["sqlite://", "memory://", "", 5, "redis://:secret@127.0.0.1:1"])
def test_a_url_that_cannot_be_shared_is_refused_at_once(celery_app, url):
    with pytest.raises(ConfigurationError, match=r"^database_url ") as refusal:
        Harness(celery_app, database_url=url)
    assert "secret" not in str(refusal.value)


@pytest.mark.parametrize(
    "url", ["postgresql://user:secret@", "mysql://", "sqlite:///file:test.db?uri=true"]
)
def test_a_url_that_leaves_the_database_open_is_refused(celery_app, url):
    with pytest.raises(ConfigurationError, match=r"^database_url ") as refusal:
        Harness(celery_app, database_url=url)  # It connects only when it is entered.
    assert "secret" not in str(refusal.value)


def test_a_database_beside_the_named_one_stays(celery_app, tmp_path):
    neighbour = sa.create_engine(f"sqlite:///{tmp_path}/shop-harness", poolclass=sa.NullPool)
    paid.create(neighbour)
    with Harness(celery_app, database_url=f"sqlite:///{tmp_path}/shop"):
        pass
    assert rows(neighbour) == []


def test_a_store_that_has_replaced_an_unemptied_one_is_left_alone(celery_app, tmp_path):
    url = f"sqlite:///{tmp_path}/test.db"
    with mock.patch.object(HarnessStore, "empty", side_effect=EOFError), pytest.raises(EOFError):
        Harness(celery_app, database_url=url).__enter__().__exit__(None, None, None)
    (tmp_path / "test.db").unlink()
    with app_on(url) as real:
        migrations.migrate(app=real)
        send_event("precious", app=real)
    with pytest.raises(ConfigurationError, match="has rows in durable_events"):
        Harness(celery_app, database_url=url).__enter__()


@on_sqlite
def test_a_real_store_that_pruning_has_emptied_is_refused(celery_app, engine):
    def fill_and_prune(app):
        send_event("old", app=app)
        list(prune_in_batches(runtime_of(app).store, 0, 0))
        assert rows(engine, schema.events) == []

    for _ in range(2):  # A test's own pruning does not count.
        with Harness(celery_app, database_url=engine.url):
            fill_and_prune(celery_app)
    with app_on(engine.url, task_always_eager=True) as real:
        fill_and_prune(real)
    with engine.begin() as connection:  # Any app has the shared tasks of other tests.
        connection.execute(schema.triggers.delete())
    with pytest.raises(ConfigurationError, match="has been pruned"):
        Harness(celery_app, database_url=engine.url).__enter__()
