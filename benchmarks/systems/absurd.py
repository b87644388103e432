"""Absurd. Its events have no filters, so each waiter has a name of its own."""

import functools
import sys

import absurdctl
import psycopg
from absurd_sdk import Absurd

from benchmarks.marks import mark
from benchmarks.systems import (
    LARGE_RESULTS,
    POSTGRES,
    STEPS_IN_A_LONG_RUN,
    large_result,
    trivial,
    variant,
)

VARIANTS = [
    {"workers": 4, "batch_size": 16, "poll_interval": 0.01},
    {"workers": 8, "batch_size": 16, "poll_interval": 0.02},
    {"workers": 2, "batch_size": 16, "poll_interval": 0.005},
    {"workers": 4, "batch_size": 4, "poll_interval": 0.02},
]
SENDS = {"direct": lambda n: _client().emit_event(f"go-{n}", {"n": n})}
UNFINISHED = "SELECT count(*) FROM absurd.t_default WHERE state <> 'completed'"
UNPARKED = "SELECT count(*) FROM absurd.r_default WHERE state IN ('pending', 'running')"


def five(n, ctx):
    for i in range(5):
        ctx.step(f"step-{i}", functools.partial(trivial, i))
    mark("done", n)


def long(n, ctx):
    mark("began", n)
    for i in range(STEPS_IN_A_LONG_RUN):
        ctx.step(f"step-{i}", functools.partial(trivial, i))
    mark("done", n)


def wait(n, ctx):
    ctx.step("before", functools.partial(trivial, 1))
    mark("waiting", n)
    ctx.await_event(f"go-{n}", timeout=3600)
    mark("woke", n)
    ctx.step("after", functools.partial(trivial, 2))
    mark("done", n)


def laden(n, ctx):
    size = sum(len(ctx.step(f"step-{i}", large_result)) for i in range(LARGE_RESULTS))
    mark("waiting", n)
    ctx.await_event(f"go-{n}", timeout=3600)
    mark("woke", n)
    mark("size", n, size)
    mark("done", n)


@functools.cache
def _connection():
    return psycopg.connect(POSTGRES, autocommit=True)


@functools.cache
def _client():
    client = Absurd(_connection())
    for task in (five, long, wait, laden):
        client.register_task(task.__name__)(task)
    return client


def set_up():
    _connection().execute(absurdctl.BUNDLED_SCHEMA_SQL)
    _client().create_queue()


def workers():
    return [[sys.executable, "-m", __name__]] * variant(VARIANTS)["workers"]


def start(work, n):
    _client().spawn(work, n)


def start_batch(work, numbers):
    """It has no call for many, but single calls can share a transaction."""
    with _connection().transaction():
        for n in numbers:
            start(work, n)


def send_batch(numbers):
    with _connection().transaction():
        for n in numbers:
            SENDS["direct"](n)


if __name__ == "__main__":
    settings = variant(VARIANTS)
    _client().start_worker(
        batch_size=settings["batch_size"], poll_interval=settings["poll_interval"]
    )
