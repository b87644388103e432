"""Run real workers under random faults, audit what they did, and measure how they recover.

Needs the programs of Redis and of the chosen database and broker, and starts servers of its own on
loopback. Exits with 1 if a guarantee is broken or a target is missed.

The parts: run is the run and its audit. child, dead-host and frozen-host time the recovery from a
killed pool process, a killed worker and a frozen one. send times a start and a send while the
broker is down. backlog measures how much redelivery grows a deep queue.
"""

import argparse
import logging
import random
import signal
import sys

from celery_durable.core.policy import Policy
from tests.chaos import measurements
from tests.chaos.faults import KINDS
from tests.chaos.run import run
from tests.chaos.stage import BROKERS, DATABASES, say
from tests.release.fleet import mixed_load
from tests.support.servers import ServerMissingError

PARTS = {
    "run": run,
    "child": measurements.child,
    "dead-host": measurements.dead_host,
    "frozen-host": measurements.frozen_host,
    "send": measurements.send,
    "backlog": measurements.backlog,
    "upgrade": mixed_load.run,
}


def count(text):
    if int(text) < 1:
        raise ValueError
    return int(text)


def seconds(text):
    if not 0 < float(text) < float("inf"):
        raise ValueError
    return float(text)


def parse():
    parser = argparse.ArgumentParser(
        prog="python -m tests.chaos",
        description=__doc__,
        formatter_class=argparse.ArgumentDefaultsHelpFormatter,
    )
    add = parser.add_argument
    add("--only", nargs="+", choices=PARTS, default=list(PARTS), help="the parts to do")
    add("--time-limit", type=count, default=3600, help="seconds for each part")
    add = parser.add_argument_group("the run").add_argument
    add(
        "--seed",
        type=int,
        default=random.randrange(10**6),
        help="fixes work and faults, not timing",
    )
    add("--executions", type=count, default=10_000, help="how many to start")
    add("--workers", type=count, default=3, help="each has two children")
    add("--database", choices=DATABASES, default="postgresql", help="holds the store")
    add("--broker", choices=BROKERS, default="redis", help="results are in Redis with either")
    add("--faults", nargs="+", choices=KINDS, default=KINDS, metavar="KIND", help="those to deal")
    add("--fault-every", type=seconds, default=3, help="mean seconds between faults")
    add("--unfenced", action="store_true", help="remove the fencing, to see the audit fail")
    add("--keep-logs", metavar="DIRECTORY", help="keep the logs there, even if the run passes")
    add = parser.add_argument_group("the measurements").add_argument
    add("--lease", type=seconds, default=Policy.lease, help="durable_lease")
    add("--redeliver-after", type=seconds, default=Policy.redeliver_after, help="likewise")
    add("--backlog-hints", type=count, default=50_000, help="how many to queue")
    add("--backlog-seconds", type=seconds, default=300, help="how long they stay queued")
    return parser.parse_args()


def main():
    options = parse()
    logging.getLogger("celery_durable").setLevel(logging.ERROR)  # outages are the point here
    # As SystemExit, which no retry loop swallows, and which stops the servers on its way out.
    signal.signal(signal.SIGALRM, lambda *_: sys.exit("FAILED: over the --time-limit"))
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("Terminated"))
    failed = []
    for name in options.only:
        say(f"== {name}")
        signal.alarm(options.time_limit)
        try:
            if not PARTS[name](options):
                failed.append(name)
        except ServerMissingError as error:
            return str(error).partition(", or set")[0]
    say(f"FAILED: {', '.join(failed)}" if failed else "All passed")
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main())
