"""A retry of a map's parent runs again what has failed or was cancelled, within the same bound."""

from unittest import mock

import pytest

from celery_durable import executions
from celery_durable.backends import schema
from tests.support.maps import Fleet
from tests.support.marks import on_sqlite

AUTORETRY = {"autoretry_for": (Exception,), "default_retry_delay": 60, "max_retries": 1}


@pytest.fixture
def fleet(rig):
    return Fleet(rig)


def retry(rig, result, from_step=None):
    executions.retry(result, from_step)
    rig.drain()


def finish_all(fleet, bound):
    while unfinished := fleet.unfinished():
        assert len(unfinished) <= bound
        fleet.finish(unfinished[0])


@pytest.mark.parametrize("by_hand", [False, True])
def test_the_failed_the_cancelled_and_the_line_go_on_but_not_the_finished(rig, fleet, by_hand):
    result = fleet.map(6, {} if by_hand else AUTORETRY, undoable=False, concurrency=3)
    fleet.finish(1)
    fleet.finish(2, "fail")
    ids = list(map(fleet.id_of, range(4)))
    assert not fleet.unfinished()
    retry(rig, result) if by_hand else rig.advance("1m")
    assert fleet.unfinished() == [0, 2, 3]
    finish_all(fleet, 3)
    assert rig.get(result).result == [0, 10, 20, 30, 40, 50]
    assert [rig.ran[f"hold {n}"] for n in range(6)] == [2, 1, 2, 2, 1, 1]
    assert list(map(fleet.id_of, range(4))) == ids


def test_a_sibling_that_is_still_undoing_keeps_its_place_and_then_runs_again(rig, fleet):
    result = fleet.map(4, AUTORETRY, undoable=False, concurrency=2)
    fleet.slow_to_undo.add(1)
    fleet.finish(0, "fail")
    rig.advance("1m")
    assert fleet.statuses() == {0: "waiting", 1: "retrying"}
    rig.advance("1h")
    assert (fleet.statuses(), rig.ran["hold 1"]) == ({0: "waiting", 1: "waiting"}, 2)
    finish_all(fleet, 2)
    assert rig.get(result).result == [0, 10, 20, 30]


@on_sqlite
@pytest.mark.parametrize("has_ended", [False, True])
def test_a_child_that_was_retried_by_hand_is_not_run_once_more(rig, fleet, has_ended):
    result = fleet.map(3, undoable=False, concurrency=2)
    fleet.finish(1, "fail")
    retry(rig, fleet.id_of(1), "hold")
    if has_ended:
        fleet.finish(1)
    retry(rig, result)
    finish_all(fleet, 2)
    assert (rig.get(result).result, rig.ran["hold 1"]) == ([0, 10, 20], 2)


@on_sqlite
def test_only_a_retry_by_hand_resumes_a_child_that_someone_cancelled(rig, fleet):
    result = fleet.map(3, AUTORETRY, undoable=False, concurrency=2)
    executions.cancel(fleet.id_of(1))
    rig.drain()
    rig.advance("1m")
    assert (rig.get(result).error.type, rig.ran["hold 0"]) == ("ExecutionCancelledError", 1)
    retry(rig, result)
    finish_all(fleet, 2)
    assert rig.get(result).result == [0, 10, 20]


def test_after_a_cancel_a_retry_keeps_the_failures_that_were_to_be_returned(rig, fleet):
    result = fleet.map(5, undoable=False, concurrency=2, return_exceptions=True)
    fleet.finish(0, "fail")
    for _ in range(2):
        executions.cancel(result)
        rig.drain()
        retry(rig, result)
        assert fleet.unfinished() == [1, 2]
    finish_all(fleet, 2)
    assert rig.get(result).result == ["ConnectionError", 10, 20, 30, 40]


@on_sqlite
def test_raising_a_returned_failure_has_the_failed_run_again_and_loses_no_undo(rig, fleet):
    @rig.task(**AUTORETRY)
    def parent(ctx):
        outcomes = ctx.map(
            "all", map(fleet.child.s, range(4)), concurrency=2, return_exceptions=True
        )
        if isinstance(outcomes[0], Exception):
            fleet.hold(ctx, "apology")
            raise outcomes[0]
        ctx.sleep("nap", "1d")

    result = rig.run(parent)
    for number, how in enumerate(["fail", "fail", "succeed", "fail"]):
        fleet.finish(number, how)
    rig.advance("1m")
    assert fleet.unfinished() == [0, 1]
    finish_all(fleet, 2)
    assert [rig.ran[f"hold {n}"] for n in range(4)] == [2, 2, 1, 2]
    executions.cancel(result)
    rig.drain()
    assert rig.ran["undo apology"] == 1


@on_sqlite
def test_a_failure_that_was_handled_stays(rig, fleet):
    @rig.task(**AUTORETRY)
    def parent(ctx):
        with pytest.raises(ConnectionError):
            ctx.map("all", map(fleet.child.s, range(3)), concurrency=2)
        return ctx.step("own", lambda: 1 / (rig.effect("own") or rig.ran["own"] - 1))

    result = rig.run(parent)
    fleet.finish(0, "fail")
    rig.advance("1m")
    assert (result.get(), fleet.statuses()) == (1, {0: "failed", 1: "cancelled"})


@on_sqlite
def test_from_step_has_new_children(rig, fleet):
    result = fleet.map(3, undoable=False, concurrency=2)
    fleet.finish(0)
    first = fleet.id_of(0)
    fleet.finish(1, "fail")
    retry(rig, result, "all")
    assert (fleet.unfinished(), fleet.id_of(0) != first) == ([0, 1], True)
    finish_all(fleet, 2)
    assert rig.get(result).result == [0, 10, 20]


@on_sqlite
def test_a_retry_reaches_the_maps_of_a_map(rig, fleet):
    inner = rig.task(lambda ctx, n: ctx.map("rows", map(fleet.child.s, (n, n + 1)), concurrency=1))
    result = rig.run(rig.task(**AUTORETRY)(lambda ctx: ctx.map("all", [inner.s(0), inner.s(2)])))
    fleet.finish(2, "fail")
    assert fleet.statuses() == {0: "cancelled", 2: "failed"}
    rig.advance("1m")
    finish_all(fleet, 2)
    assert rig.get(result).result == [[0, 10], [20, 30]]


@pytest.mark.parametrize("return_exceptions", [False, True])
def test_a_child_that_a_deploy_stops_has_no_sibling_cancelled(rig, fleet, return_exceptions):
    result = fleet.map(5, concurrency=3, return_exceptions=return_exceptions)
    fleet.broken = {0}
    fleet.finish(0)
    assert rig.get(result).error.type == "ReplayMismatchError"
    fleet.finish(1)
    assert fleet.statuses() == {0: "failed", 1: "completed", 2: "waiting"}
    fleet.broken = set()
    retry(rig, result)
    finish_all(fleet, 3)
    assert rig.get(result).result == [0, 10, 20, 30, 40]
    assert set(rig.ran.values()) == {1}
    assert not [name for name in rig.ran if "undo" in name]


@on_sqlite
@pytest.mark.parametrize("has_its_end", [False, True])
def test_a_child_that_an_older_worker_has_pruned_is_not_waited_for(rig, fleet, has_its_end):
    result = fleet.map(2, return_exceptions=True)
    fleet.broken = {0}
    fleet.finish(0)
    fleet.finish(1)
    gone = [schema.executions.delete().where(schema.executions.c.id == fleet.id_of(1))]
    gone += (
        []
        if has_its_end
        else [schema.events.delete().where(schema.events.c.addressee == result.id)]
    )
    rig.store.work(lambda tx: [tx.run(each) for each in gone])
    fleet.broken = set()
    retry(rig, result)
    assert rig.get(result).result == [0, 10 if has_its_end else "ExecutionNotFoundError"]


@on_sqlite
def test_children_that_end_while_their_cancelled_parent_undoes_do_not_fail_its_map(rig, fleet):
    @rig.task
    def parent(ctx):
        ctx.options(undo=lambda _: 1 / 0).step("kept", int)
        return ctx.map("all", map(fleet.child.s, range(3)), concurrency=2)

    result = rig.run(parent)
    executions.cancel(result)
    rig.queue.rotate(-1)  # The parent's message goes last.
    rig.drain()
    retry(rig, result)
    finish_all(fleet, 2)
    assert rig.get(result).result == [0, 10, 20]


def test_an_end_from_before_the_retry_that_is_dispatched_late_counts_for_nothing(rig, fleet):
    result = fleet.map(3, undoable=False, concurrency=2)
    with mock.patch("celery_durable.backends.store.dispatch_in_order"):
        executions.cancel(result)
        rig.drain()
        retry(rig, result)
    finish_all(fleet, 2)
    assert rig.get(result).result == [0, 10, 20]
