"""A map costs what its children do, and its parent's passes do not grow with them."""

import contextlib
import os

import pytest

from celery_durable import executions
from celery_durable.backends.executions.maps import members, siblings
from celery_durable.backends.reads.executions import get_execution
from tests.support.costs import Meter
from tests.support.marks import on_sqlite
from tests.support.rig import RiggedHarness

#: With `COST_N=1000` and `-s`, it prints the costs at full size.
N = int(os.environ.get("COST_N", "8"))


@pytest.fixture
def rig(database_url, monkeypatch):
    if N < 100:  # So that a small map is already a large one.
        monkeypatch.setattr(members, "BATCH", 4)
        monkeypatch.setattr(siblings, "ENDED_AT_ONCE", 2)
    with contextlib.closing(RiggedHarness(database_url)) as rig:
        rig.store.open()
        rig.failing = set()
        child = rig.task(lambda ctx, n: 1 // (n not in rig.failing))

        @rig.task
        def parent(ctx, count, concurrency):
            return sum(ctx.map("all", map(child.s, range(count)), concurrency=concurrency))

        rig.parent = parent
        yield rig


def assert_linear(rig, job):
    meter = Meter(rig.store)
    job(4)  # A statement's first use takes another path.
    small, large = (meter.cost(lambda size=size: job(size)) for size in (N, 10 * N))
    print(small, large)  # noqa: T201
    assert large.statements <= 12 * small.statements
    assert large.rows <= 12 * small.rows
    # In tables this small, a server's plans and the depth of its indexes change with their size.
    if rig.store.dialect.name == "sqlite" or N >= 100:
        assert large.reads <= 13 * small.reads


@pytest.mark.parametrize("concurrency", [None, 5])
def test_a_map_is_linear_and_its_parent_has_two_passes(rig, concurrency):
    def job(count):
        row = get_execution(rig.store, rig.run(rig.parent, count, concurrency).id)
        assert (row.result, row.passes) == (str(count), 2)

    assert_linear(rig, job)


@on_sqlite
@pytest.mark.parametrize("concurrency", [None, 5])
def test_a_failure_and_its_retry_are_linear(rig, concurrency):
    def job(count):
        rig.failing = {count // 2}
        result = rig.run(rig.parent, count, concurrency)
        rig.failing = set()
        executions.retry(result)
        rig.drain()
        row = get_execution(rig.store, result.id)
        assert (row.result, row.passes) == (str(count), 4)

    assert_linear(rig, job)


@on_sqlite
def test_a_cancel_costs_nothing_for_the_children_in_line(rig):
    def cancel(count):
        result = rig.parent.delay(count, 2)
        rig.deliver(rig.queue.popleft())
        return Meter(rig.store).cost(lambda: (executions.cancel(result), rig.drain())).statements

    cancel(4)
    assert cancel(N) == cancel(10 * N)
