"""While a caller's transaction is open, only the executions that it has changed wait for it.

InnoDB locks the gaps beside the rows that it finds, so these tests work on ids next to theirs.
"""

import contextlib

import pytest

from celery_durable import IdempotencyConflictError, executions, send_event, using
from tests.support.statements import intercepted, statements

pytestmark = pytest.mark.parametrize("database_url", ["mysql"], indirect=True)
LEVELS = ["READ COMMITTED", "REPEATABLE READ"]


@contextlib.contextmanager
def left_open(engine, level, act):
    with engine.execution_options(isolation_level=level).begin() as connection:
        connection.exec_driver_sql("SELECT * FROM orders")
        with using(connection):
            act()
        yield


@pytest.fixture
def family(rig):
    """It writes to every table: a step, a wait, a child, and the event that ends the child."""

    @rig.task
    def child(ctx):
        return ctx.wait_for_event("go", "go", filter={"id": ctx.execution_id}).payload["id"]

    @rig.task
    def family(ctx, gift=False):
        ctx.step("charge", lambda: 1)
        ctx.subscribe("note", "note")
        return ctx.call("child", child.s().set(task_id=f"{ctx.execution_id}-child"))

    return family


def neighbours_finish(rig, family, tag):
    ids = [f"{start}{tag}" for start in ("a", "l", "m!", "m-a", "m-child!", "n", "z")]
    for each in ids:
        family.apply_async(task_id=each)
    rig.drain()
    for each in ids:
        send_event("go", {"id": f"{each}-child"})
    rig.drain()
    return {rig.get(each).status for each in ids} == {"completed"}


@pytest.mark.parametrize("level", LEVELS)
def test_a_repeated_start_holds_up_no_neighbour(rig, engine, family, level):
    family.apply_async(task_id="m")
    rig.drain()

    def repeat():
        for task_id in ("m", "n-new", "n-new"):
            family.apply_async(task_id=task_id)
            with pytest.raises(IdempotencyConflictError):
                family.apply_async((True,), task_id=task_id)
        send_event.delay("other", to="m")

    with left_open(engine, level, repeat):
        assert neighbours_finish(rig, family, "-1")
    assert [message.headers["id"] for message in rig.queue].count("n-new") == 1


@pytest.mark.parametrize("level", LEVELS)
def test_a_cancel_or_a_retry_holds_up_no_neighbour(rig, engine, family, level):
    family.apply_async(task_id="m")
    rig.drain()

    def retry_and_cancel():
        executions.retry("m", from_step="charge")
        executions.cancel("m")

    acts = [
        (lambda: executions.cancel("m"), "cancelled"),
        (lambda: executions.retry("m"), "waiting"),
        (lambda: executions.cancel("m-child"), "failed"),
        (retry_and_cancel, "cancelled"),
    ]
    for number, (act, status) in enumerate(acts):
        with left_open(engine, level, act):
            assert neighbours_finish(rig, family, number)
        rig.drain()
        assert rig.get("m").status == status


def test_a_start_waits_for_an_uncommitted_namesake_and_then_locks_nothing(rig, engine, family):
    rig.store.open()
    first = engine.connect()
    with using(first):
        family.apply_async(task_id="m")

    def commit_when_waited_for(trip):
        if any(sql.startswith("INSERT IGNORE") or "SHARE MODE" in sql for sql in trip.statements):
            first.commit()

    def repeat():
        with intercepted(commit_when_waited_for):
            family.apply_async(task_id="m")

    with first, left_open(engine, "REPEATABLE READ", repeat):
        assert len(rig.queue) == 1
        assert neighbours_finish(rig, family, "-1")


def test_a_start_without_a_task_id_is_one_statement(rig, engine, family):
    with engine.begin() as connection, using(connection), statements() as seen:
        family.delay()
    assert len(seen) == 1
