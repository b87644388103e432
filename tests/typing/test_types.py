"""What a user's type checker makes of the public API."""

import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_mypy_accepts_right_calls_and_refuses_wrong_ones():
    # Strict mode reports an ignore that is not needed, so a wrong call that passes fails here.
    command = ["mypy", "--strict", "--follow-imports=silent", "tests/typing/api.py"]

    done = subprocess.run(
        [sys.executable, "-m", *command], cwd=ROOT, capture_output=True, text=True, check=False
    )

    assert done.returncode == 0, done.stdout + done.stderr
