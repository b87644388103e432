"""A step's SQL, and a caller's, has the database's isolation level, and still commits once."""

import contextlib
import math
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy as sa

from celery_durable import Batch, executions, send_event, using
from celery_durable.backends.executions.claims import claim_execution
from celery_durable.backends.executions.leases import renew_leases
from celery_durable.core.engine import replay
from tests.support.merging import cart, echo, results_of
from tests.support.proxy import Proxy
from tests.support.rig import RiggedHarness
from tests.support.statements import intercepted
from tests.support.waiting import until
from tests.transactions.poolers import OneSession, through

WRITE = sa.text("INSERT INTO orders VALUES (1)")


def on(*kinds):
    return pytest.mark.parametrize("database_url", kinds, indirect=True)


@pytest.fixture
def database_url(request, new_database):
    """SERIALIZABLE on PostgreSQL. MariaDB is above READ COMMITTED as it comes."""
    url = new_database(request.param)
    if request.param != "mysql":
        server = sa.make_url(request.getfixturevalue("postgres_server").url)
        admin = sa.create_engine(server.set(drivername="postgresql+psycopg"), poolclass=sa.NullPool)
        with admin.begin() as connection:
            name = sa.make_url(url).database
            connection.exec_driver_sql(
                f"ALTER DATABASE {name} SET default_transaction_isolation = serializable"
            )
    return url


def elsewhere(fn, *args, **kwargs):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(fn, *args, **kwargs).result()


def beat(rig):
    leases = list(rig.runtime.heartbeat._renewed)
    assert leases
    assert elsewhere(renew_leases, rig.store, leases) == []


@on("postgresql", "psycopg2", "pgbouncer", "mysql")
def test_a_step_keeps_its_snapshot_through_heartbeats_and_events(rig, sql, orders, listen):
    def step(connection, ctx):
        rig.effect("step")
        count = "SELECT count(*) FROM orders"
        sql("INSERT INTO orders VALUES (7)")
        before = connection.exec_driver_sql(count).scalar()
        sql("INSERT INTO orders VALUES (8)")
        beat(rig)
        elsewhere(send_event, "note", "meanwhile", to=ctx.execution_id, app=rig.app)
        elsewhere(listen.apply_async, task_id="repeated")
        listen.apply_async(task_id="repeated")
        send_event.delay("note", "inside", to="repeated")
        connection.execute(WRITE)
        ctx.label(stage="paid")
        return [before, connection.exec_driver_sql(f"{count} WHERE id > 1").scalar()]

    @rig.task
    def task(ctx):
        note = ctx.subscribe("note", "note")
        ctx.label(stage="open")
        return ctx.transaction("step", step, ctx), note.wait().payload

    found = rig.get(rig.run(task))
    assert (found.result, found.labels) == (([1, 1], "meanwhile"), {"stage": "paid"})
    assert (rig.ran["step"], orders(), rig.get("repeated").result) == (1, [1, 7, 8], "inside")


@on("postgresql", "psycopg2", "pgbouncer")
def test_our_single_statements_are_read_committed_and_a_steps_are_not(rig, sql):
    level = sa.select(sa.func.current_setting(sa.literal_column("'transaction_isolation'")))
    # The second time, it goes through the pipeline.
    ours = [rig.store.work(lambda tx: tx.run(level).scalar(), atomic=False) for _ in range(2)]
    task = rig.task(lambda ctx: ctx.transaction("step", lambda c: c.scalar(level)))
    assert ours == ["read committed"] * 2
    assert rig.get(rig.run(task)).result == sql("SHOW transaction_isolation") == "serializable"


@on("postgresql")
def test_a_step_needs_no_second_session_of_a_pooler(postgres_server, database_url, orders):
    with (
        OneSession(postgres_server.url) as pooler,
        contextlib.closing(RiggedHarness(through(pooler, database_url))) as rig,
    ):
        inner = rig.task(lambda ctx: 1)

        def step(connection):
            connection.execute(WRITE)
            inner.apply_async(task_id="inner")

        rig.run(rig.task(lambda ctx: ctx.transaction("step", step)))
        assert (orders(), rig.get("inner").result) == ([1], 1)


@on("postgresql", "psycopg2", "mysql")
def test_a_caller_repeats_a_start_that_has_moved_on_since_its_snapshot(rig, engine, orders, listen):
    listen.apply_async(task_id="earlier")
    with engine.begin() as connection:
        connection.execute(WRITE)
        connection.exec_driver_sql("SELECT * FROM orders")
        listen.apply_async(task_id="later")
        rig.drain()
        with using(connection):
            for task_id in ("earlier", "later", "new", "new"):
                listen.apply_async(task_id=task_id)
    assert (orders(), len(rig.queue)) == ([1], 1)


@on("postgresql", "mysql")
def test_a_cancel_during_a_step_lets_it_commit_and_starts_no_other(rig, orders, monkeypatch):
    monkeypatch.setattr(replay, "FRESH_SECONDS", math.inf)

    def step(connection, execution_id):
        connection.execute(WRITE)
        connection.exec_driver_sql("SELECT * FROM orders")
        elsewhere(executions.cancel, execution_id, app=rig.app)

    @rig.task
    def task(ctx):
        undo = ctx.options(undo=lambda _: rig.effect("undo"))
        undo.transaction("step", step, ctx.execution_id)
        ctx.step("next", rig.effect, "next")

    assert rig.get(rig.run(task)).status == "cancelled"
    assert (orders(), rig.ran) == ([1], {"undo": 1})


@on("postgresql", "mysql")
@pytest.mark.parametrize("whom", ["child", "parent"])
def test_a_step_may_cancel_its_own_execution(rig, orders, whom):
    def step(connection):
        rig.effect("step", connection.execute(WRITE))
        executions.cancel(whom)

    child = rig.task(lambda ctx: (ctx.transaction("step", step), ctx.sleep("nap", "1h")))
    parent = rig.task(lambda ctx: ctx.call("child", child.s().set(task_id="child")))
    parent.apply_async(task_id="parent")
    rig.drain()
    assert (rig.get("child").status, rig.ran, orders()) == ("cancelled", {"step": 1}, [1])


@on("postgresql", "mysql")
def test_a_claim_that_is_lost_during_a_step_commits_nothing(rig, orders):
    def step(connection, execution_id):
        connection.execute(WRITE)
        rig.skip("1h")
        assert elsewhere(claim_execution, rig.store, execution_id, 1)

    started = rig.run(rig.task(lambda ctx: ctx.transaction("step", step, ctx.execution_id)))
    assert (orders(), list(rig.get(started).steps)) == ([], [])


@on("postgresql")
def test_a_serialization_failure_runs_the_function_again(rig, sql, orders):
    sql("INSERT INTO orders VALUES (1)")

    def step(connection):
        rig.effect("step", connection.exec_driver_sql("SELECT * FROM orders"))
        if rig.ran["step"] == 1:
            sql("UPDATE orders SET id = id + 10")
        connection.exec_driver_sql("UPDATE orders SET id = id * 2")

    rig.run(rig.task(lambda ctx: ctx.transaction("step", step)))
    assert (rig.ran["step"], orders()) == (2, [22])


@on("postgresql", "psycopg2", "pgbouncer", "mysql")
def test_a_step_merges_its_starts_with_those_that_came_after_its_snapshot(rig):
    batch, basket = echo(rig, Batch(3, "1h")), cart(rig, most=3)

    def start(item):
        batch.delay(item)
        send_event("add", item, to=basket.s(1), app=rig.app)

    def step(connection):
        connection.exec_driver_sql("SELECT count(*) FROM durable_store")
        if not rig.ran["rival"]:
            rig.effect("rival")
            elsewhere(start, 2)
        start(3)

    start(1)
    result = rig.run(rig.task(lambda ctx: ctx.transaction("step", step)))
    assert rig.get(result).status == "completed"
    assert results_of(rig, batch) == results_of(rig, basket) == [[1, 2, 3]]


def is_waiting(rig):
    waits = {
        "postgresql": "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() "
        "AND wait_event_type = 'Lock'",
        "mysql": "SHOW GLOBAL STATUS LIKE 'Innodb_row_lock_current_waits'",
    }
    with rig.store.connections.borrow(spare=True) as connection:
        return int(connection.exec_driver_sql(waits[rig.store.dialect.name]).one()[-1])


@on("postgresql", "mysql")
@pytest.mark.parametrize("loses_its_lock", [False, True])
def test_a_takeover_at_the_commit_waits_for_it(database_url, orders, loses_its_lock):
    """Or a cancel would end the execution without undoing the step that then commits."""
    steps, rivals = [], []

    def step(connection):
        steps.append(connection)
        connection.execute(WRITE)

    def take_over():
        if loses_its_lock:
            proxy.links[0].sockets[1].shutdown(socket.SHUT_RDWR)  # The store's first connection.
        claim = claim_execution(other.store, started.id, 1)
        return other.store.history(claim).get("step")

    def at_the_commit(trip):
        if trip.connection in steps and "COMMIT" in trip.statements[0] and not rivals:
            rivals.append(pool.submit(take_over))
            until(lambda: rivals[0].done() or is_waiting(other), "the rival to end or wait")

    with (
        Proxy(database_url) as proxy,
        contextlib.closing(RiggedHarness(database_url)) as other,
        contextlib.closing(RiggedHarness(proxy.url)) as rig,
        ThreadPoolExecutor(1) as pool,
    ):
        other.store.open()
        other.skip("1h")

        @rig.task
        def task(ctx):
            ctx.transaction("step", step)
            rivals[0].result()

        started = task.delay()
        with intercepted(at_the_commit):
            rig.drain()
        assert (rivals[0].result().status, orders()) == ("completed", [1])
