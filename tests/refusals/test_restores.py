"""After a restore, a cutover or a failover: sequences that are behind, and rows that are gone."""

import re

import pytest
import sqlalchemy as sa

from celery_durable import (
    DurableError,
    ExecutionNotFoundError,
    StoreUnavailableError,
    executions,
    send_event,
    using,
)
from celery_durable.backends.retention import prune_in_batches
from tests.support.marks import on_sqlite

TABLES = ("durable_executions", "durable_events", "durable_outbox")
on_postgresql = pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)


def waiter(rig):
    return rig.task(lambda ctx, name: ctx.wait_for_event("wait", name).payload)


def fill(admin, rig, *, gap):
    """With a `gap`, the low numbers are free, as after pruning."""
    for _ in range(10):
        rig.task(lambda ctx: None).delay()
        send_event("old")
    rig.drain()
    if gap:
        admin(*(f"DELETE FROM {table} WHERE seq < 10" for table in TABLES))


@pytest.mark.parametrize("database_url", ["postgresql", "psycopg2", "pgbouncer"], indirect=True)
@pytest.mark.parametrize("gap", [False, True])
def test_nothing_is_lost_when_the_sequences_are_behind(admin, gap):
    rig = admin.rig()
    fill(admin, rig, gap=gap)
    child = waiter(rig)

    @rig.task
    def parent(ctx):
        ctx.wait_for_event("start", "start")
        ctx.start("left", child.s("never"))
        answer = ctx.call("child", child.s("answer"))
        ctx.send_event("tell", "told", answer)
        ctx.sleep("nap", "9d")

    first, told = rig.run(parent), rig.run(child, "told")
    engine = sa.create_engine(admin.url, poolclass=sa.NullPool)

    def in_a_transaction():
        with engine.begin() as connection, using(connection):
            send_event.delay("answer", 7)

    for act in (lambda: send_event.delay("start"), in_a_transaction, lambda: child.delay("new")):
        for each in (act, rig.drain):
            for table in TABLES:
                admin.rewind(table)
            each()

    assert rig.get(told).result == 7
    executions.cancel(first.id)
    rig.drain()
    assert [each.task for each in executions.list(status="cancelled")] == [child.name, parent.name]
    assert [each.task for each in executions.list(status="waiting")] == [child.name]


@on_postgresql
def test_a_callers_transaction_outlives_a_sequence_that_is_behind(admin):
    rig = admin.rig()
    fill(admin, rig, gap=False)
    result = rig.run(rig.task(lambda ctx: [ctx.wait_for_event(k, "n").payload for k in "abc"]))
    task = rig.task(lambda ctx: rig.effect("started"))
    with (
        sa.create_engine(admin.url, poolclass=sa.NullPool).begin() as connection,
        using(connection),
    ):
        for number in range(3):
            for table in TABLES:
                admin(f"SELECT setval('{table}_seq_seq', 1, false)")
            send_event.delay("n", number, to=result.id)
            task.delay()
    rig.drain()
    assert (rig.get(result).result, rig.ran) == ([0, 1, 2], {"started": 3})


@on_postgresql
def test_serializable_callers_do_not_conflict_over_their_numbers(admin):
    task = admin.rig().task(lambda ctx: None)
    engine = sa.create_engine(admin.url, poolclass=sa.NullPool, isolation_level="SERIALIZABLE")
    with engine.begin() as one, engine.begin() as other:
        for connection in (one, other, one, other):
            with using(connection):
                task.delay()
                send_event.delay("go")
    assert admin("SELECT count(*) FROM durable_events") == 4


@on_postgresql
def test_without_the_grant_it_names_a_command_that_works(admin):
    rig = admin.rig(admin.add_user(on_sequences="USAGE"))
    fill(admin, rig, gap=True)
    task = waiter(rig)
    result = rig.run(task, "go")
    for table in TABLES:
        admin.rewind(table)
    for send in (lambda: task.delay("go"), lambda: send_event.delay("go", 1)):
        with pytest.raises(StoreUnavailableError, match="behind the rows") as raised:
            send()

    admin(*re.findall("SELECT setval.*?;", str(raised.value)))
    send_event.delay("go", 1)
    rig.drain()
    assert rig.get(result).result == 1


def test_a_wait_older_than_every_event_gets_the_first_one_after_a_restore(admin):
    rig = admin.rig()
    for _ in range(3):
        send_event("old")
    result = rig.run(waiter(rig), "go")
    rig.skip("8d")
    assert sum(batch.events for batch in prune_in_batches(rig.store, 1, 1)) == 3
    admin.rewind("durable_events")

    assert send_event("go", 1)["matched"] == 1
    rig.drain()
    assert rig.get(result).result == 1


@pytest.mark.parametrize("is_reused", [True, False])
def test_a_lost_event_never_gets_the_receipt_of_another(admin, is_reused):
    rig = admin.rig()
    lost = send_event.delay("paid")
    [message] = rig.take()
    admin("DELETE FROM durable_events")
    admin.rewind("durable_events")
    if is_reused:
        other = send_event.delay("other")
        rig.drain()
        assert (other.seq, other.get(timeout=5)["event_id"]) == (lost.seq, other.id)

    with pytest.raises(DurableError, match="is gone"):
        lost.get(timeout=5)
    assert rig.deliver(message).info.state == "FAILURE"


@on_sqlite
def test_get_does_not_wait_for_a_start_that_was_lost(admin):
    rig = admin.rig()
    lost = rig.task(lambda ctx: None).delay()
    admin("DELETE FROM durable_executions")
    rig.drain()
    with pytest.raises(ExecutionNotFoundError, match="is gone"):
        lost.get(timeout=5)
