"""Servers and databases for every test. Fixtures for real workers are in e2e/conftest.py."""

import contextlib
import gc
import math
import os
import ssl
import weakref

import pytest
from hypothesis import HealthCheck, settings

from celery_durable.backends import migrations
from celery_durable.backends.db import vault
from tests.support import migrated, processes, servers
from tests.support.databases import DATABASES, fresh_database
from tests.support.encryption import encrypt_if_asked
from tests.support.order import put_slow_files_first

# Shared machines stall, so the time that an example takes says nothing.
_untimed = settings(deadline=None, suppress_health_check=[HealthCheck.too_slow])
settings.register_profile("quick", _untimed, max_examples=100, derandomize=True)
settings.register_profile("long", _untimed, max_examples=5000, derandomize=False, print_blob=True)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))


def pytest_configure():
    processes.keep_scratch_in_memory()


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    if hasattr(config, "workerinput"):
        put_slow_files_first(items)
    if os.environ.get("HYPOTHESIS_PROFILE") == "long":
        for item in items:
            item.add_marker(pytest.mark.timeout(3600))


def pytest_collection_finish():
    gc.freeze()  # What has been imported stays, so no garbage collection need look at it.


@pytest.fixture(scope="module", autouse=True)
def _short_collections():
    """Over all that earlier modules left, one would outlast the timeouts that tests set."""
    yield
    gc.collect()
    gc.freeze()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(call):
    report = yield
    # Celery logs the tests' hostile text, and xdist cannot carry a lone surrogate.
    report.sections = [
        (name, text.encode(errors="backslashreplace").decode()) for name, text in report.sections
    ]
    if call.excinfo and call.excinfo.errisinstance(servers.ServerMissingError):
        # With one location for them all, the summary has one line for each missing server.
        report.outcome = "skipped"
        report.longrepr = (servers.__file__, 1, str(call.excinfo.value))
    return report


@pytest.fixture(autouse=True)
def _no_limits_of_other_tests(monkeypatch):
    """A process knows every `Limit` that it has made, and these tests reuse their names."""
    monkeypatch.setattr("celery_durable.core.limits._declared", weakref.WeakValueDictionary())


@pytest.fixture(autouse=True)
def _encryption():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(vault, "LOOK_EVERY_SECONDS", math.inf)  # Tests count statements.
        encrypt_if_asked(patch)
        yield


@pytest.fixture(scope="session", autouse=True)
def _no_certificates():
    """PyMySQL reads all of the system's at each connection, though no throwaway server has TLS."""
    with pytest.MonkeyPatch.context() as patch:
        if not any(os.environ.get(kind.variable) for kind in servers.REPLACEABLE):
            patch.setattr(ssl.SSLContext, "load_default_certs", lambda *_args, **_kwargs: None)
        yield


@pytest.fixture(scope="session")
def postgres_server():
    with servers.provide(servers.Postgres) as server:
        yield server


@pytest.fixture(scope="session")
def pgbouncer_server(postgres_server):
    with servers.PgBouncer(postgres_server.url) as server:
        yield server


@pytest.fixture(scope="session")
def mysql_server():
    with servers.provide(servers.MariaDB) as server:
        yield server


@pytest.fixture(scope="session")
def redis_server():
    with servers.provide(servers.Redis) as server:
        yield server
        # Celery 5.4's results unsubscribe when collected, and would wait for a stopped Redis.
        gc.collect()


@pytest.fixture(scope="session")
def rabbitmq_server():
    with servers.provide(servers.RabbitMQ) as server:
        yield server


@pytest.fixture(autouse=True)
def _copied_stores(request):
    """Only in folders that do not test how a store is set up."""
    with pytest.MonkeyPatch.context() as patch:
        if request.path.parent.name in (
            "agents",
            "flows",
            "many",
            "mending",
            "merging",
            "output",
            "proof",
            "search",
            "values",
        ):
            patch.setattr(migrations, "upgrade", migrated.copy_or_upgrade)
        yield


@pytest.fixture
def new_database(request):
    """`new_database(kind)` gives the URL of an empty database that lasts for this test."""
    with contextlib.ExitStack() as stack:
        yield lambda kind: stack.enter_context(fresh_database(kind, request.getfixturevalue))


@pytest.fixture(params=DATABASES)
def database_url(request, new_database):
    return new_database(request.param)
