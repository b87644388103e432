"""What a user's type checker makes of the public API."""

import subprocess
import sys
from importlib.metadata import distributions
from pathlib import Path

import pytest
from celery import Celery

from celery_durable import Context, durable_task
from celery_durable.testing import Harness

ROOT = Path(__file__).parents[2]
EXAMPLES = [
    "tests/typing/api.py",
    "tests/typing/asynchronous.py",
    "tests/typing/canvas.py",
    "tests/typing/async_callers.py",
]
WITHOUT_STUBS = """
[mypy-celery.*,kombu.*,billiard.*,vine.*]
follow_imports = skip
follow_imports_for_stubs = True
ignore_missing_imports = True
"""


@pytest.mark.parametrize("stubs", [False, True], ids=["plain", "celery-types"])
def test_mypy_accepts_right_calls_and_refuses_wrong_ones(stubs, tmp_path):
    if stubs and not any(distributions(name="celery-types")):
        pytest.skip("celery-types is not installed")
    config = tmp_path / "mypy.ini"
    config.write_text("[mypy]\n" + ("" if stubs else WITHOUT_STUBS))
    # Strict mode reports an ignore that is not needed, so a wrong call that passes fails here.
    command = ["mypy", "--strict", "--follow-imports=silent", f"--config-file={config}", *EXAMPLES]
    command += ["tests/typing/stubbed.py"] if stubs else []

    done = subprocess.run(
        [sys.executable, "-m", *command], cwd=ROOT, capture_output=True, text=True, check=False
    )

    assert done.returncode == 0, done.stdout + done.stderr


def test_a_task_with_a_typed_context_runs():
    app = Celery(set_as_current=False)

    @durable_task(app=app)
    def count(ctx: Context[int, str], total: int, unit: str) -> str:
        return ctx.continue_as_new(total + 1, unit) if total < 2 else f"{total} {unit}"

    @durable_task(app=app)
    def parent(ctx: Context[[]]) -> str:
        return ctx.call("count", count.s(0, "kg"))

    with Harness(app):
        assert parent.delay().get() == "2 kg"
