"""The same work for every system: how fast it goes, and what each run costs."""

import functools
import os
import statistics
import time

import psycopg

from benchmarks import cpu, wire
from benchmarks.systems import LARGE_RESULT_BYTES, LARGE_RESULTS, POSTGRES

_LADEN_RUNS = 5


def _cpu_ms(trial):
    """The benchmark's own polling is left out, at both of its ends."""
    postgres, redis = (int(os.environ[f"BENCH_{name}_PID"]) for name in ("POSTGRES", "REDIS"))
    began = time.thread_time()
    seconds = {
        "PostgreSQL": cpu.family_seconds(postgres)
        - cpu.own_seconds(trial.database.info.backend_pid),
        "workers": sum(cpu.family_seconds(worker.pid) for worker in trial.workers),
        "Redis": cpu.family_seconds(redis),
    }
    trial.polling_seconds += time.thread_time() - began
    seconds["sender"] = time.process_time() - trial.polling_seconds
    return {who: each * 1000 for who, each in seconds.items()}


def _trips(trial):
    return {"trips": wire.counts(trial.folder)[0]}


def _throughput(trial, runs, meter):
    """For A and each kind of B: runs a second, and how far each run moves the meter."""
    works = {"A": (runs, functools.partial(trial.runs_per_second, "five"))}
    for send in trial.system.SENDS:
        works[f"B {send}"] = (runs // 2, functools.partial(trial.waits_per_second, send))
    if trial.system.SENDS:
        trial.batched_waits_per_second(50)  # Its warm-up.
        works["B batched"] = (runs // 2, trial.batched_waits_per_second)
    figures = {}
    for name, (count, work) in works.items():
        before = meter(trial)
        figures[name] = work(count)
        for cost, after in meter(trial).items():
            figures[f"{name} {cost}"] = max(after - before[cost], 0) / count
    return figures


def _wake_ups(trial):
    return {f"C {send}": trial.median_wake_ms(send) for send in trial.system.SENDS}


def compare(trial, runs):
    figures = _throughput(trial, runs, _cpu_ms) | _wake_ups(trial)
    if trial.system.SENDS:
        figures["step"] = trial.step_ms()
    return figures


def _ping_ms(connection):
    def once():
        began = time.perf_counter()
        connection.pgconn.exec_(b"")
        return (time.perf_counter() - began) * 1000

    return statistics.median(once() for _ in range(200))


def latency(trial, runs):
    """Through the proxy. Round trips include a system's polling and housekeeping."""
    with psycopg.connect(POSTGRES) as far:
        figures = {"ping": _ping_ms(far), "ping direct": _ping_ms(trial.database)}
    _, earlier, held_earlier = wire.counts(trial.folder)
    figures |= _throughput(trial, runs, _trips)
    _, requests, held = wire.counts(trial.folder)
    figures["held"] = (held - held_earlier) * 1000 / (requests - earlier)
    return figures | _wake_ups(trial)


def history(trial, runs):
    """A wake-up of a task that uses every one of its large results."""
    times = []
    for _ in range(_LADEN_RUNS):
        [n] = trial.start("laden", 1)
        trial.until_parked([n])
        time.sleep(0.2)
        times.append(trial.wake_ms("direct", n))
        trial.until_done([n])
        assert trial.marks.wait("size", [n]) == [LARGE_RESULTS * LARGE_RESULT_BYTES]
    return {"C laden": statistics.median(times)}


def plain(trial, runs):
    time.sleep(2)  # Until the database has finished with the warm-up.
    return {"plain": statistics.median(trial.runs_per_second("plain", runs) for _ in range(5))}
