"""Scenarios for `ctx.emit`."""

import itertools
from unittest import mock

from celery_durable import executions
from tests.proof.scenarios import decline, scenario
from tests.proof.workflow_scenarios import undoable


def as_a_reader_keeps_it(world):
    """Without what a run of a step has said, if a later run follows it."""
    outputs = executions.follow(world.id, timeout=0)
    kept = []
    for _, some in itertools.groupby(outputs, key=lambda each: each.step):
        runs = [list(run) for _, run in itertools.groupby(some, key=lambda each: each.attempt)]
        kept += [each.value for each in runs[-1]]
    return kept


def play(world, task, *args):
    """The sweep strikes only at this thread's commits, so this thread makes them all."""
    with mock.patch.object(world.store, "has_own_connections", return_value=False):
        world.start(task, *args)
        for _ in range(3):
            world.advance("2h")


@scenario(None, reopens={"write", "nap", "book"})
def output_of_the_body_and_of_steps_across_a_continue_as_new(world):
    @world.task
    def task(ctx, again):
        ctx.emit("begun")
        ctx.emit("begun")
        world.do(ctx, "write", lambda: any(map(ctx.emit, "ab")))
        ctx.emit("parking")
        ctx.sleep("nap", "1h")
        ctx.emit("woken")
        if again:
            ctx.continue_as_new(False)
        ctx.transaction("book", lambda connection: ctx.emit("booked"))
        ctx.emit("ended")

    play(world, task, True)
    one_run = ["begun", "begun", "a", "b", "parking", "woken"]
    assert as_a_reader_keeps_it(world) == [*one_run, *one_run, "booked", "ended"]


@scenario(ValueError, status="failed", reopens={"charge"})
def output_across_a_retry_and_undos(world):
    @world.task(autoretry_for=(ValueError,), max_retries=1, default_retry_delay=3600)
    def task(ctx):
        undoable(world, ctx, "hold", undo=lambda: ctx.emit("released"))
        ctx.emit("held")
        try:
            world.do(ctx, "charge", decline)
        finally:
            ctx.emit("tried")

    play(world, task)
    assert as_a_reader_keeps_it(world) == ["held", "tried", "tried", "released"]
