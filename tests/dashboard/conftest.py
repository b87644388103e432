"""Django's settings are process-wide, so each server is a process of its own."""

import contextlib
import json
import re
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from celery_durable.backends import schema
from tests.dashboard.orders import Orders
from tests.dashboard.shop import Shop
from tests.dashboard.visitor import Visitor
from tests.support.processes import Process

ROOT = str(Path(__file__).parents[2])


@contextlib.contextmanager
def running(arguments, log, env, announcement):
    process = Process([sys.executable, *arguments], log, env={"PYTHONPATH": ROOT, **env})
    process.start()
    try:
        yield process.wait_for(lambda: re.search(announcement, process.logs()), "its address")
    finally:
        process.kill()


@contextlib.contextmanager
def serving(setup, log, **env):
    code = f"{setup}; from celery_durable.dashboard.standalone import serve; serve(app, port=0)"
    with running(["-c", code], log, env, r"(http://\S+/)\?token=(\S+)\n") as found:
        visitor = Visitor(found[1])
        assert visitor.get(token=found[2]).status == 200
        yield SimpleNamespace(address=found[0].strip(), root=found[1], visitor=visitor, log=log)


def app_on(url):
    """The code that makes an `app` for `serving`."""
    return (
        "from celery import Celery; app = Celery(broker='memory://'); "
        f"app.conf.durable_database_url = {url!r}"
    )


@pytest.fixture(scope="session")
def _reused_site(tmp_path_factory):
    directory = tmp_path_factory.mktemp("emptied")
    url = f"sqlite:///{directory / 'store.sqlite3'}"
    with contextlib.closing(Orders(url)) as shop:
        shop.store.open()
    with serving(app_on(url), directory / "log") as site:
        site.url = url
        yield site


@pytest.fixture
def empty_site(_reused_site):
    """A standalone server whose store has only what this test puts there."""
    with contextlib.closing(Orders(_reused_site.url)) as shop:
        for table in set(schema.metadata.tables.values()) - {schema.store}:
            shop.store.work(lambda tx, table=table: tx.run(table.delete()))
        _reused_site.shop = shop
        yield _reused_site


@pytest.fixture(scope="session")
def standalone(tmp_path_factory):
    directory = tmp_path_factory.mktemp("standalone")
    url = f"sqlite:///{directory / 'store.sqlite3'}"
    with contextlib.closing(Shop(url)) as shop, serving(app_on(url), directory / "log") as site:
        site.shop = shop
        shop.start_hostile()
        yield site


@pytest.fixture(scope="session")
def mounted(tmp_path_factory):
    directory = tmp_path_factory.mktemp("mounted")
    env = {
        "DJANGO_SETTINGS_MODULE": "tests.dashboard.project",
        "PROJECT_DATABASE": str(directory / "db.sqlite3"),
        "PROJECT_HOSTS": "127.0.0.1",
    }
    arguments = ["-c", "from tests.dashboard.project import main; main()"]
    with (
        running(arguments, directory / "log", env, r"READY (.*)\n") as found,
        contextlib.closing(Shop(f"sqlite:///{env['PROJECT_DATABASE']}")) as shop,
    ):
        port, sessions = json.loads(found[1])
        root = f"http://127.0.0.1:{port}/ops/durable/"
        users = {name: Visitor(root, sessionid=key) for name, key in sessions.items()}
        yield SimpleNamespace(root=root, shop=shop, env={**env, "PYTHONPATH": ROOT}, **users)


@pytest.fixture
def shop(standalone):
    return standalone.shop


@pytest.fixture
def visitor(standalone):
    return standalone.visitor


@pytest.fixture
def serve(tmp_path):
    """`serve(setup)` starts a standalone server for the `app` that this code makes."""
    with contextlib.ExitStack() as stack:
        yield lambda setup, **env: stack.enter_context(serving(setup, tmp_path / "log", **env))
