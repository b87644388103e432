import itertools
import uuid

import pytest

from celery_durable import Batch, Debounce, Unique, send_event
from celery_durable.backends import schema
from tests.support.costs import Meter, insert, store_events
from tests.support.merging import cart, echo, waiter
from tests.support.statements import statements


def test_a_task_without_merge_touches_none_of_its_tables(rig):
    task = waiter(rig, None)
    rig.drain()
    with statements() as seen:
        send_event("go", to=task.delay(1).id, app=rig.app)
        rig.deliver(*rig.take())
    assert any("ended_at" in sql for sql in seen)
    assert not [sql for sql in seen if "durable_merge" in sql or "durable_batch" in sql]


def test_joining_is_one_read_and_no_message(rig):
    task = waiter(rig, Unique())
    rig.run(task, 1)
    with statements() as seen:
        task.delay(1)
    assert ([sql.split()[0] for sql in seen], rig.take()) == (["SELECT"], [])


@pytest.mark.parametrize("merge", [Batch(1000, "1h"), Debounce("1h"), Batch(2, "1h")], ids=repr)
def test_the_two_hundredth_start_costs_what_the_twentieth_did(rig, merge):
    task, meter = echo(rig, merge), Meter(rig.store)

    def starts(count=10):
        for _ in range(count):
            task.delay("x" * 1000)

    starts()
    early = meter.cost(starts)
    starts(170)
    late = meter.cost(starts)
    assert (late.statements, late.rows) == (early.statements, early.rows)
    assert late.reads <= 2 * early.reads


def test_sending_to_a_signature_costs_the_same_behind_a_long_inbox(rig):
    task, meter = cart(rig), Meter(rig.store)

    def sends(count=10):
        for _ in range(count):
            send_event("add", to=task.s(1), app=rig.app)

    sends()
    early = meter.cost(sends)
    sends(100)
    late = meter.cost(sends)
    assert (late.statements, late.rows) == (early.statements, early.rows)
    assert late.reads <= 2 * early.reads


def analyze(store):
    """As autovacuum soon does."""
    if store.dialect.name == "postgresql":
        with store.connections.borrow() as connection:
            connection.exec_driver_sql("ANALYZE")


def fill(store, count):
    """Values that are in use, each with a chore that is due, an item and an event."""
    ids = [uuid.uuid4().hex for _ in range(count)]
    blank = dict.fromkeys(("task", "arguments", "fingerprint", "route", "canvas"), "")
    rows = {
        schema.executions: lambda it: {**blank, "id": it, "status": "pending", "created_at": 0},
        schema.merges: lambda it: {"digest": it, "execution_id": it},
        schema.merge_chores: lambda it: {
            **dict.fromkeys(("id", "digest", "execution_id"), it),
            **dict.fromkeys(("created_at", "due_at"), 0),
        },
        schema.batch_items: lambda it: {
            **dict.fromkeys(("execution_id", "start_id", "item"), it),
            "position": 1,
        },
    }
    for table, row in rows.items():
        insert(store, table, map(row, ids))
    store_events(store, "add", range(count), to="another")


@pytest.mark.parametrize("is_analyzed", [False, True])
def test_a_value_costs_the_same_beside_thousands_of_others(rig, is_analyzed):
    batch, meter, users = echo(rig, Batch(2, "1h"), on="click"), Meter(rig.store), itertools.count()

    @rig.task(merge=Unique(per="user"))
    def task(ctx, user, is_last=False):
        if not is_last:
            ctx.listen("items", "add").next()
            ctx.continue_as_new(user, is_last=True)

    def life():
        user = next(users)
        for _ in range(2):
            send_event("add", to=task.s(user), app=rig.app)
            send_event("click", app=rig.app)
            task.delay(user), batch.delay(user)
        while rig.queue:
            rig.deliver(rig.queue.popleft())

    rig.drain()
    life()
    if is_analyzed:  # It then plans for tiny tables.
        analyze(rig.store)
    life()
    alone = meter.cost(life)
    fill(rig.store, 3000)
    crowded = meter.cost(life)
    assert (crowded.statements, crowded.rows) == (alone.statements, alone.rows)
    assert crowded.reads <= 2 * alone.reads


def read_by_wait(ctx):
    return ctx.wait_for_event("item", "add", filter={"kind": "x"})


def read_from_stream(ctx):
    return ctx.listen("items", "add", filter={"kind": "x"}).next()


def read_beside_another_stream(ctx):
    wanted, other = (ctx.listen(kind, "add", filter={"kind": kind}) for kind in "xy")
    other.next()
    return wanted.next()


@pytest.mark.parametrize("read", [read_by_wait, read_from_stream, read_beside_another_stream])
def test_executions_that_read_one_event_each_drain_a_backlog_in_linear_time(rig, read):
    meter, seen = Meter(rig.store), []

    @rig.task(merge=Unique(per="user"))
    def task(ctx, user):
        seen.append(read(ctx).payload["n"])

    def cost_of_ten(backlog):
        """They come after as many that their filter passes over."""
        for kind, n in itertools.product("yx", range(backlog)):
            send_event("add", {"kind": kind, "n": n}, to=task.s(backlog), app=rig.app)
        seen.clear()

        def run(until):
            while len(seen) < until:
                rig.deliver(rig.queue.popleft())

        run(3)
        analyze(rig.store)
        cost = meter.cost(lambda: run(13))
        assert seen == list(range(13))
        rig.take()
        return cost

    short, long = cost_of_ten(40), cost_of_ten(120)
    assert (long.statements, long.rows) == (short.statements, short.rows)
    assert long.reads <= 1.5 * short.reads
