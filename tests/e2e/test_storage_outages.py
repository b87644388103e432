"""The database or the result backend goes down, and comes back."""

import contextlib
import re
from collections import Counter

import pytest

from celery_durable import StoreUnavailableError, executions, send_event
from tests.e2e import fault_tasks, tasks
from tests.e2e.fault_tasks import start_linked
from tests.support import nodes, servers
from tests.support.statuses import until_state, until_status
from tests.support.waiting import until

pytestmark = pytest.mark.usefixtures("celery_setup")


@pytest.fixture(scope="module")
def database_kind():
    return "postgresql"


@pytest.fixture(scope="module")
def broker_kind():
    return "redis"


@pytest.fixture(scope="module")
def postgres_server():
    with servers.Postgres() as server:
        yield server


@pytest.fixture(scope="module")
def celery_backend():
    with servers.Redis() as server:
        yield nodes.RedisBackend(server)


@pytest.fixture(scope="module")
def task_modules():
    return fault_tasks.TASK_MODULES


@pytest.fixture(scope="module")
def celery_settings(celery_backend):
    options = celery_backend.settings()["result_backend_transport_options"]
    return {
        "durable_lease": "1m",
        "durable_redeliver_after": "1s",
        # By default Celery itself tries for some 20 seconds before it gives up.
        "result_backend_transport_options": {**options, "retry_policy": {"max_retries": 0}},
    }


@pytest.fixture(scope="module")
def worker_options():
    return {"concurrency": 3}


@pytest.fixture
def new_logs(celery_worker):
    before = len(celery_worker.logs())
    return lambda: celery_worker.logs()[before:]


@contextlib.contextmanager
def down(server):
    server.kill()
    try:
        yield
    finally:
        server.start()


def complaints(logs):
    """How often each process logged each warning or error."""
    return Counter(re.findall(r"(?:WARNING|ERROR|CRITICAL)/(\S+)\] (.{0,30})", logs))


def test_running_executions_sit_out_a_database_crash_and_use_up_no_retry(
    postgres_server, new_logs, effects, ref
):
    recording = fault_tasks.three_steps.delay()
    holder = effects.wait_for(recording.id, "middle")["pid"]

    with down(postgres_server):
        with pytest.raises(StoreUnavailableError):
            send_event.delay("approval.decided", {"order_id": ref})
        with pytest.raises(StoreUnavailableError):
            tasks.echo.apply_async(["refused"], task_id=ref)
        effects.open_gate(recording.id, "middle")
        until(lambda: new_logs().count("database is unavailable") >= 2, "the pass and the sweeper")

    assert recording.get(timeout=60) == holder
    assert effects.names(recording.id) == ["first", "middle", "last"]
    assert executions.get(recording.id).retries == 0
    assert set(complaints(new_logs()).values()) == {1}


def test_a_step_that_sends_during_a_database_crash_uses_up_no_retry(
    deployment, postgres_server, effects, ref
):
    # The step runs again once its lease has run out.
    worker = deployment.start_worker(pool="solo", queues=["brief"], settings={"durable_lease": 3})
    sending = fault_tasks.sends_from_a_step.apply_async([ref], queue="brief")
    effects.wait_for(sending.id, "send")

    with down(postgres_server):
        effects.open_gate(sending.id, "send")
        worker.wait_for_log("stops here")

    assert sending.get(timeout=60) == "unmatched"
    assert executions.get(sending.id).retries == 0


def test_bare_messages_received_while_the_database_is_down_are_not_lost(
    deployment, postgres_server, new_logs, effects, ref
):
    parked = tasks.refund.delay(ref)
    until_status(parked.id, "waiting")
    send_task = deployment.app.send_task

    with down(postgres_server):
        started = send_task(tasks.echo.name, ["bare"])
        payload = {"order_id": ref, "approved": True}
        receipt = send_task(send_event.name, ["approval.decided", payload])
        for sent in (started, receipt):
            received = f"[{sent.id}] received"
            until(lambda line=received: new_logs().count(line) > 4, "it to come round again")
        assert set(complaints(new_logs()).values()) == {1}

    assert started.get(timeout=60) == "bare"
    assert receipt.get(timeout=60)["matched"] == 1
    assert parked.get(timeout=60) == "paid"
    assert effects.names(started.id) == ["echo"]


def test_ends_are_reported_once_the_result_backend_is_back(celery_backend, new_logs, effects, ref):
    good = start_linked(fault_tasks.ends_when_told, f"{ref}-good")
    bad = start_linked(fault_tasks.declines_when_told, f"{ref}-bad")
    for result in (good, bad):
        effects.wait_for(result.id, "work")

    with down(celery_backend):
        for result, status in ((good, "completed"), (bad, "failed")):
            effects.open_gate(result.id, "work")
            until_status(result.id, status)
        for result in (good, bad):
            received = f"[{result.id}] received"
            until(lambda line=received: new_logs().count(line) > 3, "more tries to report")
        logged = re.findall(r"(\S+)\] The result backend is unavailable", new_logs())
        assert set(Counter(logged).values()) == {1}

    until_state(good, "SUCCESS")
    until_state(bad, "FAILURE")
    effects.wait_for(good.id, "link")
    effects.wait_for(bad.id, "errback")
    assert tasks.echo.delay("drained").get(timeout=30) == "drained"
    assert effects.names(good.id) == ["pass", "work", "link"]
    assert effects.names(bad.id) == ["pass", "work", "errback"]
