"""Every statement is served by an index: what the database reads does not grow with its tables."""

import contextlib
import hashlib

import pytest
import sqlalchemy as sa

from celery_durable import executions, send_event
from celery_durable.backends import schema
from tests.support.costs import Meter
from tests.support.databases import DATABASES
from tests.support.rig import RiggedHarness

FILLER = 5000


def define_jobs(rig):
    @rig.task
    def waiter(ctx, n, **options):
        ctx.step("before", int)
        ctx.subscribe("reply", "reply", filter={"n": n}, **options).wait("1h")

    @rig.task
    def prompt(ctx, n):
        ctx.wait_for_event("reply", "reply", filter={"n": n}, timeout="1s")

    @rig.task
    def parent(ctx, n):
        messages = ctx.listen("messages", "message", filter={"n": n})
        ctx.send_event("send", "message", {"n": n})
        ctx.wait_all("both", [messages, ctx.start("child", prompt.s(n))])

    def broadcast(n):
        rig.run(waiter, n)
        send_event.delay("reply", {"n": n})

    def lookback(n):
        rig.skip("1s")
        send_event("reply", {"n": n})
        waiter.delay(n, lookback="500ms")

    def addressed(n):
        send_event("reply", {"n": n}, to=prompt.delay(n).id)

    def timeout(n):
        rig.run(prompt, n)
        rig.advance("1s")

    def cancel_and_retry(n):
        result = rig.run(parent, n)
        executions.cancel(result)
        executions.retry(result)

    def listing(n):
        (
            executions.list(limit=5),
            executions.list("failed", limit=5),
            executions.list(task=parent, limit=5),
        )

    jobs = (broadcast, lookback, addressed, timeout, cancel_and_retry, listing)
    return waiter, {job.__name__: job for job in jobs} | {"idle sweep": lambda n: None}


def fill(rig, execution_id):
    """Copy a parked execution, each time with a filter of its own, and as many old events."""

    def copies(table, where, vary):
        with rig.store.connections.borrow() as connection:
            rows = connection.execute(table.select().where(where)).mappings().all()
            rows = [{k: v for k, v in row.items() if k != "seq"} for row in rows]
            connection.exec_driver_sql("BEGIN")
            names = (hashlib.sha256(b"%d" % i).hexdigest() for i in range(FILLER))
            connection.execute(
                table.insert(), [{**row, **vary(name, row)} for name in names for row in rows]
            )
            connection.exec_driver_sql("COMMIT")

    steps, subscriptions = schema.steps, schema.subscriptions
    copies(
        schema.executions, schema.executions.c.id == execution_id, lambda name, row: {"id": name}
    )
    copies(steps, steps.c.execution_id == execution_id, lambda name, row: {"execution_id": name})
    copies(
        subscriptions,
        subscriptions.c.execution_id == execution_id,
        lambda name, row: {"execution_id": name, "bucket": row["bucket"][:32] + name[:16]},
    )
    copies(schema.events, schema.events.c.seq == 1, lambda name, row: {"identity": name})


def analyze(rig):
    with rig.store.connections.borrow() as connection:
        tables = ", ".join(schema.metadata.tables)
        on_mysql = connection.dialect.name == "mysql"
        connection.execute(sa.text(f"ANALYZE TABLE {tables}" if on_mysql else "ANALYZE")).close()


@pytest.mark.parametrize("kind", DATABASES)
def test_no_job_reads_more_in_a_large_store(new_database, kind):
    with contextlib.closing(RiggedHarness(new_database(kind))) as rig:
        rig.store.open()
        waiter, jobs = define_jobs(rig)
        meter, numbers = Meter(rig.store), iter(range(1, 1000))

        def cost(job):
            before = meter.read()
            job(next(numbers))
            rig.drain()
            return meter.read() - before

        def costs():
            return {name: min(cost(job) for _ in range(3)) for name, job in jobs.items()}

        costs()  # So that statements are prepared, and planned, while the tables are tiny.
        small = costs()
        fill(rig, rig.run(waiter, 0).id)
        with_stale_statistics = costs()
        analyze(rig)
        # Indexes are deeper now. A scan of even the narrowest would cost more than this allows.
        for large in (with_stale_statistics, costs()):
            assert {name: n for name, n in large.items() if n > 2.5 * small[name] + 20} == {}


@pytest.mark.parametrize("kind", DATABASES)
def test_listing_a_rare_status_or_task_reads_little_where_all_rows_are_alike(new_database, kind):
    """A planner then expects every row to match, and would walk them all, newest first."""
    with contextlib.closing(RiggedHarness(new_database(kind))) as rig:
        rig.store.open()
        waiter, _ = define_jobs(rig)
        meter, first = Meter(rig.store), rig.run(waiter, 0).id
        send_event("other")  # For `fill` to copy.

        def cost():
            before = meter.read()
            assert executions.list("failed", limit=5) == executions.list(task="rare", limit=5) == []
            assert executions.list("waiting", limit=5, before=first) == []
            return meter.read() - before

        small = min(cost() for _ in range(3))
        fill(rig, first)
        analyze(rig)
        assert min(cost() for _ in range(3)) <= 2.5 * small + 20
