"""Ways in which workers are really run, well or badly."""

import pytest
from sqlalchemy import make_url

from celery_durable import executions, send_event
from celery_durable.backends.reads.executions import get_execution
from celery_durable.core.records import Hint
from celery_durable.runtime.runtime import runtime_of
from tests.e2e import fault_tasks, tasks
from tests.support.deployment import Deployment
from tests.support.statuses import until_broker_is_empty, until_status
from tests.support.waiting import until

VISIBILITY_TIMEOUT = 1


@pytest.fixture(scope="module")
def database_kind():
    return "postgresql"


@pytest.fixture(scope="module")
def broker_kind():
    return "redis"


@pytest.fixture(scope="module")
def task_modules():
    return fault_tasks.TASK_MODULES


@pytest.fixture(scope="module")
def celery_settings(celery_broker):
    options = celery_broker.settings()["broker_transport_options"]
    return {"broker_transport_options": {**options, "visibility_timeout": VISIBILITY_TIMEOUT}}


def test_a_sleep_past_the_visibility_timeout_continues_once_though_its_hint_is_doubled(
    celery_setup, effects, ref
):
    result = fault_tasks.start_linked(tasks.nap, ref, 5 * VISIBILITY_TIMEOUT)
    until_status(ref, "sleeping")
    runtime = runtime_of(celery_setup.app)
    row = get_execution(runtime.store, ref)
    doubled = [Hint(row.id, row.task, row.route)] * 2

    assert runtime.publish(doubled)
    until_broker_is_empty(celery_setup.broker)
    assert executions.get(ref).status == "sleeping"

    # More strays, right through the wake-up and the report.
    until(lambda: runtime.publish(doubled) and result.ready(), "the sleep to end")
    assert result.get(timeout=30) >= 5 * VISIBILITY_TIMEOUT
    effects.wait_for(ref, "link")
    until_broker_is_empty(celery_setup.broker)
    assert effects.names(ref) == ["pass", "pass", "link"]


def test_a_prefetched_hint_has_no_copy_in_redis_and_a_warm_shutdown_puts_it_back(
    celery_setup, effects, ref
):
    worker, broker = celery_setup.worker, celery_setup.broker
    busy = [f"{ref}-{child}" for child in worker.pids()[1:]]
    for each in busy:
        fault_tasks.start_linked(fault_tasks.three_steps, each)
        effects.wait_for(each, "middle")
    held = tasks.echo.delay("held")
    workers = celery_setup.app.control.inspect(limit=1)
    until(lambda: held.id in str(workers.reserved()), "the worker to prefetch it")
    assert (broker.depth(), broker.unacked()) == (0, 0)

    worker.begin_warm_shutdown()
    until(lambda: not workers.ping(), "it to stop giving its children work")
    for each in busy:
        effects.open_gate(each, "middle")

    assert worker.container.wait() == 0
    assert broker.depth() == 1 + len(busy)  # Each of those is handed over with a hint.
    worker.start()
    assert held.get(timeout=30) == "held"
    for each in busy:
        effects.wait_for(each, "link")


def test_children_forked_from_a_busy_parent_share_no_connection_and_no_lock(deployment, effects):
    # The parent sweeps without pause, so each fork meets an open connection or a held lock.
    worker = deployment.start_worker(
        queues=["forking"],
        settings={"durable_sweep_interval": "5ms", "worker_max_tasks_per_child": 1},
    )
    queue = deployment.broker.queue("forking")
    parent = worker.pids()[0]
    until(
        lambda: parent in (entry["pid"] for entry in effects.entries("connections", "opened")),
        "the parent to connect",
    )
    results = [tasks.echo.apply_async([number], queue=queue) for number in range(6)]

    assert [result.get(timeout=90) for result in results] == list(range(6))
    assert len({effects.wait_for(result.id, "echo")["pid"] for result in results}) == 6
    assert effects.entries("connections", "shared") == []


def test_a_worker_on_another_store_names_both_without_passwords(celery_broker, new_database):
    # A throwaway server takes any password.
    sender, worker = (make_url(new_database("postgresql")) for _ in range(2))
    urls = [url.set(password=url.password or "hunter2") for url in (sender, worker)]
    sender_url, worker_url = (url.render_as_string(hide_password=False) for url in urls)
    settings = {"task_default_queue": "astray"}
    with Deployment(
        sender_url, celery_broker, tasks=["tests.e2e.tasks"], settings=settings
    ) as deployment:
        astray = deployment.start_worker(
            pool="solo", queues=["astray"], settings={"durable_database_url": worker_url}
        )
        started = deployment.app.tasks[tasks.echo.name].delay("astray")
        receipt = send_event.delay("noted", app=deployment.app)

        for result in (started, receipt):
            astray.wait_for_log(f"[{result.id!r}] was stored in")
        complaints = [line for line in astray.logs().splitlines() if "another store" in line]
        assert all(sender.database in line and worker.database in line for line in complaints)
        assert f":{urls[0].password}@" not in astray.logs()
        assert started.state == "PENDING"
