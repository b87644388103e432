"""An id that is used again after pruning is a stranger to all that its namesake left."""

import contextlib

import pytest

from celery_durable import executions, send_event
from celery_durable.backends.retention import prune_in_batches
from celery_durable.insight import overview
from tests.support.rig import RiggedHarness


@pytest.fixture
def rig(database_url):
    settings = {"durable_retention": "1d", "result_backend": "cache+memory://"}
    with contextlib.closing(RiggedHarness(database_url, **settings)) as rig:
        yield rig


def start(rig, task, task_id, *args):
    result = task.apply_async(args, task_id=task_id)
    rig.drain()
    return result


def prune(rig, task_id):
    rig.advance("25h")
    list(prune_in_batches(rig.store, rig.store.policy.retention, None))
    assert task_id not in [found.id for found in executions.list()]


@pytest.mark.parametrize("first_waits", [True, False])
def test_a_parent_and_child_with_fixed_ids_run_again(rig, first_waits):
    child = rig.task(lambda ctx, day: day)

    @rig.task
    def parent(ctx, day):
        started = ctx.start("c", child.s(day).set(task_id="child"))
        return started.wait() if first_waits or day == 2 else None

    start(rig, parent, "parent", 1)
    prune(rig, "child")
    assert start(rig, parent, "parent", 2).get(timeout=5) == 2


def test_the_result_backend_does_not_answer_for_a_namesake(rig):
    task = rig.task(lambda ctx, wait: wait and ctx.wait_for_event("go", "go"))
    start(rig, task, "nightly", False)
    prune(rig, "nightly")
    assert task.apply_async((True,), task_id="nightly").state == "PENDING"


@pytest.mark.parametrize("sent", ["while it lived", "after its end"])
def test_an_event_for_the_namesake_is_not_inherited_and_blocks_no_new_one(rig, sent):
    @rig.task
    def task(ctx, waits):
        ctx.sleep("first", "1m")
        return waits and ctx.wait_for_event("go", "go").payload

    start(rig, task, "order", False)
    rig.advance("1m" if sent == "after its end" else "1s")
    send_event("go", "old", to="order", event_id="same")
    rig.advance("1m")
    prune(rig, "order")
    result = start(rig, task, "order", True)
    rig.advance("1m")
    assert rig.get(result).status == "waiting"
    assert send_event("go", "new", to="order", event_id="same")["status"] == "delivered"
    rig.drain()
    assert rig.get(result).result == "new"


def test_it_can_look_back_at_a_broadcast_that_its_namesake_took(rig):
    task = rig.task(lambda ctx: ctx.wait_for_event("go", "go", lookback="3d").payload)
    start(rig, task, "order")
    send_event("go", "rates")
    rig.drain()
    prune(rig, "order")
    assert rig.get(start(rig, task, "order")).result == "rates"


def test_its_namesakes_child_is_not_its_own(rig):
    waiter = rig.task(lambda ctx: ctx.wait_for_event("go", "go"))
    parent = rig.task(lambda ctx: ctx.start("c", waiter.s()).id)
    orphan = rig.get(start(rig, parent, "parent")).result
    prune(rig, "parent")
    start(rig, waiter, "parent")
    assert overview.children(rig.store, "parent") == []
    executions.cancel("parent")
    assert rig.get(orphan).status == "waiting"


def test_ids_that_name_each_other_as_parent_make_no_cycle(rig):
    waiter = rig.task(lambda ctx: ctx.wait_for_event("never", "never"))

    @rig.task
    def second(ctx):
        ctx.wait_for_event("go", "go")
        ctx.call("c", waiter.s().set(task_id="a"))

    start(rig, rig.task(lambda ctx: ctx.start("c", second.s().set(task_id="b")).id), "a")
    prune(rig, "a")
    send_event("go")
    rig.drain()
    executions.cancel("a")
    assert (rig.get("a").status, rig.get("b").ended_at) == ("cancelled", None)
