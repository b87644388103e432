"""Starts and sends that commit with the caller's SQLAlchemy transaction."""

import contextlib

import pytest
import sqlalchemy as sa
from celery import exceptions
from sqlalchemy.orm import Session

from celery_durable import ConfigurationError, UsageError, executions, send_event, using
from celery_durable.backends.db.outer_transactions import joining
from celery_durable.testing.worker import Worker
from tests.support.rig import RiggedHarness

WRITE = sa.text("INSERT INTO orders VALUES (1)")
on_servers = pytest.mark.parametrize("database_url", ["postgresql", "mysql"], indirect=True)


@pytest.mark.parametrize("opened", [Session, sa.Connection])
def test_only_what_is_committed_happens(rig, engine, listen, opened):
    with opened(engine) as work, using(work):
        listen.apply_async(task_id="rolled back")
        assert send_event("note", "rolled back", to="kept")["status"] == "queued"
        work.rollback()
        work.execute(WRITE)
        with work.begin_nested() as savepoint:
            listen.delay()
            send_event.delay("note", "undone", to="kept")
            savepoint.rollback()
        with work.begin_nested():
            listen.apply_async(task_id="kept")
            send_event.delay("note", "kept", to="kept")
        assert not rig.queue
        work.commit()
        assert len(rig.queue) == 2
        listen.delay()
    rig.advance("1h")
    assert [one.id for one in executions.list()] == ["kept"]
    assert rig.get("kept").result == "kept"


def test_an_engine_with_options_is_joined_too(rig, engine, listen):
    with engine.execution_options(logging_token="web").connect() as work, using(work):
        listen.apply_async(task_id="rolled back")
        work.rollback()
        listen.apply_async(task_id="kept")
        work.commit()
    assert len(rig.queue) == 1
    assert [one.id for one in executions.list()] == ["kept"]


def test_a_get_that_times_out_before_the_commit_says_why(rig, engine, listen, monkeypatch):
    monkeypatch.setattr(Worker, "before_get", lambda *_: None)  # As where workers are real.
    with engine.begin() as work, using(work):
        result = listen.delay()
        with pytest.raises(exceptions.TimeoutError, match="open transaction"):
            result.get(timeout=0.01)
    with pytest.raises(exceptions.TimeoutError, match=r"timed out\.$"):
        result.get(timeout=0.01)


def test_the_transaction_may_begin_inside_the_block(rig, engine, listen):
    with engine.connect() as connection, using(connection), connection.begin():
        listen.delay()
    assert len(rig.queue) == 1


@on_servers
def test_a_subscription_made_before_the_commit_gets_the_event(rig, engine, listen):
    with engine.begin() as connection:
        with using(connection):
            send_event.delay("note", "hi")
        waiting = rig.run(listen)
        assert rig.get(waiting).status == "waiting"
    rig.drain()
    assert rig.get(waiting).result == "hi"


@on_servers
def test_a_start_that_came_after_the_callers_first_read_is_a_repeat(rig, engine, listen):
    rig.store.open()
    with engine.begin() as connection:
        connection.exec_driver_sql("SELECT * FROM orders")
        listen.apply_async(task_id="once")
        with using(connection):
            listen.apply_async(task_id="once")
    assert len(rig.queue) == 1


def test_autocommit_is_refused(rig, engine, listen):
    connection = engine.connect().execution_options(isolation_level="AUTOCOMMIT")
    with connection, pytest.raises(UsageError, match="AUTOCOMMIT"), using(connection):
        listen.delay()
    assert not executions.list()


def test_another_database_and_other_objects_are_refused(engine, tmp_path):
    with (
        contextlib.closing(RiggedHarness(f"sqlite:///{tmp_path}/store.db")),
        Session(engine) as session,
    ):
        with pytest.raises(ConfigurationError, match="Only one database"), using(session):
            pass
        with pytest.raises(UsageError, match="not Engine"), using(engine):
            pass


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_sqlite_does_not_wait_for_the_callers_own_lock_to_create_tables(rig, engine):
    with engine.begin() as connection:
        connection.execute(WRITE)
        with pytest.raises(ConfigurationError, match="durable migrate"), using(connection):
            pass


@pytest.mark.parametrize("database_url", ["mysql"], indirect=True)
def test_workers_are_told_after_a_two_phase_commit(rig, engine, listen):
    rig.store.open()
    with Session(engine, twophase=True) as session, using(session):
        listen.delay()
        session.prepare()
        assert not rig.queue
        session.commit()
    assert len(rig.queue) == 1


def test_a_tenants_schema_applies_to_the_callers_tables_alone(rig, engine, listen):
    tenant = engine.execution_options(schema_translate_map={None: "tenant"})
    with tenant.begin() as connection, using(connection):
        listen.apply_async(task_id="kept")
        send_event.delay("note", "kept", to="kept")
        assert connection.schema_for_object(sa.Table("orders", sa.MetaData())) == "tenant"
    rig.drain()
    assert rig.get("kept").result == "kept"


@pytest.mark.parametrize("database_url", ["mysql"], indirect=True)
def test_a_three_byte_connection_damages_no_text(rig, database_url):
    echo = rig.task(lambda ctx, text: text)
    narrow = sa.create_engine(f"{database_url}?charset=utf8", poolclass=sa.NullPool)
    show = "SELECT @@character_set_client, @@character_set_results, @@collation_connection"
    with narrow.begin() as connection, using(connection):
        before = connection.exec_driver_sql(show).one()
        echo.apply_async(("paid \N{MONEY BAG}",), task_id="echo")
        assert connection.exec_driver_sql(show).one() == before
    rig.drain()
    assert rig.get("echo").result == "paid \N{MONEY BAG}"


@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
def test_a_parent_that_cancels_a_locked_child_waits_and_undoes_nothing(rig, engine, listen):
    rig.app.conf.update(durable_database_timeout=0.3, durable_max_recoveries=1)

    @rig.task
    def parent(ctx):
        ctx.options(undo=lambda _: rig.effect("undo")).step("pay", rig.effect, "pay")
        child = ctx.start("child", listen.s().set(task_id="child"))
        ctx.sleep("nap", "1s")
        return child.cancel()

    result = rig.run(parent)
    with engine.connect() as connection, using(connection):
        executions.cancel("child")
        with joining(rig.store, None):
            rig.advance("1m")
            assert "no connection or lock free" in str(executions.explain(result.id))
    rig.advance("1m")
    assert (rig.get(result).result, rig.ran) == (True, {"pay": 1})
