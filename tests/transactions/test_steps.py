"""`ctx.transaction`: the function's writes and its checkpoint commit together, or neither does."""

import contextlib
import math

import pytest
import sqlalchemy as sa
from sqlalchemy.orm import Session

from celery_durable import executions, send_event, using
from celery_durable.backends import schema
from celery_durable.backends.executions.claims import claim_execution
from celery_durable.core.engine import replay
from tests.support.rig import RiggedHarness
from tests.support.waiting import until

WRITE = sa.text("INSERT INTO orders VALUES (1)")


def as_task(rig, step):
    def counted(connection):
        rig.effect("step")
        connection.execute(WRITE)
        return step(connection)

    @rig.task
    def task(ctx):
        return ctx.transaction("step", counted)

    return task


def test_a_start_a_send_and_a_session_join_the_step(rig, orders, listen):
    def step(connection):
        listen.apply_async(task_id="inner")
        with contextlib.suppress(sa.exc.IntegrityError), connection.begin_nested():
            send_event.delay("note", "undone", to="inner")
            connection.execute(WRITE)
        with Session(connection) as session, using(session):
            session.execute(sa.text("INSERT INTO orders VALUES (2)"))
            send_event.delay("note", "kept", to="inner")
            session.commit()
        return [len(rig.queue), orders()]

    assert rig.get(rig.run(as_task(rig, step))).result == [0, []]
    assert (orders(), rig.get("inner").result) == ([1, 2], "kept")


def fail(connection):
    raise ValueError("declined")


def swallow_the_refusal(connection):
    with contextlib.suppress(Exception):
        connection.commit()


def swallow_an_error_that_ends_the_transaction(connection):
    # MySQL ends it after a deadlock.
    fatal = "SELECT 1 / 0" if connection.dialect.name == "postgresql" else "ROLLBACK"
    with contextlib.suppress(sa.exc.DBAPIError):
        connection.exec_driver_sql(fatal)


MISHAPS = {
    fail: "declined",
    lambda connection: connection.execute(WRITE): "IntegrityError",
    lambda connection: object(): "SerializationError",
    sa.Connection.commit: "must not commit",
    sa.Connection.rollback: "must not commit",
    swallow_the_refusal: "must not commit",
    swallow_an_error_that_ends_the_transaction: "begin_nested",
}


def test_a_step_that_goes_wrong_fails_once_and_leaves_nothing(rig, orders, listen):
    for count, (mishap, said) in enumerate(MISHAPS.items(), 1):
        started = rig.run(as_task(rig, lambda c, mishap=mishap: listen.delay() and mishap(c)))
        assert (rig.ran["step"], orders(), len(executions.list())) == (count, [], count), said
        assert said in repr(rig.step(started, "step").error)


@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
def test_a_deferred_constraint_fails_the_step(rig, engine, orders):
    with engine.begin() as connection:
        connection.exec_driver_sql(
            "CREATE TABLE lines (id INTEGER REFERENCES orders DEFERRABLE INITIALLY DEFERRED)"
        )
    task = as_task(rig, lambda c: c.exec_driver_sql("INSERT INTO lines VALUES (9)").rowcount)
    assert rig.step(rig.run(task), "step").status == "failed"
    assert (rig.ran["step"], orders()) == (1, [])


def test_a_lost_claim_commits_neither(rig, orders, monkeypatch):
    monkeypatch.setattr(replay, "FRESH_SECONDS", math.inf)

    @rig.task
    def task(ctx):
        rig.skip("1h")
        assert claim_execution(rig.store, ctx.execution_id, 1)
        ctx.transaction("step", lambda c: rig.effect("step", c.execute(WRITE).rowcount))

    started = rig.run(task)
    assert (rig.ran["step"], orders(), list(rig.get(started).steps)) == (1, [], [])


@pytest.mark.parametrize("database_url", ["postgresql", "mysql"], indirect=True)
def test_a_long_step_has_its_lease_renewed(database_url, engine, orders):
    def lease_end():
        with engine.connect() as connection:
            return connection.scalar(sa.select(schema.executions.c.run_at))

    def step(connection):
        first = lease_end()
        return until(lambda: lease_end() > first + 600_000, "a whole lease to be added")

    with contextlib.closing(RiggedHarness(database_url, durable_lease=0.5)) as rig:
        assert rig.get(rig.run(as_task(rig, step))).result is True
        assert (rig.ran["step"], orders()) == (1, [1])


def test_a_coroutine_is_told_that_its_connection_blocks(rig, orders):
    async def awaits(connection):
        await connection.execute(WRITE)

    async def enters(connection):
        async with connection.begin_nested():
            pass

    async def adds(connection):
        return 1 + "1"

    async def blocks(connection):
        connection.execute(WRITE)

    def error_of(fn):
        task = rig.task(lambda ctx: ctx.transaction("step", fn), name=fn.__name__)
        return rig.get(rig.run(task)).error

    for fn in (awaits, enters):
        assert "blocking Connection" in error_of(fn).message
    assert (error_of(adds).type, orders()) == ("TypeError", [])
    assert (error_of(blocks), orders()) == (None, [1])
