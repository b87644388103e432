"""The example shop under Django's test runner, whose settings need a process of their own."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
CASES = sorted(Path(__file__).parent.glob("*_cases.py"))


def run(*arguments, cwd, **settings):
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("CELERY_", "SHOP_"))}
    return subprocess.run(
        [sys.executable, *arguments],
        cwd=cwd,
        env={**inherited, "PYTHONPATH": str(ROOT), **settings},
        capture_output=True,
        text=True,
        timeout=150,
        check=False,
    )


def test_the_shops_cases_pass_with_neither_its_database_nor_its_broker(tmp_path):
    done = run(
        "manage.py",
        "test",
        *(f"tests.shop.{path.stem}" for path in CASES),
        cwd=ROOT / "examples" / "celery_app",
        SHOP_DATA=str(tmp_path),
        SHOP_URL="http://testserver",
        **dict.fromkeys(("SHOP_SECRET_KEY", "SHOP_WEBHOOK_SECRET"), "for tests"),
    )
    assert done.returncode == 0, done.stderr
    assert f"Ran {sum(path.read_text().count('def test_') for path in CASES)} tests" in done.stderr
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("SHOP_APPROVE_WITHIN", "ten"),
        ("SHOP_PAY_WITHIN", "0s"),
        ("SHOP_PROVIDER_TIMEOUT", ""),
        ("SHOP_WEBHOOK_SECRET", " "),
        ("SHOP_PAY_WITHN", "10s"),
    ],
)
def test_a_bad_setting_is_refused_at_the_start_by_name(tmp_path, name, value):
    command = ("-m", "examples.celery_app.run", "--port=0", "--no-redis")
    done = run(*command, cwd=tmp_path, TMPDIR=str(tmp_path), **{name: value})
    assert done.returncode == 1
    [line] = done.stderr.splitlines()
    assert line.startswith((f"{name} is ", f"The {name} {value!r} is not a duration."))
    assert list(tmp_path.iterdir()) == []
