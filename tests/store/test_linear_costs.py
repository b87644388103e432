"""Ten times the events, items or waiters cost about ten times as much, however they are queued."""

import contextlib
import os
import random

import pytest

from celery_durable import send_event
from celery_durable.backends.events import log
from celery_durable.backends.executions import backlogs
from celery_durable.backends.waits import dispatch, inbox, open_waits, scans
from tests.support import driver
from tests.support.costs import Meter, store_events
from tests.support.marks import on_sqlite
from tests.support.rig import RiggedHarness
from tests.support.statements import statements

#: With `COST_N=1000` and `-s`, it prints the costs at full size.
N = int(os.environ.get("COST_N", "10"))


@pytest.fixture
def rig(database_url, monkeypatch):
    if N < 100:  # So that a small job is already a long one.
        monkeypatch.setattr(inbox, "LONG", 3)
        monkeypatch.setattr(backlogs, "LONG", 3)
        monkeypatch.setattr(open_waits, "CROWD", 2)
        monkeypatch.setattr(scans, "_MOST_UNDISPATCHED", 3)
    with contextlib.closing(RiggedHarness(database_url)) as rig:
        rig.store.open()
        yield rig


def assert_linear(rig, prepare, n=N):
    """`prepare(n)` gives the job to measure."""
    meter = Meter(rig.store)
    prepare(n)()  # A statement's first use takes another path.
    small, large = (meter.cost(prepare(size)) for size in (n, 10 * n))
    print(small, large, [round(b / max(a, 1), 1) for a, b in zip(small, large, strict=True)])  # noqa: T201
    assert large.statements <= 12 * small.statements
    assert large.rows <= 12 * small.rows
    # In tables this small, a server's plans and the depth of its indexes change with their size.
    most = 20 if rig.store.dialect.name != "sqlite" and N < 100 else 12
    assert large.reads <= most * small.reads


def draining(rig, task, payloads, expected, *args, status=None):
    result = task.delay(*args)
    store_events(rig.store, "item", payloads, to=result.id, status=status)

    def job():
        rig.drain()
        assert result.get() == expected

    return job


def test_a_stream_drains_its_backlog_across_generations(rig):
    @rig.task
    def meter(ctx, last=-1):
        readings = ctx.listen("readings", "item", addressed_only=True)
        while ctx.history_size < 20:
            if (amount := readings.next().payload) is None:
                return last
            assert amount == last + 1
            last = amount
        return ctx.continue_as_new(last)

    assert_linear(rig, lambda n: draining(rig, meter, [*range(n), None], n - 1), 2 * N)


@pytest.mark.parametrize("status", ["buffered", "pending"])
def test_a_loop_of_waits_drains_a_full_inbox(rig, status):
    @rig.task
    def loop(ctx, n):
        return [ctx.wait_for_event(f"item-{i}", "item").payload for i in range(n)]

    assert_linear(rig, lambda n: draining(rig, loop, range(n), [*range(n)], n, status=status))


def test_a_loop_of_waits_picks_from_a_full_inbox_in_any_order(rig):
    @rig.task
    def loop(ctx, n, first=0):
        for i in range(first, min(first + 7, n)):
            event = ctx.wait_for_event(f"item-{i}", "item", filter={"n": i}, addressed_only=True)
            assert event.payload == {"n": i}
        return n if first + 7 >= n else ctx.continue_as_new(n, first + 7)

    def prepare(n):
        shuffled = random.Random(1).sample(range(n), n)
        return draining(rig, loop, [{"n": i} for i in shuffled], n, n)

    assert_linear(rig, prepare)


def test_a_loop_of_waits_passes_once_over_the_events_that_it_does_not_want(rig):
    @rig.task
    def loop(ctx, n):
        wanted = {"n": {"$gte": n}}
        return [ctx.wait_for_event(f"{i}", "item", filter=wanted).payload["n"] for i in range(n)]

    def prepare(n):
        return draining(rig, loop, [{"n": i} for i in range(2 * n)], [*range(n, 2 * n)], n)

    assert_linear(rig, prepare)


@pytest.mark.parametrize("addressed", [False, True])
def test_events_settle_the_many_waits_of_one_execution_one_by_one(rig, addressed):
    @rig.task
    def gather(ctx, n):
        options = {"event": "item", "addressed_only": addressed}
        waits = [ctx.subscribe(f"{i}", filter={"n": i}, **options) for i in range(n)]
        return [event.payload["n"] for event in ctx.wait_all("all", waits)]

    def prepare(n):
        result = rig.run(gather, n)

        def job():
            for i in reversed(range(n)):
                assert not rig.queue
                send_event("item", {"n": i}, to=result.id if addressed else None)
            rig.drain()
            assert result.get() == [*range(n)]

        return job

    assert_linear(rig, prepare)


def test_a_batch_of_events_wakes_as_many_executions(rig):
    def prepare(n):
        name = driver.unique("paid")
        runs = [driver.parked(rig.store, name, filter={"n": i}) for i in range(n)]
        store_events(rig.store, name, ({"n": i} for i in range(n)), status="pending")

        def job():
            dispatch.dispatch_batch(rig.store)
            assert driver.status(rig.store, runs[-1]) == "pending"

        return job

    assert_linear(rig, prepare)


def test_children_end_one_by_one(rig):
    child = rig.task(lambda ctx, n: n)

    @rig.task
    def parent(ctx, n):
        return ctx.wait_all("all", [ctx.start(f"{i}", child.s(i)) for i in range(n)])

    def job(n):
        assert rig.run(parent, n).get() == [*range(n)]

    assert_linear(rig, lambda n: lambda: job(n))


@on_sqlite
def test_a_loop_of_wait_any_does_not_read_settled_handles_again(rig):
    @rig.task
    def in_turn(ctx, n):
        waits = [ctx.subscribe(f"{i}", "item", filter={"n": i}) for i in range(n)]
        for i in range(n):
            waits.remove(first := ctx.wait_any(f"any-{i}", waits))
            assert first.wait().payload == {"n": n - 1 - i}

    def prepare(n):
        return draining(rig, in_turn, [{"n": i} for i in reversed(range(n))], None, n)

    assert_linear(rig, prepare, 15)


def test_a_busy_stream_does_not_wake_a_group_that_lacks_another_member(rig):
    @rig.task
    def both(ctx):
        members = [ctx.listen("items", "item"), ctx.subscribe("done", "done")]
        return [event.payload for event in ctx.wait_all("both", members)]

    result = rig.run(both)
    for number in range(3):
        send_event("item", number)
        assert not rig.queue
    send_event("done", "yes")
    rig.drain()
    assert result.get() == [0, "yes"]


def test_a_long_outbox_is_numbered_in_short_transactions(rig, monkeypatch):
    def prepare(n):
        queued = [driver.envelope() for _ in range(n)]
        for each in queued:
            log.queue_event(rig.store, each)
        return lambda: log.number_queued_event(rig.store, queued[-1]).seq

    assert_linear(rig, prepare, N // 2)
    monkeypatch.setattr(log, "_PAGE", 2)
    monkeypatch.setattr(log, "_COMMITTED", log._COMMITTED.limit(2))
    job = prepare(5)
    with statements() as seen:
        job()
    assert seen.count("COMMIT") == 3


@on_sqlite
def test_an_undo_of_an_earlier_try_is_found_behind_a_backlog(rig):
    @rig.task(bind=True)
    def task(self, ctx, first=True):
        items = ctx.listen("items", "item")
        if first:
            ctx.continue_as_new(False)
        if self.request.retries:
            raise ValueError
        total = sum(items.next().payload for _ in range(30))
        ctx.options(undo=rig.effect).step("book", int, total)
        raise ctx.retry(countdown=0)

    result = task.delay()
    store_events(rig.store, "item", range(80), to=result.id)
    rig.drain()
    assert (rig.get(result).status, rig.ran) == ("failed", {sum(range(30)): 1})


@on_sqlite
@pytest.mark.parametrize("carried", [2, 80])
def test_a_stream_with_another_filter_reads_nothing_that_was_carried(rig, carried):
    @rig.task
    def task(ctx, kind):
        items = ctx.listen("items", "item", filter={"kind": kind})
        return ctx.continue_as_new("new") if kind == "old" else items.next().payload

    result = task.delay("old")
    store_events(rig.store, "item", [{"kind": "old"}] * carried, to=result.id)
    rig.drain()
    send_event("item", {"kind": "new"})
    rig.drain()
    assert result.get() == {"kind": "new"}
