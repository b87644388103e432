"""`ctx.map`: order, the bound, failures, cancels, bad input and replay."""

import itertools
from dataclasses import dataclass

import pytest

from celery_durable import (
    ExecutionCancelledError,
    IdempotencyConflictError,
    Limit,
    executions,
    send_event,
)
from celery_durable.backends.executions.maps import members, siblings
from celery_durable.backends.reads.executions import get_execution
from celery_durable.backends.retention import prune_in_batches
from celery_durable.core.interrupts import ClaimLost
from tests.support.maps import Fleet
from tests.support.marks import on_sqlite
from tests.support.memory import measured, shrink_budget
from tests.support.rig import RiggedHarness


@pytest.fixture
def fleet(rig):
    return Fleet(rig)


@dataclass
class Total:
    amount: int


def test_at_most_so_many_are_unfinished_and_the_results_keep_their_order(rig, fleet):
    result = fleet.map(5, concurrency=2)
    for ending, unfinished in [(1, [0, 2]), (2, [0, 3]), (0, [3, 4]), (4, [3]), (3, [])]:
        fleet.finish(ending)
        assert fleet.unfinished() == unfinished
    assert result.get() == [0, 10, 20, 30, 40]
    assert get_execution(rig.store, result.id).passes == 2


def test_without_a_bound_all_start_in_batches(rig, fleet, monkeypatch):
    monkeypatch.setattr(members, "BATCH", 2)
    fleet.map(5)
    assert fleet.unfinished() == [0, 1, 2, 3, 4]


def test_it_takes_generators_plain_tasks_and_nothing_at_all(memory_rig):
    rig = memory_rig

    @rig.app.task(shared=False)
    def plain(amount) -> Total:
        return Total(amount)

    @rig.task
    def parent(ctx):
        assert ctx.map("none", []) == []
        made = (plain.s(ctx.step(f"look-{n}", int, n)) for n in range(3))
        totals = ctx.map("some", made, concurrency=2)
        size = ctx.history_size
        ctx.sleep("nap", 5)
        return [total.amount for total in totals], size

    result = rig.run(parent)
    rig.advance(5)
    assert rig.get(result).result == ([0, 1, 2], 2 + 3 + 3)


def test_the_first_failure_cancels_the_rest_and_the_line_never_starts(rig, fleet):
    result = fleet.map(5, concurrency=3)
    fleet.finish(1, "fail")
    assert fleet.statuses() == {0: "cancelled", 1: "failed", 2: "cancelled"}
    assert (rig.get(result).error.type, rig.get(result).error.message) == ("ConnectionError", "1")
    assert [rig.ran[f"undo {name}"] for name in (0, 1, 2, "parent")] == [1] * 4
    assert rig.step(result, "all#4").status == "closed"


@pytest.mark.parametrize("ended_at_once", [50, 1])
def test_children_whose_messages_are_queued_do_not_run_after_a_failure(
    rig, monkeypatch, ended_at_once
):
    monkeypatch.setattr(siblings, "ENDED_AT_ONCE", ended_at_once)

    @rig.app.task(shared=False)
    def plain(number):
        return 1 / rig.effect(number, number)

    result = rig.run(rig.task(lambda ctx: ctx.map("all", [plain.s(n) for n in range(5)])))
    assert (rig.get(result).error.type, rig.ran) == ("ZeroDivisionError", {0: 1})
    assert len(executions.list(status="cancelled")) == 4


def test_very_many_siblings_are_undone_with_their_descendants(rig, fleet, monkeypatch):
    monkeypatch.setattr(siblings, "ENDED_AT_ONCE", 0)
    middle = rig.task(lambda ctx, n: ctx.call("c", fleet.child.s(n)))
    rig.run(rig.task(lambda ctx: ctx.map("all", [middle.s(n) for n in range(3)])))
    fleet.finish(0, "fail")
    assert fleet.statuses() == {0: "failed", 1: "cancelled", 2: "cancelled"}
    assert sorted(each.status for each in executions.list(task=middle)) == [
        *("cancelled", "cancelled", "failed")
    ]
    assert rig.ran["undo 2"] == 1


def test_with_return_exceptions_errors_take_their_places(rig, fleet):
    result = fleet.map(3, concurrency=1, return_exceptions=True)
    fleet.finish(0, "fail")
    executions.cancel(fleet.id_of(1))
    rig.drain()
    fleet.finish(2)
    assert result.get() == ["ConnectionError", "ExecutionCancelledError", 20]


@on_sqlite
def test_a_child_that_is_cancelled_fails_the_map_and_the_parent_may_go_on(rig, fleet):
    @rig.task
    def parent(ctx):
        with pytest.raises(ExecutionCancelledError, match="not wanted"):
            ctx.map("all", map(fleet.child.s, range(4)), concurrency=2)
        return ctx.map("more", [fleet.child.s(7)])

    result = rig.run(parent)
    executions.cancel(fleet.id_of(1), "not wanted")
    rig.drain()
    assert [wait.key for wait in rig.get(result).waiting_for] == ["more", "more#0"]
    fleet.finish(7)
    assert result.get() == [70]
    assert fleet.statuses() == {0: "cancelled", 1: "cancelled", 7: "completed"}


@pytest.mark.parametrize("return_exceptions", [False, True])
def test_cancelling_the_parent_starts_no_more(rig, fleet, return_exceptions):
    result = fleet.map(5, concurrency=2, return_exceptions=return_exceptions)
    executions.cancel(result)
    rig.drain()
    assert (rig.get(result).status, rig.ran["undo parent"]) == ("cancelled", 1)
    assert fleet.statuses() == {0: "cancelled", 1: "cancelled"}


def test_a_countdown_counts_from_the_call_and_keeps_a_place(memory_rig):
    rig = memory_rig
    child = rig.task(lambda ctx, n: rig.effect(n))
    delays = [100, 50, 150]
    signatures = [child.s(n).set(countdown=delay) for n, delay in enumerate(delays)]
    rig.run(rig.task(lambda ctx: ctx.map("all", signatures, concurrency=1)))
    for seconds, ran in [(60, []), (41, [0, 1]), (50, [0, 1, 2])]:
        rig.advance(seconds)
        assert list(rig.ran) == ran


def test_a_task_id_that_is_taken_before_its_turn_fails_only_that_child(rig, fleet):
    signatures = [fleet.child.s(n).set(task_id=f"row-{n}") for n in range(3)]

    @rig.task
    def parent(ctx):
        first, second, third = ctx.map("all", signatures, concurrency=1, return_exceptions=True)
        assert isinstance(second, IdempotencyConflictError)
        return first, third

    result = rig.run(parent)
    fleet.child.apply_async((9,), task_id="row-1")
    fleet.finish(0)
    fleet.finish(2)
    assert (rig.get(result).result, fleet.id_of(2)) == ((0, 20), "row-2")


BAD = {
    "one signature": (lambda s: s(1), {}, r"list of signatures.*task\.s\(item\)"),
    "no list": (lambda s: 3, {}, "list of signatures"),
    "no signature": (lambda s: [s(1), 2], {}, r"At index 1 .*must be given as a signature"),
    "a canvas": (lambda s: [s(1), s(2) | s()], {}, "At index 1 .*not a chain"),
    "wrong arguments": (lambda s: [s(1), s()], {}, "At index 1 .*missing"),
    "no storable value": (lambda s: [s(1), s(object())], {}, "At index 1 .*object"),
    "one id twice": (lambda s: [s(n).set(task_id="a") for n in (1, 2)], {}, "0 and 1 .*same"),
    "an id in use": (lambda s: [s(1), s(2).set(task_id="parent")], {}, "'parent' exists already"),
    "no end": (lambda s: map(s, itertools.count()), {}, "durable_max_keys .*room for only 9"),
    "zero": (lambda s: [s(1)], {"concurrency": 0}, "from 1 up, not 0. For no bound"),
    "text": (lambda s: [s(1)], {"concurrency": "5"}, "whole number"),
    "a flag": (lambda s: [s(1)], {"concurrency": True}, "whole number"),
    "no flag": (lambda s: [s(1)], {"return_exceptions": "no"}, "True or False"),
}


@pytest.mark.parametrize("case", BAD)
def test_bad_input_is_refused_before_anything_starts(request, case):
    rig = RiggedHarness("memory://", durable_max_keys=10)
    request.addfinalizer(rig.close)
    signatures, options, message = BAD[case]
    child = rig.task(lambda ctx, n: n)

    @rig.task
    def parent(ctx):
        with pytest.raises(Exception, match=message):
            ctx.map("all", signatures(child.s), **options)

    result = parent.apply_async(task_id="parent")
    rig.drain()
    assert (rig.get(result).status, rig.get(result).steps) == ("completed", [])
    assert not executions.list(task=child)


def replayed_with(rig, first, later):
    child, lists = rig.task(lambda ctx, n: rig.effect(n, n)), [first]
    result = rig.task(lambda ctx: ctx.map("all", map(child.s, lists[-1]))).delay()
    rig.deliver(rig.queue.popleft())
    lists.append(later)
    rig.drain()
    assert set(rig.ran) == set(first)
    return rig.get(result)


def test_a_replay_in_another_order_gives_each_signature_its_own_result(memory_rig):
    assert replayed_with(memory_rig, [1, 2, 2, 3], [2, 3, 1, 2]).result == [2, 3, 1, 2]


def test_a_replay_with_new_arguments_gives_what_was_recorded(memory_rig):
    assert replayed_with(memory_rig, [1, 2], [1, 5]).result == [1, 2]


@pytest.mark.parametrize(
    ("later", "how"),
    [([1, 2], "has 3 children, but got 2"), ([2, 3, 4], "got at index 0 what it had at 1")],
)
def test_a_replay_with_another_list_is_stopped(memory_rig, later, how):
    error = replayed_with(memory_rig, [1, 2, 3], later).error
    assert (error.type, how in error.message) == ("ReplayMismatchError", True)


def test_a_worker_that_dies_while_storing_has_started_nothing(rig, fleet, monkeypatch):
    monkeypatch.setattr(members, "BATCH", 2)
    store, lists = members._store, [range(5)]

    def dying(db, claim, head, batch, **options):
        if len(lists) == 1 and head.result:
            lists.append(range(7, 10))
            raise ClaimLost("died")
        store(db, claim, head, batch, **options)

    monkeypatch.setattr(members, "_store", dying)
    result = rig.run(rig.task(lambda ctx: ctx.map("all", map(fleet.child.s, lists[-1]))))
    assert not fleet.statuses()
    rig.advance("1m")
    for number in lists[-1]:
        fleet.finish(number)
    assert (result.get(), len(rig.get(result).steps)) == ([70, 80, 90], 4)


@on_sqlite
def test_a_new_bound_applies_from_the_parents_next_pass(rig, fleet):
    bounds = [1]
    parent = rig.task(
        lambda ctx: ctx.map("a", map(fleet.child.s, range(5)), concurrency=bounds[-1])
    )
    result = rig.run(parent)
    bounds.append(3)
    executions.cancel(result)
    executions.retry(result)
    rig.drain()
    assert fleet.unfinished() == [0, 1, 2]


def test_each_generation_has_new_children_and_a_child_may_become_another_task(memory_rig):
    rig = memory_rig
    last = rig.task(lambda ctx, n: rig.effect("last", n + 1))
    child = rig.task(bind=True)(lambda self, ctx, n: self.replace(last.s(n)))

    @rig.task
    def parent(ctx, numbers):
        numbers = ctx.map("all", map(child.s, numbers), concurrency=1)
        return numbers if numbers[0] == 3 else ctx.continue_as_new(numbers)

    assert (rig.run(parent, [0, 10]).get(), rig.ran["last"]) == ([3, 13], 6)


@pytest.mark.parametrize("ended_at_once", [50, 0])
def test_children_obey_their_own_limit_and_leave_its_line(memory_rig, monkeypatch, ended_at_once):
    monkeypatch.setattr(siblings, "ENDED_AT_ONCE", ended_at_once)
    rig, fleet = memory_rig, Fleet(memory_rig, limit=Limit("rows", concurrency=2))
    fleet.map(9, concurrency=5)
    assert fleet.statuses() == dict(enumerate(["waiting"] * 2 + ["pending"] * 3))
    executions.cancel(fleet.id_of(4))
    rig.drain()
    assert (set(fleet.statuses().values()), "hold 2" in rig.ran) == ({"cancelled"}, False)


def test_large_arguments_and_results_are_not_all_in_memory(rig, monkeypatch):
    shrink_budget(monkeypatch, 100_000)
    size, count = 200_000, 20
    child = rig.task(ignore_result=True)(lambda ctx, n, text: text[:-1] + str(n % 10))
    text = "x" * size

    @rig.task
    def parent(ctx):
        texts = ctx.map("all", [child.s(n, text) for n in range(count)], concurrency=2)
        return "".join(each[-1] for each in texts)

    result = parent.delay()
    for _ in range(3):  # The parent, and two children, which warm every cache.
        rig.deliver(rig.queue.popleft())
    with measured() as memory:
        rig.deliver(rig.queue.popleft())
    assert memory.peak < size * count
    rig.drain()
    assert result.get() == "0123456789" * 2


def test_pruning_spares_the_children_of_a_live_map_and_then_leaves_nothing(rig, fleet):
    result = fleet.map(3, concurrency=1)
    fleet.finish(0)
    rig.advance("2d")
    list(prune_in_batches(rig.store, 86400, 86400))
    fleet.finish(1, "fail")
    assert rig.step(result, "all#0").result == 0
    assert fleet.statuses() == {0: "completed", 1: "failed"}
    rig.advance("2d")
    list(prune_in_batches(rig.store, 86400, 86400))
    assert not executions.list()


@on_sqlite
def test_explain_counts_the_children_and_names_the_one_that_failed(rig, fleet):
    result = fleet.map(12, concurrency=2)
    fleet.finish(0)
    explanation = executions.explain(result)
    counts = "1 of 12 ended, 2 started (at most 2 at a time), 9 waiting for their turn"
    assert f"at 'all' for the children of its map: {counts}" in explanation.summary
    assert [each.key for each in explanation.findings] == ["all#01", "all#02"]
    fleet.finish(2, "fail")
    assert f"The child {fleet.id_of(2)!r}, started at 'all', failed" in str(
        executions.explain(result)
    )


def test_run_in_this_process_a_long_line_does_not_deepen_the_stack(memory_rig):
    rig = memory_rig
    child = rig.task(lambda ctx, n: ctx.wait_for_event("go", "go").payload if n == 1 else n)
    result = rig.task(lambda ctx: ctx.map("all", map(child.s, range(100)), concurrency=1)).apply()
    send_event("go", 1)
    rig.drain()
    assert rig.get(result).result == list(range(100))
