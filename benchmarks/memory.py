"""celery-durable alone: a worker's peak memory, with recorded results that the task never keeps."""

import re
from pathlib import Path

from celery_durable import executions
from tests.support.waiting import until

#: How many results, and the size of each.
SHAPES = {
    "100 of 4 MB": (100, 4_000_000),
    "1,000 of 100 kB": (1000, 100_000),
    "24,000 of 15 kB": (24_000, 15_000),
}


def _megabytes(process, field):
    return int(re.search(rf"{field}:\s*(\d+) kB", (process / "status").read_text())[1]) / 1024


def peaks(trial, runs):
    """Linux keeps each process's highest resident size, so no peak falls between two samples."""
    process = Path(f"/proc/{trial.workers[0].pid}")
    idle, figures = _megabytes(process, "VmRSS"), {}

    def until_it_is(result, status, key=None):
        query = "SELECT status, awaiting FROM durable_executions WHERE id = %s"

        def has_come():
            found, awaiting = trial.database.execute(query, [result.id]).fetchone()
            return found == status and key in (None, awaiting)

        until(has_come, status, timeout=600)
        peak = _megabytes(process, "VmHWM") - idle
        (process / "clear_refs").write_text("5")  # The next phase starts from the present size.
        return peak

    (process / "clear_refs").write_text("5")
    for shape, (count, size) in SHAPES.items():
        [n] = trial.numbers(1)
        result = trial.system.bulky.delay(n, count, size)
        first = until_it_is(result, "waiting", "go")
        trial.system.SENDS["direct"](n)
        replay = until_it_is(result, "waiting", "never")
        executions.cancel(result, app=trial.system.app)
        figures[shape] = [first, replay, until_it_is(result, "cancelled")]
        undone = "SELECT count(*) FROM durable_steps WHERE execution_id = %s AND kind = 'undo'"
        [done] = trial.database.execute(
            f"{undone} AND status = 'completed'", [result.id]
        ).fetchone()
        if done != count:
            raise RuntimeError(f"Only {done} of {count} undos ran.")
    return figures
