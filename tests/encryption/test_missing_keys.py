"""A key that is missing, or a value that is damaged, stops work by name and loses nothing."""

import contextlib
import json
from types import SimpleNamespace

import pytest
import sqlalchemy as sa
from celery import exceptions
from click.testing import CliRunner

from celery_durable import Batch, ConfigurationError, DurableError, Limit, Unique, executions, using
from celery_durable.backends import schema
from celery_durable.backends.reads.executions import CLIPPED, get_execution
from celery_durable.cli import durable
from celery_durable.core import large_values
from celery_durable.core.keyring import PREFIX, key_id_of
from celery_durable.runtime.compat.requests import Requeue
from tests.support.encryption import (
    NEW,
    OLD,
    damaged,
    dump_of,
    id_of,
    on_each_database,
    rewrite,
    under_the_new_key,
    with_and_without_a_pipeline,
)
from tests.support.rig import RiggedHarness, plain_message

E, S, V = schema.executions.c, schema.steps.c, schema.events.c
NAMED = f"{id_of(NEW)}, but durable_encryption_keys"


def define(rig):
    def order(ctx, number):
        refund = ctx.options(undo=lambda charge: rig.effect("refund"))
        charge = refund.step("charge", lambda: rig.effect("charge", rig.meanwhile() or "ch_1"))
        paid = ctx.wait_for_event("paid", "paid", filter={"order": number}, timeout="1h")
        return [charge, paid.payload["order"]]

    def cart(ctx, user):
        return ctx.wait_for_event("item", "add", timeout="1h").payload

    rig.meanwhile = lambda: None
    one_at_a_time = Limit("exports", concurrency=1, per="user")
    return {
        "order": rig.task(order, name="order"),
        "cart": rig.task(cart, name="cart", merge=Unique(per="user")),
        "batch": rig.task(lambda ctx, items: items, name="batch", merge=Batch(9, "1m")),
        "export": rig.task(lambda ctx, user: user, name="export", limit=one_at_a_time),
    }


@pytest.fixture
def old(fleet):
    """It has the store's key, but not the one that `new` writes with."""
    return fleet.process(OLD)


@pytest.fixture
def new(fleet, old):
    return fleet.process(NEW, OLD)


def run(rig, *args, code=0):
    done = CliRunner().invoke(durable, args, obj=SimpleNamespace(app=rig.app))
    assert done.exit_code == code, done.output
    return " ".join(done.output.split())


def hand_over(sender, receiver):
    receiver.queue.extend(sender.take())
    receiver.drain()


@pytest.mark.parametrize("keys", [(), (OLD,)], ids=["none", "wrong"])
def test_a_process_without_the_stores_key_changes_nothing(fleet, keys, caplog):
    right = fleet.process(NEW)
    waiting = right.run(right.tasks.order, 1)
    right.tasks.order.delay(2)
    right.send("paid", {"order": 1})
    before, wrong = dump_of(right.store), fleet.process(*keys)
    for message in right.take():
        wrong.deliver(message)
    assert isinstance(wrong.deliver(plain_message("order", 3)).retval.exception.exc, Requeue)
    wrong.skip("1m")
    wrong.sweeper._sweep_in_lanes()
    for lane in wrong.sweeper._lanes.values():
        lane.close()
    assert NAMED in next(iter(wrong.sweeper.troubles.current.values())).cause
    for call in (
        lambda: wrong.tasks.order.delay(4),
        lambda: wrong.tasks.cart.delay(4),
        lambda: wrong.send("paid", {"order": 2}),
        lambda: executions.cancel(waiting.id, app=wrong.app),
        lambda: executions.get(waiting.id, app=wrong.app),
    ):
        with pytest.raises(ConfigurationError, match=NAMED):
            call()
    assert dump_of(right.store) == before
    assert NAMED in caplog.text
    assert NEW not in caplog.text
    assert OLD not in caplog.text
    fleet.advance(right, "2m")
    assert (right.get(waiting).result, fleet.ran) == (["ch_1", 1], {"charge": 2})


def test_people_without_the_key_are_shown_what_there_is(fleet):
    right = fleet.process(NEW)
    waiting, merged = right.run(right.tasks.order, 1), right.run(right.tasks.cart, 1)
    right.send("other", "private")
    gathering, _ = right.tasks.batch.delay(1), right.tasks.batch.delay(2)
    wrong = fleet.process(task_always_eager=True)
    assert waiting.id in (listed := run(wrong, "list"))
    assert merged.id in listed
    assert gathering.id in listed
    assert f"lacks the key {id_of(NEW)}" in run(wrong, "events")
    assert "is waiting" in (explained := run(wrong, "explain", waiting.id))
    assert NAMED in explained
    assert NAMED in run(wrong, "show", waiting.id, code=1)
    checked = run(wrong, "check", code=1)
    assert checked.count(f"keys failed The store at {wrong.store.shown_url} is") == 1
    assert "The check failed for: keys." in checked
    shown = json.loads(get_execution(wrong.store, waiting.id, CLIPPED).arguments)
    assert id_of(NEW) in shown["args"][0]


@on_each_database
def test_an_execution_that_cannot_be_opened_is_left_for_another_worker(fleet, old, new, caplog):
    theirs, ours = new.tasks.order.delay(1), old.tasks.order.delay(2)
    [hint], before = new.take(), get_execution(new.store, theirs.id)
    for _ in range(old.store.policy.max_recoveries + 1):
        old.deliver(hint)
        fleet.advance(old, "2m")
    after = get_execution(new.store, theirs.id)
    assert (after.status, after.passes, after.recoveries) == ("pending", 0, 0)
    assert (after.arguments, old.get(ours).status) == (before.arguments, "waiting")
    assert f"{theirs.id!r} stays as it is" in caplog.text
    assert NAMED in caplog.text
    fleet.advance(new, "5m")
    assert (new.get(theirs).status, fleet.ran) == ("waiting", {"charge": 2})


@with_and_without_a_pipeline
@pytest.mark.parametrize("is_large", [False, True], ids=["in the history", "read later"])
def test_a_step_that_cannot_be_opened_is_not_run_again_or_undone(
    fleet, old, new, is_large, monkeypatch
):
    if is_large:
        monkeypatch.setattr(large_values, "BUDGET", 1)
        monkeypatch.setattr(large_values, "TINY", 1)
    started = old.run(old.tasks.order, 1)
    rewrite(old.store, S.result, under_the_new_key, S.key == "charge")
    old.send("paid", {"order": 1})
    for _ in range(old.store.policy.max_recoveries + 1):
        fleet.advance(old, "2m")
    [finding] = executions.explain(started.id, app=old.app).findings
    assert (finding.kind, NAMED in finding.message) == ("unreadable", True)
    fleet.advance(new, "2m")
    assert (new.get(started).result, fleet.ran) == (["ch_1", 1], {"charge": 1})


@with_and_without_a_pipeline
def test_no_wait_times_out_past_an_event_that_cannot_be_opened(fleet, old, new, caplog):
    waiting, bystander = old.run(old.tasks.order, 1), old.run(old.tasks.cart, "ann")
    new.send("paid", {"order": 1})
    old.send("add", "hat", to=bystander.id)
    hand_over(new, old)
    assert old.get(bystander).result == "hat"
    for _ in range(3):
        fleet.advance(old, "2h")
    assert NAMED in caplog.text
    fleet.advance(new, "5m")
    assert (new.get(waiting).result, fleet.ran) == (["ch_1", 1], {"charge": 1})


def test_nor_past_one_whose_sender_died_after_its_commit(fleet, old, new, monkeypatch):
    waiting = old.run(old.tasks.cart, "ann")
    monkeypatch.setattr(new.store, "_on_commit", lambda outer, callback: None)
    engine = sa.create_engine(fleet.url, poolclass=sa.NullPool)
    with engine.begin() as connection, using(connection, app=new.app):
        new.send("add", "hat", to=new.tasks.cart.s("ann"))
    fleet.advance(old, "2h")
    assert dump_of(old.store)["durable_outbox", "seq"] == []
    fleet.advance(new, "5m")
    assert new.get(waiting).result == "hat"


@with_and_without_a_pipeline
def test_a_filter_that_cannot_be_opened_holds_up_only_its_own_wait(fleet, old, new):
    theirs, ours = new.run(new.tasks.order, 1), old.run(old.tasks.order, 1)
    old.send("paid", {"order": 1})
    fleet.advance(old, "2m")
    assert (old.get(ours).status, new.get(theirs).status) == ("completed", "waiting")
    fleet.advance(new, "2m")
    assert new.get(theirs).result == ["ch_1", 1]


def test_a_start_that_cannot_be_opened_does_not_block_its_limit(fleet, old, new, monkeypatch):
    with monkeypatch.context() as died:
        died.setattr(new.store, "follow_up", lambda *args, **kwargs: None)
        theirs = new.tasks.export.delay("ann")
    fleet.advance(old, "2m")
    assert old.get(old.run(old.tasks.export, "ann")).result == "ann"
    fleet.advance(new, "5m")
    assert new.get(theirs).result == "ann"


def test_a_batch_with_an_item_that_cannot_be_opened_counts_no_death(fleet, old, new):
    started, _ = old.tasks.batch.delay("first"), new.tasks.batch.delay("second")
    for _ in range(old.store.policy.max_recoveries + 2):
        fleet.advance(old, "2m")
    assert get_execution(new.store, started.id).recoveries == 0
    fleet.advance(new, "5m")
    assert new.get(started).result == ["first", "second"]


def test_a_cancel_under_a_new_key_does_not_lose_the_step_in_flight(fleet, old, new):
    started = old.tasks.order.delay(1)
    old.meanwhile = lambda: not executions.cancel(started.id, "fraud", app=new.app)
    old.drain()
    assert fleet.ran == {"charge": 1, "refund": 1}
    assert new.get(started).status == "cancelled"
    assert "fraud" in new.get(started).error.message


@pytest.mark.parametrize("change", [damaged, lambda text: text[:30], lambda text: text[:8]])
def test_a_damaged_step_stops_its_execution_until_it_is_restored(fleet, old, change):
    started = old.run(old.tasks.order, 1)
    [whole] = dump_of(old.store)["durable_steps", "result"]
    rewrite(old.store, S.result, change, S.key == "charge")
    old.send("paid", {"order": 1})
    old.drain()
    row = get_execution(old.store, started.id)
    assert (row.status, "has been changed" in row.error) == ("failed", True)
    with pytest.raises(DurableError, match="has been changed"):
        _ = old.get(started).steps
    rewrite(old.store, S.result, lambda _: whole, S.key == "charge")
    executions.retry(started.id, app=old.app)
    old.drain()
    assert (old.get(started).result, fleet.ran) == (["ch_1", 1], {"charge": 1})


def test_a_damaged_event_is_rejected_and_later_ones_go_on(fleet, old):
    started = old.run(old.tasks.order, 1)
    old.send("paid", {"order": 1}, event_id="damaged")
    rewrite(old.store, V.payload, damaged, V.event_id == "damaged")
    old.send("paid", {"order": 1}, event_id="whole")
    old.drain()
    assert old.step(started, "paid").event_id == "whole"
    assert dump_of(old.store)["durable_events", "status"] == ["rejected", "dispatched"]


def test_damaged_arguments_never_reach_the_task(fleet, old):
    started = old.tasks.order.delay(1)
    rewrite(old.store, E.arguments, damaged)
    fleet.advance(old, "2m")
    assert "has been changed" in str(executions.explain(started.id, app=old.app))
    assert executions.cancel(started.id, app=old.app)
    assert fleet.ran == {}


@pytest.mark.parametrize("task", ["order", "cart", "batch", "export"])
def test_an_execution_whose_key_is_lost_can_be_cancelled_and_erased(old, new, task, monkeypatch):
    monkeypatch.setattr("celery_durable.runtime.client.erasing.PATIENCE_SECONDS", 0)
    started = {getattr(new.tasks, task).delay(1).id for _ in range(2)}
    for each in started:
        assert executions.cancel(each, app=old.app)
        executions.delete(each, app=old.app)
    assert f"{PREFIX}{id_of(NEW)}" not in repr(dump_of(old.store))
    assert old.run(getattr(old.tasks, task), 1).id not in started


def test_a_cancelled_batch_that_could_not_be_opened_keeps_its_items(fleet, old, new):
    started, _ = old.tasks.batch.delay("first"), new.tasks.batch.delay("second")
    executions.cancel(started.id, app=old.app)
    fleet.advance(new, "5m")
    executions.retry(started.id, app=new.app)
    fleet.advance(new, "5m")
    assert new.get(started).result == ["first", "second"]


@with_and_without_a_pipeline
def test_a_sender_that_dropped_the_old_key_too_soon_works_after_rekey(fleet, new):
    early = fleet.process(NEW)
    with pytest.raises(ConfigurationError, match=id_of(OLD)):
        early.tasks.order.delay(1)
    new.app.conf.worker_enable_remote_control = False
    run(new, "rekey")
    assert early.get(early.run(early.tasks.order, 1)).status == "waiting"


@pytest.mark.parametrize("keys", [None, [NEW]], ids=["none", "wrong"])
def test_the_harness_stops_by_name_and_goes_on_with_the_key(keys):
    with contextlib.closing(RiggedHarness("memory://", durable_encryption_keys=[OLD])) as rig:
        started = rig.task(lambda ctx: "done").delay()
        rig.app.conf.durable_encryption_keys = keys
        with pytest.raises(ConfigurationError, match="durable_encryption_keys"):
            rig.drain()
        rig.app.conf.durable_encryption_keys = [OLD]
        rig.drain()
        assert rig.get(started).result == "done"


def test_a_key_that_is_added_to_the_list_in_place_is_used(old):
    old.app.conf.durable_encryption_keys.insert(0, NEW)
    old.tasks.order.delay(1)
    assert key_id_of(*dump_of(old.store)["durable_executions", "arguments"]) == id_of(NEW)


def test_a_wait_for_a_result_that_cannot_be_opened_names_the_key(fleet, new, caplog):
    started = new.run(new.tasks.order, 1)
    waiter = fleet.process(OLD)
    result = waiter.tasks.order.AsyncResult(started.id)
    with pytest.raises(exceptions.TimeoutError, match=NAMED):
        result.get(timeout=0.01)
    assert NAMED in caplog.text


def test_explain_suspects_the_keys_of_workers_that_take_nothing(old):
    started = old.tasks.order.delay(1)
    old.skip("10s")
    [finding] = executions.explain(started.id, app=old.app).findings
    assert "durable_encryption_keys" in finding.advice
