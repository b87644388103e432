import re
import subprocess
import sys

from tests.support.nodes import ROOT


def test_a_short_run_under_every_fault_breaks_no_guarantee(postgres_server, redis_server):
    # The fixtures only skip this where the programs are missing: the run has servers of its own.
    options = "--only run --seed 1 --executions 120 --workers 2 --fault-every 1.5 --time-limit 160"
    command = [sys.executable, "-m", "tests.chaos", *options.split()]

    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)

    assert done.returncode == 0, done.stdout + done.stderr
    for count in (
        "executions completed",
        "executions cancelled",
        "steps undone",
        "transactions committed",
    ):
        assert re.search(f"  {count}: [1-9]", done.stdout)
    for fault in ("child kill", "worker kill", "freeze", "broker flush", "database crash"):
        assert f"  {fault}: " in done.stdout
