"""Start a refund, kill its worker while it waits, approve it, and let a new worker finish it."""

import os
import signal
import sys
import tempfile
import time

from celery_durable import executions, send_event
from examples.demo.tasks import LEDGER, refund
from examples.demo.worker import LOG, worker


def main() -> None:
    say("1. Starting a Celery worker, and a refund that needs approval: refund.delay(42)")
    result = refund.delay(42)
    with worker("first"):
        wait_for(result.id, "waiting")
        say(f"2. It asked for approval and parked. Celery shows {result.state}; no worker is held.")
    say("3. Killed the worker with kill -9. The refund is now only rows in a SQLite file.")

    send_event.delay("approval.decided", {"order_id": 42, "approved": True})
    say('4. Approved it, with no worker running: send_event.delay("approval.decided", ...)')

    say("5. Starting a new worker.")
    with worker("second"):
        outcome = result.get(timeout=30)
    say(f"6. It resumed and finished: result.get() == {outcome!r}. The steps left this ledger:")

    ledger = LEDGER.read_text().splitlines()
    for line in ledger:
        say(f"     {line}")
    if outcome != "refunded" or [line.split(":")[0] for line in ledger] != ["post-card", "pay"]:
        raise RuntimeError("Expected a refund, with each step run once.")
    say("Each step ran exactly once.")


def say(line: str) -> None:
    print(line, flush=True)


def wait_for(execution_id: str, status: str) -> None:
    deadline = time.monotonic() + 30
    while (found := executions.get(execution_id).status) != status:
        if time.monotonic() > deadline:
            raise TimeoutError(f"The refund is {found}, not {status}.")
        time.sleep(0.1)


if __name__ == "__main__":
    # Unwind on these too, so that no worker is left behind.
    for signum in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(signum, lambda *_: sys.exit("Stopped."))
    with tempfile.TemporaryDirectory(prefix="celery-durable-demo-") as directory:
        os.chdir(directory)
        try:
            main()
        except Exception:
            if LOG.exists():
                print(f"The demo failed. The workers logged:\n{LOG.read_text()}", file=sys.stderr)
            raise
