"""`ctx.label`."""

import asyncio
import contextlib
from unittest import mock

import pytest

from celery_durable import RetryPolicy, send_event
from celery_durable.backends import schema
from celery_durable.backends.db.outer_transactions import OuterConnection
from tests.support.searches import ids
from tests.support.statements import statements


def label_writes(seen):
    return [sql for sql in seen if "durable_labels" in sql and not sql.startswith("SELECT")]


def wake(rig, event, payload=None):
    with statements() as seen:
        send_event.delay(event, payload)
        rig.drain()
    return label_writes(seen)


def test_replay_sets_no_label_back_and_writes_nothing(rig):
    @rig.task
    def job(ctx):
        ctx.label(stage="new", self=1, sku=["a", "b"])
        ctx.step("charge", lambda: ctx.label(stage="charged", payment="pay_1"))
        ctx.wait_for_event("one", "one")
        ctx.label(self=1)
        ctx.wait_for_event("two", "two")
        ctx.label(stage="shipped")

    started = rig.run(job)
    labels = {"stage": "charged", "self": 1, "sku": ["a", "b"], "payment": "pay_1"}
    assert (wake(rig, "one"), rig.get(started).labels) == ([], labels)
    assert wake(rig, "two")
    assert rig.get(started).labels == {**labels, "stage": "shipped"}
    assert ids(rig, labels={"stage": "charged"}) == []
    assert ids(rig, labels={"sku": "b"}) == ids(rig, text="PAY_") == [started.id]


def test_a_stream_writes_only_for_its_new_turn(memory_rig):
    @memory_rig.task
    def job(ctx):
        stream = ctx.listen("ticks", "tick")
        while True:
            ctx.label(last=stream.next().payload)

    started = memory_rig.run(job)
    assert [len(wake(memory_rig, "tick", n)) for n in range(4)] == [2] * 4
    assert memory_rig.get(started).labels == {"last": 3}


def test_it_can_be_added_to_live_code(memory_rig):
    rig, deployed = memory_rig, []

    @rig.task
    def job(ctx):
        for stage in ("one", "two", "three"):
            if deployed and stage != "three":
                ctx.label(stage=stage)
            ctx.wait_for_event(stage, stage)

    started = rig.run(job)
    wake(rig, "one")
    deployed.append(True)
    wake(rig, "two")
    assert (rig.get(started).status, rig.get(started).labels) == ("waiting", {"stage": "two"})


def test_branches_and_async_steps_label(memory_rig):
    rig = memory_rig

    @rig.task
    async def job(ctx):
        async def ask(who):
            ctx.label(**{who: "asked"})
            ctx.label(**{who: (await ctx.wait_for_event(who, who)).payload})

        async def note():
            ctx.label(noted=True)

        await asyncio.gather(ask("legal"), ask("finance"), ctx.step("note", note))

    started = rig.run(job)
    wake(rig, "finance", "yes")
    assert rig.get(started).labels == {"legal": "asked", "finance": "yes", "noted": True}
    assert len(wake(rig, "legal", "no")) == 2
    assert rig.get(started).labels == {"legal": "no", "finance": "yes", "noted": True}


def test_an_undos_label_outlasts_the_replays_for_later_undos(memory_rig):
    rig = memory_rig

    @rig.task
    def job(ctx):
        ctx.options(undo=lambda _: 1 / 0, retry=RetryPolicy(attempts=2)).step("hold", int)
        ctx.options(undo=lambda _: ctx.label(stage="refunded")).step("charge", int)
        ctx.label(stage="paid")
        raise ValueError

    started = rig.run(job)
    rig.advance("1h")
    assert (rig.get(started).status, rig.get(started).labels) == ("failed", {"stage": "refunded"})


def test_a_transactional_steps_label_goes_with_its_commit(rig):
    @rig.task
    def job(ctx):
        def write(connection, name):
            ctx.label(stage="busy", **{name: 1})
            if name == "rolled_back":
                raise ValueError
            ctx.label(stage="open")

        ctx.label(stage="open", kept=0)
        ctx.transaction("first", write, "kept")
        with contextlib.suppress(ValueError):
            ctx.transaction("second", write, "rolled_back")

    with mock.patch.object(OuterConnection, "committed"):  # As if it died just after the commit.
        assert rig.get(rig.run(job)).labels == {"stage": "open", "kept": 1}


def test_a_pass_that_has_lost_its_claim_labels_nothing(rig):
    @rig.task
    def job(ctx):
        ctx.label(before=1)
        rig.store.work(lambda tx: tx.run(schema.executions.update().values(claim=1)))
        ctx.label(before=2, after=1)

    assert rig.get(rig.run(job)).labels == {"before": 1}


@pytest.mark.parametrize(
    ("labels", "error"),
    [
        ({f"n{n}": n for n in range(101)}, "LimitExceededError"),
        ({"a": list(range(1001))}, "UsageError"),
        ({"a": {"b": 1}}, "UsageError"),
        ({" ": 1}, "UsageError"),
        ({"a" * 256: 1}, "LimitExceededError"),
    ],
)
def test_what_cannot_be_a_label_is_refused(memory_rig, labels, error):
    failed = memory_rig.get(memory_rig.run(memory_rig.task(lambda ctx: ctx.label(**labels))))
    assert (failed.error.type, failed.labels) == (error, {})


def test_the_cap_counts_names_and_not_changes(memory_rig):
    @memory_rig.task
    def job(ctx):
        ctx.label(**{f"n{n}": n for n in range(100)})
        ctx.sleep("nap", 0)
        ctx.label(n0="changed")
        ctx.label(one_more=1)

    failed = memory_rig.get(memory_rig.run(job))
    assert ("'one_more'" in failed.error.message, failed.labels["n0"]) == (True, "changed")
