"""Fetching Celery's suite, and running it once on servers of its own."""

import contextlib
import json
import os
import re
import subprocess
import sys
import tarfile
import tempfile
from importlib.metadata import version
from pathlib import Path

import sqlalchemy as sa

from tests.support.processes import Process
from tests.support.servers import HOST, Postgres, RabbitMQ, Redis

ROOT = Path(__file__).parents[2]
NO_TESTS = 5  # pytest's exit code
#: These run no task, and call Azure, a port that they take to be closed, and a made-up host.
LEFT_OUT = (
    "--ignore=t/integration/test_backend.py",
    "--ignore=t/integration/test_request_backend_down.py",
    "--deselect=t/integration/test_worker.py::test_run_worker",
)


def fetch():
    """The folder of the installed Celery's tests. It lacks Celery, or they would import that."""
    release = version("celery")
    folder = ROOT / "build" / "conformance" / f"celery-{release}"
    if folder.exists():
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        pip = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--dest", scratch]
        subprocess.run([*pip, "--no-binary=celery", f"celery=={release}"], check=True)
        with tarfile.open(next(Path(scratch).glob("*.tar.gz"))) as sdist:
            wanted = (f"{folder.name}/t/", f"{folder.name}/pyproject.toml")
            members = [each for each in sdist if each.name.startswith(wanted)]
            sdist.extractall(scratch, members, filter="data")
        _mend_race(Path(scratch, folder.name, "t", "integration", "test_tasks.py"))
        Path(scratch, folder.name).rename(folder)
    return folder


def _mend_race(tests):
    """Two tests clear a flag after `.delay()`, when a quick worker may have set it already."""
    late = r"(?m)^( +res = \w+\.delay\(\)\n)( +assertion_result = False\n)"
    tests.write_text(re.sub(late, r"\2\1", tests.read_text(encoding="utf-8")), encoding="utf-8")


class Run(contextlib.ExitStack):
    """A share of the suite in one mode. It purges its servers, so it never uses the caller's."""

    def __init__(self, folder, mode, share, shares):
        super().__init__()
        self.folder, self.mode, self._share = folder, mode, [share, shares]
        self.log = folder / f"{mode}-{share}.log"
        self._outcomes = self.log.with_suffix(".json")
        self._store = None

    def start(self, broker, arguments):
        servers = [redis := self.enter_context(Redis())]
        if broker == "rabbitmq":
            servers.append(self.enter_context(RabbitMQ()))
        env = {
            "TEST_BROKER": servers[-1].url,
            "TEST_BACKEND": redis.url,
            "REDIS_HOST": HOST,
            "REDIS_PORT": str(redis.port),
            # Blank, so that the caller's own do not override or add to those.
            **{name: "" for name in os.environ if name.startswith(("CELERY_", "AZUREBLOCKBLOB_"))},
            "DJANGO_SETTINGS_MODULE": "",
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
            "PYTHONPATH": os.pathsep.join([str(ROOT), str(self.folder)]),
            "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
        }
        if self.mode != "plain":
            servers.append(postgres := self.enter_context(Postgres()))
            self._store = postgres.url.replace("postgresql:", "postgresql+psycopg:")
            env["CELERY_DURABLE_DATABASE_URL"] = self._store
        command = [
            *(sys.executable, "-m", "pytest", "-v", "--timeout=300", "-p", "no:cacheprovider"),
            "--tb=native",  # To quote a test, pytest parses it, which can crash on Python 3.11.
            *("-p", "pytest_timeout", "-p", "celery.contrib.pytest"),
            *("-p", "tests.conformance.plugin", f"--mode={self.mode}"),
            f"--ports={[server.port for server in servers]}",
            f"--outcomes={self._outcomes}",
            f"--share={self._share}",
            *LEFT_OUT,
            *arguments,
        ]
        self.log.unlink(missing_ok=True)
        self._outcomes.write_text("{}")
        self._process = Process(command, self.log, env=env)
        self.callback(self._process.kill)
        self._process.start()

    def finish(self):
        """Each test's outcome."""
        if self._process.wait(timeout=None) not in (0, 1, NO_TESTS):
            sys.exit(f"The {self.mode} run broke off: see {self.log}")
        return json.loads(self._outcomes.read_text())

    def executions(self):
        """How many there were, and how many of them had several passes: proof of the mode."""
        if self._store is None:
            return 0, 0
        with sa.create_engine(self._store, poolclass=sa.NullPool).connect() as connection:
            if not sa.inspect(connection).has_table("durable_executions"):
                return 0, 0
            query = "SELECT count(*), count(*) FILTER (WHERE passes > 1) FROM durable_executions"
            return tuple(connection.exec_driver_sql(query).one())
