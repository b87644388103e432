"""A map's window under ends that race, and beside workers of the first release."""

import contextlib
from unittest import mock

import pytest

from celery_durable import executions
from celery_durable.backends.executions.claims import claim_execution
from celery_durable.backends.executions.endings import cancel_execution, finish
from celery_durable.backends.reads.executions import get_execution
from celery_durable.backends.waits import settlements
from celery_durable.core.states import Status
from tests.support.maps import Fleet
from tests.support.marks import on_sqlite
from tests.support.races import interleavings
from tests.support.rig import RiggedHarness


@pytest.fixture
def rig(database_url):
    with contextlib.closing(RiggedHarness(database_url)) as rig:
        yield rig


def as_the_first_release():
    """Its dispatcher takes a member for any other child."""
    return mock.patch.object(settlements, "is_member", return_value=False)


def started(rig, count, concurrency):
    """Gives the parent, and a function for each running child that stores its end."""
    child = rig.task(lambda ctx: 1)
    parent = rig.task(lambda ctx: ctx.map("all", [child.s()] * count, concurrency=concurrency))
    result = parent.delay()
    rig.deliver(rig.queue.popleft())
    claims = [claim_execution(rig.store, each.headers["id"], 1) for each in rig.take()]
    ends = [lambda c=c: finish(rig.store, c, Status.COMPLETED, "1", False) for c in claims]
    return result, child, ends


def unfinished(child):
    return [each for each in executions.list(task=child) if each.ended_at is None]


def test_two_ends_that_race_start_one_child_each(rig):
    for run in interleavings(rig.store):
        result, child, ends = started(rig, 5, 2)
        run(*ends)
        assert len(unfinished(child)) == 2
        rig.drain()
        assert rig.get(result).result == [1] * 5


def test_an_end_that_races_the_parents_cancel_leaves_no_child_running(rig):
    for run in interleavings(rig.store):
        result, child, [end] = started(rig, 2, 1)
        run(end, lambda result=result: cancel_execution(rig.store, result.id, None))
        assert all(get_execution(rig.store, each.id).ending for each in unfinished(child))
        rig.take()


@pytest.mark.parametrize("is_released", [False, True])
def test_children_that_end_before_their_parent_has_parked_are_replaced(rig, is_released):
    child, park = rig.task(lambda ctx, n: n), rig.store.park

    def late(claim, *args):
        rig.store.park = park
        with as_the_first_release() if is_released else contextlib.nullcontext():
            for message in rig.take():
                rig.deliver(message)
        return park(claim, *args)

    rig.store.park = late
    result = rig.run(rig.task(lambda ctx: ctx.map("all", map(child.s, range(5)), concurrency=2)))
    assert (rig.get(result).result, get_execution(rig.store, result.id).passes) == (
        [*range(5)],
        2,
    )


@on_sqlite
def test_ends_that_the_first_release_dispatches_move_the_window_too(rig):
    fleet = Fleet(rig)
    result = fleet.map(6, concurrency=2)
    for number in range(4):
        with as_the_first_release() if number != 2 else contextlib.nullcontext():
            fleet.finish(number)
        assert fleet.unfinished() == [number + 1, number + 2]
    with as_the_first_release():
        fleet.finish(4, "fail")
    assert (rig.get(result).status, fleet.statuses()[5]) == ("failed", "cancelled")


@on_sqlite
def test_none_starts_after_a_failure_that_the_first_release_has_dispatched(rig):
    fleet = Fleet(rig)
    result = fleet.map(5, concurrency=2)
    with as_the_first_release():
        fleet.tell(0, "fail")
        rig.deliver(rig.queue.popleft())
    wake_up = rig.take()
    fleet.finish(1)
    rig.queue.extend(wake_up)
    rig.drain()
    assert (rig.get(result).status, fleet.statuses()) == ("failed", {0: "failed", 1: "completed"})


@pytest.mark.parametrize("database_url", ["postgresql", "mysql"], indirect=True)
def test_a_sibling_that_stays_locked_does_not_hold_up_the_dispatcher(rig):
    fleet = Fleet(rig)
    result = fleet.map(3, concurrency=2)
    locked = fleet.id_of(1)
    fleet.tell(0, "fail")
    with rig.store.connections.borrow(spare=True) as other:
        other.exec_driver_sql("BEGIN")
        other.exec_driver_sql(
            "SELECT 1 FROM durable_executions WHERE id = %s FOR UPDATE", (locked,)
        )
        while rig.get(result).status == "waiting":
            rig.deliver(rig.queue.popleft())
        other.exec_driver_sql("ROLLBACK")
    rig.drain()
    assert (rig.get(result).status, fleet.statuses()) == ("failed", {0: "failed", 1: "cancelled"})
