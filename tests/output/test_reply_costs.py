"""What asking and replying read does not grow with the store."""

import contextlib

import pytest

from celery_durable import send_event
from celery_durable.backends import schema
from tests.store.test_flat_costs import FILLER, analyze, fill
from tests.support.asks import NEVER, ask_now
from tests.support.costs import Meter, insert
from tests.support.databases import DATABASES
from tests.support.rig import RiggedHarness


@pytest.mark.parametrize("kind", DATABASES)
def test_an_ask_reads_no_more_in_a_large_store(new_database, kind, monkeypatch):
    with contextlib.closing(RiggedHarness(new_database(kind))) as rig:
        monkeypatch.setattr(type(rig.runtime), "has_workers", False)  # For the meter to see it.

        @rig.task
        def entity(ctx):
            ctx.reply("answer", ctx.wait_for_event("question", "question"), "ok")
            ctx.continue_as_new()

        send_event("question")  # For `fill` to copy.
        live, ended = rig.run(entity).id, rig.run(rig.task(lambda ctx: None)).id
        meter, numbers = Meter(rig.store), iter(range(1000))
        rig.skip("40d")  # So that it looks for replies to drop.

        def cost():
            before, number = meter.read(), next(numbers)
            assert [ask_now(live, number), ask_now(ended, number)] == ["ok", NEVER]
            return meter.read() - before

        small = min(cost() for _ in range(3))
        fill(rig, live)
        row = {"execution_id": live, "size_before": 0, "value": "1"}
        items = ({"answers": "", "number": n, "replied_at": None} for n in range(FILLER))
        replies = ({"answers": f"{n:064}", "number": 0, "replied_at": 2**60} for n in range(FILLER))
        insert(rig.store, schema.output, ({**row, **each} for each in (*items, *replies)))
        with_stale_statistics = min(cost() for _ in range(3))
        analyze(rig)
        assert max(with_stale_statistics, min(cost() for _ in range(3))) <= 2.5 * small + 20
