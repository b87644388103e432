"""Async tasks. Each `type: ignore` marks a call that must be refused."""

import asyncio
from datetime import datetime

from pydantic import BaseModel
from typing_extensions import assert_type

from celery_durable import (
    AsyncChild,
    AsyncContext,
    AsyncPermit,
    AsyncSubscription,
    Batch,
    Context,
    Event,
    Limit,
    define_event,
    durable_task,
)


class Signed(BaseModel):
    by: str


SIGNED = define_event("signed", Signed)
LOCK = Limit("lock", concurrency=1)


async def load(doc_id: int) -> str:
    return str(doc_id)


def count(text: str) -> int:
    return len(text)


@durable_task
async def words(ctx: AsyncContext, doc_id: int) -> int:
    text, size = await asyncio.gather(ctx.step("a", load, doc_id), ctx.step("b", count, "x"))
    assert_type(text, str)
    assert_type(size, int)
    await ctx.step("c", load, "1")  # type: ignore[call-overload]
    ctx.step("d", load, 1)  # type: ignore[unused-coroutine]
    assert_type(await ctx.options(timeout="1m").step("e", load, 1), str)
    assert_type(await ctx.parallel({"f": lambda: count("x")}), dict[str, int])
    assert_type(await ctx.now("now"), datetime)
    assert_type(await ctx.patched("new"), bool)
    assert_type(ctx.idempotency_key("a"), str)
    ctx.emit(text)
    ctx.set_progress(1)
    return size


@durable_task(name="review")
async def review(ctx: AsyncContext[int], doc_id: int) -> str:
    assert_type(await ctx.wait_for_event("a", SIGNED), Event[Signed])
    signed = await ctx.subscribe("b", SIGNED)
    assert_type(signed, AsyncSubscription[Signed])
    assert_type((await (await ctx.listen("c", SIGNED)).next()).payload, Signed)
    child = await ctx.start("d", words.s(1))
    assert_type(child, AsyncChild[int])
    assert_type(await child.wait(), int)
    assert_type(await ctx.call("e", words.s(1)), int)
    assert_type(await ctx.map("f", [words.s(1)]), list[int])
    assert_type(await ctx.wait_all("g", [child]), list[int])
    assert_type(await ctx.wait_any("h", [signed]), AsyncSubscription[Signed])
    await ctx.wait_any("i", [load(1)])  # type: ignore[type-var,unused-coroutine]
    await ctx.send_event("k", SIGNED, 1)  # type: ignore[misc]
    async with ctx.acquire("l", LOCK) as permit:
        assert_type(permit, AsyncPermit)
    assert_type(await ctx.acquire("m", LOCK), AsyncPermit)
    if doc_id:
        await ctx.continue_as_new("1")  # type: ignore[arg-type]
    await ctx.continue_as_new(1)


@durable_task(bind=True)
async def bound(self: object, ctx: AsyncContext, doc_id: int) -> bytes:
    return b""


@durable_task(merge=Batch(10, "1m"))
async def gathered(ctx: AsyncContext, doc_ids: list[int]) -> float:
    return 0


@durable_task
def parent(ctx: Context) -> None:
    assert_type(ctx.call("a", review.s(1)), str)


assert_type(words.delay(1).get(), int)
assert_type(review.delay(doc_id=1).get(), str)
assert_type(bound.delay(1).get(), bytes)
assert_type(gathered.delay(1).get(), float)
words.delay("1")  # type: ignore[arg-type]
review.delay()  # type: ignore[call-arg]
