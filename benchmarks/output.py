"""Output: how fast a step can emit, how soon that shows, and what followers cost the store."""

import asyncio
import statistics
import time

from celery_durable import aio, executions, send_event
from tests.support.statements import intercepted

FEW, MANY = 10, 1000
_WORDS, _PAUSE_SECONDS = 100, 0.03


def _start(trial, count, words, pause):
    """Parked until `_release`, so that followers are there first."""
    numbers = trial.numbers(count)
    ids = [trial.system.speaker.delay(n, words, pause).id for n in numbers]
    trial.until_parked(numbers)
    return numbers, ids


def _release(n):
    send_event("go", {"n": n})


def emitting(trial, runs):
    app, count = trial.system.app, 20 * runs
    [n], [flood] = _start(trial, 1, count, 0)
    _release(n)
    assert sum(1 for _ in executions.follow(flood, app=app)) == count
    took = trial.marks.wait("done", [n])[0] - trial.marks.wait("began", [n])[0]
    [n], [steady] = _start(trial, 1, 2 * _WORDS, _PAUSE_SECONDS)
    _release(n)
    lags = [time.monotonic() - each.value for each in executions.follow(steady, app=app)]
    return {
        "items/s": count / took,
        "median ms": statistics.median(lags) * 1000,
        "p99 ms": statistics.quantiles(lags, n=100)[-1] * 1000,
    }


def _watch(trial, followers, distinct):
    """One of the executions speaks, and the others stay parked."""
    numbers, ids = _start(trial, distinct, _WORDS, _PAUSE_SECONDS)
    app = trial.system.app

    used = []  # The connection of each statement.

    def note(trip):
        used.extend([id(trip.connection.connection.driver_connection)] * len(trip.statements))

    async def follow(execution_id):
        return len([each async for each in aio.follow(execution_id, app=app)])

    async def watch():
        tasks = [asyncio.create_task(follow(ids[n % distinct])) for n in range(followers)]
        await asyncio.to_thread(_release, numbers[0])
        began = time.monotonic()
        with intercepted(note):
            assert set(await asyncio.gather(*tasks[::distinct])) == {_WORDS}
        return len(used) / (time.monotonic() - began), len(set(used))

    return asyncio.run(watch())


def following(trial, runs):
    figures = {}
    for label, size in (("few", FEW), ("many", MANY)):
        for whom, distinct in (("one execution", 1), ("an execution each", size)):
            rate, connections = _watch(trial, size, distinct)
            figures[f"followers of {whom}: statements/s, {label}"] = rate
            figures[f"followers of {whom}: connections, {label}"] = connections
    return figures
