"""In a harness and in eager mode, `follow` does the workers' work, and never hangs."""

import asyncio
import contextlib
import itertools

import pytest
from celery import Celery

from celery_durable import UsageError, WaitTimeoutError, aio, durable_task, executions, send_event
from celery_durable.testing import Harness, explore


@pytest.fixture
def app():
    with contextlib.closing(Celery("output", broker="memory://", fixups=[])) as app:
        app.conf.durable_database_url = "memory://"
        yield app


@pytest.fixture
def chat(app):
    @durable_task(app=app, name="output.chat")
    def chat(ctx, pause=None):
        ctx.emit("hello")
        ctx.step("answer", lambda: any(map(ctx.emit, "ab")))
        if pause:
            ctx.sleep("pause", pause)
        else:
            ctx.wait_for_event("more", "more")
        ctx.emit("bye")

    return chat


def values(outputs):
    return [each.value for each in outputs]


@pytest.mark.parametrize("is_eager", [False, True], ids=["harness", "eager"])
def test_it_gives_what_there_is_and_then_says_what_is_needed(app, chat, is_eager):
    app.conf.task_always_eager = is_eager
    with contextlib.nullcontext() if is_eager else Harness(app):
        result = chat.delay()
        for timeout, error in ((None, UsageError), ("1h", WaitTimeoutError)):
            follower = executions.follow(result.id, timeout=timeout, app=app)
            assert values(next(follower) for _ in range(3)) == ["hello", "a", "b"]
            with pytest.raises(error):
                next(follower)
        send_event.delay("more", to=result.id, app=app)

        async def collect():
            return [each async for each in aio.follow(result.id, app=app)]

        assert values(asyncio.run(collect())) == ["hello", "a", "b", "bye"]


def test_in_eager_mode_it_fires_timers(app, chat):
    app.conf.task_always_eager = True
    assert values(executions.follow(chat.delay(0.05).id, app=app))[-1] == "bye"


def test_explore_crashes_around_output_and_finds_a_reader_that_ignores_attempts(app, chat):
    def played(durable):
        result = chat.delay("1h")
        durable.advance("2h")
        return list(executions.follow(result.id, app=app))

    def careful(durable):
        outputs = played(durable)
        last = max(each.attempt or 0 for each in outputs)
        kept = (each for each in outputs if each.attempt in (None, last))
        assert values(kept) == ["hello", "a", "b", "bye"]

    def careless(durable):
        assert values(played(durable)) == ["hello", "a", "b", "bye"]

    assert explore(careful, app)
    with pytest.raises(AssertionError, match=r"just after output\.chat stored its output"):
        explore(careless, app)


def test_the_emits_of_branches_are_stored_once_under_every_fault(app):
    passes = itertools.count()

    @durable_task(app=app, name="output.branches")
    async def review(ctx):
        def say(word):  # No two passes agree on the value, so its place alone must tell.
            ctx.emit([word, next(passes)])

        async def signed():
            say("asking")
            await ctx.wait_for_event("signed", "signed")
            say("signed")

        async def checked():
            with contextlib.suppress(ValueError):
                await ctx.step("check", int, "no number")
            say("checked")
            await ctx.sleep("pause", "1h")
            say("rested")

        await asyncio.gather(signed(), checked())
        say("done")

    def scenario(durable):
        result = review.delay()
        durable.advance("2h")
        send_event.delay("signed", to=result.id, app=app)
        words = [word for word, _ in values(executions.follow(result.id, app=app))]
        assert words == ["asking", "checked", "rested", "signed", "done"]

    assert explore(scenario, app)
