"""What was stored plain still counts, also while plain and encrypting processes run together."""

import contextlib

import pytest
import sqlalchemy as sa

from celery_durable import (
    Batch,
    ConfigurationError,
    Debounce,
    IdempotencyConflictError,
    Limit,
    LimitExceededError,
    Unique,
    executions,
)
from celery_durable.backends import migrations, schema
from celery_durable.backends.db import vault
from celery_durable.backends.old_hashes import key_old_hashes
from celery_durable.backends.waits import dispatch
from celery_durable.core.filters.matcher import is_guessable
from celery_durable.core.keyring import key_id_of
from celery_durable.insight import limits
from tests.support.encryption import (
    OLD,
    Fleet,
    dump_of,
    id_of,
    on_each_database,
    with_and_without_a_pipeline,
)

PLAIN, SEALING = ("plain", OLD), (OLD,)


def define(rig):
    def wait(ctx, order, **options):
        ctx.emit(order)
        return ctx.wait_for_event("paid", "paid", filter={"order": order}, **options).payload

    def hold(ctx, user):
        with ctx.acquire("lock", Limit("account", concurrency=1).of(user)):
            ctx.step("enter", rig.effect, "entered")
            ctx.wait_for_event("done", "done")

    def late(ctx):
        ctx.step("slow", lambda: rig.effect("slow", rig.meanwhile()))
        return "kept"

    return {
        "wait": rig.task(wait, name="wait", labels=["order"]),
        "hold": rig.task(hold, name="hold"),
        "late": rig.task(late, name="late"),
        "unique": rig.task(lambda ctx, a: a, name="unique", merge=Unique(per="a")),
        "debounce": rig.task(lambda ctx, a, b: b, name="debounce", merge=Debounce("1h", per="a")),
        "batch": rig.task(lambda ctx, items: items, name="batch", merge=Batch(9, "1h", per="a")),
    }


either_first = pytest.mark.parametrize(
    "keys", [((), SEALING), (SEALING, PLAIN)], ids=["plain first", "encrypted first"]
)


@either_first
def test_waits_starts_labels_and_output_carry_over(fleet, keys):
    one, other = (fleet.process(*each) for each in keys)
    one.tasks.wait.apply_async((17,), task_id="a")
    one.drain()
    other.tasks.wait.apply_async((17,), task_id="a")
    with pytest.raises(IdempotencyConflictError):
        other.tasks.wait.apply_async((18,), task_id="a")
    assert [each.id for each in executions.list(labels={"order": 17}, app=other.app)] == ["a"]
    other.send("paid", {"order": 17})
    other.drain()
    assert other.get("a").result == {"order": 17}
    assert [each.value for each in executions.follow("a", app=other.app)] == [17]


@either_first
def test_a_lock_still_excludes(fleet, keys):
    one, other = (fleet.process(*each) for each in keys)
    holder = one.run(one.tasks.hold, "ann")
    other.run(other.tasks.hold, "ann")
    assert fleet.ran["entered"] == 1
    other.send("done", to=holder.id)
    other.drain()
    assert fleet.ran["entered"] == 2


@either_first
def test_an_open_slot_still_merges(fleet, keys):
    rigs = [fleet.process(*each) for each in keys]
    ids = [
        (it.unique.delay(1).id, it.debounce.delay(1, n).id, it.batch.delay({"a": 1, "n": n}).id)
        for n, it in enumerate(rig.tasks for rig in rigs)
    ]
    assert ids[0] == ids[1]
    fleet.advance(rigs[1], "2h")
    assert [rigs[1].get(each).result for each in ids[0]][1:] == [
        1,
        [{"a": 1, "n": 0}, {"a": 1, "n": 1}],
    ]


@on_each_database
def test_plain_hashes_can_be_keyed_in_the_middle_of_a_fan_out(fleet, monkeypatch):
    monkeypatch.setattr(dispatch, "BATCH_EXECUTIONS", 1)
    plain, sealing = fleet.process(*PLAIN), fleet.process(*SEALING)
    for rig, execution_id in ((plain, "a"), (sealing, "b"), (plain, "c"), (plain, "d")):
        rig.tasks.wait.apply_async((17,), task_id=execution_id)
        rig.drain()
    sealing.send("paid", {"order": 17})
    dispatch.dispatch_batch(sealing.store)
    assert sum(key_old_hashes(sealing.store)) == 3 + 2
    sealing.drain()
    assert [sealing.get(each).status for each in "abcd"] == ["completed"] * 4
    plain.tasks.wait.apply_async((17,), task_id="a")
    found = dump_of(sealing.store)
    assert {each[0] for each in found["durable_executions", "fingerprint"]} == {"k"}
    assert not any(map(is_guessable, found["durable_events", "fanned_bucket"]))
    assert sum(key_old_hashes(sealing.store)) == 0


@with_and_without_a_pipeline
def test_what_looks_into_values_sees_through_encryption(fleet):
    rig = fleet.process(*SEALING, durable_max_value_bytes=2000)
    payload = {"order": "seventeen", "note": "x" * 1950}
    rig.send("paid", payload)
    with pytest.raises(LimitExceededError):
        rig.send("paid", {**payload, "note": "x" * 2000})
    for each in (rig, fleet.process(*PLAIN)):
        assert each.run(each.tasks.wait, "seventeen", lookback="1h").get() == payload
    rig.run(rig.tasks.hold, 1.5)
    assert [gate.value for gate in limits.find(rig.store, "account", "1.5", 5)] == ["1.5"]
    assert limits.find(rig.store, "account", "2.5", 5) == []


@on_each_database
def test_only_an_encrypted_write_shuts_out_others_and_the_first_release(fleet, monkeypatch):
    plain, sealing = fleet.process(*PLAIN), fleet.process(*SEALING)
    plain.run(plain.tasks.wait, 1)
    executions.list(app=sealing.app)
    fleet.process().tasks.wait.delay(2)
    sealing.tasks.wait.delay(3)
    with pytest.raises(ConfigurationError, match=f"{id_of(OLD)}, but durable_encryption_keys"):
        fleet.process().tasks.wait.delay(4)
    plain.tasks.wait.delay(5)
    assert len(executions.list(app=plain.app)) == 4
    monkeypatch.setattr(migrations, "head", lambda: "0001")
    with pytest.raises(ConfigurationError, match="Upgrade it"):
        fleet.process()


@pytest.mark.parametrize("fleet", ["postgresql"], indirect=True)
def test_a_store_that_is_made_with_keys_never_holds_its_secret_plain(fleet):
    found = dump_of(fleet.process(*SEALING).store)
    assert key_id_of(*found["durable_store", "secret"]) == id_of(OLD)
    assert found["durable_store", "oldest_revision"] == ["0002"]


def test_a_keyless_dispatcher_that_was_running_loses_no_event(fleet, caplog):
    keyless, sealing = fleet.process(), fleet.process(*SEALING)
    waiting = sealing.run(sealing.tasks.wait, 17)
    keyless.send("paid", {"order": 17})  # It has yet to notice, and the wait's bucket is keyed.
    keyless.deliver(*keyless.take())
    assert "durable_encryption_keys is not set" in caplog.text
    with pytest.raises(ConfigurationError):
        keyless.send("paid", {"order": 18})
    fleet.advance(sealing, "2m")
    assert sealing.get(waiting).result == {"order": 17}


def test_a_keyless_sender_that_was_running_notices(fleet, monkeypatch):
    keyless, sealing = fleet.process(), fleet.process(*SEALING)
    sealing.tasks.wait.delay(1)
    monkeypatch.setattr(vault, "LOOK_EVERY_SECONDS", 0)
    with pytest.raises(ConfigurationError) as raised:
        keyless.tasks.wait.delay(2)
    assert raised.value.setting == "durable_encryption_keys"
    assert len(executions.list(app=keyless.app)) == 1


@pytest.mark.parametrize("keys", [(), PLAIN, SEALING], ids=["none", "plain", "key"])
def test_a_worker_reports_a_keyless_sender_that_has_yet_to_notice(fleet, keys, caplog):
    fleet.process()
    sender, worker = fleet.process(*keys), fleet.process(*SEALING)
    worker.store.vault.mark_encrypted()
    started = sender.tasks.wait.delay(1)
    worker.deliver(*sender.take())
    assert worker.get(started).status == "waiting"
    assert ("has no durable_encryption_keys" in caplog.text) == (not keys)


def test_a_keyless_pass_that_has_begun_records_its_step(fleet, monkeypatch, caplog):
    monkeypatch.setattr(vault, "LOOK_EVERY_SECONDS", 0)
    keyless, sealing = fleet.process(), fleet.process(*SEALING)
    keyless.meanwhile = sealing.store.vault.mark_encrypted
    started = keyless.tasks.late.delay()
    keyless.deliver(*keyless.take())
    assert (sealing.get(started).result, fleet.ran) == ("kept", {"slow": 1})
    assert "stores values without the store's key" in caplog.text


@pytest.mark.parametrize("kind", ["sqlite", "postgresql", "mysql"])
def test_a_migration_script_draws_its_secret_when_it_is_run(kind, new_database):
    url = sa.make_url(new_database(kind))
    script = migrations.as_sql(url, "0001")
    [drawing] = (each for each in script.split(";") if "SET secret" in each)
    with contextlib.closing(Fleet(url.render_as_string(False), define)) as fleet:
        store, drawn = fleet.process().store, set()
        for _ in range(2):
            with store.connections.borrow() as connection:
                connection.execute(schema.store.update().values(secret=None))
                connection.exec_driver_sql(drawing)
            drawn.update(dump_of(store)["durable_store", "secret"])
    assert [len(each) for each in drawn] == [64, 64]
