"""Through the real `celery` and `manage.py`."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

FILES = {
    "plain.py": """
from celery import Celery
app = Celery(broker="memory://", include=["chatty"])
app.conf.durable_database_url = "sqlite:///store.db"
""",
    "chatty.py": "print('loading')",
    "settings.py": """
INSTALLED_APPS = ["django.contrib.contenttypes", "django.contrib.auth", "celery_durable.django"]
DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "site.db"}}
""",
    "calling.py": """
import io, django, pytest
from django.core.management import CommandError, call_command
django.setup()
call_command("durable", "list", "--json", stdout=(out := io.StringIO()))
assert out.getvalue() == "[]\\n"
with pytest.raises(CommandError, match="no execution"):
    call_command("durable", "show", "nope")
call_command("durable", "retry-many", "--status", "failed", "--yes", stdout=(out := io.StringIO()))
assert "No executions match" in out.getvalue()
with pytest.raises(CommandError, match="no broadcast"):
    call_command("durable", "delete-event", "paid", "1", "--yes")
""",
}
CELERY = ("-m", "celery", "-A", "plain", "durable")


@pytest.fixture
def python(tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    env = {name: value for name, value in os.environ.items() if not name.startswith("CELERY_")}
    env.pop("COLUMNS", None)  # readline sets it, and it would wrap the output.
    env["PYTHONPATH"] = str(Path(__file__).parents[2])

    def run(*args, code=0, stdin="", stdout=subprocess.PIPE, **variables):
        done = subprocess.run(
            [sys.executable, *args],
            cwd=tmp_path,
            env={**env, **variables},
            input=stdin,
            stdout=stdout,
            stderr=subprocess.PIPE,
            text=True,
            timeout=120,
            check=False,
        )
        assert done.returncode == code, done.stderr
        return done

    return run


def test_a_piped_payload_is_sent_or_refused_but_never_dropped(python):
    assert "Add -" in python(*CELERY, "send", "paid", stdin="1", code=2).stderr
    sent = python(*CELERY, "send", "paid", "-", "--json", stdin="1")
    assert json.loads(sent.stdout)["status"] == "unmatched"


def test_a_closed_pipe_is_quiet(python):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "w") as closed:
        assert python(*CELERY, "stats", stdout=closed, code=1).stderr == "loading\n"


def test_loading_the_plugin_imports_no_driver_and_no_framework(python):
    loaded = python("-c", "import sys, celery_durable.cli; print(*sys.modules)").stdout.split()
    assert not {"django.db", "alembic", "psycopg", "pymysql", "sqlite3", "redis"} & set(loaded)


def test_manage_py_has_the_same_commands(python):
    manage = ("-m", "django", "durable")
    assert "site.db is at revision" in python(*manage, "migrate", "--settings=settings").stdout
    python("calling.py", DJANGO_SETTINGS_MODULE="settings")
