import pytest
from celery.beat import ScheduleEntry, Scheduler
from celery.exceptions import TaskRevokedError
from celery.signals import task_revoked

from celery_durable import Limit, Unique, UsageError, executions, send_event
from celery_durable.runtime.transport.messages import REVOKED
from tests.support.merging import (
    as_first_release,
    echo,
    leftover_rows,
    runs_of,
    slow_to_undo,
    waiter,
)
from tests.support.rig import plain_message


def go(rig, result, payload=None):
    send_event("go", payload, to=result.id, app=rig.app)
    rig.drain()


def test_a_start_joins_the_live_execution_of_its_value(rig):
    task = waiter(rig, Unique(per="user"))
    first, pending = task.delay(42, "first"), task.delay("42", "dropped")
    other = rig.run(task, user=7, note="other")
    parked = task.delay(user=42, note="dropped too")
    assert first.id == pending.id == parked.id != other.id
    go(rig, first)
    assert (first.get(), parked.get()) == ("first", "first")
    again = rig.run(task, 42, "again")
    assert again.id != first.id
    go(rig, again)
    go(rig, other)
    assert again.get() == "again"
    assert leftover_rows(rig) == {}


def test_without_per_the_whole_task_is_one_value(memory_rig):
    one, another = echo(memory_rig, Unique()), echo(memory_rig, Unique())
    assert one.delay(1).id == one.delay(2).id != another.delay(1).id


@pytest.mark.parametrize("how", ["fail", "cancel"])
def test_a_successor_begins_after_the_undos(rig, how):
    task = slow_to_undo(rig, Unique())
    first = rig.run(task, "a")
    if how == "cancel":
        executions.cancel(first.id, app=rig.app)
    go(rig, first, "fail")
    second, third = rig.run(task, "b"), rig.run(task, "c")
    assert first.id != second.id == third.id
    rig.advance("30s")
    assert (rig.get(second).status, rig.ran["book b"]) == ("pending", 0)
    assert first.id in executions.explain(second.id, app=rig.app).summary
    rig.advance("31s")
    assert (rig.ran["undo a"], rig.ran["book b"]) == (2, 1)
    go(rig, second)
    assert (second.get(), leftover_rows(rig)) == ("b", {})


def test_a_successor_keeps_its_countdown(memory_rig):
    rig, task = memory_rig, slow_to_undo(memory_rig, Unique())
    go(rig, rig.run(task, "a"), "fail")
    task.apply_async(["b"], countdown=600)
    rig.advance("9m")
    assert (rig.ran["undo a"], rig.ran["book b"]) == (2, 0)
    rig.advance("61s")
    assert rig.ran["book b"] == 1


def test_replace_cancels_each_earlier_start_and_still_waits_for_the_undos(rig):
    task = slow_to_undo(rig, Unique(replace=True))
    first, second, third = (rig.run(task, note) for note in "abc")
    assert [rig.get(each).status for each in (second, third)] == ["cancelled", "pending"]
    rig.advance("61s")
    assert second.id in rig.get(first).error.message
    assert (first.state, rig.ran["book b"], rig.ran["book c"]) == ("REVOKED", 0, 1)
    go(rig, third)
    assert (third.get(), leftover_rows(rig)) == ("c", {})


def test_a_cancelled_successor_leaves_the_next_one_waiting(rig):
    task = slow_to_undo(rig, Unique())
    go(rig, rig.run(task, "a"), "fail")
    executions.cancel(task.delay("b").id, app=rig.app)
    third = rig.run(task, "c")
    assert rig.ran["book c"] == 0
    executions.cancel(third.id, app=rig.app)
    rig.advance("61s")
    assert leftover_rows(rig) == {}


def test_within_joins_an_execution_that_has_completed(rig):
    task = echo(rig, Unique(within="1h"))
    first = rig.run(task, "a")
    rig.advance("59m")
    assert (task.delay("b").id, task.delay("b").get()) == (first.id, "a")
    rig.advance("61s")
    assert leftover_rows(rig) == {}
    assert rig.run(task, "c").get() == "c"


def test_within_needs_no_sweep_to_run_out_and_never_allows_two_at_once(memory_rig):
    rig, task = memory_rig, waiter(memory_rig, Unique(within="1h"))
    first = rig.run(task, 1)
    rig.advance("2h")
    assert task.delay(1).id == first.id
    go(rig, first)
    go(rig, second := rig.run(task, 1))
    rig.skip("61m")
    assert task.delay(1).id not in (first.id, second.id)


def test_within_does_not_join_a_failure(memory_rig):
    task = waiter(memory_rig, Unique(within="1h"))
    go(memory_rig, first := memory_rig.run(task, 1), "fail")
    assert task.delay(1).id != first.id


def test_a_retry_is_refused_while_another_has_the_value_and_else_takes_it(rig):
    task = waiter(rig, Unique(per="user"))
    first = rig.run(task, 1, "a")
    executions.cancel(first.id, app=rig.app)
    second = rig.run(task, 1, "b")
    with pytest.raises(UsageError, match=f"Unique, and '{second.id}' is now the execution for its"):
        executions.retry(first.id, app=rig.app)
    go(rig, second)
    executions.retry(first.id, app=rig.app)
    assert task.delay(1, "c").id == first.id
    go(rig, first)
    assert (rig.get(first).result, leftover_rows(rig)) == ("a", {})


def test_the_value_outlives_continue_as_new(memory_rig):
    @memory_rig.task(merge=Unique(per="user"))
    def rounds(ctx, user):
        ctx.sleep("nap", "1m")
        ctx.continue_as_new(user + 1)

    first = memory_rig.run(rounds, 1)
    memory_rig.advance("61s")
    assert rounds.delay(1).id == first.id


def test_a_successor_is_woken_if_the_first_release_ends_its_predecessor(rig):
    task = slow_to_undo(rig, Unique(), backoff="1h")
    go(rig, rig.run(task, "a"), "fail")
    second = rig.run(task, "b")
    rig.advance("50m")
    with as_first_release():
        rig.advance("10m")
        assert (rig.ran["undo a"], rig.ran["book b"]) == (2, 0)
        rig.advance("5s")
        assert rig.ran["book b"] == 1
        go(rig, second)
    rig.advance("2h")
    assert leftover_rows(rig) == {}


def test_a_start_need_not_wait_for_a_sweep_after_the_first_release(rig):
    task = echo(rig, Unique())
    with as_first_release():
        rig.run(task, "a")
    assert (rig.run(task, "b").get(), leftover_rows(rig)) == ("b", {})


def test_a_bare_message_that_merges_is_revoked_and_merges_once(rig):
    task, revoked = waiter(rig, Unique()), []

    def note(request, **_):
        revoked.append(request.id)

    task_revoked.connect(note)
    for id_ in ("first", "second", "first"):
        rig.deliver(plain_message(task.name, 1, id_, id_=id_))
    result = rig.app.AsyncResult("second")
    assert (result.state, revoked) == ("REVOKED", ["second"])
    with pytest.raises(TaskRevokedError, match="merged into the execution 'first'"):
        result.get()
    go(rig, rig.app.AsyncResult("first"))
    rig.deliver(plain_message(task.name, 1, "second", id_="second"))
    assert [(run.id, run.result) for run in runs_of(rig, task)] == [("first", "first")]
    assert leftover_rows(rig) == {}


@pytest.mark.parametrize("header", [{"expires": "2020-01-01T00:00:00+00:00"}, {REVOKED: True}])
def test_a_bare_message_that_is_no_longer_wanted_replaces_nothing(memory_rig, header):
    rig, task = memory_rig, waiter(memory_rig, Unique(replace=True))
    live, stale = rig.run(task, 1), plain_message(task.name, 1)
    stale.headers.update(header)
    rig.deliver(stale)
    assert (rig.get(live).status, rig.app.AsyncResult("plain").state) == ("waiting", "REVOKED")


def test_beats_starts_merge(memory_rig):
    task = waiter(memory_rig, Unique())
    beat = Scheduler(memory_rig.app, lazy=True)
    entry = ScheduleEntry("tick", task.name, schedule=1, args=[1], app=memory_rig.app)
    first, second = (beat.apply_async(entry, advance=False) for _ in range(2))
    assert first.id == second.id == runs_of(memory_rig, task)[0].id


def test_replacing_a_start_that_is_in_line_for_its_limit(rig):
    task = waiter(rig, Unique(per="user", replace=True), limit=Limit("one", concurrency=1))
    holder, old, new = rig.run(task, 1, "holder"), rig.run(task, 2, "old"), rig.run(task, 2, "new")
    go(rig, holder)
    go(rig, new)
    assert (old.state, new.get(), rig.ran["begin old"]) == ("REVOKED", "new", 0)
