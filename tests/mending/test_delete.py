"""`executions.delete` leaves nothing of a family, and takes nothing from anyone else."""

import contextlib
from unittest import mock

import pytest
from celery import chain

from celery_durable import (
    Batch,
    Debounce,
    ExecutionNotFoundError,
    Limit,
    StoreUnavailableError,
    Unique,
    UsageError,
    executions,
    send_event,
    using,
)
from celery_durable.backends.erasure import removal
from celery_durable.backends.retention import prune_in_batches
from celery_durable.runtime.client import erasing
from celery_durable.runtime.passes.celery_pass import CeleryPass
from celery_durable.runtime.passes.reports import ReportFailed
from tests.support.merging import as_first_release, cart, echo, results_of, slow_to_undo
from tests.support.races import interleavings, reply_lost
from tests.support.remains import everything, fail, on_servers, places_of, start
from tests.support.rig import plain_message

ZOE = "zoe@example.com"
KEY = "A" * 43 + "="


def family(rig, size=3):
    """A task with a map of children, each of which has a step."""
    child = rig.task(lambda ctx, n: ctx.step("work", rig.effect, "child", n))
    return rig.task(lambda ctx: ctx.map("all", [child.s(n) for n in range(size)]))


@pytest.mark.parametrize(
    ("database_url", "ending", "keys"),
    [("sqlite", "completed", None), ("mysql", "failed", None), ("postgresql", "cancelled", [KEY])],
    indirect=["database_url"],
)
def test_nothing_is_left_in_any_table_or_in_the_result_backend(rig, ending, keys):
    rig.app.conf.durable_encryption_keys = keys

    @rig.app.task(shared=False)
    def plain(who):
        return who

    leaf = rig.task(lambda ctx, who: ctx.call("plain", plain.s(who)))

    @rig.task(limit=Limit("each", concurrency=1, per="who"), labels=["who"])
    def account(ctx, who):
        ctx.set_progress(who)
        ctx.emit(who)
        ctx.step("stream", lambda: ctx.emit(who))
        ctx.map("all", [leaf.s(who), leaf.s(who)])
        ctx.reply("answer", ctx.wait_for_event("asked", "question"), who)
        ctx.wait_for_event("broadcast", "news")
        ctx.wait_for_event("last", "last", filter={"who": who})
        return fail(who) if ending == "failed" else who

    start(rig, account, "bystander", "bob")
    before = everything(rig)
    start(rig, account, "account", ZOE)
    for name in ("question", "unread"):
        send_event.delay(name, ZOE, to="account")
    rig.drain()
    send_event("news", "for all", event_id="news")
    rig.drain()
    if ending == "cancelled":
        executions.cancel("account", ZOE)
    else:
        send_event("last", {"who": ZOE}, to="account")
    rig.drain()
    send_event("late", ZOE, to="account")
    send_event.delay("undispatched", ZOE, to="account")
    assert rig.get("account").status == ending
    assert len(places_of(rig, ZOE)) >= 5

    executions.delete("account")
    assert places_of(rig, ZOE, "'account'") == set()
    assert executions.delete_event("news", "news") == []
    assert everything(rig) == before


def test_an_erased_id_starts_afresh_and_a_late_hint_runs_nothing(memory_rig):
    rig = memory_rig
    task = rig.task(lambda ctx, n: ctx.step("charge", rig.effect, "charge", n))
    task.apply_async((1,), task_id="order")
    [hint] = rig.take()
    rig.deliver(hint)
    executions.delete("order")
    rig.deliver(hint)
    assert (everything(rig), rig.ran["charge"]) == ({}, 1)
    with pytest.raises(ExecutionNotFoundError):
        executions.delete("order")
    assert start(rig, task, "order", 2).get(timeout=5) == 2


@pytest.mark.parametrize("merge", [None, Debounce("1m")], ids=repr)
def test_a_bare_message_that_is_delivered_again_does_not_bring_it_back(rig, merge):
    task = rig.task(lambda ctx, who: ctx.step("charge", rig.effect, who), merge=merge)

    def deliver(who, *ids, **delivery):
        for id_ in ids:
            message = plain_message(task.name, who, id_=id_)
            message.delivery_info.update(delivery)
            rig.deliver(message)
        rig.advance("2m")

    ids = ["order", "merged"] if merge else ["order"]
    deliver(ZOE, *ids)
    executions.delete("order")
    deliver(ZOE, *ids, redelivered=True)
    assert (rig.ran[ZOE], places_of(rig, ZOE, "order", "merged")) == (1, set())
    deliver("bob", "order", redelivered=True)  # Another start, whose first worker died.
    executions.delete("order")
    deliver(ZOE, "order")
    assert rig.ran == {ZOE: 2, "bob": 1}


def test_a_live_descendant_is_named_and_nothing_is_erased(memory_rig):
    rig = memory_rig
    waits = rig.task(lambda ctx: ctx.wait_for_event("go", "go"))
    middle = rig.task(lambda ctx: ctx.start("c", waits.s().set(task_id="grandchild")).id)
    start(rig, rig.task(lambda ctx: ctx.call("c", middle.s())), "top")
    before = everything(rig)
    with pytest.raises(UsageError, match=r"descendant 'grandchild' is waiting.*Nothing was erased"):
        executions.delete("top")
    with pytest.raises(UsageError, match="it is waiting"):
        executions.delete("grandchild")
    assert everything(rig) == before


def test_a_namesakes_child_is_not_its_descendant(memory_rig):
    rig = memory_rig
    waits = rig.task(lambda ctx: ctx.wait_for_event("go", "go"))
    start(rig, rig.task(lambda ctx: ctx.start("c", waits.s().set(task_id="orphan")).id), "id")
    list(prune_in_batches(rig.store, 0, None))
    start(rig, rig.task(lambda ctx: 1), "id")
    executions.delete("id")
    assert [each.id for each in executions.list()] == ["orphan"]


def test_a_descendant_below_a_pruned_child_is_still_one(rig):
    waits = rig.task(lambda ctx, who: ctx.wait_for_event("go", "go").payload)
    middle = rig.task(lambda ctx, who: ctx.start("c", waits.s(who).set(task_id=f"for-{who}")).id)

    @rig.task
    def top(ctx):
        ctx.call("c", middle.s(ZOE).set(task_id="middle"))
        ctx.sleep("later", "2d")

    def prune():
        list(prune_in_batches(rig.store, 3600, None))

    start(rig, middle, "middle", "namesake")
    rig.advance("1d")
    prune()
    start(rig, top, "top")
    rig.advance("3d")
    prune()
    assert [each.id for each in executions.list()] == [f"for-{ZOE}", "top", "for-namesake"]
    with pytest.raises(UsageError, match=f"descendant 'for-{ZOE}' is waiting"):
        executions.delete("top")
    send_event("go")
    rig.drain()
    executions.delete("top")
    assert [each.id for each in executions.list()] == ["for-namesake"]
    assert places_of(rig, ZOE) == set()


def test_it_waits_for_the_report_that_continues_a_canvas(memory_rig):
    rig = memory_rig
    then = rig.task(lambda ctx, value: rig.effect("then"))
    rig.task(lambda ctx: 1).apply_async(task_id="first", link=then.s())
    with mock.patch.object(CeleryPass, "_report_end", side_effect=ReportFailed(OSError("down"))):
        rig.deliver(*rig.take())
    with pytest.raises(UsageError, match="no worker has reported"):
        executions.delete("first")
    with mock.patch.object(erasing.time, "sleep", side_effect=lambda seconds: rig.advance("1h")):
        executions.delete("first")
    assert (rig.ran["then"], [each.task for each in executions.list()]) == (1, [then.name])


def test_an_end_that_nothing_follows_is_erased_though_no_worker_reports_it(memory_rig):
    rig = memory_rig
    rig.task(lambda ctx: 1).apply_async(task_id="never-ran")
    executions.cancel("never-ran")
    executions.delete("never-ran")
    rig.drain()
    assert everything(rig) == {}


def test_a_result_backend_that_is_down_fails_it_and_it_can_be_run_again(memory_rig):
    rig = memory_rig
    start(rig, family(rig), "top")
    before, down = everything(rig), mock.Mock(side_effect=ConnectionError("refused"))
    with (
        mock.patch.multiple(rig.app.backend, delete=down, get=down),
        pytest.raises(StoreUnavailableError, match=r"result backend.*Run it again"),
    ):
        executions.delete("top")
    assert everything(rig) == before
    executions.delete("top")
    assert everything(rig) == {}


def test_a_tasks_own_backend_on_files_is_erased_too(memory_rig, tmp_path):
    from celery.backends.filesystem import FilesystemBackend

    rig = memory_rig
    task = rig.task(lambda ctx: ZOE, backend=FilesystemBackend(f"file://{tmp_path}", app=rig.app))
    start(rig, task, "stored")
    start(rig, task, "ignored", ignore_result=True)
    assert len(list(tmp_path.iterdir())) == 1
    executions.delete("stored")
    executions.delete("ignored")
    assert (list(tmp_path.iterdir()), executions.list()) == ([], [])


def test_in_eager_mode_a_result_that_the_task_stores_is_erased(memory_rig):
    rig = memory_rig
    rig.app.conf.task_always_eager = True
    rig.task(lambda ctx: ZOE, store_eager_result=True).apply_async(task_id="order")
    assert "result backend" in places_of(rig, ZOE)
    executions.delete("order")
    assert everything(rig) == {}


def test_a_big_family_goes_in_batches_and_an_interrupted_erasure_finds_the_rest(rig, monkeypatch):
    monkeypatch.setattr(erasing, "BATCH", 2)
    start(rig, family(rig, 5), "top")
    with pytest.raises(KeyboardInterrupt):
        erasing.Erasure(rig.runtime, "top").run(mock.Mock(side_effect=KeyboardInterrupt))
    assert len(executions.list()) == 4
    executions.delete("top")
    assert everything(rig) == {}


def test_a_long_inbox_goes_in_batches_but_what_a_retry_needs_goes_last(memory_rig, monkeypatch):
    rig = memory_rig
    monkeypatch.setattr(erasing, "_MANY_EVENTS", 1)
    start(rig, rig.task(lambda ctx: fail(ctx.wait_for_event("a", "read").name)), "top")
    send_event("read", "spent", to="top")
    send_event("unread", "needed", to="top")
    rig.drain()
    with (
        mock.patch.object(removal, "remove_executions", side_effect=KeyboardInterrupt),
        pytest.raises(KeyboardInterrupt),
    ):
        executions.delete("top")
    [event] = everything(rig)["durable_events"]
    assert "needed" in event
    executions.delete("top")
    assert everything(rig) == {}


@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
def test_a_lost_reply_to_any_commit_changes_nothing(rig):
    task = family(rig, 1)
    for commit in range(1, 7):
        start(rig, task, "top")
        with reply_lost(rig.store, commit):
            executions.delete("top")
        assert everything(rig) == {}


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_it_refuses_to_be_part_of_a_transaction(rig, engine):
    start(rig, rig.task(lambda ctx: 1), "order")
    before = everything(rig)
    with engine.begin() as connection, using(connection, app=rig.app):
        with pytest.raises(UsageError, match="after the commit"):
            executions.delete("order")
        with pytest.raises(UsageError, match="after the commit"):
            executions.delete_event("paid", "1")
    assert everything(rig) == before


@on_servers
def test_a_locked_row_is_refused_by_name(rig, locking):
    start(rig, family(rig), "top")
    child = executions.list()[0].id
    with locking(child), pytest.raises(UsageError, match=f"{child}' is locked"):
        executions.delete("top")
    assert len(executions.list()) == 4


@on_servers
def test_in_a_race_with_a_retry_one_wins_and_no_step_runs_again(rig):
    @rig.task
    def task(ctx):
        ctx.step("charge", rig.effect, ctx.execution_id)
        ctx.wait_for_event("go", "go")

    def attempt(call, id_):
        with contextlib.suppress(UsageError, ExecutionNotFoundError):
            return call(id_, app=rig.app) is None

    seen = set()
    for number, run in enumerate(interleavings(rig.store, stride=2)):
        id_ = start(rig, task, f"order-{number}").id
        executions.cancel(id_)
        rig.drain()
        won = run(
            lambda id_=id_: attempt(executions.delete, id_),
            lambda id_=id_: attempt(executions.retry, id_),
        )
        rig.drain()
        seen.add(won)
        assert rig.ran[id_] == 1
        assert rig.get(id_).status == "waiting" if won[1] else not places_of(rig, f"'{id_}'")
    assert seen == {(True, None), (None, True)}


# A child whose parent stays


def parent_of(rig, child, how):
    @rig.task
    def parent(ctx):
        signature = child.s().set(task_id="child")
        return ctx.call("c", signature) if how == "call" else ctx.map("m", [signature])[0]

    return parent


@pytest.mark.parametrize("how", ["call", "map"])
def test_a_live_parent_is_told_first(memory_rig, how):
    rig = memory_rig
    child = rig.task(lambda ctx: ctx.step("charge", rig.effect, "charge", 7))
    parent_of(rig, child, how).apply_async(task_id="parent")
    rig.deliver(*rig.take())
    with mock.patch("celery_durable.backends.store.dispatch_in_order"):  # Its worker dies.
        rig.deliver(*rig.take())
    executions.delete("child")
    assert "durable_events" not in everything(rig)
    rig.drain()
    assert (rig.get("parent").result, rig.ran["charge"]) == (7, 1)


@pytest.mark.parametrize("how", ["call", "map"])
def test_a_parent_that_is_retried_gets_the_end_that_it_had_yet_to_take(rig, how):
    @rig.task
    def child(ctx):
        ctx.step("charge", rig.effect, "charge")
        return ctx.wait_for_event("go", "go").payload

    start(rig, parent_of(rig, child, how), "parent")
    executions.cancel("parent")
    rig.drain()
    executions.retry("child")
    send_event("go", 7, to="child")
    rig.drain()
    executions.delete("child")
    executions.retry("parent")
    rig.drain()
    assert (rig.get("parent").result, rig.ran["charge"]) == (7, 1)


@pytest.mark.parametrize("how", ["call", "map"])
def test_a_failed_child_that_was_erased_does_not_run_again_with_its_parent(memory_rig, how):
    rig = memory_rig
    child = rig.task(lambda ctx: fail(ctx.step("charge", rig.effect, "charge", "refused")))
    start(rig, parent_of(rig, child, how), "parent")
    executions.delete("child")
    executions.retry("parent")
    rig.drain()
    assert (rig.get("parent").error.message, rig.ran["charge"]) == ("refused", 1)


@pytest.mark.parametrize("is_id_reused", [False, True])
def test_to_its_parents_cancel_an_erased_child_has_ended(memory_rig, is_id_reused):
    rig = memory_rig
    child = rig.task(lambda ctx: 1)

    @rig.task
    def parent(ctx):
        started = ctx.start("c", child.s().set(task_id="child"))
        ctx.sleep("later", "1h")
        return started.cancel()

    start(rig, parent, "parent")
    executions.delete("child")
    if is_id_reused:
        start(rig, rig.task(lambda ctx: ctx.wait_for_event("go", "go")), "child")
    rig.advance("2h")
    assert (rig.get("parent").result, rig.get("parent").steps[-1].error) == (False, None)


def test_a_chain_that_has_replaced_a_task_goes_on_past_an_erased_member(memory_rig):
    rig = memory_rig
    first, last = rig.task(lambda ctx: None), rig.task(lambda ctx, given: "done")
    slow = rig.task(lambda ctx, given: ctx.sleep("slow", "1h"))
    stages = chain(first.s().set(task_id="first"), slow.s(), last.s())
    start(rig, rig.task(lambda self, ctx: self.replace(stages), bind=True), "top")
    executions.delete("first")
    rig.advance("2h")
    assert rig.get("top").result == "done"


# Limits and merging


def test_a_rate_keeps_its_count_and_loses_the_value(rig):
    task = rig.task(lambda ctx, who: 1, limit=Limit("api", rate="1/h", per="who"))
    start(rig, task, "first", ZOE)
    assert "durable_gates" in places_of(rig, ZOE)
    executions.delete("first")
    assert places_of(rig, ZOE, "first") == set()
    start(rig, task, "second", ZOE)
    assert "durable_gates" in places_of(rig, ZOE)
    assert rig.get("second").status == "pending"
    rig.advance("2h")
    assert rig.get("second").status == "completed"


def test_a_permit_that_was_left_behind_goes_to_the_next_in_line(rig):
    task = rig.task(lambda ctx: 1, limit=Limit("one", concurrency=1))
    for id_ in ("holder", "next"):
        task.apply_async(task_id=id_)
    with mock.patch("celery_durable.backends.store.review"):  # The canceller dies.
        executions.cancel("holder")
    executions.delete("holder")
    assert places_of(rig, "'holder'") == set()
    rig.drain()
    assert rig.get("next").status == "completed"


@pytest.mark.parametrize(
    "merge", [Unique(within="1d"), Debounce("1m"), Batch(5, "1m"), Batch(3, "1m")], ids=repr
)
@pytest.mark.parametrize("is_cancelled", [False, True])
def test_what_was_merged_into_it_goes_too(memory_rig, merge, is_cancelled):
    rig = memory_rig
    task = echo(rig, merge)
    for id_ in ("first", "second", "third"):
        rig.deliver(plain_message(task.name, ZOE, id_=id_))
    assert "result backend" in places_of(rig, "second")
    if is_cancelled:
        executions.cancel("first")
    rig.advance("2m")
    executions.delete("first")
    assert places_of(rig, ZOE, "first", "second", "third") == set()
    rig.advance("8d")
    list(prune_in_batches(rig.store, None, rig.store.policy.event_retention))
    assert everything(rig) == {}


def test_unread_mail_is_passed_on_first(rig):
    task = cart(rig, most=1)
    first = send_event("add", "a", to=task.s(1))["execution_id"]
    send_event("add", "b", to=task.s(1))
    with as_first_release():
        rig.drain()
    assert results_of(rig, task) == [["a"]]
    executions.delete(first)
    rig.drain()
    assert results_of(rig, task) == [["b"]]


@on_servers
def test_mail_that_is_committed_after_the_erasure_starts_another(rig, engine):
    task = cart(rig, most=1)
    first = task.delay(1)
    with engine.begin() as connection:
        with using(connection, app=rig.app):
            send_event("add", "late", to=task.s(1), app=rig.app)
        send_event("add", "a", to=task.s(1), app=rig.app)
        rig.drain()
        executions.delete(first)
    rig.advance("1h")
    assert results_of(rig, task) == [["late"]]


def test_the_next_start_still_waits_for_a_predecessor_that_is_undoing(memory_rig):
    rig = memory_rig
    task = slow_to_undo(rig, Unique(replace=True), backoff="10m")
    rig.run(task, "a")
    second = rig.run(task, "b")
    executions.cancel(second)
    rig.drain()
    executions.delete(second)
    assert "durable_merges" not in places_of(rig, second.id)
    rig.run(task, "c")
    assert (rig.ran["undo a"], rig.ran["book c"]) == (1, 0)
    rig.advance("1h")
    assert (rig.ran["undo a"], rig.ran["book c"]) == (2, 1)


def test_one_that_is_being_cancelled_is_not_to_be_cancelled_again(memory_rig):
    @memory_rig.task
    def order(ctx):
        ctx.options(undo=lambda result: None).step("hold", lambda: 1)
        ctx.wait_for_event("go", "go")

    start(memory_rig, order, "order")
    executions.cancel("order")
    with pytest.raises(UsageError, match=r"has yet to end as cancelled\. Wait for the end\."):
        executions.delete("order")
