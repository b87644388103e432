import pydantic
import pytest

from celery_durable import ExecutionNotFoundError, define_event, executions, send_event
from celery_durable.backends import schema
from celery_durable.backends.retention import prune_in_batches, rounds
from celery_durable.core import events


def rows(rig):
    # Triggers come from the shared tasks of whichever test modules this process has imported.
    tables = set(schema.metadata.sorted_tables) - {schema.store, schema.triggers}
    with rig.store.connections.borrow() as connection:
        counts = {table.name: len(connection.execute(table.select()).all()) for table in tables}
    return {name.removeprefix("durable_"): count for name, count in counts.items() if count}


def prune(rig, **options):
    policy = rig.store.policy
    return list(prune_in_batches(rig.store, policy.retention, policy.event_retention, **options))


@pytest.fixture
def waiter(rig):
    @rig.task
    def waiter(ctx, nap=0):
        ctx.sleep("nap", nap)
        return ctx.wait_for_event("go", "go").payload

    return waiter


def test_the_sweeper_removes_what_is_past_its_retention_and_spares_live_runs(rig, waiter):
    ended = rig.run(waiter)
    send_event("go")
    rig.drain()
    live = rig.run(waiter)
    rig.skip("6d")
    prune(rig)
    assert rows(rig)["events"] == 1
    rig.skip("25d")
    rig.sweeper._prune_at = 0
    for _ in range(4):
        rig.sweeper.sweep()
    assert rows(rig) == {"executions": 1, "steps": 2, "subscriptions": 1}
    assert rig.get(live).status == "waiting"
    with pytest.raises(ExecutionNotFoundError):
        rig.get(ended)


def test_an_event_addressed_to_a_long_sleeper_is_still_delivered(rig, waiter):
    result = rig.run(waiter, "20d")
    send_event("go", "kept", to=result.id)
    send_event("go", "never started", to="nobody")
    rig.skip("10d")
    prune(rig)
    assert rows(rig)["events"] == 1
    rig.advance("10d")
    assert result.get() == "kept"


def test_an_undispatched_event_and_an_unreported_end_are_spared(rig, waiter):
    executions.cancel(rig.run(waiter))
    send_event.delay("go")
    rig.skip("60d")
    prune(rig)
    assert (rows(rig)["executions"], rows(rig)["events"]) == (1, 1)


def test_events_are_kept_while_a_waiter_may_still_refuse_an_earlier_one(rig, monkeypatch):
    monkeypatch.setattr(events, "_definitions", {})
    number = define_event("number", pydantic.StrictInt)
    events._definitions.clear()

    @rig.task
    def slow(ctx):
        wait = ctx.subscribe("number", number)
        ctx.sleep("nap", "20d")
        return wait.wait().payload

    result = rig.run(slow)
    send_event("number", "many")
    send_event("number", 2)
    rig.skip("10d")
    prune(rig)
    rig.advance("10d")
    assert result.get() == 2
    prune(rig)
    assert "events" not in rows(rig)


def test_pruning_goes_in_batches_and_a_dry_run_only_counts(rig, waiter, monkeypatch):
    monkeypatch.setattr(rounds, "_BATCH_ROWS", 4)
    for _ in range(5):
        rig.run(waiter)
        send_event("go")
    rig.drain()
    rig.skip("31d")
    expected = [(2, 0), (2, 0), (1, 0), (0, 4), (0, 1)]
    assert prune(rig, dry_run=True) == expected
    assert prune(rig) == expected
    assert rows(rig) == {}


def test_no_retention_keeps_everything(rig, waiter):
    rig.app.conf.update(durable_retention=None, durable_event_retention=None)
    rig.run(waiter)
    send_event("go")
    rig.drain()
    before = rows(rig)
    rig.skip("9000d")
    assert (prune(rig), rows(rig)) == ([], before)
