"""Run the installed Celery's integration suite on plain tasks, on durable ones, and on durable ones
that park before their body.

Downloads the suite into build/conformance, where the logs and each test's last outcome stay too.
Needs the programs of Redis and PostgreSQL, and starts servers of its own on loopback. Exits with 1
if a test that passes plain fails durable, unless tests/conformance/known.py lists it.

It takes about 12 minutes. After each test the suite purges the queue, and the run then clears the
store's timers too. Tests that run no task and would reach other servers are left out.
"""

import argparse
import contextlib
import itertools
import json
import signal
import sys
from collections import Counter

from tests.conformance.known import KNOWN
from tests.conformance.suite import Run, fetch
from tests.support.servers import ServerMissingError

MODES = ("plain", "durable", "parked")


def say(line):
    print(line, flush=True)  # noqa: T201


def parse():
    parser = argparse.ArgumentParser(prog="python -m tests.conformance", description=__doc__)
    add = parser.add_argument
    add(
        "--only", nargs="+", choices=MODES, default=MODES, help="without plain, its last run counts"
    )
    add("-k", metavar="EXPRESSION", default="", help="chooses tests, as for pytest")
    add("--failed", action="store_true", help="only the tests that differed when they last ran")
    add("--broker", choices=("redis", "rabbitmq"), default="redis", help="results are in Redis")
    add("--shares", type=int, default=3, help="how many parts of each mode run side by side")
    return parser.parse_args()


def differing(plain, outcomes):
    """A test that has never run plain is expected to pass."""
    return {
        test: outcome
        for test, outcome in outcomes.items()
        if outcome != "passed" and plain.get(test, "passed") == "passed"
    }


def run_all(folder, options, tests):
    """Side by side, since the suite mostly waits."""
    arguments = ["-k", options.k, *(f"t/integration/{test}" for test in tests)]
    modes, shares = [mode for mode in MODES if mode in options.only], range(options.shares)
    outcomes = {}
    with contextlib.ExitStack() as stack:
        runs = {
            mode: [stack.enter_context(Run(folder, mode, share, len(shares))) for share in shares]
            for mode in modes
        }
        for run in itertools.chain(*runs.values()):
            run.start(options.broker, arguments)
        say(f"Running. The logs are in {folder}")
        for mode in modes:
            outcomes[mode] = {test: it for run in runs[mode] for test, it in run.finish().items()}
            if not outcomes[mode]:
                sys.exit("No test was chosen.")
            counts = Counter(each.partition(":")[0] for each in outcomes[mode].values())
            line = ", ".join(f"{count} {word}" for word, count in counts.most_common())
            total, resumed = map(sum, zip(*(run.executions() for run in runs[mode]), strict=True))
            proof = f"; {total} executions, {resumed} of them resumed" if total else ""
            say(f"{mode}: {line}{proof}")
    return outcomes


def report(plain, outcomes):
    """Return how many of the differences are not known."""
    found = {mode: differing(plain, each) for mode, each in outcomes.items() if mode != "plain"}
    tests = sorted(set().union(*found.values()))
    for test in tests:
        say(f"\n{'known' if test in KNOWN else 'NEW'}: {test}")
        for mode in found:
            if test in found[mode]:
                say(f"    {mode} {found[mode][test]}")
    new = len(set(tests) - set(KNOWN))
    say(f"\n{len(tests)} pass plain and fail durable, of which {new} are not known.")
    return new


def main():
    options = parse()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("Terminated"))  # Which stops the servers.
    folder = fetch()
    file = folder / f"outcomes-{options.broker}.json"
    last = json.loads(file.read_text()) if file.exists() else {mode: {} for mode in MODES}
    tests = [""]
    if options.failed:
        tests = sorted(set().union(*(differing(last["plain"], last[m]) for m in options.only)))
        if not tests:
            return "No test differed when it last ran."
    try:
        outcomes = run_all(folder, options, tests)
    except ServerMissingError as error:
        return str(error).partition(", or set")[0]
    last = {mode: last[mode] | outcomes.get(mode, {}) for mode in MODES}
    file.write_text(json.dumps(last, indent=1))
    return int(bool(report(last["plain"], outcomes)))


if __name__ == "__main__":
    sys.exit(main())
