"""The docs' examples run. `run_page` says how to mark up a page."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def run_page(page, directory):
    env = {name: value for name, value in os.environ.items() if not name.startswith("CELERY_")}
    return subprocess.run(
        [sys.executable, "-m", "tests.docs.run_page", page],
        cwd=directory,
        env={**env, "PYTHONPATH": str(ROOT)},
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
    )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_examples_run(page, tmp_path):
    done = run_page(page, tmp_path)
    assert done.returncode == 0, done.stderr


def test_a_broken_example_fails_at_its_line(tmp_path):
    page = tmp_path / "broken.md"
    page.write_text(
        "<!-- file: numbers_here.py -->\n```python\nONE = 1\n```\n"
        "```sh\nnot python\n```\n"
        "<!-- run\nfrom numbers_here import ONE\n-->\n"
        "```python\nONE / 0\n```\n"
    )
    done = run_page(page, tmp_path)
    assert done.returncode != 0
    assert 'broken.md", line 12' in done.stderr
    assert "ZeroDivisionError" in done.stderr
