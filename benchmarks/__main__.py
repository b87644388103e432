"""Runs each system in turn on throwaway servers, and prints the figures."""

import argparse
import contextlib
import importlib
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import ClassVar

import redis
from sqlalchemy import make_url

from benchmarks import report, wire
from tests.support import servers
from tests.support.databases import database_on
from tests.support.processes import scratch_directory

ROOT = Path(__file__).parents[1]
LATENCY_MS = 1
THREE_SOLO = {"pool": "solo", "concurrency": 1, "workers": 3}
#: A column of the comparison that is another's system, with other settings.
SET_UPS = {
    "durable-solo": ("durable", THREE_SOLO),
    "dbos-local": ("dbos", {"workers": 0}),
    "chain-solo": ("chain", THREE_SOLO),
}
#: Plain Celery has no database, and one set-up of ours is enough outside the main comparison.
WITH_A_STORE = ["durable", "dbos", "dbos-local", "absurd"]


class Postgres(servers.Postgres):
    settings: ClassVar = {
        "fsync": "on",
        "full_page_writes": "on",
        "shared_buffers": "1GB",
        "max_wal_size": "8GB",
    }


class Redis(servers.Redis):
    append_only = "no"


class Bench:
    def __init__(self, postgres, broker, options):
        self.postgres, self.broker, self.options = postgres, broker, options

    def trial(self, system, job, variant=None, delay_ms=None):
        """Run `job`, which is `module:function`, on a fresh database, and give its figures."""
        print(f"{system}: {job} {variant or ''}", file=sys.stderr)
        folder = scratch_directory("bench")
        redis.Redis.from_url(self.broker.url).flushall()
        with contextlib.ExitStack() as stack:
            stack.callback(shutil.rmtree, folder)
            url = stack.enter_context(database_on(self.postgres.url, "postgresql+psycopg"))
            url = make_url(url).set(drivername="postgresql")
            port = url.port
            if delay_ms:
                port = stack.enter_context(wire.in_front_of(port, delay_ms, folder))
            env = {
                **os.environ,
                "BENCH_POSTGRES": str(url.set(port=port)),
                "BENCH_POSTGRES_DIRECT": str(url),
                "BENCH_POSTGRES_PID": str(self.postgres.process.pid),
                "BENCH_REDIS": self.broker.url,
                "BENCH_REDIS_PID": str(self.broker.process.pid),
                "BENCH_MARKS": str(folder / "marks"),
                "BENCH_VARIANT": json.dumps(variant),
                "PYTHONPATH": str(ROOT),
                "C_FORCE_ROOT": "1",
            }
            arguments = [system, f"benchmarks.{job}", str(self.options.runs)]
            command = [sys.executable, "-m", "benchmarks.trial", *arguments]
            done = subprocess.run(command, env=env, stdout=subprocess.PIPE, text=True, check=True)
        return json.loads(done.stdout.splitlines()[-1])

    def in_turns(self, job, columns, delay_ms=None):
        """Interleaved, so that a slow spell of the machine falls on every column alike."""
        results = {name: [] for name in columns}
        for name in [*columns] * self.options.rounds:
            system, variant = columns[name]
            results[name].append(self.trial(system, job, variant, delay_ms))
        return results

    def columns(self, names):
        names = [name for name in names if name in self.options.systems]
        if not self.options.tune:
            return {name: SET_UPS.get(name, (name, None)) for name in names}
        return {
            f"{name} {json.dumps(variant)}": (name, variant)
            for name in names
            if name not in SET_UPS
            for variant in importlib.import_module(f"benchmarks.systems.{name}").VARIANTS
        }


def compare(bench):
    results = bench.in_turns("peers:compare", bench.columns(report.NAMES))
    if bench.options.chart:
        bench.options.chart.write_text(report.chart(results))
    return report.comparison(results), report.ratios(results)


def latency(bench):
    results = bench.in_turns("peers:latency", bench.columns(WITH_A_STORE), LATENCY_MS)
    return report.comparison(results), report.ratios(results, with_targets=False)


def history(bench):
    results = bench.in_turns("peers:history", bench.columns(WITH_A_STORE))
    return report.comparison(results), report.ratios(results)


def plain(bench):
    columns = {name: (name, THREE_SOLO) for name in ("durable", "chain")}
    return [report.overhead(bench.in_turns("peers:plain", columns))]


def encryption(bench):
    columns = {keys: ("durable", {**THREE_SOLO, "encrypted": keys}) for keys in (False, True)}
    return [report.encryption(*bench.in_turns("encryption:costs", columns).values())]


def alone(tables, variant=THREE_SOLO):
    """A part with one trial of ours for each job, and the table that shows its figures."""
    return lambda bench: [
        show(bench.trial("durable", job, variant)) for job, show in tables.items()
    ]


PARTS = {
    "compare": compare,
    "latency": latency,
    "history": history,
    "plain": plain,
    "parked": alone({"scale:parked": report.growth}),
    "crowds": alone({"scale:crowds": report.growth}),
    "timing": alone({"scale:timing": report.growth}),
    "asks": alone({"asks:latency": report.asks}),
    "async": alone({"bodies:costs": report.bodies}),
    "encryption": encryption,
    "limits": alone({"limits:use": report.limits, "limits:backlog": report.growth}),
    "output": alone({"output:emitting": report.output, "output:following": report.growth}),
    "search": alone({"search:labels": report.growth}),
    "dashboard": alone({"dashboard:pages": report.dashboard}),
    "memory": alone({"memory:peaks": report.memory}, {**THREE_SOLO, "workers": 1}),
}


def main():
    parser = argparse.ArgumentParser(prog="make bench ARGS=...", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, help="these parts; by default, all")
    parser.add_argument(
        "--systems",
        nargs="+",
        choices=report.NAMES,
        default=report.NAMES,
        help="for compare, latency and history",
    )
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--runs", type=int, default=1000, help="of work A; B does half as many")
    parser.add_argument("--tune", action="store_true", help="try each system's other settings")
    parser.add_argument("--chart", type=Path, help="write an SVG chart of compare here")
    options = parser.parse_args()
    if options.tune and options.chart:
        parser.error("--chart draws each system's main settings, so leave out --tune")
    with Postgres() as postgres, Redis() as broker:
        bench = Bench(postgres, broker, options)
        for part in options.only or (["compare"] if options.tune else PARTS):
            print(f"## {part}", *PARTS[part](bench), sep="\n\n", end="\n\n", flush=True)


main()
