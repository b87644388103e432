"""`Harness` and `explore` with `async def` tasks."""

import asyncio
import itertools
import uuid

import pytest

from celery_durable import aio, durable_task, executions, send_event
from celery_durable.testing import Harness, explore
from tests.testing.test_courses import careless


@pytest.fixture
def task(celery_app):
    return lambda fn: durable_task(app=celery_app, name=f"async_{fn.__name__}")(fn)


@pytest.fixture
def review(task):
    async def load():
        raise AssertionError("It is stubbed.")

    @task
    async def review(ctx):
        loaded = await asyncio.gather(ctx.step("text", load), ctx.step("rules", load))
        await asyncio.gather(ctx.wait_for_event("legal", "signed"), ctx.sleep("notice", "2d"))
        return loaded

    return review


def stub(durable):
    async def text():
        return "text"

    durable.stub("text", text)
    durable.stub("rules", lambda: "rules")


def test_a_stub_of_either_kind_stands_in_and_the_clock_moves_each_branch(celery_app, review):
    with Harness(celery_app) as durable:
        stub(durable)
        result = review.delay()
        durable.drain()
        send_event.delay("signed")
        durable.advance("1d")
        assert executions.get(result.id).status == "sleeping"
        durable.advance("1d")
        assert result.get() == ["text", "rules"]


def test_an_async_test_may_use_the_harness_and_explore(celery_app, review):
    def scenario(durable):
        stub(durable)
        result = review.delay()
        send_event.delay("signed", to=result.id)
        durable.advance("2d")
        assert result.get() == ["text", "rules"]

    async def test():
        with Harness(celery_app) as durable:
            stub(durable)
            result = await aio.start(review.s())
            await aio.send_event("signed", to=result.id)
            durable.advance("2d")
            assert await aio.result(result.id) == ["text", "rules"]
        return explore(scenario, celery_app)

    assert asyncio.run(test()) > 10


def test_it_leaves_correct_branches_alone_in_whatever_order_their_steps_end(task):
    delays, done = itertools.cycle(range(5)), set()

    async def work(token):
        await asyncio.sleep(next(delays) / 1000)
        done.add(token)

    def declined():
        raise ValueError

    @task
    async def trip(ctx):
        async def book(key):
            token = ctx.idempotency_key(key)
            await ctx.options(undo=lambda _: done.discard(token)).step(key, work, token)
            ctx.emit(key)

        loser = asyncio.ensure_future(ctx.wait_for_event("never", "never"))
        await asyncio.gather(book("car"), book("room"))
        loser.cancel()
        await asyncio.gather(ctx.step("pay", declined), ctx.sleep("nap", "9h"))

    def scenario(durable):
        done.clear()
        result = trip.delay()
        durable.advance("3h")
        assert (executions.get(result.id).error.type, done) == ("ValueError", set())

    assert explore(scenario) > 20


def test_it_finds_a_charge_with_no_idempotency_key_in_a_branch(task):
    charges = []

    @task
    async def pay(ctx):
        await asyncio.gather(ctx.step("look", int), ctx.step("charge", charges.append, 1))

    def scenario(durable):
        charges.clear()
        pay.delay().get()
        assert charges == [1]

    with pytest.raises(AssertionError, match=r"(?s)crashes just .* recorded step.*idempotency_key"):
        explore(scenario)


def made_up_key(ctx, passes):
    return ctx.step(f"row-{uuid.uuid4()}", int)


def only_at_first(ctx, passes):
    return ctx.step("first", int) if passes == 1 else ctx.patched("nothing")


@pytest.mark.parametrize(
    ("call", "told"),
    [
        (made_up_key, "a branch came to 'row-.*', and none to 'row-.*' as in an earlier pass"),
        (only_at_first, "no branch came to 'first', as one did in an earlier pass"),
    ],
)
def test_it_names_the_key_at_which_a_branch_took_another_course(task, call, told):
    passes = []

    @task
    async def fickle(ctx):
        passes.append(ctx.execution_id)
        mine = passes.count(ctx.execution_id)
        await asyncio.gather(ctx.sleep("nap", "1h"), ctx.sleep("rest", "2h"), call(ctx, mine))

    with pytest.raises(AssertionError, match=f"async_fickle took another course: {told}"):
        explore(careless(fickle))


def test_it_names_another_end_after_the_same_branches(task):
    ends = itertools.cycle([True, False])

    @task
    async def moody(ctx):
        await asyncio.gather(ctx.step("a", int), ctx.step("b", int))
        if next(ends):
            raise KeyError

    with pytest.raises(AssertionError, match=r"it (returned|raised KeyError), where an earlier"):
        explore(careless(moody))
