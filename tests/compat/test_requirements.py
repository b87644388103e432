"""A Celery or SQLAlchemy that lacks a private name is refused at start-up, by that name."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import celery_durable
from celery_durable import ConfigurationError
from celery_durable.runtime.compat import require

PACKAGE = Path(celery_durable.__file__).parent
REMOVALS = {
    "trace_ok_t": "from celery.app import trace; del trace.trace_ok_t",
    "_get_active_apps": "from celery import _state; del _state._get_active_apps",
    "_get_exec_options": "from celery import Task; del Task._get_exec_options",
    "_set_cache": "from celery.result import AsyncResult; del AsyncResult._set_cache",
    "on_accepted": "from celery.worker.request import Request; del Request.on_accepted",
    "terminate": "from celery.worker.control import Panel; del Panel.data['terminate']",
    "_commit_impl": "from sqlalchemy import Connection; del Connection._commit_impl",
}


@pytest.mark.parametrize("name", REMOVALS)
def test_importing_the_library_names_what_is_missing_and_the_fix(name):
    ran = subprocess.run(
        [sys.executable, "-c", f"{REMOVALS[name]}; import celery_durable"],
        env={**os.environ, "CELERY_BROKER_URL": "memory://"},
        capture_output=True,
        text=True,
        check=False,
    )
    assert re.search(
        rf"ConfigurationError: celery-durable cannot work with (celery|sqlalchemy) \d.* lacks "
        rf"{name}\. Upgrade celery-durable, or install an earlier \1",
        ran.stderr,
    )


@pytest.mark.parametrize("path", ["celery.gone", "celery.result:Gone"])
def test_a_missing_module_or_class_is_refused_alike(path):
    with pytest.raises(ConfigurationError, match=f"whose {path} lacks name"):
        require(path, "name")


def test_only_compat_uses_a_private_name_or_patches_a_class():
    private = re.compile(
        r"celery\._|import .*\b_state\b|celery\.app import trace|celery\.app\.(trace|control)|"
        r"from celery\.worker|__trace__|__header__|maintain_pool|\.chord_expires|"
        r"(?<!load_dialect)_impl\b|"
        r"\b(app|task|backend|request|amqp|conf)\._[a-z]|^\s*[A-Z]\w*[a-z]\.[\w\[\]\"]+ = ",
        re.MULTILINE,
    )
    of_asyncio = PACKAGE / "core" / "engine" / "branches" / "peeking.py"
    paths = set(PACKAGE.rglob("*.py")) - {of_asyncio}
    users = {path.parent for path in paths if private.search(path.read_text())}
    assert users == {PACKAGE / "runtime" / "compat"}
