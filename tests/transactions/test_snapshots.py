"""On MySQL a caller's transaction reads from the snapshot of its first read, unless it locks."""

import pytest

from celery_durable import executions, using

pytestmark = pytest.mark.parametrize("database_url", ["mysql"], indirect=True)


def test_a_cancel_sees_the_undos_and_children_that_came_after_it(rig, engine, listen):
    @rig.task
    def order(ctx):
        ctx.options(undo=lambda _: rig.effect("refund")).step("charge", lambda: 1)
        ctx.call("child", listen.s())

    started = order.delay()
    with engine.begin() as connection:
        connection.exec_driver_sql("SELECT * FROM orders")
        rig.drain()
        with using(connection):
            executions.cancel(started)
    rig.drain()
    assert [one.status for one in executions.list()] == ["cancelled", "cancelled"]
    assert rig.ran["refund"] == 1


def test_a_retry_sees_the_steps_that_came_after_it(rig, engine):
    @rig.task
    def order(ctx):
        ctx.step("charge", rig.effect, "charge")
        raise ValueError("declined")

    started = order.delay()
    with engine.begin() as connection:
        connection.exec_driver_sql("SELECT * FROM orders")
        rig.drain()
        with using(connection):
            executions.retry(started, from_step="charge")
    rig.drain()
    assert rig.ran["charge"] == 2
