import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
LAST_LINES = {
    "checkout": "order 2: PaymentDeclinedError('card expired')",
    "approval": "approved: True",
    "imports": "{'imported': 7, 'rejected': 1}",
    "dunning": "outcome: paid",
    "digest": "notices in the mail: 3",
}


@pytest.mark.parametrize("name", LAST_LINES)
def test_a_recipe_runs_with_no_server(name, tmp_path):
    env = {key: value for key, value in os.environ.items() if not key.startswith("CELERY_")}
    done = subprocess.run(
        [sys.executable, "-m", f"examples.recipes.{name}"],
        cwd=tmp_path,
        env={**env, "PYTHONPATH": str(ROOT)},
        capture_output=True,
        text=True,
        timeout=60,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout.splitlines()[-1] == LAST_LINES[name]
