"""The one park of several branches, against whatever settles a branch that does not lead it."""

import asyncio
import contextlib
import os
from functools import partial
from unittest import mock

import pytest

from celery_durable import Limit, send_event
from celery_durable.backends.db import connections
from tests.proof.world import empty
from tests.support.databases import fresh_database
from tests.support.races import interleavings
from tests.support.rig import RiggedHarness

STRIDE = 1 if os.environ.get("HYPOTHESIS_PROFILE") == "long" else 3


@pytest.fixture(scope="module", params=["postgresql", "mysql"])
def rig(request):
    """A stall of the machine must not end a wait for a lock."""
    with (
        fresh_database(request.param, request.getfixturevalue) as url,
        mock.patch.object(connections, "LOCK_SECONDS", 10),
        contextlib.closing(RiggedHarness(url)) as rig,
    ):
        yield rig


def an_event(rig):
    return lambda ctx: ctx.wait_for_event("late", "late"), partial(send_event, "late", app=rig.app)


def a_streams_event(rig):
    async def wait(ctx):
        await ctx.wait_any("any", [await ctx.listen("late", "late")])

    return wait, partial(send_event, "late", app=rig.app)


def a_permit(rig):
    lock = Limit("branch-races", concurrency=1)

    @rig.task
    def holder(ctx):
        with ctx.acquire("lock", lock):
            ctx.wait_for_event("go", "go")

    rig.run(holder)
    send_event("go", app=rig.app)
    [wake_up] = rig.take()
    return lambda ctx: ctx.acquire("lock", lock), partial(rig.deliver, wake_up)


def a_maps_child(rig):
    child = rig.task(lambda ctx: 1)
    return lambda ctx: ctx.map("map", [child.s()]), lambda: rig.deliver(rig.queue.popleft())


@pytest.mark.parametrize("prepare", [an_event, a_streams_event, a_permit, a_maps_child])
def test_no_wake_up_is_lost_as_branches_park(rig, prepare):
    outcomes, park = set(), rig.store.park

    @rig.task
    async def task(ctx):
        async def lead():
            await ctx.wait_all("lead", [await ctx.subscribe("never", "never")], timeout="1h")

        async def other():
            await wait(ctx)
            await ctx.step("after", rig.effect, "after")

        await asyncio.gather(lead(), other())

    def racing(race, rival, claim, parked):
        rig.store.park = park
        assert parked.key == "lead"
        did_park, _ = race(partial(park, claim, parked), rival)
        outcomes.add(did_park)
        return did_park

    for race in interleavings(rig.store, STRIDE):
        empty(rig.store)
        rig.ran.clear()
        wait, rival = prepare(rig)
        rig.store.park = partial(racing, race, rival)
        result = rig.run(task)
        assert (rig.get(result).status, rig.ran) == ("waiting", {"after": 1})
    assert outcomes == {True, False}
