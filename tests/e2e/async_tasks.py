"""Tasks with async steps, which keep a client for each event loop that a worker should have."""

import asyncio
import sys
import threading
import time
from functools import partial
from types import SimpleNamespace

from celery import current_task
from celery.exceptions import SoftTimeLimitExceeded

from celery_durable import Context, StepTimeoutError, durable_task
from tests.support.effects import hold, record
from tests.support.keep_alive import connection_of, new_client

# Under gevent a `threading.local` lasts for one pass.
_mine = SimpleNamespace() if "gevent.monkey" in sys.modules else threading.local()


async def fetch(url):
    if not hasattr(_mine, "client"):
        _mine.client = new_client()
    return [await connection_of(_mine.client, url), current_task.request.id]


@durable_task
def fetch_all(ctx: Context, url):
    first = ctx.step("first", fetch, url)
    ctx.sleep("nap", "50ms")
    both = ctx.parallel(dict.fromkeys("ab", partial(fetch, url)))
    return [first, *both.values(), ctx.options(timeout="1m").step("last", fetch, url)]


async def blocks():
    time.sleep(600)


@durable_task
def stall(ctx: Context, parallel):
    steps = ctx.options(timeout=0.1)
    try:
        steps.parallel({"slow": blocks}) if parallel else steps.step("slow", blocks)
    except StepTimeoutError:
        return ctx.step("after", asyncio.sleep, 0, "freed")


@durable_task(soft_time_limit=1.5)
def overrun(ctx: Context):
    async def endless():
        try:
            await asyncio.Event().wait()
        finally:
            record(ctx.execution_id, "cleanup")

    try:
        ctx.step("endless", endless)
    except SoftTimeLimitExceeded:
        return ctx.step("after", asyncio.sleep, 0, "freed")


@durable_task
def linger(ctx: Context, blocking):
    async def wait():
        at_gate = partial(hold, ctx.execution_id, "gate")
        at_gate() if blocking else await asyncio.to_thread(at_gate)
        return await asyncio.sleep(0, current_task.request.id)

    return ctx.step("wait", wait)


@durable_task
def sees_a_loop(ctx: Context):
    """Django refuses its ORM to code that does."""
    return ctx.step("look", lambda: asyncio._get_running_loop() is not None)
