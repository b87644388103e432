import re
import subprocess
import sys

from tests.support.nodes import ROOT

#: The others each last several leases, and are left to `make chaos`.
QUICK_FAULTS = ("child-kill", "worker-kill", "freeze", "broker-flush", "database-crash")


def test_a_short_run_under_the_quick_faults_breaks_no_guarantee(
    postgres_server, redis_server, tmp_path
):
    # The fixtures only skip this where the programs are missing: the run has servers of its own.
    options = "--only run --seed 1 --executions 120 --workers 2 --fault-every 1.5 --time-limit 160"
    command = [sys.executable, "-m", "tests.chaos", *options.split(), "--faults", *QUICK_FAULTS]
    command += ["--keep-logs", str(tmp_path)]

    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)

    assert done.returncode == 0, done.stdout + done.stderr
    for count in (
        "executions completed",
        "executions cancelled",
        "steps undone",
        "steps run under a limit",
        "merged starts and events",
        "transactions committed",
    ):
        assert re.search(f"  {count}: [1-9]", done.stdout)
    for fault in QUICK_FAULTS:
        assert f"  {fault}: " in done.stdout
        assert f" {fault} " in (tmp_path / "faults.log").read_text()
    for log in ("worker1.log", "worker2.log", "postgresql.log", "redis.log", "effects.jsonl"):
        assert (tmp_path / log).stat().st_size
