"""The docs' examples run. `run_page` says how to mark up a page."""

import os
import subprocess
import sys

import pytest

from celery_durable.runtime.settings import DEFAULT_FILE
from tests.docs.pages import PAGES, ROOT, blocks

WITH_CODE = [page for page in PAGES if any(blocks(page.read_text("utf-8")))]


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


@pytest.mark.parametrize("page", WITH_CODE, ids=lambda page: str(page.relative_to(ROOT)))
def test_examples_run(page, tmp_path):
    done = run_page(page, tmp_path)
    assert done.returncode == 0, done.stderr
    if any("durable_database_url" in block.code for block in blocks(page.read_text("utf-8"))):
        assert not (tmp_path / DEFAULT_FILE).exists()


def test_a_page_runs_on_the_settings_that_it_shows(tmp_path):
    page = tmp_path / "own.md"
    page.write_text(
        "```python\nfrom celery import Celery\nfrom celery_durable import durable_task\n"
        "app = Celery(durable_database_url='sqlite:///own.db')\n"
        "@durable_task\ndef task(ctx): pass\n"
        "assert (result := task.delay()).state == 'PENDING'\n"
        "assert result.state == 'SUCCESS'\n```\n"
    )
    done = run_page(page, tmp_path)
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "own.db").exists()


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
