"""`async def` tasks with branches."""

import asyncio
import signal

from celery import signals
from celery.exceptions import SoftTimeLimitExceeded

from celery_durable import AsyncContext, durable_task
from tests.e2e.async_tasks import fetch
from tests.support.effects import hold, record


@durable_task
async def sign(ctx: AsyncContext, url):
    async def branch(name):
        await ctx.wait_for_event(name, name)
        return await ctx.step(f"fetch-{name}", fetch, url)

    return await asyncio.gather(branch("legal"), branch("finance"))


@durable_task
async def overlap(ctx: AsyncContext):
    """Two steps, one in a thread and one on the loop, each held at its gate."""
    me = ctx.execution_id

    async def branch(name, fn, *args):
        undo = lambda _: record(me, f"undo-{name}")  # noqa: E731
        await ctx.options(undo=undo).step(name, fn, *args)
        await ctx.step(f"after-{name}", record, me, f"after-{name}")

    await ctx.step("first", record, me, "first")
    await asyncio.gather(
        branch("plain", hold, me, "plain"), branch("async", asyncio.to_thread, hold, me, "async")
    )
    return "done"


@durable_task(soft_time_limit=1.5)
async def overrun_branches(ctx: AsyncContext):
    async def endless():
        await asyncio.Event().wait()

    ends = await asyncio.gather(*(ctx.step(key, endless) for key in "ab"), return_exceptions=True)
    return [isinstance(end, SoftTimeLimitExceeded) for end in ends]


@durable_task(soft_time_limit=1.5)
async def overrun_in_a_thread(ctx: AsyncContext):
    me = ctx.execution_id
    await ctx.options(undo=lambda _: record(me, "undo")).step("slow", hold, me, "slow")
    await ctx.step("after", record, me, "after")


@signals.task_prerun.connect
def _tell_of_the_soft_limit(task_id, task, **_):
    def tell(*args):
        signal.signal(signal.SIGUSR1, raise_it)
        record(task_id, "limit")
        raise_it(*args)

    if task.name == overrun_in_a_thread.name:
        raise_it = signal.signal(signal.SIGUSR1, tell)
