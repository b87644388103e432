"""What the crash sweep plays. To add a scenario, write one function: the sweep finds its points.

A script defines its tasks with `world.task`, and acts through `world.start`, `send`, `cancel`,
`retry` and `call`. Workers run at `world.drain` and `world.advance`, and once more at the end.
"""

from collections.abc import Callable, Collection
from typing import Any, NamedTuple
from unittest import mock

import sqlalchemy as sa

from celery_durable import (
    WaitTimeoutError,
    define_event,
    executions,
    send_event,
    using,
)
from celery_durable.core import events

SCENARIOS = {}


class Scenario(NamedTuple):
    script: Callable
    #: What Celery's result backend holds in the end: a value, or the class of an exception.
    result: Any
    status: str = "completed"
    #: Keys whose records may differ from one play to the next.
    varies: Collection[str] = ()
    #: Keys whose outcomes are rightly cleared, by a retry or a rejection.
    reopens: Collection[str] = ()
    #: How many steps one crash can cut short.
    in_flight: int = 1
    #: How many of its points the quick profile takes, in memory.
    samples: int = 18


def scenario(result, **options):
    def register(script):
        SCENARIOS[script.__name__] = Scenario(script, result, **options)
        return script

    return register


def decline():
    raise ValueError("declined")


@scenario([1, "declined", True], varies={"now", "stamp"})
def steps_and_the_time(world):
    @world.task
    def task(ctx):
        first = world.do(ctx, "first", lambda: 1)
        try:
            second = world.do(ctx, "second", decline)
        except ValueError as error:
            second = str(error)
        now = ctx.now("now")
        return [first, second, world.do(ctx, "stamp", lambda: now) == now]

    world.start(task)


@scenario(42)
def a_bare_start(world):
    @world.task
    def task(ctx, number):
        return world.do(ctx, "double", lambda: number * 2)

    world.call(world.app.send_task, task.name, [21], task_id=world.id)


@scenario("rested")
def a_countdown_and_a_sleep(world):
    @world.task
    def task(ctx):
        world.do(ctx, "before")
        ctx.sleep("nap", "2h")
        return "rested"

    world.start(task, countdown=3600)
    world.advance("1h")
    world.advance("1h")
    assert world.get(world.id).status == "sleeping"
    world.advance("1h")


@scenario([{"order": 1}, "direct"])
def broadcasts(world):
    @world.task
    def task(ctx):
        shipped = ctx.subscribe("shipped", "shipped")
        paid = ctx.wait_for_event("paid", "paid", filter={"order": 1})
        return [paid.payload, shipped.wait().payload]

    world.start(task)
    world.drain()
    world.send("shipped", "direct", by=send_event)
    world.send("paid", {"order": 1})


@scenario(["early", "direct"])
def addressed_events(world):
    @world.task
    def task(ctx):
        return [ctx.wait_for_event(key, "note").payload for key in ("first", "second")]

    world.send("note", "early", to=world.id)
    world.start(task)
    world.drain()
    world.send("note", "direct", to=world.id, by=send_event)


@scenario("yes")
def a_reply_from_inside_a_step(world):
    @world.task
    def task(ctx):
        reply = ctx.subscribe("reply", "reply")
        ctx.subscribe("unused", "never")
        world.do(ctx, "ask", lambda: send_event.delay("reply", "yes", event_id="once") and None)
        return reply.wait().payload

    world.start(task)


@scenario("earlier")
def a_lookback_at_a_bare_send(world):
    @world.task
    def task(ctx):
        return ctx.wait_for_event("paid", "paid", lookback="1h").payload

    def bare(*args, **kwargs):
        world.app.send_task(send_event.name, args, kwargs)

    world.send("paid", "earlier", by=bare)
    world.drain()
    world.start(task)


@scenario(WaitTimeoutError, status="failed")
def a_timeout(world):
    @world.task
    def task(ctx):
        ctx.wait_for_event("reply", "reply", timeout="1h")

    world.start(task)
    world.drain()
    world.advance("1h")


@scenario("in time")
def an_event_that_is_dispatched_after_the_deadline(world):
    @world.task
    def task(ctx):
        return ctx.wait_for_event("reply", "reply", timeout="1h").payload

    world.start(task)
    world.drain()
    world.send("reply", "in time")
    world.take()
    world.skip("2h")


@scenario(2, reopens={"number"})
def a_rejection_by_the_waiter(world):
    with mock.patch.dict(events._definitions):  # Senders and dispatchers lack the definition.
        number = define_event("swept.number", int)

    @world.task
    def task(ctx):
        return ctx.wait_for_event("number", number).payload

    world.start(task)
    world.drain()
    world.send("swept.number", "many", by=send_event)
    world.send("swept.number", 2, by=send_event)


@scenario("paid", reopens={"pay"})
def a_task_retry(world):
    @world.task(bind=True, autoretry_for=[ValueError], default_retry_delay=3600)
    def task(self, ctx):
        world.do(ctx, "hold")
        return world.do(ctx, "pay", lambda: "paid" if self.request.retries else decline())

    world.start(task)
    world.drain()
    assert world.get(world.id).status == "retrying"
    world.advance("1h")


@scenario("paid", reopens={"pay"})
def a_failure_and_a_retry_by_hand(world):
    charge = decline

    @world.task
    def task(ctx):
        world.do(ctx, "hold")
        return world.do(ctx, "pay", charge)

    world.start(task)
    world.drain()
    assert world.get(world.id).status == "failed"
    charge = lambda: "paid"  # noqa: E731
    world.retry()


@scenario("meanwhile")
def a_cancel_while_parked_and_a_retry_by_hand(world):
    @world.task
    def task(ctx):
        return ctx.wait_for_event("reply", "reply").payload

    world.start(task)
    world.drain()
    world.cancel()
    world.send("reply", "meanwhile", by=send_event)
    world.drain()
    assert world.app.AsyncResult(world.id).state == "REVOKED"
    world.retry()


@scenario(mock.ANY, status="cancelled", varies={"in-flight"})
def a_cancel_while_running(world):
    @world.task
    def task(ctx):
        ctx.subscribe("reply", "reply")
        world.do(ctx, "in-flight", lambda: executions.cancel(ctx.execution_id))
        world.do(ctx, "never")

    world.start(task)
    world.drain()
    assert not world.ran["never"]


@scenario("done")
def a_report_with_a_link(world):
    @world.task
    def task(ctx):
        return "done"

    @world.app.task(name=f"linked-{world.id}", shared=False)
    def linked(result):
        world.effect(f"linked after {result}")

    world.start(task, link=linked.s())
    world.drain()
    assert world.ran["linked after done"]


@scenario([1, "sent"])
def a_transaction_step(world):
    def write(connection):
        # With no event_id, a second commit would show as a second event.
        send_event.delay("note", "sent", to=world.id)
        return connection.scalar(sa.select(1))

    @world.task
    def task(ctx):
        return [ctx.transaction("write", write), ctx.wait_for_event("note", "note").payload]

    world.start(task)


@scenario("sent")
def a_start_and_a_send_in_the_callers_transaction(world):
    @world.task
    def task(ctx):
        return ctx.wait_for_event("note", "note").payload

    def view():
        with world.callers_transaction() as connection, using(connection):
            task.apply_async(task_id=world.id)
            send_event.delay("note", "sent", to=world.id, event_id="once")

    world.call(view)
