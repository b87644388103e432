"""`executions.delete_event` erases a broadcast, and names all who still have a copy."""

import contextlib

import pytest

from celery_durable import Batch, EventNotFoundError, UsageError, executions, send_event
from celery_durable.backends.waits.dispatch import dispatch_batch
from celery_durable.insight.events import find_events
from tests.support.races import interleavings, reply_lost
from tests.support.remains import everything, on_servers, places_of, start

ZOE = "zoe@example.com"


@pytest.fixture
def waits(rig):
    return rig.task(lambda ctx: ctx.wait_for_event("go", "signup").payload)


@pytest.mark.parametrize("is_dispatched", [True, False])
def test_erasing_all_that_it_names_leaves_nothing(rig, waits, is_dispatched):
    @rig.task
    def forgets(ctx, is_first):
        if is_first:
            ctx.wait_for_event("go", "signup")
            ctx.continue_as_new(False)

    streams = rig.task(lambda ctx: ctx.listen("all", "signup").next().payload)
    triggered = rig.task(lambda ctx, who: who, on="signup")
    batched = rig.task(lambda ctx, many: many, on="signup", merge=Batch(5, "1m"))
    start(rig, waits, "waits")
    start(rig, streams, "streams")
    start(rig, forgets, "forgets", True)
    send_event.apply_async(("signup", ZOE), {"event_id": 17}, task_id="receipt")
    if is_dispatched:
        rig.drain()
    else:
        rig.take()

    holders = executions.delete_event("signup", 17)
    rig.advance("2m")
    started = {each.id for task in (triggered, batched) for each in executions.list(task=task)}
    assert set(holders) == {"waits", "streams", *started} | (
        set() if is_dispatched else {"forgets"}
    )
    assert (rig.get("waits").result, len(started)) == (ZOE, 2)
    for holder in holders:
        executions.delete(holder)
    assert places_of(rig, ZOE, "receipt") == set()


def test_an_unknown_or_addressed_event_is_a_clear_error(memory_rig):
    send_event("signup", ZOE, to="someone", event_id="1")
    with pytest.raises(EventNotFoundError, match=r"no broadcast 'signup' with the id '1'.*to="):
        executions.delete_event("signup", "1")
    assert places_of(memory_rig, ZOE) == {"durable_events"}


@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
def test_a_lost_reply_does_not_lose_the_holders(rig, waits):
    for commit in range(1, 5):
        start(rig, waits, f"waits-{commit}")
        send_event("signup", ZOE, event_id="1")
        with reply_lost(rig.store, commit):
            assert executions.delete_event("signup", "1") == [f"waits-{commit}"]


@on_servers
def test_one_that_is_held_for_a_locked_execution_is_not_lost(rig, waits, locking):
    start(rig, waits, "locked")
    rig.store.wary_until["executions"] = float("inf")  # It has met that lock before.
    with locking("locked"):
        send_event.delay("signup", ZOE, event_id="1")
        dispatch_batch(rig.store)
        with pytest.raises(UsageError, match="still on its way"):
            executions.delete_event("signup", "1")
    assert executions.delete_event("signup", "1") == ["locked"]
    assert "durable_holds" not in everything(rig)


@on_servers
def test_a_lookback_in_a_race_gets_the_whole_event_and_is_named_or_gets_none(rig):
    task = rig.task(lambda ctx, name: ctx.wait_for_event("go", name, lookback="1h").payload)
    seen = set()

    def erase(name):
        with contextlib.suppress(UsageError):  # The stopped pass keeps it locked.
            return executions.delete_event(name, "1", app=rig.app)

    rig.drain()
    for number, run in enumerate(interleavings(rig.store, stride=3)):
        send_event(name := f"signup-{number}", ZOE, event_id="1")
        result = task.delay(name)
        [hint] = rig.take()
        _, holders = run(lambda hint=hint: rig.deliver(hint), lambda name=name: erase(name))
        holders = erase(name) if holders is None else holders
        found = rig.get(result)
        seen.add(outcome := (found.status, found.result, holders == [result.id]))
        assert outcome in {("completed", ZOE, True), ("waiting", None, False)}
    assert len(seen) == 2


def test_a_broadcast_stays_delivered_when_those_whom_it_reached_are_erased(rig, waits):
    for name in ("zoe-1", "zoe-2"):
        start(rig, waits, name)
    send_event("signup", event_id=17)
    rig.drain()
    for name in ("zoe-1", "zoe-2"):
        executions.delete(name)
    [event] = find_events(rig.store, outcome="delivered").events
    assert (event.matched, len(event.pruned)) == (2, 2)
    assert not places_of(rig, "zoe-")
    assert executions.delete_event("signup", 17) == []
