"""Limits: how much of one a backlog uses, and whether a long line slows it."""

import statistics
import time

from celery_durable import executions
from celery_durable.backends.executions.scheduling import store_starts
from celery_durable.runtime.client.starts import from_call
from celery_durable.runtime.compat.sending import Call
from celery_durable.runtime.runtime import runtime_of

STEP_SECONDS = 0.1
FEW, MANY = 100, 100_000


def _spans(trial, count, start):
    """When each step began and ended, but for the first quarter, which met no backlog."""
    numbers = trial.numbers(count)
    for n in numbers:
        start(n)
    trial.until_done(numbers)
    times = (trial.marks.wait(kind, numbers) for kind in ("began", "ended"))
    return sorted(zip(*times, strict=True))[count // 4 :]


def _share_of_slots(spans, slots):
    first, last = spans[slots][0], spans[-slots][0]
    busy = sum(max(min(ended, last) - max(began, first), 0) for began, ended in spans)
    return busy / (last - first) / slots


def use(trial, runs):
    limited, queued = trial.system.limited, trial.system.queued
    on_step = _spans(trial, 200, lambda n: limited.delay(n, {"concurrency": 2}, STEP_SECONDS))
    on_task = _spans(trial, 200, lambda n: queued.delay(n, STEP_SECONDS))
    figures = {
        "concurrency=2 on a step of 100 ms": _share_of_slots(on_step, 2),
        "concurrency=2 on a task with one such step": _share_of_slots(on_task, 2),
    }
    for rate in (10, 50):
        numbers = {"rate": f"{rate}/s"}
        spans = _spans(trial, 16 * rate, lambda n, numbers=numbers: limited.delay(n, numbers, 0))
        # From each admission to the one that takes its place in the window.
        turns = [later[0] - span[0] for span, later in zip(spans, spans[rate:], strict=False)]
        figures[f'rate="{rate}/s"'] = 1 / statistics.mean(turns)
    return figures


def backlog(trial, runs):
    """With the workers stopped, a cancel of a holder frees its slot and admits the next."""
    for worker in trial.workers:
        worker.kill()
    task, app = trial.system.queued, trial.system.app
    store, figures, gone = runtime_of(app).store, {}, 0
    one = from_call(task, Call("one", [0, 0], {}, {}), store.values)
    stored = 0
    for label, size in (("few", FEW), ("many", MANY)):
        while stored - gone < size + 50:
            count = min(1000, size + 50 - (stored - gone))
            store_starts(store, [one._replace(id=f"queued-{stored + n}") for n in range(count)])
            stored += count
        trial.database.execute("VACUUM ANALYZE")
        trial.database.execute("CHECKPOINT")
        times = []
        for _ in range(100):
            began = time.perf_counter()
            executions.cancel(f"queued-{gone}", app=app)
            times.append((time.perf_counter() - began) * 1000)
            gone += 1
        figures[f"freeing a slot ms, {label}"] = statistics.median(times)
    return figures
