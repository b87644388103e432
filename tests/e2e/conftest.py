"""pytest-celery's `celery_setup`, over local processes.

The tests of a module share a database and a worker, which is started again if a test ended it.
A module chooses its set-up by overriding, at module scope, any of `database_kind`, `broker_kind`,
`backend_kind`, `task_modules`, `celery_settings` and `worker_options`. One that harms a server
overrides its fixture too, with a server of its own: `with Redis() as server: yield server`.
"""

import contextlib
import uuid

import pytest
from celery import current_app
from pytest_celery import CeleryBackendCluster

from tests.support import nodes
from tests.support.databases import fresh_database
from tests.support.deployment import Deployment


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def database_kind(request):
    return request.param


@pytest.fixture(scope="module")
def broker_kind(database_kind):
    """One of redis and rabbitmq. Paired with the database, as neither knows of the other."""
    return "rabbitmq" if database_kind == "postgresql" else "redis"


@pytest.fixture(scope="module")
def backend_kind():
    """One of redis, database, rpc and none."""
    return "redis"


@pytest.fixture(scope="module")
def task_modules():
    return ["tests.e2e.tasks"]


@pytest.fixture(scope="module")
def celery_settings():
    return {}


@pytest.fixture(scope="module")
def worker_options():
    """Arguments of `Deployment.add_worker`."""
    return {}


@pytest.fixture(scope="module")
def celery_broker(request, broker_kind):
    node = {"redis": nodes.RedisBroker, "rabbitmq": nodes.RabbitMQBroker}[broker_kind]
    broker = node(request.getfixturevalue(f"{broker_kind}_server"))
    yield broker
    broker.teardown()


@pytest.fixture(scope="module")
def celery_backend(request, backend_kind):
    with contextlib.ExitStack() as stack:
        if backend_kind == "redis":
            backend = nodes.RedisBackend(request.getfixturevalue("redis_server"))
            stack.callback(backend.teardown)
        elif backend_kind == "database":
            url = stack.enter_context(fresh_database("sqlite", request.getfixturevalue))
            backend = nodes.UrlBackend(f"db+{url}")
        else:
            backend = {"rpc": nodes.UrlBackend("rpc://"), "none": None}[backend_kind]
        yield backend


@pytest.fixture(scope="module")
def shared_deployment(
    request,
    database_kind,
    celery_broker,
    celery_backend,
    task_modules,
    celery_settings,
    worker_options,
):
    with (
        fresh_database(database_kind, request.getfixturevalue) as url,
        Deployment(
            url, celery_broker, celery_backend, tasks=task_modules, settings=celery_settings
        ) as deployment,
    ):
        deployment.add_worker(**worker_options)
        yield deployment
    celery_broker.flush()


@pytest.fixture
def deployment(shared_deployment):
    """The module's deployment as the current app, without starting its worker."""
    previous = current_app._get_current_object()
    shared_deployment.app.set_current()
    yield shared_deployment
    previous.set_current()
    for worker in shared_deployment.workers[1:]:
        worker.kill()


@pytest.fixture
def celery_worker(deployment):
    worker = deployment.workers[0]
    if worker.running:
        worker.thaw()
    else:
        worker.start()
    return worker


@pytest.fixture
def celery_backend_cluster(celery_backend):
    return celery_backend and CeleryBackendCluster(celery_backend)


@pytest.fixture
def celery_setup_app(deployment):
    return deployment.app


@pytest.fixture
def effects(deployment):
    return deployment.effects


@pytest.fixture
def ref():
    """A name that no other test uses, for ids and filters."""
    return f"ref-{uuid.uuid4().hex[:12]}"


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    deployment = getattr(item, "funcargs", {}).get("shared_deployment")
    if report.failed and deployment:
        for log in sorted(deployment.directory.glob("worker*.log")):
            report.sections.append((log.name, log.read_text(errors="replace")[-6000:]))
    return report
