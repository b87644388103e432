"""Scenarios for `start_many` and `send_many`."""

from celery_durable import send_many, start_many, using
from tests.proof.scenarios import scenario


@scenario(["a", "b", "c", "d"], samples=12)
def lists_of_starts_and_of_events(world):
    @world.task
    def task(ctx, count):
        told = ctx.listen("told", "told")
        return [told.next().payload for _ in range(count)]

    def notes(*pairs):
        return [{"event": "told", "payload": it, "to": to, "event_id": it} for to, it in pairs]

    def send_with_a_commit():
        with world.callers_transaction() as connection, using(connection):
            send_many(notes((world.id, "c"), (world.id, "d")))

    world.call(start_many, [task.s(4).set(task_id=world.id), task.s(1).set(task_id="other")])
    world.drain()
    world.call(send_many, notes((world.id, "a"), ("other", "x"), (world.id, "b")))
    world.call(send_with_a_commit)
