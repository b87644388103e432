"""A backlog that is too long to hand on event by event. None of this may show."""

import pytest

from celery_durable import Unique, executions, send_event
from celery_durable.backends.merges.mail import FEW
from celery_durable.backends.retention import prune_in_batches
from tests.support.merging import leftover_rows, results_of, runs_of

MANY = 2 * FEW + 8


def heir(rig, body, items=range(MANY)):
    """A task whose first execution reads one event, so that `body` meets the rest in a mailbox."""

    @rig.task(merge=Unique())
    def task(ctx, is_first=False):
        return ctx.wait_for_event("first", "first").payload if is_first else body(ctx)

    send_event("first", "first", to=task.s(is_first=True), app=rig.app)
    for n, item in enumerate(items):
        send_event("add", item, to=task.s(), event_id=str(n), app=rig.app)
    rig.drain()
    return task


def take(stream, count):
    return [stream.next().payload for _ in range(count)]


def test_one_that_lives_on_gets_the_backlog_before_all_that_comes_later(rig):
    def body(ctx):
        stream = ctx.listen("items", "add")
        items = take(stream, 2)
        ctx.sleep("rest", "10d")
        return items + take(stream, MANY + 1)

    task = heir(rig, body)
    live = runs_of(rig, task)[-1].id
    for item, to in (("by id", live), ("broadcast", None), ("by signature", task.s())):
        send_event("add", item, to=to, app=rig.app)
    rig.skip("9d")
    list(prune_in_batches(rig.store, 86400, 86400))
    rig.advance("2d")
    assert results_of(rig, task) == [[*range(MANY), "by id", "broadcast", "by signature"]]
    assert leftover_rows(rig) == {}
    assert sum(each.events for each in prune_in_batches(rig.store, None, 86400)) == MANY + 3


def test_events_that_come_during_the_drain_keep_their_places(rig):
    def body(ctx):
        items = take(ctx.listen("items", "add"), 3)
        ctx.wait_for_event("go", "go")
        return items

    task = heir(rig, body, range(30))
    for item in range(30, 45):
        send_event("add", item, to=task.s(), app=rig.app)
        send_event("go", app=rig.app)
        rig.drain()
    send_event("go", app=rig.app)
    rig.drain()
    assert results_of(rig, task)[1:] == [[n, n + 1, n + 2] for n in range(0, 45, 3)]
    assert leftover_rows(rig) == {}


def test_an_event_goes_to_the_oldest_wait_that_matches(memory_rig):
    def body(ctx):
        odd, rest = ctx.listen("odd", "add", filter={"odd": 1}), ctx.listen("rest", "add")
        return [[item["n"] for item in take(each, MANY // 2)] for each in (rest, odd)]

    task = heir(memory_rig, body, [{"n": n, "odd": n % 2} for n in range(MANY)])
    assert results_of(memory_rig, task)[1:] == [[[*range(0, MANY, 2)], [*range(1, MANY, 2)]]]


def test_wait_any_takes_them_in_order_and_no_timeout_passes_them(memory_rig):
    def body(ctx):
        streams = [ctx.listen(f"is {odd}", "add", filter={"odd": odd}) for odd in (0, 1)]
        turns = (ctx.wait_any(f"any {n}", streams, timeout=0) for n in range(5))
        return [ready.next(timeout=0).payload["n"] for ready in turns]

    task = heir(memory_rig, body, [{"n": n, "odd": n // 3 % 2} for n in range(MANY)])
    assert results_of(memory_rig, task)[1:] == [[*range(n, n + 5)] for n in range(0, MANY, 5)]


def test_a_stream_carries_it_through_continue_as_new(memory_rig):
    read = []

    def body(ctx):
        ctx.step("read", read.append, ctx.listen("items", "add").next().payload)
        if len(read) % 4:
            ctx.continue_as_new()

    heir(memory_rig, body)
    assert (read, leftover_rows(memory_rig)) == ([*range(MANY)], {})


def test_a_repeat_names_the_execution_that_has_the_backlog(rig):
    task = heir(rig, lambda ctx: ctx.sleep("rest", "1h"))
    live, options = runs_of(rig, task)[-1].id, {"to": task.s(), "event_id": "9", "app": rig.app}
    expected = {"event_id": "9", "status": "duplicate", "matched": 0, "execution_id": live}
    assert send_event("add", **options) == send_event.delay("add", **options).get() == expected


@pytest.mark.parametrize("how", ["fail", "cancel"])
def test_it_stays_with_one_that_does_not_complete(rig, how, caplog):
    def body(ctx):
        stream = ctx.listen("items", "add")
        items = take(stream, 1)
        ctx.sleep("rest", "1h")
        ctx.step("check", lambda: 1 / rig.ran["mended"])
        return items + take(stream, MANY - 1)

    task = heir(rig, body)
    stopped = runs_of(rig, task)[-1].id
    if how == "cancel":
        executions.cancel(stopped, app=rig.app)
    rig.advance("2h")
    assert (len(runs_of(rig, task)), leftover_rows(rig)) == (2, {})
    assert f"{MANY - 1} event(s) that were sent to its signature stay unread" in caplog.text
    rig.effect("mended")
    executions.retry(stopped, app=rig.app)
    rig.advance("2h")
    assert results_of(rig, task)[1:] == [[*range(MANY)]]


def test_it_stays_with_one_that_reads_none(memory_rig, caplog):
    task = heir(memory_rig, lambda ctx: None)
    assert (len(runs_of(memory_rig, task)), leftover_rows(memory_rig)) == (2, {})
    assert f"read none, so {MANY} event(s)" in caplog.text
