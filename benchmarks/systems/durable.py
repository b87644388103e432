"""celery-durable."""

import asyncio
import os
import time
from datetime import datetime, timezone

from benchmarks.marks import mark
from benchmarks.systems import (
    LARGE_RESULTS,
    POSTGRES,
    STEPS_IN_A_LONG_RUN,
    large_result,
    trivial,
    variant,
)
from benchmarks.systems.celery_app import VARIANTS, app, link, worker_commands
from celery_durable import Limit, durable_task, migrations, send_event, send_many, start_many
from tests.support.encryption import OLD

SENDS = {
    "direct": lambda n: send_event("go", {"n": n}),
    "delay": lambda n: send_event.delay("go", {"n": n}),
}
UNFINISHED = (
    "SELECT count(*) FROM durable_executions "
    "WHERE status IN ('pending', 'running', 'sleeping', 'failed')"
)
UNPARKED = "SELECT count(*) FROM durable_executions WHERE status IN ('pending', 'running')"

app.conf.durable_database_url = POSTGRES
app.conf.durable_encryption_keys = [OLD] if variant(VARIANTS).get("encrypted") else None
_LINES = [{"sku": f"sku-{n * 7919 % 10007}", "quantity": n % 9, "gift": False} for n in range(2300)]


@durable_task(app=app, name="five")
def five(ctx, n):
    for i in range(5):
        ctx.step(f"step-{i}", trivial, i)
    mark("done", n)


@durable_task(app=app, name="orders")
def orders(ctx, n):
    for i in range(5):
        ctx.step(f"step-{i}", trivial, _LINES)
    mark("done", n)


@durable_task(app=app, name="long")
def long(ctx, n):
    mark("began", n)
    for i in range(STEPS_IN_A_LONG_RUN):
        ctx.step(f"step-{i}", trivial, i)
    mark("done", n)


@durable_task(app=app, name="wait")
def wait(ctx, n):
    ctx.step("before", trivial, 1)
    mark("waiting", n)
    ctx.wait_for_event("go", "go", filter={"n": n}, timeout="1h")
    mark("woke", n)
    ctx.step("after", trivial, 2)
    mark("done", n)


@durable_task(app=app, name="laden")
def laden(ctx, n):
    size = sum(len(ctx.step(f"step-{i}", large_result)) for i in range(LARGE_RESULTS))
    mark("waiting", n)
    ctx.wait_for_event("go", "go", filter={"n": n}, timeout="1h")
    mark("woke", n)
    mark("size", n, size)
    mark("done", n)


@durable_task(app=app, name="declined")
def declined(ctx, n):
    ctx.step("charge", int, "not a number")


@durable_task(app=app, name="answer")
def answer(ctx, n):
    ctx.step("before", trivial, 1)
    mark("waiting", n)
    question = ctx.wait_for_event("question", "question", timeout="1h")
    ctx.reply("answer", question, n)


@durable_task(app=app, name="crowd")
def crowd(ctx, n):
    mark("waiting", n)
    ctx.wait_for_event("go", "everyone")
    mark("done", n)


@durable_task(app=app, name="timer")
def timer(ctx, n, seconds):
    due = ctx.step("due", time.time) + seconds
    ctx.sleep("nap", datetime.fromtimestamp(due, timezone.utc))
    mark("late", n, time.time() - due)
    mark("done", n)


@durable_task(app=app, name="sleeper")
def sleeper(ctx, n):
    mark("waiting", n)
    ctx.sleep("nap", "1d")
    mark("done", n)


@durable_task(app=app, name="replay")
def replay(ctx, n, steps):
    mark("began", n)
    for i in range(steps):
        ctx.step(f"step-{i}", trivial, i)
    mark("waiting", n)
    ctx.wait_for_event("go", "go", filter={"n": n})
    mark("woke", n)


@durable_task(app=app, name="replay_async")
async def replay_async(ctx, n, steps):
    mark("began", n)
    for i in range(steps):
        await ctx.step(f"step-{i}", trivial, i)
    await _until_woken(ctx, n)


@durable_task(app=app, name="replay_gathered")
async def replay_gathered(ctx, n, steps):
    mark("began", n)
    await asyncio.gather(*(ctx.step(f"step-{i}", trivial, i) for i in range(steps)))
    await _until_woken(ctx, n)


async def _until_woken(ctx, n):
    mark("waiting", n)
    await ctx.wait_for_event("go", "go", filter={"n": n})
    mark("woke", n)


@durable_task(app=app, name="bulky")
def bulky(ctx, n, count, size):
    for i in range(count):
        ctx.options(undo=len).step(f"step-{i}", lambda: os.urandom(size // 2).hex())
    ctx.wait_for_event("go", "go", filter={"n": n})
    ctx.wait_for_event("never", "never")


def _busy(n, seconds):
    mark("began", n)
    time.sleep(seconds)
    mark("ended", n)


@durable_task(app=app, name="limited")
def limited(ctx, n, numbers, seconds):
    ctx.options(limit=Limit(str(numbers), **numbers)).step("work", _busy, n, seconds)
    mark("done", n)


@durable_task(app=app, name="queued", limit=Limit("queued", concurrency=2))
def queued(ctx, n, seconds):
    ctx.step("work", _busy, n, seconds)
    mark("done", n)


@durable_task(app=app, name="speaker")
def speaker(ctx, n, words, pause):
    def speak():
        mark("began", n)
        for _ in range(words):
            ctx.emit(time.monotonic())
            if pause:
                time.sleep(pause)

    mark("waiting", n)
    ctx.wait_for_event("go", "go", filter={"n": n})
    ctx.step("speak", speak)
    mark("done", n)


def set_up():
    migrations.migrate(app=app)


def workers():
    return worker_commands(__name__, variant(VARIANTS))


def start(work, n):
    if work == "plain":
        link.delay(n, last=True)
    else:
        app.tasks[work].delay(n)


def start_batch(work, numbers):
    start_many([app.tasks[work].s(n) for n in numbers])


def send_batch(numbers):
    send_many([{"event": "go", "payload": {"n": n}} for n in numbers])
