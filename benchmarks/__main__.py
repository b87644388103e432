"""Runs each system in turn on throwaway servers, and prints the figures."""

import argparse
import importlib
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import ClassVar

import redis

from benchmarks import report
from tests.support import servers
from tests.support.databases import database_on
from tests.support.processes import scratch_directory

ROOT = Path(__file__).parents[1]
SCALE = ("parked", "crowds", "timing")
FEATURES = ["asks", "async", "encryption", "limits", "output", "search"]
ONE_WORKER = {"pool": "solo", "concurrency": 1, "workers": 1}


class Postgres(servers.Postgres):
    settings: ClassVar = {
        "fsync": "on",
        "full_page_writes": "on",
        "shared_buffers": "1GB",
        "max_wal_size": "8GB",
    }


class Redis(servers.Redis):
    append_only = "no"


def run_trial(postgres, broker, system, job, runs, variant=None):
    print(f"{system}: {job.partition(':')[2]} {variant or ''}", file=sys.stderr)
    folder = scratch_directory("bench")
    redis.Redis.from_url(broker.url).flushall()
    with database_on(postgres.url, "postgresql+psycopg") as url:
        env = {
            **os.environ,
            "BENCH_POSTGRES": url.replace("+psycopg", ""),
            "BENCH_REDIS": broker.url,
            "BENCH_MARKS": str(folder / "marks"),
            "BENCH_VARIANT": json.dumps(variant),
            "PYTHONPATH": str(ROOT),
            "C_FORCE_ROOT": "1",
        }
        command = [sys.executable, "-m", "benchmarks.trial", system, job, str(runs)]
        done = subprocess.run(command, env=env, stdout=subprocess.PIPE, text=True, check=True)
    shutil.rmtree(folder)
    return json.loads(done.stdout.splitlines()[-1])


def main():
    parser = argparse.ArgumentParser(prog="make bench ARGS=...", description=__doc__)
    everything = [*report.NAMES, "plain", *SCALE, *FEATURES, "memory"]
    parser.add_argument("--only", nargs="+", choices=everything, default=everything)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--runs", type=int, default=1000, help="of work A; B does half as many")
    parser.add_argument("--tune", action="store_true", help="try each system's other settings")
    parser.add_argument("--chart", type=Path, help="write an SVG chart here")
    options = parser.parse_args()
    systems = [name for name in report.NAMES if name in options.only]
    with Postgres() as postgres, Redis() as broker:

        def trial(system, job="benchmarks.trial:compare", variant=None):
            if system == "dbos-local":
                system, variant = "dbos", {"workers": 0}
            return run_trial(postgres, broker, system, job, options.runs, variant)

        if options.tune:
            for name in (name for name in systems if name != "dbos-local"):
                variants = importlib.import_module(f"benchmarks.systems.{name}").VARIANTS
                tried = {json.dumps(one): [trial(name, variant=one)] for one in variants}
                print(name, report.comparison(tried), sep="\n\n", end="\n\n")
            return
        results = {name: [] for name in systems}
        # Interleaved, so that a slow spell of the machine falls on every system alike.
        for name in systems * options.rounds:
            results[name].append(trial(name))
        if results:
            print(report.comparison(results), report.ratios(results), sep="\n\n", end="\n\n")
        if options.chart:
            options.chart.write_text(report.chart(results))
        if "plain" in options.only:
            results = {"durable": [], "chain": []}
            for name in [*results] * options.rounds:
                results[name].append(trial(name, "benchmarks.trial:plain"))
            print(report.overhead(results), end="\n\n")
        for job in SCALE:
            if job in options.only:
                print(report.growth(trial("durable", f"benchmarks.scale:{job}")), end="\n\n")
        if "asks" in options.only:
            print(report.asks(trial("durable", "benchmarks.asks:latency")), end="\n\n")
        if "async" in options.only:
            print(report.bodies(trial("durable", "benchmarks.bodies:costs")), end="\n\n")
        if "encryption" in options.only:
            workers = {**ONE_WORKER, "workers": 3}
            variants = [workers, {**workers, "encrypted": True}]
            job = "benchmarks.encryption:costs"
            turns = [
                [trial("durable", job, one) for one in variants] for _ in range(options.rounds)
            ]
            print(report.encryption(*zip(*turns, strict=True)), end="\n\n")
        if "limits" in options.only:
            print(report.limits(trial("durable", "benchmarks.limits:use")), end="\n\n")
            print(report.growth(trial("durable", "benchmarks.limits:backlog")), end="\n\n")
        if "output" in options.only:
            print(report.output(trial("durable", "benchmarks.output:emitting")), end="\n\n")
            print(report.growth(trial("durable", "benchmarks.output:following")), end="\n\n")
        if "search" in options.only:
            print(report.growth(trial("durable", "benchmarks.search:labels")), end="\n\n")
        if "memory" in options.only:
            print(report.memory(trial("durable", "benchmarks.memory:peaks", ONE_WORKER)))


main()
