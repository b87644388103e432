"""The harness under Django's test runner, whose settings need a process of their own."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_shop_is_tested_with_neither_its_database_nor_its_broker(tmp_path):
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("CELERY_", "SHOP_"))}
    done = subprocess.run(
        [sys.executable, "manage.py", "test", "tests.testing.shop_cases"],
        cwd=ROOT / "examples" / "celery_app",
        env={
            **inherited,
            "PYTHONPATH": str(ROOT),
            "SHOP_DATA": str(tmp_path),
            "SHOP_URL": "http://testserver",
            **dict.fromkeys(("SHOP_SECRET_KEY", "SHOP_WEBHOOK_SECRET"), "for tests"),
        },
        capture_output=True,
        text=True,
        timeout=150,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    assert "Ran 5 tests" in done.stderr
    assert list(tmp_path.iterdir()) == []
