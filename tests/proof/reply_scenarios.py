"""Scenarios for `ask` and `ctx.reply`."""

from celery_durable import Unique
from tests.proof.scenarios import scenario
from tests.support.asks import NEVER, ask_now


def ask(to, number, answers):
    try:
        answers[number] = ask_now(to, number, number, "add")
    except ValueError as error:
        answers[number] = str(error)
    assert answers[number] != NEVER


@scenario([[1, 3, "too much"]])
def replies_from_a_signatures_executions(world):
    @world.task(merge=Unique())
    def adder(ctx):
        asked, total = ctx.listen("asked", "add"), 0
        for turn in range(2):
            event = asked.next()
            total += event.payload
            if event.payload == 3:
                ctx.reply("refuse", event, error=ValueError("too much"))
                return
            ctx.reply(f"total-{turn}", event, total)

    @world.task
    def reporter(ctx):
        event = ctx.wait_for_event("report", "report")
        ctx.reply("nobody asked", event)
        return [event.payload]

    world.start(reporter)
    answers = {}
    for _ in range(3):
        for number in (1, 2, 3):
            world.call(ask, adder.s(), number, answers)
        world.drain()
    world.send("report", [answers.get(number) for number in (1, 2, 3)], to=world.id)
