"""In a harness and in eager mode, whoever asks or awaits does the workers' work."""

import asyncio

import pytest
from celery import Celery

from celery_durable import Unique, WaitTimeoutError, aio, durable_task, executions
from celery_durable.testing import Harness, explore


@pytest.fixture(params=["harness", "eager"])
def app(request):
    with Celery(durable_database_url="memory://", fixups=[]) as app:
        app.conf.task_always_eager = request.param == "eager"
        if request.param == "eager":
            yield app
        else:
            with Harness(app):
                yield app


def counter_on(app):
    @durable_task(app=app, merge=Unique(), name="replies.counter")
    def counter(ctx):
        asked, total = ctx.listen("asked", "add"), 0
        for turn in range(100):
            event = asked.next()
            total += event.payload
            ctx.emit(total)
            if event.payload:
                ctx.reply(turn, event, total)

    return counter


def test_an_ask_runs_the_task_that_answers(app):
    counter = counter_on(app)
    assert [executions.ask(counter.s(), "add", 2) for _ in range(2)] == [2, 4]
    with pytest.raises(WaitTimeoutError):
        executions.ask(counter.s(), "add", 0, timeout="1h")


def test_steps_and_plain_tasks_may_ask(app):
    counter = counter_on(app)

    @app.task(name="replies.plain", shared=False)
    def plain():
        return executions.ask(counter.s(), "add", 1)

    async def ask_async():
        return await aio.ask(counter.s(), "add", 1)

    @durable_task(app=app)
    def asker(ctx):
        ask = {"event_id": ctx.idempotency_key("ask")}
        first = ctx.step("ask", executions.ask, counter.s(), "add", 1, **ask)
        return [first, ctx.step("async", ask_async), ctx.call("plain", plain.s())]

    assert asker.delay().get() == [1, 2, 3]


def test_an_async_task_replies_from_its_branches_and_asks_only_in_a_step(app):
    counter = counter_on(app)

    @durable_task(app=app)
    async def relay(ctx):
        async def answer(name):
            event = await ctx.wait_for_event(name, name)
            total = await ctx.step(f"ask {name}", aio.ask, counter.s(), "add", event.payload)
            await ctx.reply(f"answer {name}", event, total)

        await asyncio.gather(answer("left"), answer("right"))
        await aio.ask(counter.s(), "add", 1)

    started = relay.delay()
    assert [executions.ask(started, name, 2) for name in ("right", "left")] == [2, 4]
    assert "each replay would ask again" in executions.get(started).error.message


def test_awaiting_the_result_of_a_canvas_runs_it(app):
    @app.task(name="replies.next", shared=False)
    def plain(number):
        return number + 1

    @durable_task(app=app, name="replies.twice")
    def twice(ctx, number):
        return 2 * number

    async def main():
        return await aio.result((await aio.start(plain.s(1) | twice.s())).id)

    assert asyncio.run(main()) == 4


def test_async_callers_may_overlap(app):
    counter = counter_on(app)

    async def main():
        totals = await asyncio.gather(*(aio.ask(counter.s(), "add", 1) for _ in range(10)))
        started = await aio.start(counter.s())
        await aio.cancel(started.id)
        return sorted(totals), [each.value async for each in aio.follow(started.id)]

    assert asyncio.run(main()) == ([*range(1, 11)],) * 2


def test_an_ask_withstands_every_fault_of_explore():
    with Celery(fixups=[]) as app:
        counter = counter_on(app)

        @durable_task(app=app)
        def asker(ctx):
            ask = {"event_id": ctx.idempotency_key("ask")}
            return ctx.step("ask", executions.ask, counter.s(), "add", 3, **ask)

        def scenario(durable):
            assert executions.ask(counter.s(), "add", 2) == 2
            assert asker.delay().get() == 5

        assert explore(scenario, app) > 10
