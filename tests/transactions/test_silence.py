"""Our statements around a step's function are bounded, and its own are not."""

import contextlib

import pytest
import sqlalchemy as sa

from celery_durable import RetryPolicy
from tests.support.proxy import Proxy
from tests.support.rig import RiggedHarness
from tests.support.statements import intercepted
from tests.support.waiting import until

WRITE = sa.text("INSERT INTO orders VALUES (1)")
on_servers = pytest.mark.parametrize("database_url", ["postgresql", "mysql"], indirect=True)


@pytest.fixture
def proxy(database_url):
    with Proxy(database_url) as proxy:
        yield proxy


@pytest.fixture
def rig(proxy):
    with contextlib.closing(RiggedHarness(proxy.url, durable_database_timeout=1)) as rig:
        yield rig


@on_servers
@pytest.mark.parametrize("word", ["SAVEPOINT", "RELEASE", "COMMIT"])
def test_a_silent_connection_at_either_end_of_a_step_repeats_no_write(rig, proxy, orders, word):
    def go_silent(trip):
        is_the_steps = trip.connection.engine is rig.store.connections._steps
        if is_the_steps and word in trip.statements[0] and not rig.ran["silence"]:
            rig.effect("silence", proxy.silence(proxy.links[-1:], only_replies=True))

    task = rig.task(lambda ctx: ctx.transaction("step", lambda c: c.execute(WRITE).rowcount))
    with intercepted(go_silent):
        assert rig.get(rig.run(task)).result == 1
    assert (rig.ran["silence"], orders()) == (1, [1])


@on_servers
def test_a_steps_own_statement_may_outlast_the_timeout(rig, engine):
    sleep = "SELECT pg_sleep(1.4)" if engine.dialect.name == "postgresql" else "DO SLEEP(1.4)"

    def step(connection):
        rig.effect("step", connection.exec_driver_sql(sleep))

    started = rig.run(rig.task(lambda ctx: ctx.transaction("step", step)))
    assert (rig.get(started).status, rig.ran["step"]) == ("completed", 1)


@on_servers
def test_a_worker_that_freezes_after_its_checkpoint_holds_nothing_for_long(rig, sql, orders):
    rig.store.connections.stall_seconds = 1

    def freeze(trip):
        is_the_steps = trip.connection.engine is rig.store.connections._steps
        if is_the_steps and "COMMIT" in trip.statements[0] and not rig.ran["frozen"]:
            rig.effect("frozen")
            sql("INSERT INTO orders VALUES (1)", "UPDATE durable_executions SET passes = passes")

    def step(connection):
        return None if rig.ran["frozen"] else connection.execute(WRITE).rowcount

    with intercepted(freeze):
        started = rig.run(rig.task(lambda ctx: ctx.transaction("step", step)))
    assert (rig.get(started).status, rig.get(started).result, orders()) == ("completed", None, [1])


@pytest.mark.parametrize("database_url", ["psycopg2", "postgresql"], indirect=True)
def test_a_record_that_arrives_late_does_not_replace_a_later_attempts(rig, proxy):
    silent = []

    def flaky():
        if rig.effect("step", not silent):
            raise ValueError("once")
        return "paid"

    def hold_back(trip):
        if rig.ran["step"] and not silent and "INSERT INTO durable_steps" in trip.statements[0]:
            silent.extend(proxy.links)
            proxy.silence()

    def let_it_arrive():
        proxy.resume()
        until(lambda: all(link.ended for link in silent), "the abandoned connections to end")
        with contextlib.suppress(AssertionError):
            until(lambda: rig.step(started, "pay").status != "completed", "an overwrite", 0.3)

    @rig.task
    def task(ctx):
        for n in range(3):  # From now on, the statement is a prepared one.
            ctx.step(f"warm-{n}", int)
        ctx.options(retry=RetryPolicy(attempts=2, backoff=0)).step("pay", flaky)
        ctx.step("late", let_it_arrive)

    started = task.delay()
    with intercepted(hold_back):
        rig.drain()
    pay = rig.step(started, "pay")
    assert (pay.status, pay.attempts, rig.ran["step"]) == ("completed", 2, 2)
