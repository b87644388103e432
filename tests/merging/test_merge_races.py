"""Each test lets one call cut in before every statement of the other, and the other way round."""

import itertools
import os

import pytest

from celery_durable import Batch, Debounce, Unique, UsageError, executions, send_event
from celery_durable.backends.merges import mail
from tests.support.merging import cart, echo, leftover_rows, results_of, runs_of, waiter
from tests.support.races import interleavings, reply_lost
from tests.support.statements import intercepted

on_servers = pytest.mark.parametrize("database_url", ["postgresql", "mysql"], indirect=True)


def the_pass(rig):
    """The claim, the pass and the end of the one execution that is due."""
    rig.sweeper.sweep()
    [message] = rig.take()
    return lambda: rig.deliver(message)


@on_servers
def test_an_item_is_in_the_batch_that_is_claimed_or_in_the_next(rig):
    task, seen = echo(rig, Batch(5, "1m")), set()
    for run in interleavings(rig.store):
        first, _ = task.delay(1), task.delay(2)
        rig.skip("61s")
        _, last = run(the_pass(rig), lambda: task.delay(3))
        rig.advance("61s")
        seen.add(last.id == first.id)
        expected = [[1, 2, 3]] * 2 if last.id == first.id else [[1, 2], [3]]
        assert [rig.get(first).result, rig.get(last).result] == expected
    assert (seen, leftover_rows(rig)) == ({True, False}, {})


@on_servers
def test_the_last_arguments_run_however_they_race_with_the_claim(rig):
    task, seen = echo(rig, Debounce("1m")), set()
    for run in interleavings(rig.store):
        first = task.delay("old")
        rig.skip("61s")
        _, last = run(the_pass(rig), lambda: task.delay("new"))
        rig.drain()
        assert rig.get(last).status == "pending"
        rig.advance("61s")
        seen.add(last.id == first.id)
        assert rig.get(last).result == "new"
        assert last.id == first.id or rig.get(first).result == "old"
    assert (seen, leftover_rows(rig)) == ({True, False}, {})


@on_servers
@pytest.mark.parametrize("merge", [Unique(), Batch(2, "1m"), Debounce("1m")], ids=repr)
def test_two_first_starts_make_one_execution(rig, merge):
    task = echo(rig, merge)
    rig.drain()
    for run in interleavings(rig.store):
        one, other = run(lambda: task.delay(1), lambda: task.delay(2))
        rig.advance("61s")
        assert one.id == other.id
        assert rig.get(one).result in ([[1, 2], [2, 1]] if isinstance(merge, Batch) else [1, 2])


@on_servers
def test_an_event_is_read_once_and_in_order_however_it_races_with_the_end(rig, monkeypatch):
    read = []
    monkeypatch.setattr(mail, "FEW", 1)  # So that the end opens a mailbox.

    @rig.task(merge=Unique())
    def task(ctx):
        read.append(ctx.listen("items", "add").next().payload)

    def add(item):
        return send_event("add", item, to=task.s(), app=rig.app)

    stride = 1 if os.environ.get("HYPOTHESIS_PROFILE") == "long" else 3
    for run in interleavings(rig.store, stride):
        read.clear()
        add(1), add(2), add(3)
        run(the_pass(rig), lambda: add(4))
        rig.advance("2s")
        assert read == [1, 2, 3, 4]
    assert leftover_rows(rig) == {}


@on_servers
def test_a_successor_is_woken_however_it_races_with_its_predecessors_end(rig):
    @rig.task(merge=Unique(per="n"))
    def task(ctx, n, is_first):
        if is_first:
            ctx.options(undo=lambda _: rig.effect(f"undo {n}")).step("book", int)
            ctx.sleep("nap", "1d")
        return rig.ran[f"undo {n}"]

    def start_and_run(n):
        result = task.delay(n, False)
        for message in rig.take():
            rig.deliver(message)
        return result

    for n, run in enumerate(interleavings(rig.store)):
        executions.cancel(rig.run(task, n, True).id, app=rig.app)
        _, second = run(the_pass(rig), lambda n=n: start_and_run(n))
        rig.drain()
        assert rig.get(second).result == 1
    assert leftover_rows(rig) == {}


@on_servers
def test_a_retry_and_a_start_never_both_get_the_value(rig):
    task, seen = waiter(rig, Unique(per="user")), set()

    def retry(first):
        try:
            executions.retry(first.id, app=rig.app)
        except UsageError:
            return False
        return True

    for n, run in enumerate(interleavings(rig.store)):
        executions.cancel((first := task.delay(n)).id, app=rig.app)
        was_retried, second = run(lambda it=first: retry(it), lambda n=n: task.delay(n))
        assert was_retried == (second.id == first.id)
        seen.add(was_retried)
    assert seen == {True, False}


@pytest.mark.parametrize("earlier", [0, 1, 2])
def test_an_item_is_added_once_if_the_reply_is_lost(rig, earlier):
    task = echo(rig, Batch(3, "1m"))
    for number in range(earlier):
        task.delay(number)
    with reply_lost(rig.store):
        result = task.delay(earlier)
    rig.advance("61s")
    assert results_of(rig, task) == [result.get()] == [list(range(earlier + 1))]


@pytest.mark.parametrize("merge", [Batch(3, "1m"), Debounce("1m"), Unique(replace=True)], ids=repr)
def test_a_start_whose_reply_is_lost_does_not_run_again_after_its_execution_has(rig, merge):
    task, begins = echo(rig, merge), itertools.count()
    task.delay(1)

    def run_it_before_the_repeat(trip):
        opens = trip.statements[0].startswith(("BEGIN", "START"))
        if opens and next(begins) == 1:
            rig.advance("61s")

    with reply_lost(rig.store), intercepted(run_it_before_the_repeat):
        result = task.delay(2)
    rig.advance("61s")
    assert results_of(rig, task) == [result.get()] == [[1, 2] if isinstance(merge, Batch) else 2]


def test_an_event_whose_reply_is_lost_starts_one_execution_and_is_no_duplicate(rig):
    task = cart(rig)
    rig.drain()
    with reply_lost(rig.store):
        receipt = send_event("add", "a", to=task.s(1), app=rig.app)
    assert len(rig.queue) == 1
    rig.drain()
    rig.advance("61s")
    assert [(run.id, run.result) for run in runs_of(rig, task)] == [
        (receipt["execution_id"], ["a"])
    ]
    assert receipt["status"] == "buffered"
