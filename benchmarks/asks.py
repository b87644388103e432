"""How long an `ask` takes on idle workers, beside a direct wake-up in the same run."""

import asyncio
import statistics
import time

from celery_durable import aio, executions

_IDLE_SECONDS = 0.03


def latency(trial, runs):
    """The three take turns, so that a slow spell of the machine falls on each alike."""
    count, loop = max(runs // 10, 5), asyncio.new_event_loop()
    ways = {
        "executions.ask": executions.ask,
        "aio.ask": lambda *args: loop.run_until_complete(aio.ask(*args)),
    }
    waiting = trial.start("wait", count)
    numbers = {way: trial.numbers(count) for way in ways}
    ids = {n: trial.system.answer.delay(n).id for way in ways for n in numbers[way]}
    trial.until_parked([*waiting, *ids])
    times = {way: [] for way in ("wake-up", *ways)}
    for turn, n in enumerate(waiting):
        time.sleep(_IDLE_SECONDS)
        times["wake-up"].append(trial.wake_ms("direct", n))
        for way, ask in ways.items():
            time.sleep(_IDLE_SECONDS)
            asked, began = numbers[way][turn], time.monotonic()
            assert ask(ids[asked], "question") == asked
            times[way].append((time.monotonic() - began) * 1000)
    return {way: statistics.median(each) for way, each in times.items()}
