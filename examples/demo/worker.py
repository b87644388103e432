"""A real Celery worker that lasts for a `with` block."""

import contextlib
import os
import signal
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LOG = Path("workers.log")


@contextlib.contextmanager
def worker(name: str) -> Iterator[None]:
    """Start a worker, and `kill -9` it and its children at the end of the block."""
    command = ["celery", "-A", "examples.demo.tasks", "worker", "-n", name, "-c", "1", "-l", "info"]
    with LOG.open("a") as log:
        process = subprocess.Popen(
            [sys.executable, "-m", *command],
            # A killed worker cannot remove its temporary files, so they go with the demo's own.
            env={**os.environ, "PYTHONPATH": str(ROOT), "TMPDIR": str(Path.cwd())},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    try:
        yield
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
