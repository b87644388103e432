"""`retry_many` and `cancel_many` act once on each match, and say truly what they did."""

import contextlib
import tracemalloc
from unittest import mock

import pytest

from celery_durable import Unique, UsageError, executions, send_event, using
from celery_durable.backends.bulk import plans
from celery_durable.backends.executions.scheduling import store_starts
from celery_durable.core.records import Start
from celery_durable.insight.search import pages
from celery_durable.insight.search.filters import Search
from celery_durable.insight.search.matches import every_match, still_matching
from celery_durable.runtime.client.bulk import Bulk
from tests.support.races import interleavings, reply_lost
from tests.support.remains import everything, fail, on_servers, start


@pytest.fixture(autouse=True)
def _small_batches(monkeypatch):
    monkeypatch.setattr(plans, "BATCH", 2)


def orders(rig, count, **options):
    """Each fails at "charge" until the task `is_mended`."""

    def charge(order):
        return rig.effect(f"charge {order}") or task.is_mended or fail("declined")

    @rig.task(**{"retry": 0, "is_mended": False, **options})
    def task(ctx, order):
        ctx.step("reserve", rig.effect, f"reserve {order}")
        return ctx.step("charge", charge, order)

    for order in range(count):
        start(rig, task, f"order-{order}", order)
    return task


def waiting(rig, count):
    @rig.task
    def task(ctx):
        ctx.wait_for_event("approve", "approved")
        ctx.wait_for_event("ship", "shipped")

    for order in range(count):
        start(rig, task, f"order-{order}")
    return task


def planned(rig, action, **filters):
    search = Search.of(**filters)
    still = still_matching(rig.store, search)
    return Bulk(rig.runtime, action, every_match(rig.store, search, rig.app.tasks), still=still)


def foretold(rig, call, **filters):
    """The real result, once a dry run has changed nothing and has given the same."""
    before = everything(rig)
    dry = call(**filters, dry_run=True)
    assert everything(rig) == before
    assert call(**filters) == dry
    return dry


def statuses():
    return {each.id: each.status for each in executions.list()}


@pytest.mark.parametrize("call", [executions.retry_many, executions.cancel_many])
@pytest.mark.parametrize("filters", [{}, {"labels": {}}, {"text": ""}, {"text": " "}, {"task": ""}])
def test_an_empty_filter_is_refused(memory_rig, call, filters):
    with pytest.raises(UsageError, match=r"no filter|is empty"):
        call(**filters)


def test_retry_many_resumes_each_match_and_says_why_not_the_others(rig):
    task = orders(rig, 5)

    @rig.task
    def undone(ctx):
        ctx.options(undo=lambda result: None).step("hold", lambda: 1)
        fail()

    start(rig, undone, "undone")
    task.is_mended = True
    start(rig, task, "fine", 9)
    result = foretold(rig, executions.retry_many, since="1h")
    rig.drain()
    assert (result.done, set(result.skipped)) == (5, {"undone", "fine"})
    assert "from_step='hold'" in result.skipped["undone"]
    assert "completed" in result.skipped["fine"]
    assert list(statuses().values()).count("completed") == 6
    assert (rig.ran["reserve 3"], rig.ran["charge 3"]) == (1, 2)


def test_cancel_many_gives_the_reason_and_tells_the_result_backend(rig):
    task = waiting(rig, 4)
    send_event("approved", to="order-0")
    rig.drain()
    result = foretold(rig, executions.cancel_many, step="approve", reason="sale over")
    assert (result.done, result.skipped) == (3, {})
    assert rig.app.AsyncResult("order-1").state == "REVOKED"
    assert "sale over" in rig.get("order-1").error.message
    again = foretold(rig, executions.cancel_many, task=task)
    assert (again.done, set(again.skipped.values())) == (1, {"It has already ended as cancelled."})


def test_one_that_is_undoing_is_not_cancelled_twice(memory_rig):
    rig = memory_rig

    @rig.task
    def task(ctx):
        ctx.options(undo=lambda result: None).step("hold", lambda: 1)
        ctx.wait_for_event("go", "go")

    start(rig, task, "order")
    assert [executions.cancel_many(task=task).done for _ in range(2)] == [1, 0]


def test_what_fails_again_or_starts_meanwhile_is_left_alone(memory_rig):
    rig = memory_rig
    task = orders(rig, 5)

    def meanwhile(handled, total):
        start(rig, task, f"later-{handled}", f"later {handled}")

    assert planned(rig, "retry", status="failed").run(progress=meanwhile).done == 5
    assert {rig.ran[f"charge {order}"] for order in range(5)} == {2}
    assert {rig.ran[f"charge later {order}"] for order in range(1, 6)} == {1}


def test_what_has_changed_since_it_was_counted_is_skipped(rig):
    task = waiting(rig, 4)
    bulk = planned(rig, "cancel", step="approve")
    send_event("approved", to="order-0")
    executions.cancel("order-1")
    executions.retry("order-1")
    executions.cancel("order-3")
    rig.drain()
    executions.delete("order-3")
    start(rig, task, "newcomer")
    result = bulk.run()
    assert (result.done, sorted(result.skipped)) == (1, ["order-0", "order-1"])
    assert [id_ for id_, status in statuses().items() if status != "waiting"] == ["order-2"]


@pytest.mark.parametrize("filters", [{"labels": {"stage": "unpaid"}}, {"text": "unpaid"}])
def test_one_whose_label_has_changed_since_it_was_counted_is_not_cancelled(memory_rig, filters):
    rig = memory_rig

    @rig.task
    def task(ctx):
        ctx.label(stage="unpaid")
        ctx.wait_for_event("pay", "paid")
        ctx.label(stage="shipping")
        ctx.wait_for_event("ship", "shipped")

    for order in range(4):
        start(rig, task, f"order-{order}")
    bulk = planned(rig, "cancel", **filters)

    def pay(order):
        send_event("paid", to=order)
        rig.drain()

    pay("order-2")
    result = bulk.run(progress=lambda handled, total: handled == 1 and pay("order-1"))
    assert (result.done, sorted(result.skipped)) == (2, ["order-1", "order-2"])
    assert statuses()["order-1"] == statuses()["order-2"] == "waiting"


def test_a_running_one_whose_label_changes_during_the_call_is_not_cancelled(memory_rig):
    rig = memory_rig

    def pay(ctx):
        bulk = planned(rig, "cancel", labels={"stage": "unpaid"})
        return bulk.run(progress=lambda handled, total: ctx.label(stage="paid")).done

    first = rig.task(lambda ctx, stage: ctx.sleep("s", "1h"), labels=["stage"])
    second = rig.task(lambda ctx, stage: ctx.step("pay", pay, ctx), labels=["stage"])
    rig.run(first, "unpaid")
    assert rig.get(rig.run(second, "unpaid")).result == 1


def test_after_an_interruption_it_does_only_the_rest(memory_rig):
    rig = memory_rig
    task = orders(rig, 5)
    task.is_mended = True
    with pytest.raises(KeyboardInterrupt):
        planned(rig, "retry", status="failed").run(
            None, mock.Mock(side_effect=[1, KeyboardInterrupt])
        )
    assert executions.retry_many(status="failed").done == 3
    rig.drain()
    assert {rig.ran[f"charge {order}"] for order in range(5)} == {2}


def test_text_is_looked_for_beyond_one_pages_bound(memory_rig, monkeypatch):
    monkeypatch.setattr(pages, "MOST_SEARCHED", 2)
    orders(memory_rig, 5)
    assert len(executions.list(text="order")) == 2
    assert executions.retry_many(text="order").done == 5


def test_of_two_with_one_unique_value_only_one_is_retried(rig):
    task = rig.task(lambda ctx: fail(), merge=Unique())
    first, second = rig.run(task), rig.run(task)
    result = foretold(rig, executions.retry_many, task=task)
    assert (result.done, list(result.skipped)) == (1, [second.id])
    assert first.id in foretold(rig, executions.retry_many, status="failed").skipped[second.id]


@pytest.mark.parametrize("call", [executions.retry_many, executions.cancel_many])
@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
def test_a_lost_reply_is_counted_once(rig, call):
    task = rig.task(lambda ctx: ctx.wait_for_event("go", "go"))
    for commit in range(1, 7):
        start(rig, task, "order")
        if call is executions.retry_many:
            executions.cancel("order")
        with contextlib.suppress(AssertionError), reply_lost(rig.store, commit):  # Past the last.
            result = call(task=task)
        assert (result.done, result.skipped) == (1, {})
        executions.cancel("order")
        rig.drain()
        executions.delete("order")


def test_in_a_callers_transaction_it_commits_or_rolls_back_with_that(rig, engine):
    task = waiting(rig, 3)
    with engine.connect() as connection, using(connection, app=rig.app):
        assert executions.cancel_many(status="waiting").done == 3
        connection.rollback()
    assert (set(statuses().values()), rig.take()) == ({"waiting"}, [])
    for call, status in ((executions.cancel_many, "cancelled"), (executions.retry_many, "waiting")):
        with engine.begin() as connection, using(connection, app=rig.app):
            assert call(task=task).done == 3
        rig.drain()
        assert set(statuses().values()) == {status}


def test_memory_follows_the_batch(memory_rig, monkeypatch):
    monkeypatch.setattr(plans, "BATCH", 100)

    def peak(task, count):
        starts = [Start(f"{task}-{n}", task, "[]", "") for n in range(count)]
        store_starts(memory_rig.store, starts, hint=False)
        tracemalloc.start()
        try:
            assert executions.cancel_many(task=task, dry_run=True).done == count
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak("few", 2100) > peak("many", 5000) - 2900 * 100


@on_servers
def test_a_locked_row_or_descendant_holds_up_no_other(rig, locking):
    child = waiting(rig, 3)
    start(rig, rig.task(lambda ctx: ctx.call("c", child.s().set(task_id="child"))), "parent")
    start(rig, child, "last")
    with locking("order-0", "child"):
        result = executions.cancel_many(status="waiting")
    assert (result.done, set(result.skipped)) == (3, {"order-0", "parent", "child"})
    assert "locked" in result.skipped["order-0"]
    assert executions.cancel_many(status="waiting").done == 3


@on_servers
def test_a_row_that_is_locked_for_a_moment_is_not_skipped(rig, locking):
    waiting(rig, 2)
    with contextlib.ExitStack() as lock:
        lock.enter_context(locking("order-0"))
        assert planned(rig, "cancel", status="waiting").run(None, lambda *_: lock.close()).done == 2


@on_servers
def test_two_calls_at_once_retry_it_once(rig):
    task = orders(rig, 1)

    def retry():
        return executions.retry_many(task=task, app=rig.app).done

    for run in interleavings(rig.store, stride=3):
        assert sum(run(retry, retry)) == 1
        rig.drain()


def test_one_that_moves_on_just_before_its_cancel_is_left_alone(memory_rig):
    rig = memory_rig
    waiting(rig, 2)

    def approve(handled, total):  # After the batch was read and found to match.
        send_event("approved", to="order-1")
        rig.drain()

    result = planned(rig, "cancel", step="approve").run(None, approve)
    assert (list(result.skipped), rig.get("order-1").status) == (["order-1"], "waiting")


# Parents and children that both match


def tree(rig, leaf, how):
    """`top`, its child `middle`, and that one's children `leaf-0` to `leaf-2`."""

    @rig.task
    def middle(ctx):
        leaves = [leaf.s(n).set(task_id=f"leaf-{n}") for n in range(3)]
        if how == "map":
            return ctx.map("all", leaves, concurrency=3)
        return ctx.wait_all("all", [ctx.start(f"c{n}", each) for n, each in enumerate(leaves)])

    start(rig, rig.task(lambda ctx: ctx.call("c", middle.s().set(task_id="middle"))), "top")


@pytest.mark.parametrize("how", ["map", "start"])
@pytest.mark.parametrize("is_interrupted", [False, True])
def test_a_child_that_fails_again_at_once_runs_once_more_and_not_twice(
    memory_rig, how, is_interrupted
):
    rig = memory_rig
    tree(rig, orders(rig, 0), how)
    failed, before = len(executions.list(status="failed")), rig.ran["charge 0"]
    if is_interrupted:
        with pytest.raises(KeyboardInterrupt):
            planned(rig, "retry", status="failed").run(
                None, mock.Mock(side_effect=KeyboardInterrupt)
            )
    result = foretold(rig, executions.retry_many, status="failed")
    for hint in rig.take()[::-1]:  # The children's own hints, if they had any, come first.
        rig.deliver(hint)
    rig.drain()
    assert rig.ran["charge 0"] == before + 1
    assert result.done + len(result.skipped) + is_interrupted == failed
    assert bool(result.skipped) == is_interrupted


@pytest.mark.parametrize("how", ["map", "start"])
def test_all_that_are_counted_as_retried_do_run_again(rig, how):
    leaf = orders(rig, 0)
    tree(rig, leaf, how)
    leaf.is_mended = True
    assert foretold(rig, executions.retry_many, since="1h").done == 5
    rig.drain()
    assert set(statuses().values()) == {"completed"}
    assert max(rig.ran.values()) == 2


@pytest.mark.parametrize("how", ["map", "start"])
def test_a_family_that_was_cancelled_together_is_retried_together(memory_rig, how):
    rig = memory_rig
    tree(rig, rig.task(lambda ctx, n: ctx.wait_for_event("go", "go").name), how)
    assert foretold(rig, executions.cancel_many, status="waiting").done == 5
    rig.drain()
    assert set(statuses().values()) == {"cancelled"}
    assert "its parent" in rig.get("leaf-1").error.message
    assert foretold(rig, executions.retry_many, status="cancelled").done == 5
    assert len(rig.queue) == 1
    rig.drain()
    assert set(statuses().values()) == {"waiting"}


def test_a_child_that_its_parent_would_not_resume_is_retried_by_itself(memory_rig):
    rig = memory_rig
    leaf = orders(rig, 0)
    start(rig, rig.task(lambda ctx: fail(ctx.start("c", leaf.s(0).set(task_id="leaf")).id)), "top")
    leaf.is_mended = True
    assert executions.retry_many(status="failed").done == 2
    rig.drain()
    assert statuses() == {"top": "failed", "leaf": "completed"}


@pytest.mark.parametrize(
    ("has_parent", "fails_in", "done", "skipped", "charges"),
    [(False, "a step", 0, 2, 1), (True, "a step", 1, 2, 1), (True, "its body", 2, 1, 2)],
)
def test_the_child_of_one_that_was_undone_does_not_run_by_itself(
    memory_rig, *, has_parent, fails_in, done, skipped, charges
):
    rig = memory_rig

    def charge():
        rig.effect("charge")
        return rig.ran["charge"] > 1 or fail("declined")

    # A step that has raised may have paid first, so no new child takes that one's place.
    leaf = rig.task(lambda ctx: ctx.step("charge", charge) if fails_in == "a step" else charge())

    @rig.task
    def order(ctx):
        ctx.options(undo=lambda result: None).step("hold", lambda: 1)
        return ctx.call("c", leaf.s())

    start(rig, rig.task(lambda ctx: ctx.call("c", order.s())) if has_parent else order, "top")
    result = foretold(rig, executions.retry_many, status="failed")
    rig.drain()
    assert (result.done, len(result.skipped), rig.ran["charge"]) == (done, skipped, charges)


def test_from_step_runs_again_those_that_were_undone(rig):
    leaf = orders(rig, 1)

    @rig.task
    def order(ctx, number):
        ctx.step("before", rig.effect, "before")
        ctx.options(undo=lambda _: rig.effect("release")).step("hold", rig.effect, "hold")
        return ctx.call("c", leaf.s(number))

    for number in (1, 2, 3):
        start(rig, order, f"top-{number}", number)
    leaf.is_mended = True
    assert planned(rig, "retry", task=order).undone == {"hold": 3}
    result = foretold(rig, executions.retry_many, status="failed", from_step="hold")
    rig.drain()
    assert (result.done, len(result.skipped)) == (3, 4)
    assert "recorded no key 'hold'" in result.skipped["order-0"]
    assert [rig.get(f"top-{number}").status for number in (1, 2, 3)] == ["completed"] * 3
    assert [rig.ran[name] for name in ("before", "hold", "release", "charge 1")] == [3, 6, 3, 2]


def test_from_step_leaves_a_child_that_has_the_same_key_to_its_parent(memory_rig):
    rig = memory_rig
    leaf = orders(rig, 0)

    @rig.task
    def order(ctx):
        ctx.step("reserve", lambda: 1)
        with contextlib.suppress(Exception):
            ctx.call("c", leaf.s(0))
        assert leaf.is_mended

    start(rig, order, "top")
    leaf.is_mended = True
    result = foretold(rig, executions.retry_many, status="failed", from_step="reserve")
    rig.drain()
    assert (result.done, len(result.skipped), rig.ran["charge 0"]) == (1, 1, 2)
