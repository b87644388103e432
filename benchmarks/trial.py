"""One system on a fresh database, in a process of its own. Prints its figures as JSON."""

import contextlib
import importlib
import itertools
import json
import os
import statistics
import sys
import time
from pathlib import Path

import psutil
import psycopg

from benchmarks.marks import Marks
from benchmarks.systems import BATCH, STEPS_IN_A_LONG_RUN
from tests.support.processes import Process
from tests.support.waiting import until

_IDLE_SECONDS = 0.03


class Trial:
    def __init__(self, system):
        self.system = system
        self.marks = Marks()
        self.folder = Path(os.environ["BENCH_MARKS"]).parent
        # Never through the proxy, so that the benchmark's own polling is not delayed or counted.
        self.database = psycopg.connect(os.environ["BENCH_POSTGRES_DIRECT"], autocommit=True)
        self.polling_seconds = 0  # Of this process's CPU.
        self._numbers = itertools.count()
        self.workers = []

    @contextlib.contextmanager
    def running(self):
        self.system.set_up()
        with contextlib.ExitStack() as stack:
            for i, command in enumerate(self.system.workers()):
                self.workers.append(worker := Process(command, self.folder / f"worker{i}.log"))
                stack.callback(worker.kill)
                worker.start()
            self._warm_up()
            yield self

    def _warm_up(self):
        self.runs_per_second("five", 1)
        time.sleep(1)  # For the slower workers to come up too.
        self.runs_per_second("five", 100)
        for send in self.system.SENDS:
            self.waits_per_second(send, 50)

    def numbers(self, count):
        return list(itertools.islice(self._numbers, count))

    def start(self, work, count):
        numbers = self.numbers(count)
        for n in numbers:
            self.system.start(work, n)
        return numbers

    def _until(self, kind, numbers, unready):
        began = time.thread_time()
        self.marks.wait(kind, numbers)
        until(lambda: not self.database.execute(unready).fetchone()[0], unready, timeout=600)
        self.polling_seconds += time.thread_time() - began

    def until_parked(self, numbers):
        self._until("waiting", numbers, getattr(self.system, "UNPARKED", "SELECT 0"))

    def until_done(self, numbers):
        self._until("done", numbers, self.system.UNFINISHED)

    def runs_per_second(self, work, count):
        began = time.monotonic()
        self.until_done(self.start(work, count))
        return count / (time.monotonic() - began)

    def waits_per_second(self, send, count):
        began = time.monotonic()
        numbers = self.start("wait", count)
        self.until_parked(numbers)
        for n in numbers:
            self.system.SENDS[send](n)
        self.until_done(numbers)
        return count / (time.monotonic() - began)

    def batched_waits_per_second(self, count):
        began = time.monotonic()
        numbers = self.numbers(count)
        batches = [numbers[first : first + BATCH] for first in range(0, count, BATCH)]
        for batch in batches:
            self.system.start_batch("wait", batch)
        self.until_parked(numbers)
        for batch in batches:
            self.system.send_batch(batch)
        self.until_done(numbers)
        return count / (time.monotonic() - began)

    def wake_ms(self, send, n):
        sent = time.monotonic()
        self.system.SENDS[send](n)
        return (self.marks.wait("woke", [n])[0] - sent) * 1000

    def median_wake_ms(self, send, count=40):
        numbers = self.start("wait", count)
        self.until_parked(numbers)
        times = []
        for n in numbers:
            time.sleep(_IDLE_SECONDS)
            times.append(self.wake_ms(send, n))
        self.until_done(numbers)
        return statistics.median(times)

    def step_ms(self):
        numbers = self.start("long", 1)
        self.until_done(numbers)
        took = self.marks.wait("done", numbers)[0] - self.marks.wait("began", numbers)[0]
        return took * 1000 / STEPS_IN_A_LONG_RUN

    def worker_megabytes(self):
        parents = [psutil.Process(worker.pid) for worker in self.workers]
        everyone = [*parents, *(child for parent in parents for child in parent.children())]
        return sum(process.memory_info().rss for process in everyone) / 2**20


if __name__ == "__main__":
    name, job, runs = sys.argv[1:]
    module, _, function = job.partition(":")
    with Trial(importlib.import_module(f"benchmarks.systems.{name}")).running() as running:
        figures = getattr(importlib.import_module(module), function)(running, int(runs))
    print(json.dumps(figures), flush=True)
    os._exit(0)  # Some peers leave threads behind.
