"""Events that were delivered to an execution, which ended without reading them."""

import contextlib

import pytest

from celery_durable import executions, send_event
from celery_durable.backends.retention import prune_in_batches
from celery_durable.backends.schema import executions as table
from celery_durable.core.unread import Unread
from celery_durable.testing.faults import Crash
from tests.support.events import recent_events
from tests.support.statements import statements


def send(rig, name, *event_ids, **options):
    for event_id in event_ids or [name]:
        send_event(name, event_id=event_id, app=rig.app, **options)
        rig.drain()


def findings(rig, result):
    found = executions.explain(result, app=rig.app).findings
    return [each for each in found if each.kind == "never_read"]


def never_read(rig, result):
    """The events' ids, on which `explain` and the listing must agree."""
    events = reversed(recent_events(rig.store))
    listed = [each.event_id for each in events if result.id in dict(each.never_read)]
    assert sorted(each.event_id for each in findings(rig, result)) == sorted(listed)
    return listed


def read_one(ctx, fail=False):
    ctx.listen("items", "item").next()
    ctx.wait_for_event("end", "end")
    if fail:
        raise KeyError("stock")


@pytest.mark.parametrize("ending", ["completed", "failed", "cancelled"])
def test_what_a_stream_still_holds_at_the_end_was_never_read(rig, ending):
    result = rig.run(rig.task(read_one), ending == "failed")
    send(rig, "item", "first", "second")
    send(rig, "item", "third", to=result.id)
    assert never_read(rig, result) == []
    if ending == "cancelled":
        executions.cancel(result, app=rig.app)
    else:
        send(rig, "end")
    assert rig.get(result).status == ending
    assert never_read(rig, result) == ["second", "third"]
    [third] = recent_events(rig.store, to=result.id)
    assert (third.status, third.never_read) == ("delivered", [(result.id, "items")])
    finding = findings(rig, result)[0]
    assert (finding.key, finding.event_id) == ("items", "second")
    assert "'item' (id 'second')" in finding.message
    assert "never read" in finding.message
    assert ("retry" in finding.advice) == (ending != "completed")


def test_forgotten_losing_and_closed_handles_never_read_their_events(rig):
    @rig.task
    def task(ctx):
        ctx.subscribe("forgotten", "forgotten")
        racers = [ctx.subscribe(name, name) for name in ("winner", "loser")]
        closed = [ctx.subscribe("closed", "closed"), ctx.listen("shut", "shut")]
        ctx.subscribe("idle", "idle")
        ctx.wait_for_event("end", "end")
        ctx.wait_any("race", racers)
        for handle in closed:
            handle.close()

    result = rig.run(task)
    for name in ("forgotten", "winner", "loser", "closed", "shut", "end"):
        send(rig, name)
    assert never_read(rig, result) == ["forgotten", "loser", "closed", "shut"]


@pytest.mark.parametrize("continues", [False, True])
def test_an_event_that_another_handle_read_was_read(memory_rig, continues):
    rig = memory_rig

    @rig.task
    def task(ctx, first=True):
        ctx.listen("all", "item")
        if first:
            ctx.wait_for_event("one", "item")
            if continues:
                ctx.continue_as_new(False)
        ctx.wait_for_event("end", "end")

    result = rig.run(task)
    send(rig, "item", "first", "second")
    send(rig, "end")
    assert never_read(rig, result) == ["second"]


def test_a_broadcast_is_unread_only_for_those_that_left_it(memory_rig):
    rig = memory_rig
    leaver = rig.run(rig.task(read_one))
    send(rig, "item", "first")
    reader = rig.run(rig.task(read_one))
    send(rig, "item", "second")
    send(rig, "end")
    assert (never_read(rig, leaver), never_read(rig, reader)) == (["second"], [])


def test_a_retry_may_yet_read_it(memory_rig):
    rig, broken = memory_rig, [True]

    @rig.task
    def task(ctx):
        item = ctx.subscribe("item", "item")
        ctx.wait_for_event("end", "end")
        ctx.step("divide", lambda: 1 / (not broken))
        item.wait()

    result = rig.run(task)
    send(rig, "item")
    send(rig, "end")
    assert never_read(rig, result) == ["item"]
    broken.clear()
    executions.retry(result, app=rig.app)
    assert never_read(rig, result) == []
    rig.drain()
    assert (rig.get(result).status, never_read(rig, result)) == ("completed", [])


def test_an_event_that_only_an_earlier_try_read_was_read(memory_rig):
    rig, broken = memory_rig, [True]

    @rig.task
    def task(ctx):
        item, notes = ctx.subscribe("item", "item"), ctx.listen("notes", "note")
        ctx.subscribe("spare", "spare")
        try:
            ctx.step("divide", lambda: 1 / (not broken))
        except ZeroDivisionError:
            item.wait()
            notes.next()
            raise
        ctx.subscribe("late", "late")
        ctx.wait_for_event("end", "end")

    result = rig.run(task)
    send(rig, "spare")
    send(rig, "note", "first", "second")
    send(rig, "item")
    broken.clear()
    executions.retry(result, app=rig.app)
    rig.drain()
    send(rig, "late")
    send(rig, "end")
    assert rig.get(result).status == "completed"
    assert never_read(rig, result) == ["spare", "second", "late"]


def test_a_note_that_an_older_worker_has_outrun_does_not_count(memory_rig):
    rig = memory_rig
    result = rig.run(rig.task(read_one))
    send(rig, "item", "first")
    send(rig, "end")
    stale = table.update().values(unread=Unread({"items": 0}).dump())
    rig.store.work(lambda tx: tx.run(stale), atomic=True)
    assert never_read(rig, result) == []


def test_an_event_that_a_dead_worker_acted_on_was_read(memory_rig):
    rig = memory_rig

    @rig.task
    def task(ctx):
        ctx.wait_for_event("item", "item")
        ctx.step("ship", rig.effect, "ship")
        raise Crash

    result = rig.run(task)
    with pytest.raises(Crash):
        send(rig, "item")
    executions.cancel(result, app=rig.app)
    rig.advance("1h")
    assert (rig.get(result).status, rig.ran["ship"]) == ("cancelled", 1)
    assert never_read(rig, result) == []


def test_an_event_that_kills_its_workers_after_a_retry_was_read(memory_rig):
    rig, broken = memory_rig, [True]

    @rig.task
    def task(ctx):
        item = ctx.subscribe("item", "item", lookback="1h")
        ctx.step("divide", lambda: 1 / (not broken))
        item.wait()
        raise Crash

    send(rig, "item")
    result = rig.run(task)
    broken.clear()
    executions.retry(result, app=rig.app)
    for _ in range(rig.store.policy.max_recoveries + 2):
        with contextlib.suppress(Crash):
            rig.advance("1h")
    assert rig.get(result).error.type == "LimitExceededError"
    assert never_read(rig, result) == []


def test_a_long_backlog_is_counted_and_outlives_its_events(memory_rig):
    rig = memory_rig
    result = rig.run(rig.task(read_one))
    send(rig, "item", *map(str, range(15)))
    send(rig, "end")
    rig.advance("1h")
    assert sum(each.events for each in prune_in_batches(rig.store, None, 60)) == 16
    found = findings(rig, result)
    assert [each.event_id for each in found] == ["1", "2", "3"]
    assert "11 more" in found[-1].message


def test_a_longer_listing_takes_no_more_statements(memory_rig):
    rig = memory_rig
    task = rig.task(read_one)

    def cost_after(count):
        for _ in range(count):
            result = rig.run(task)
            for name in ("item", "item", "end"):
                send_event(name, to=result.id, app=rig.app)
            rig.drain()
        with statements() as seen:
            listed = recent_events(rig.store)
        return len(seen), sum(len(each.never_read) for each in listed)

    cost, unread = cost_after(1)
    assert (unread, cost_after(3)) == (1, (cost, 4))
