"""What limits cost, by counting."""

import contextlib

import pytest

from celery_durable import Limit, send_event
from celery_durable.backends.executions.scheduling import store_starts
from celery_durable.runtime.client import starts
from celery_durable.runtime.compat.sending import Call
from tests.support.books import check_books
from tests.support.costs import Meter
from tests.support.rig import RiggedHarness
from tests.support.statements import round_trips, statements

TABLES = ("durable_gates", "durable_tickets", "durable_admissions", "durable_reviews")


@pytest.fixture(autouse=True)
def _no_pass_is_slow(monkeypatch):
    """A pass that has been slow confirms its claim, which would make the counts vary."""
    monkeypatch.setattr("celery_durable.core.engine.replay.FRESH_SECONDS", 3600)


def work(rig):
    """Without the sweeper."""
    while rig.queue:
        rig.deliver(rig.queue.popleft())


def test_a_task_without_limits_touches_none_of_their_tables(rig):
    @rig.task(limit=100)  # Not a Limit, so it is the user's own attribute.
    def flow(ctx):
        ctx.options(undo=str).step("one", str)
        ctx.wait_for_event("go", "go")

    rig.store.open()
    with statements() as seen:
        result = flow.delay()
        work(rig)
        send_event("go", app=rig.app)
        work(rig)
    assert (rig.get(result).status, flow.limit) == ("completed", 100)
    assert [sql for sql in seen if any(table in sql for table in TABLES)] == []


@pytest.mark.parametrize(
    "limit",
    [
        Limit("free-one", concurrency=5),
        [Limit("free-rate", rate="1000/h"), Limit("free-tenant", concurrency=1, per="tenant")],
    ],
    ids=["one", "two"],
)
def test_a_free_limit_adds_one_round_trip_to_a_step(new_database, limit):
    with contextlib.closing(RiggedHarness(new_database("postgresql"))) as rig:

        @rig.task
        def flow(ctx, tenant, is_limited):
            for number in range(10):
                ctx.options(limit=limit if is_limited else None).step(f"step-{number}", str)

        def trips(is_limited):
            with round_trips() as seen:
                flow.delay("acme", is_limited)
                assert len(rig.queue) == 1
                work(rig)
            return len(seen)

        *_, plain, limited = (trips(is_limited) for is_limited in [False, True] * 3)
        assert limited == plain + 10


def queue_up(rig, task, tenants):
    values = rig.store.values
    one = {
        tenant: starts.from_call(task, Call("a", [tenant], {}, {}), values)
        for tenant in set(tenants)
    }
    first = len(rig.ran)
    rig.ran.update(range(first, first + len(tenants)))
    store_starts(
        rig.store, [one[t]._replace(id=f"queued-{first + n}") for n, t in enumerate(tenants)]
    )


SHAPES = {
    "one line": lambda count: ["same"] * count,
    "a line for each": lambda count: [f"tenant-{count}-{n}" for n in range(count)],
    "behind a blocked tenant": lambda count: ["blocked"] * count + ["other"] * 10,
}


@pytest.mark.parametrize("shape", SHAPES)
def test_freeing_a_slot_costs_the_same_however_many_wait_and_wakes_one(rig, shape):
    tenant = Limit("tenant", concurrency=1, per="tenant")

    @rig.task(limit=[Limit("all", concurrency=1), Limit("pace", rate="100/h"), tenant])
    def job(ctx, tenant):
        pass

    @rig.task
    def block(ctx):
        ctx.acquire("lock", tenant.of("blocked"))
        ctx.wait_for_event("never", "never")

    def cost_of_an_end():
        costs = []
        for _ in range(4):
            [hint] = rig.take()
            costs.append(Meter(rig.store).cost(lambda hint=hint: rig.deliver(hint)))
        return costs[-1]

    rig.run(block)
    queue_up(rig, job, SHAPES[shape](20))
    few = cost_of_an_end()
    queue_up(rig, job, SHAPES[shape](500))
    many = cost_of_an_end()
    assert many.statements <= few.statements
    assert many.rows <= few.rows
    assert many.reads <= 1.5 * few.reads + 20
    check_books(rig.store)


def test_two_shared_limits_that_take_turns_to_be_full_move_no_crowd(memory_rig):
    rig, limits = memory_rig, [Limit("all", concurrency=1), Limit("pace", rate="1/m")]

    @rig.task(limit=[*limits, Limit("tenant", concurrency=1, per="tenant")])
    def job(ctx, tenant):
        ctx.sleep("work", "90s" if int(tenant.rpartition("-")[2]) % 2 else "30s")

    def statements_for_a_while():
        with statements() as seen:
            for _ in range(20):
                rig.advance("30s")
        return len(seen)

    queue_up(rig, job, SHAPES["a line for each"](30))
    few = statements_for_a_while()
    queue_up(rig, job, SHAPES["a line for each"](500))
    assert statements_for_a_while() <= 1.3 * few
