"""Scenarios for `ctx.map`."""

from unittest import mock

import sqlalchemy as sa

from celery_durable.backends import schema
from celery_durable.backends.executions.maps import members
from celery_durable.core.keys import derive, undo_key
from tests.proof.scenarios import decline, scenario
from tests.proof.workflow_scenarios import undoable
from tests.proof.world import rows

E = schema.executions.c
MEMBERS = [derive("rows", n) for n in range(3)]


def within_the_bound(world, bound):
    unfinished = sa.select(E.id).where(E.parent_id == world.id, E.ended_at.is_(None))
    if len(rows(world.store, unfinished)) > bound:
        world.broken.append("a map has too many unfinished children")


@scenario([0, "declined", 2])
def a_map_that_is_stored_in_batches_and_returns_a_failure(world):
    @world.task
    def child(ctx, n):
        within_the_bound(world, 2)
        return world.do(ctx, f"row-{n}", decline if n == 1 else lambda: n)

    @world.task
    def task(ctx):
        outcomes = ctx.map("rows", map(child.s, range(3)), concurrency=2, return_exceptions=True)
        return [each if isinstance(each, int) else str(each) for each in outcomes]

    with mock.patch.object(members, "BATCH", 2):
        world.start(task)
        world.drain()


@scenario(
    [0, 1, 2],
    reopens={"rows", *MEMBERS, "row-1", "hold-0", undo_key("hold-0")},
)
def a_map_that_fails_cancels_the_rest_and_is_retried(world):
    is_down = True

    @world.task
    def child(ctx, n):
        within_the_bound(world, 2)
        if n == 0:
            undoable(world, ctx, "hold-0")
        ctx.sleep("nap", "9h" if n == 0 else "1h")
        return world.do(ctx, f"row-{n}", decline if is_down else lambda: n)

    @world.task(autoretry_for=(ValueError,), default_retry_delay=3600)
    def task(ctx):
        return ctx.map("rows", map(child.s, range(3)), concurrency=2)

    world.start(task)
    world.drain()
    world.advance("2h")
    assert (world.ran[undo_key("hold-0")] >= 1, world.ran["row-2"]) == (True, 0)
    is_down = False
    for _ in range(3):
        world.advance("10h")
