"""Scenarios for `merge=`, and for events that are sent to a signature."""

from celery_durable import Batch, Debounce, Unique, send_event, using
from celery_durable.runtime.client.triggers import save_triggers
from tests.proof.scenarios import scenario
from tests.proof.workflow_scenarios import undoable
from tests.support.rig import plain_message


def collector(world, count):
    """Starts the execution whose result is the scenario's: what the merged ones tell it."""

    @world.task
    def task(ctx):
        told = ctx.listen("told", "told")
        return [told.next().payload for _ in range(count)]

    world.start(task)


def tell(world, ctx, value):
    ctx.send_event("tell", "told", value, to=world.id)


@scenario([["step", "event", "message"], ["last"]])
def a_batch_from_a_step_a_trigger_and_a_bare_message(world):
    @world.task(merge=Batch(3, "5h"), on="click")
    def batch(ctx, items):
        tell(world, ctx, items)

    @world.task
    def starter(ctx, item):
        ctx.transaction("add", lambda _: batch.delay(item) and None)

    try:
        world.call(save_triggers, world.app, world.store)
        collector(world, 2)
        world.call(starter.apply_async, ["step"], task_id="first")
        world.drain()
        world.send("click", "event")
        world.drain()
        world.queue.append(plain_message(batch.name, "message"))
        world.drain()
        world.call(starter.apply_async, ["last"], task_id="second")
        world.drain()
        world.advance("6h")
    finally:
        world.app.tasks.unregister(batch.name)  # The next play has its own.


@scenario(["last"])
def a_debounce_that_is_put_off(world):
    @world.task(merge=Debounce("2h"))
    def task(ctx, text):
        tell(world, ctx, text)

    collector(world, 1)
    # Equal pauses would end just as the sweeper is to look at it again, and so move the points.
    for text, pause in (("first", "60m"), ("second", "80m"), ("last", "50m")):
        world.call(task.delay, text)
        world.advance(pause)
    world.advance("2h")


@scenario([["new", True]])
def a_successor_that_waits_for_the_undos_of_the_one_that_it_replaced(world):
    @world.task(merge=Unique(replace=True))
    def task(ctx, name):
        if name == "old":
            undoable(world, ctx, "hold")
            ctx.sleep("nap", "9h")
        is_undone = ctx.step("look", lambda: any("undo" in key for key in world.ran))
        tell(world, ctx, [name, is_undone])

    collector(world, 1)
    for name in ("old", "new"):
        world.queue.append(plain_message(task.name, name, id_=name))
        world.drain()


@scenario([[0, 1], [2, 3]])
def events_for_a_signature_that_outlast_its_execution(world):
    @world.task(merge=Unique(per="user"))
    def cart(ctx, user):
        stream = ctx.listen("items", "add")
        items = [stream.next().payload for _ in range(2)]
        ctx.sleep("pay", "1h")
        tell(world, ctx, items)

    @world.task
    def sender(ctx):
        ctx.send_event("add", "add", 2, to=cart.s(1))

    def send_in_a_transaction():
        with world.callers_transaction() as connection, using(connection):
            send_event("add", 3, to=cart.s(1), event_id="last")

    collector(world, 2)
    world.send("add", 0, to=cart.s(1))
    world.send("add", 1, to=cart.s(1), by=send_event)
    world.call(sender.apply_async, task_id="sender")
    world.drain()
    world.call(send_in_a_transaction)
    for _ in range(2):
        world.drain()
        world.advance("2h")
