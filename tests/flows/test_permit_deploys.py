"""Limits across deploys, and beside the first release."""

import pytest

from celery_durable import Limit, ReplayMismatchError, executions, send_event
from celery_durable.backends import schema
from celery_durable.backends.db.sql import NOW
from celery_durable.backends.reads.executions import get_execution
from celery_durable.runtime.worker import misplaced
from celery_durable.runtime.worker.sweeper import Sweeper
from tests.support.books import check_books, rows_left


@pytest.fixture
def limits():
    """What the code has at module level. A deploy replaces it."""
    return {}


def inside(rig, results):
    return [rig.step(each, "lock").status == "completed" for each in results]


@pytest.fixture
def hold(rig, limits):
    @rig.task
    def hold(ctx, tenant="acme"):
        with ctx.acquire("lock", limits["now"]() if callable(limits["now"]) else limits["now"]):
            ctx.wait_for_event("go", "go")

    return hold


def let_go(rig, result):
    send_event("go", to=result.id, app=rig.app)
    rig.drain()


def test_higher_numbers_admit_those_who_wait_though_nothing_else_happens(rig, limits, hold):
    limits["now"] = Limit("raised", concurrency=1, per="tenant")
    results = [rig.run(hold, tenant) for tenant in "aaaabb"]
    limits["now"] = Limit("raised", concurrency=3, per="tenant")
    rig.drain()
    assert inside(rig, results) == [True, True, True, False, True, True]
    check_books(rig.store)


def test_lower_numbers_admit_nobody_until_there_is_room(rig, limits, hold):
    limits["now"] = Limit("lowered", concurrency=3)
    results = [rig.run(hold) for _ in range(5)]
    limits["now"] = Limit("lowered", concurrency=1)
    for each in results[:2]:
        let_go(rig, each)
    assert inside(rig, results[3:]) == [False, False]
    let_go(rig, results[2])
    assert inside(rig, results[3:]) == [True, False]


def test_a_rate_can_be_raised_and_taken_away(rig, limits, hold):
    limits["now"] = Limit("paced", rate="1/d")
    results = [rig.run(hold) for _ in range(4)]
    limits["now"] = Limit("paced", rate="1/h")
    rig.advance("61m")
    assert inside(rig, results) == [True, True, False, False]
    limits["now"] = Limit("paced", concurrency=10)
    rig.drain()
    assert all(inside(rig, results))
    assert "durable_admissions" not in rows_left(rig.store)
    check_books(rig.store)


def test_a_limit_made_in_the_task_gets_its_numbers_from_whoever_frees_it(rig, limits, hold):
    limits["now"] = lambda: Limit("inline", concurrency=1)
    results = [rig.run(hold) for _ in range(5)]
    limits["now"] = lambda: Limit("inline", concurrency=3)
    let_go(rig, results[0])
    assert inside(rig, results[1:]) == [True, True, True, False]


def test_numbers_that_differ_by_value_are_not_replaced_by_the_declared_ones(rig, limits):
    limits["usual"] = Limit("plans", concurrency=10)

    @rig.task
    def hold(ctx, tenant):
        limit = Limit("plans", concurrency=1) if tenant == "small" else limits["usual"]
        with ctx.acquire("lock", limit.of(tenant)):
            ctx.wait_for_event("go", "go")

    results = [rig.run(hold, tenant) for tenant in ("small", "small", "large", "large")]
    rig.advance("1h")
    assert inside(rig, results) == [True, False, True, True]


def test_a_limit_that_a_deploy_gives_a_task_holds_for_those_in_flight(memory_rig):
    @memory_rig.task
    def export(ctx, tenant):
        ctx.wait_for_event("go", "go")
        ctx.step("work", memory_rig.effect, "work")
        ctx.wait_for_event("again", "again")

    results = [memory_rig.run(export, "acme") for _ in range(3)]
    export.own_limits = (Limit("added", concurrency=1, per="tenant"),)
    send_event("go", app=memory_rig.app)
    memory_rig.drain()
    assert memory_rig.ran["work"] == 1
    export.own_limits = ()  # The next deploy takes it away again.
    for _ in results:
        send_event("again", app=memory_rig.app)
        memory_rig.drain()
    assert [memory_rig.get(each).status for each in results] == ["completed"] * 3
    assert rows_left(memory_rig.store) == {}


@pytest.mark.parametrize("on", ["task", "step", "block"])
def test_a_path_that_a_deploy_has_broken_undoes_nothing(memory_rig, limits, on):
    limits["now"] = Limit("broken", concurrency=1, per="order.id")

    @memory_rig.task
    def saga(ctx, order):
        if on == "block":
            ctx.acquire("lock", limits["now"])
        limit = limits["now"] if on == "step" else None
        ctx.options(limit=limit, undo=memory_rig.effect).step("book", str, "undo")
        ctx.wait_for_event("go", "go")

    result, mended = memory_rig.run(saga, {"id": 1}), limits["now"]
    limits["now"] = Limit("broken", concurrency=1, per="order.tenant")
    saga.own_limits = (limits["now"],) if on == "task" else ()
    let_go(memory_rig, result)
    with pytest.raises(ReplayMismatchError, match=r"'order\.tenant', which is missing"):
        result.get()
    limits["now"], saga.own_limits = mended, ()
    executions.retry(result, app=memory_rig.app)
    memory_rig.drain()
    assert (memory_rig.get(result).status, memory_rig.ran["undo"]) == ("completed", 0)


def test_what_the_first_release_ends_is_freed_by_the_sweeper(rig, limits, hold):
    limits["now"] = Limit("abandoned", concurrency=1)
    results = [rig.run(hold) for _ in range(3)]
    table = schema.executions
    end = table.update().where(table.c.id.in_([each.id for each in results[:2]]))
    rig.store.work(lambda tx: tx.run(end.values(status="cancelled", ended_at=NOW, awaiting=None)))
    rig.advance("10s")
    assert inside(rig, results[2:]) == [True]
    let_go(rig, results[2])
    assert rows_left(rig.store) == {}


def start_a_worker(rig):
    rig.runtime.sweeper = Sweeper(rig.runtime)
    rig.drain()


@pytest.mark.parametrize("change", ["removed", "renamed", "none"])
@pytest.mark.parametrize("on", ["task", "step"])
def test_nobody_goes_on_waiting_for_a_limit_that_a_deploy_has_dropped(rig, limits, on, change):
    limits["now"] = [Limit("dropped", rate="1/h")]

    @rig.task
    def call(ctx):
        ctx.options(limit=limits["now"] if on == "step" else None).step("call", rig.effect, "call")

    call.own_limits = limits["now"] if on == "task" else ()
    results = [rig.run(call) for _ in range(5)]
    if change != "none":
        limits["now"][:] = [Limit("new name", rate="2/h")] if change == "renamed" else []
    start_a_worker(rig)
    assert rig.ran["call"] == {"removed": 5, "renamed": 3, "none": 1}[change]
    if change == "none":
        assert get_execution(rig.store, results[1].id).passes == (on == "step")
    check_books(rig.store)


def test_a_worker_leaves_the_limits_of_tasks_that_it_lacks(memory_rig, limits):
    limits["now"] = Limit("theirs", rate="1/h")
    theirs = memory_rig.task(lambda ctx: ctx.options(limit=limits["now"]).step("call", str))
    for _ in range(2):
        memory_rig.run(theirs)
    del limits["now"], memory_rig.app.tasks[theirs.name]
    Sweeper(memory_rig.runtime).sweep()
    assert not memory_rig.queue


def test_a_limit_made_in_the_task_gets_its_numbers_once_a_worker_starts(rig, limits, hold):
    limits["now"] = lambda: Limit("inline", concurrency=1)
    results = [rig.run(hold) for _ in range(5)]
    limits["now"] = lambda: Limit("inline", concurrency=3)
    start_a_worker(rig)
    assert inside(rig, results) == [True, True, True, False, False]
    assert [get_execution(rig.store, each.id).passes for each in results] == [1, 2, 2, 1, 1]


def test_a_worker_warns_of_one_name_with_different_numbers(limits, caplog):
    limits.update(lock=Limit("twice", concurrency=1), pace=Limit("twice", rate="5/s"))
    misplaced.warn_of_rivals()
    assert "'twice'" in caplog.text
