import pytest

from celery_durable import UsageError, send_event
from celery_durable.core.states import Status
from celery_durable.insight.overview import children, stats
from tests.support.events import recent_events


@pytest.fixture
def waiter(rig):
    @rig.task
    def waiter(ctx, name="go"):
        ctx.wait_for_event("go", name, timeout="1h")

    return waiter


def test_every_status_is_counted_up_to_the_cap(rig, waiter):
    for name in "aaab":
        rig.run(waiter, name)
    send_event("b", app=rig.app)
    rig.drain()
    zeros = dict.fromkeys(Status, 0)
    for cap, waiting in [(None, 3), (3, 3), (2, 2)]:
        found = stats(rig.store, cap=cap)
        assert found.counts == {**zeros, "waiting": waiting, "completed": 1}
    assert (found.timer_lag, found.dispatch_lag, found.pending_events) == (0, 0, 0)


def test_lags_grow_until_the_work_is_done(rig, waiter):
    rig.run(waiter)
    rig.skip("2h")
    rig.sweeper.sweep()  # A hint that nobody takes is no progress.
    send_event.delay("other", app=rig.app)
    rig.skip("10s")
    found = stats(rig.store)
    assert 3610 <= found.timer_lag < 7200
    assert 10 <= found.dispatch_lag < 3600
    assert found.pending_events == 1
    rig.drain()
    found = stats(rig.store)
    assert (found.timer_lag, found.dispatch_lag, found.pending_events) == (0, 0, 0)


def test_events_are_listed_with_what_became_of_them(rig, waiter):
    other = rig.run(waiter, "other")
    many = sorted(rig.run(waiter).id for _ in range(12))
    send_event("go", {"n": 1}, app=rig.app)
    send_event("large", "x" * 40_000, app=rig.app)
    send_event("note", to=other.id, app=rig.app)
    send_event("note", to="nobody", app=rig.app)
    send_event("other", app=rig.app)
    send_event.delay("slow", app=rig.app)
    slow, one, lost, kept, large, fanned = listed = recent_events(rig.store)
    assert [event.status for event in listed] == [
        *("pending", "delivered", "unknown_execution", "buffered", "unmatched", "delivered")
    ]
    assert (one.matched, one.matches) == (1, [(other.id, "go")])
    assert (fanned.matched, fanned.matches) == (12, [(each, "go") for each in many[:10]])
    assert (fanned.payload, fanned.payload_size) == ({"n": 1}, None)
    assert (large.payload, large.payload_size) == (None, 40_002)
    assert recent_events(rig.store, to=other.id) == [kept]
    assert recent_events(rig.store, name="note", limit=1) == [lost]
    assert recent_events(rig.store, name="note", before=lost.seq) == [kept]
    assert recent_events(rig.store, limit=2, before=slow.seq) == [one, lost]


def test_children_are_listed_but_their_ends_are_no_events(rig):
    @rig.task
    def child(ctx):
        return 1

    @rig.task
    def parent(ctx):
        ctx.wait_all("all", [ctx.start(key, child.s().set(task_id=key)) for key in "cba"])

    result = rig.run(parent)
    found = children(rig.store, result.id, 2)
    assert [(each.id, each.result) for each in found] == [("c", 1), ("b", 1)]
    assert recent_events(rig.store) == recent_events(rig.store, to=result.id) == []


@pytest.mark.parametrize("options", [{"limit": -1}, {"limit": 10**6}, {"name": "a\0"}, {"to": ""}])
def test_a_bad_listing_is_refused(memory_rig, options):
    with pytest.raises(UsageError):
        recent_events(memory_rig.store, **options)
