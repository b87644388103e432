"""Scenarios for step options, streams, groups, children, triggers and starting over."""

from typing import Annotated
from unittest import mock

from celery import chord
from pydantic import AfterValidator

from celery_durable import ExecutionCancelledError, RetryPolicy, WaitTimeoutError, define_event
from celery_durable.core.keys import derive, undo_key
from celery_durable.runtime.client.triggers import save_triggers
from tests.proof.scenarios import decline, scenario

HOURLY = RetryPolicy(attempts=3, backoff="1h", factor=1, jitter=False)


def undoable(world, ctx, key, retry=None, undo=lambda: None):
    """A step that gives its key, and whose undo must not run once it is recorded either."""

    def checked(result):
        assert result == key
        world.counted(ctx, undo_key(key), undo)()

    return ctx.options(retry=retry, undo=checked).step(key, world.counted(ctx, key, lambda: key))


def undone(world):
    """In the order in which they first ran."""
    return [key for name in world.ran for key in world.ran if name == undo_key(key)]


@scenario("paid")
def a_step_retry_with_a_backoff(world):
    charge = decline

    @world.task
    def task(ctx):
        return ctx.options(retry=HOURLY).step("pay", world.counted(ctx, "pay", charge))

    world.start(task)
    world.drain()
    charge = lambda: "paid"  # noqa: E731
    world.advance("30m")
    assert world.get(world.id).status == "retrying"
    world.advance("1h")


@scenario(ValueError, status="failed")
def undos_after_a_failure_with_a_backoff_between(world):
    refund = decline

    @world.task
    def task(ctx):
        undoable(world, ctx, "hold")
        undoable(world, ctx, "pay", HOURLY, refund)
        world.do(ctx, "ship", decline)

    world.start(task)
    world.drain()
    assert world.get(world.id).status == "retrying"
    refund = lambda: None  # noqa: E731
    world.advance("1h")
    assert undone(world) == ["pay", "hold"]


@scenario(mock.ANY, status="cancelled")
def undos_after_a_cancel_of_which_one_fails(world):
    @world.task
    def task(ctx):
        undoable(world, ctx, "hold")
        undoable(world, ctx, "pay", undo=decline)
        ctx.sleep("nap", "9h")

    world.start(task)
    world.drain()
    world.cancel()
    world.drain()
    assert undone(world) == ["pay", "hold"]


@scenario({"left": 1, "right": 2}, in_flight=2)
def parallel_steps(world):
    @world.task
    def task(ctx):
        left, right = world.counted(ctx, "left", lambda: 1), world.counted(ctx, "right", lambda: 2)
        return ctx.parallel({"left": left, "right": right})

    world.start(task)


@scenario(["first", "second", "silence", "third"])
def a_stream_with_a_timeout_and_a_close(world):
    @world.task
    def task(ctx):
        notes, heard = ctx.listen("notes", "note"), []
        for _ in range(4):
            try:
                heard.append(notes.next(timeout="1h").payload)
            except WaitTimeoutError:
                heard.append("silence")
        notes.close()
        return heard

    world.send("note", "first", to=world.id)
    world.start(task)
    world.drain()
    world.send("note", "second")
    world.drain()
    world.advance("1h")
    world.send("note", "third", to=world.id)


@scenario(mock.ANY, status="cancelled")
def a_cancel_by_an_event_but_not_once_closed(world):
    @world.task
    def task(ctx):
        ctx.cancel_on("early", "withdrawn").close()
        ctx.cancel_on("late", "recalled")
        undoable(world, ctx, "hold")
        ctx.sleep("nap", "9h")

    world.start(task)
    world.drain()
    world.send("withdrawn")
    world.drain()
    assert world.get(world.id).status == "sleeping"
    world.send("recalled")
    world.drain()
    assert undone(world) == ["hold"]


@scenario(["no", [1, 2]])
def any_and_all_of_several_waits(world):
    @world.task
    def task(ctx):
        votes = [ctx.subscribe("yes", "yes"), ctx.subscribe("no", "no")]
        first = ctx.wait_any("first", votes)
        return [first.key, [vote.payload for vote in ctx.wait_all("both", votes)]]

    world.start(task)
    world.drain()
    world.send("no", 2)
    world.drain()
    world.send("yes", 1)


@scenario(WaitTimeoutError, status="failed")
def a_group_that_times_out(world):
    @world.task
    def task(ctx):
        ctx.wait_any("first", [ctx.listen("notes", "note")], timeout="1h")

    world.start(task)
    world.drain()
    world.advance("1h")


@scenario([42, "plain"])
def a_durable_and_a_plain_child(world):
    @world.task
    def double(ctx, number):
        return world.do(ctx, "double", lambda: number * 2)

    @world.app.task(name=f"plain-{world.id}", shared=False)
    def plain():
        return world.effect("plain", "plain")

    @world.task
    def task(ctx):
        children = [ctx.start("durable", double.s(21)), ctx.start("plain", plain.s())]
        return ctx.wait_all("both", children)

    world.start(task)


@scenario(["declined", "cancelled"], varies={"idle#cancel"})
def a_child_that_fails_and_one_that_is_cancelled(world):
    @world.task
    def failing(ctx):
        decline()

    @world.task
    def task(ctx):
        idle, outcomes = ctx.start("idle", failing.s().set(countdown=9 * 3600)), []
        try:
            ctx.call("failing", failing.s())
        except ValueError as error:
            outcomes.append(str(error))
        idle.cancel()
        try:
            idle.wait()
        except ExecutionCancelledError:
            outcomes.append("cancelled")
        return outcomes

    world.start(task)


@scenario(mock.ANY, status="cancelled")
def a_child_that_is_cancelled_with_its_parent(world):
    @world.task
    def child(ctx):
        undoable(world, ctx, "hold")
        ctx.sleep("nap", "9h")

    @world.task
    def task(ctx):
        ctx.call("child", child.s())

    world.start(task)
    world.drain()
    world.cancel()
    world.drain()
    assert undone(world) == ["hold"]


@scenario("packed")
def a_send_that_triggers_an_execution_that_answers(world):
    @world.task(on="ordered")
    def pack(ctx, buyer):
        ctx.send_event("answer", "packed", world.do(ctx, "pack", lambda: "packed"), to=buyer)

    @world.task
    def task(ctx):
        ctx.send_event("order", "ordered", ctx.execution_id)
        return ctx.wait_for_event("packed", "packed").payload

    try:
        world.call(save_triggers, world.app, world.store)
        world.start(task)
        world.drain()
    finally:
        world.app.tasks.unregister(pack.name)  # The next play has its own.


@scenario([False, True])
def patches_behind_and_ahead_of_a_parked_execution(world):
    deployed = False

    @world.task
    def task(ctx):
        behind = deployed and ctx.patched("behind")
        ctx.sleep("nap", "1h")
        return [behind, ctx.patched("ahead")]

    world.start(task)
    world.drain()
    deployed = True
    world.advance("1h")


@scenario(["a", "b", "c"], reopens={"file", *(derive("notes", turn) for turn in (1, 2))})
def continuing_as_new_with_an_open_stream(world):
    @world.task
    def task(ctx, heard):
        note = ctx.listen("notes", "note").next().payload
        heard = [*heard, world.do(ctx, "file", lambda: note)]
        return heard if len(heard) == 3 else ctx.continue_as_new(heard)

    world.start(task, [])
    world.drain()
    for note in "abc":
        world.send("note", note)


@scenario(
    [[2], "a", "b"], reopens={"hold", "notes", *(derive("notes", n) for n in (1, 2)), "task-0"}
)
def a_replacement_by_a_chord_and_then_by_a_task_that_waits(world):
    @world.task
    def member(ctx):
        return world.do(ctx, "work", lambda: 2)

    @world.task
    def last(ctx, results):
        notes = ctx.listen("heard", "note")
        return [results, notes.next().payload, notes.next().payload]

    @world.task(bind=True)
    def task(self, ctx):
        ctx.listen("notes", "note")
        world.do(ctx, "hold")
        self.replace(chord([member.s()], last.s()))

    world.send("note", "a", to=world.id)
    world.start(task)
    world.drain()
    world.send("note", "b", to=world.id)


@scenario("second", reopens={"pay", undo_key("pay"), "reply", "ship"})
def a_retry_from_a_step_that_was_undone(world):
    @world.task
    def task(ctx):
        world.do(ctx, "hold")
        undoable(world, ctx, "pay")
        reply = ctx.wait_for_event("reply", "reply").payload
        return world.do(ctx, "ship", decline if reply == "first" else lambda: reply)

    for reply in ("first", "second"):
        world.send("reply", reply, to=world.id)
    world.start(task)
    world.drain()
    assert undone(world) == ["pay"]
    world.retry(from_step="pay")
    world.drain()
    assert world.ran["pay"] >= 2


@scenario("booked", reopens=("child", "book", "hold", undo_key("hold")))
def a_child_that_is_undone_and_retried_with_its_parent(world):
    book = decline

    @world.task
    def child(ctx):
        world.do(ctx, "look")
        undoable(world, ctx, "hold")
        return world.do(ctx, "book", book)

    @world.task(autoretry_for=(ValueError,), default_retry_delay=3600)
    def task(ctx):
        return ctx.call("child", child.s())

    world.start(task)
    world.drain()
    book = lambda: "booked"  # noqa: E731
    world.advance("1h")


@scenario(mock.ANY, status="cancelled")
def a_cancel_after_a_deploy_has_stopped_an_event_that_was_read(world):
    is_open, is_broken = True, False

    def while_open(amount):
        assert is_open
        return amount

    offer = define_event("proof.offer", Annotated[int, AfterValidator(while_open)])

    @world.task
    def task(ctx):
        ctx.wait_for_event("offer", offer)
        assert not is_broken
        undoable(world, ctx, "pay")
        ctx.sleep("nap", "1h")

    world.start(task)
    world.send("proof.offer", 5, to=world.id)
    world.drain()
    is_open, is_broken = False, True
    world.advance("1h")
    assert (world.get(world.id).error.type, undone(world)) == ("ReplayMismatchError", [])
    is_broken = False
    world.cancel()
    world.drain()
    assert undone(world) == ["pay"]
