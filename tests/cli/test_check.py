import socket
import sqlite3
from contextlib import closing

import pytest

from celery_durable import executions
from tests.support.deployment import Deployment
from tests.support.nodes import RedisBroker
from tests.support.rig import RiggedHarness, app_on


def statuses(report):
    return " ".join(f"{check['name']}:{check['status']}" for check in report["checks"])


def stored_events(deployment):
    """Read from the table, because `events` hides the library's own."""
    with closing(sqlite3.connect(deployment.database_url.removeprefix("sqlite:///"))) as store:
        return store.execute("SELECT count(*) FROM durable_events").fetchone()[0]


@pytest.fixture(scope="module")
def deployment(redis_server, tmp_path_factory):
    broker = RedisBroker(redis_server)
    with Deployment(f"sqlite:///{tmp_path_factory.mktemp('check')}/store.db", broker) as deployment:
        # Other test modules' shared tasks join every app here, but the worker lacks them.
        for name in [name for name in deployment.app.tasks if not name.startswith("celery")]:
            deployment.app.tasks.unregister(name)
        deployment.add_worker(pool="solo", concurrency=1)
        yield deployment
    broker.teardown()


@pytest.fixture
def worker(deployment):
    if not deployment.workers[0].running:
        deployment.workers[0].start()


@pytest.fixture
def closed_port():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


def test_with_no_worker_it_fails_and_queues_nothing(cli_for, deployment):
    deployment.workers[0].kill()
    cli = cli_for(deployment.app)
    report = cli.json("check", "--timeout", "1s", code=1)
    assert statuses(report) == "store:ok schema:ok broker:ok workers:failed event:skipped"
    assert (report["ok"], deployment.broker.depth(), stored_events(deployment)) == (False, 0, 0)


@pytest.mark.usefixtures("worker")
def test_an_event_goes_round_and_leaves_nothing(cli_for, deployment):
    cli = cli_for(deployment.app)
    report = cli.json("check", "--timeout", "60s")
    assert statuses(report) == "store:ok schema:ok broker:ok workers:ok event:ok"
    assert stored_events(deployment) == 0


@pytest.mark.usefixtures("worker")
def test_live_executions_of_a_task_that_no_worker_knows_are_named(cli_for, deployment):
    with closing(RiggedHarness(deployment.database_url)) as old:
        task = old.task(lambda ctx: ctx.wait_for_event("go", "go"), name="shop.removed")
        results = [old.run(task) for _ in range(3)]
        executions.cancel(results.pop().id, app=old.app)
        old.drain()
    cli = cli_for(deployment.app)
    try:
        *_, gone = cli.json("check", "--timeout", "60s", code=1)["checks"]
        deployment.app.task(name="shop.removed", shared=False)(statuses)
        *_, tasks = cli.json("check", "--timeout", "60s")["checks"]
    finally:
        deployment.app.tasks.pop("shop.removed", None)
        with closing(RiggedHarness(deployment.database_url)) as old:
            executions.cancel_many(task="shop.removed", app=old.app)
    assert (gone["name"], gone["status"]) == ("tasks", "failed")
    assert "No worker knows shop.removed (2 live executions)." in gone["detail"]
    # This process has it now, so its worker may only be down.
    assert tasks == {**gone, "status": "warning"}


def test_where_no_worker_can_be_asked_it_warns_of_tasks_that_this_app_lacks(cli_for, tmp_path):
    url = f"sqlite:///{tmp_path}/store.db"
    with closing(RiggedHarness(url)) as old:
        for name in ("shop.kept", "shop.removed"):
            old.task(lambda ctx: None, name=name).delay()
    with app_on(url, task_always_eager=True) as app:
        app.task(name="shop.kept", shared=False)(statuses)
        [tasks] = [each for each in cli_for(app).json("check")["checks"] if each["name"] == "tasks"]
    assert tasks["status"] == "warning"
    assert "this app lacks shop.removed (1 live execution)." in tasks["detail"]


@pytest.mark.usefixtures("worker")
def test_a_worker_on_another_store_fails_the_round(cli_for, deployment, tmp_path):
    with Deployment(f"sqlite:///{tmp_path}/other.db", deployment.broker) as other:
        other.app.conf.worker_enable_remote_control = False
        cli = cli_for(other.app)
        report = cli.json("check", "--timeout", "1s", code=1)
        assert statuses(report).endswith("workers:skipped event:failed")
        assert cli.json("stats")["pending_events"] == 0


@pytest.mark.usefixtures("worker")
def test_a_queue_with_no_worker_is_named(cli_for, deployment):
    routes = {"task_routes": {"celery_durable.send_event": {"queue": "events"}}}
    with Deployment(deployment.database_url, deployment.broker, settings=routes) as routed:
        output = cli_for(routed.app)("check", code=1).stdout
    assert "none takes celery_durable.send_event (queue events)" in output


@pytest.mark.parametrize(
    "broker",
    [
        "redis://:hunter2@{}/0",
        "amqp://u:hunter2@{}",
        "redis://:hunter2/x@{}",
        "redis://{}?password=hunter2",
    ],
)
def test_each_dead_server_is_named_without_its_password(cli_for, closed_port, broker):
    address = f"127.0.0.1:{closed_port}"
    url = f"postgresql://u:hunter2@{address}/db"
    with app_on(url, broker_url=broker.format(address)) as app:
        done = cli_for(app)("check", code=1)
    assert "failed for: store, broker." in done.stderr
    assert "hunter2" not in done.output


@pytest.mark.parametrize(
    ("given", "shown"),
    [("", ""), ("ada@", "ada@"), (":hunter2@", ":**@"), ("ada:hunter2@", "ada:**@")],
)
def test_a_mask_stands_only_where_there_is_a_password(cli_for, closed_port, given, shown):
    address = f"127.0.0.1:{closed_port}/0"
    with app_on("memory://", broker_url=f"redis://{given}{address}") as app:
        report = cli_for(app).json("check", code=1)
    [broker] = [each for each in report["checks"] if each["name"] == "broker"]
    assert f"Cannot reach redis://{shown}{address}: " in broker["detail"]


def test_missing_tables_fail_the_schema_and_not_the_store(cli_for, tmp_path):
    settings = {"durable_auto_migrate": False, "task_always_eager": True}
    with closing(RiggedHarness(f"sqlite:///{tmp_path}/store.db", **settings)) as rig:
        report = cli_for(rig.app).json("check", code=1)
    assert statuses(report).startswith("store:ok schema:failed")


def test_a_missing_broker_driver_is_not_blamed_on_the_url(cli_for):
    with app_on("memory://", broker_transport="no_such_driver:Transport") as app:
        done = cli_for(app)("check", code=1)
    assert "driver is not installed: No module named 'no_such_driver'" in done.stdout
