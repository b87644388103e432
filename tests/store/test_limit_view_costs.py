"""Looking at limits reads no more when there are more values, or a longer line."""

import contextlib

import pytest
import sqlalchemy as sa

from celery_durable import Limit, executions
from celery_durable.backends import schema
from celery_durable.backends.reads.limits import MOST_COUNTED, totals_by_name
from celery_durable.insight import limits
from tests.support.costs import Meter, insert
from tests.support.databases import DATABASES
from tests.support.rig import RiggedHarness

G, T = schema.gates.c, schema.tickets.c


def grow(store, numbers):
    """As many more values, each with a holder, and as many more ahead of `last` in its line."""
    ticket = store.work(lambda tx: tx.run(sa.select(T).where(T.execution_id == "last")).one())
    alike = {"name": "exports", "concurrency": 1, "holders": 1}
    insert(store, schema.gates, ({**alike, "id": f"g{n}", "value": f"v{n}"} for n in numbers))
    held = ({"gate": f"g{n}", "status": "held", "line": None} for n in numbers)
    for kind, changes in (("h", held), ("w", ({"place": n} for n in numbers))):
        rows = (
            {**ticket._asdict(), "family": None, "id": f"{kind}{n}", "execution_id": f"{kind}{n}"}
            | own
            for n, own in zip(numbers, changes, strict=True)
        )
        insert(store, schema.tickets, rows)
    longer = schema.gates.update().where(G.id == ticket.gate)
    store.work(lambda tx: tx.run(longer.values(waiters=G.waiters + len(numbers))))
    if store.dialect.name == "postgresql":
        with store.connections.borrow() as connection:
            connection.exec_driver_sql("VACUUM ANALYZE durable_gates, durable_tickets")


@pytest.mark.parametrize("database", DATABASES)
def test_the_views_of_limits_are_bounded(new_database, database):
    with contextlib.closing(RiggedHarness(new_database(database))) as rig:
        store, meter = rig.store, Meter(rig.store)

        @rig.task(limit=Limit("exports", concurrency=1).of("busy"))
        def export(ctx):
            ctx.wait_for_event("go", "go")

        for name in ("first", "last"):
            export.apply_async(task_id=name)
        rig.drain()

        def listed(name=None, value=None):
            return limits.usages(store, limits.find(store, name, value, 50), 3, 3)

        jobs = {
            "all": listed,
            "name": lambda: listed("exports"),
            "value": lambda: listed("exports", "busy"),
            "no value": lambda: listed("exports", "nobody"),
            "totals": lambda: totals_by_name(store, 100),
            "explain": lambda: executions.explain("last", app=rig.app),
        }
        grow(store, range(MOST_COUNTED))
        before = {name: meter.cost(job) for name, job in jobs.items()}
        grow(store, range(MOST_COUNTED, 2 * MOST_COUNTED))
        for name, job in jobs.items():
            after = meter.cost(job)
            assert after.statements == before[name].statements, name
            assert after.reads <= before[name].reads * 1.3 + 20, (name, before[name], after)

        assert listed()[0].gate.value == listed("exports")[0].gate.value == "busy"
        [totals] = jobs["totals"]()
        assert (totals.values, totals.waiters, totals.capped) == (10_000, 20_001, True)
        assert "is past number 10,000 of 20,001 in line" in str(jobs["explain"]())
