"""What a real Flower shows of an execution, and what its revoke call does."""

import pytest

from celery_durable import executions, send_event
from tests.e2e import flower_tasks as tasks
from tests.support.flower import Flower
from tests.support.statuses import until_status
from tests.support.waiting import until

pytestmark = pytest.mark.usefixtures("celery_setup")


@pytest.fixture(scope="module")
def database_kind():
    return "sqlite"


@pytest.fixture(scope="module")
def task_modules():
    return [tasks.__name__]


@pytest.fixture(scope="module")
def celery_settings():
    return {"worker_send_task_events": True}


@pytest.fixture(scope="module")
def flower(shared_deployment):
    flower = Flower(shared_deployment)
    try:
        flower.start()
        yield flower
    finally:
        flower.kill()


def worker_counters(flower, worker):
    rows = [row for row in flower.get("/workers?json=1")["data"] if row["hostname"] == worker]
    kinds = ("received", "started", "succeeded", "failed")
    return [sum(row.get(f"task-{kind}", 0) for row in rows) for kind in kinds]


def test_an_execution_is_one_row_and_counts_once(flower, celery_worker, effects):
    before = worker_counters(flower, celery_worker.hostname())
    result = tasks.tour.delay(42, rest="1500ms")
    flower.until_shown(result.id, "STARTED")
    effects.open_gate(result.id, "first")
    flower.until_shown(result.id, "WAITING")
    send_event("go", to=result.id)
    flower.until_shown(result.id, "STARTED")
    effects.open_gate(result.id, "second")
    flower.until_shown(result.id, "SLEEPING")
    flower.until_shown(result.id, "STARTED")
    effects.open_gate(result.id, "third")

    row = flower.until_shown(result.id, "SUCCESS")
    assert row["args"] in ("(42,)", "[42]")
    assert (row["kwargs"], row["result"]) == ("{'rest': '1500ms'}", "{'order': 42}")
    assert (row["retries"], row["worker"]) == (0, celery_worker.hostname())
    assert list(flower.get("/api/tasks?taskname=tour")) == [result.id]
    after = worker_counters(flower, celery_worker.hostname())
    assert [new - old for old, new in zip(before, after, strict=True)] == [1, 1, 1, 0]
    events = flower.samples("flower_events_total", task="tour")
    assert {sample.labels["type"]: sample.value for sample in events} == {
        **{f"task-{kind}": 1 for kind in ("received", "started", "waiting", "sleeping")},
        "task-STARTED": 2,
        "task-succeeded": 1,
    }
    assert flower.metric("flower_worker_prefetched_tasks", task="tour") == 0
    assert flower.metric("flower_task_runtime_seconds_count", task="tour") == 1


def test_a_retry_shows_as_started_again_and_a_failure_as_its_error(flower, effects):
    result = tasks.second_try.delay()
    effects.wait_for(result.id, "again")
    until(lambda: flower.row(result.id).get("retries"), "Flower to hear of the second attempt")
    row = flower.row(result.id)
    effects.open_gate(result.id, "again")

    failed = flower.until_shown(result.id, "FAILURE")
    assert row["state"] == "STARTED"
    assert (failed["retries"], failed["exception"]) == (1, "ValueError('never')")
    assert "second_try" in failed["traceback"]


def test_the_dispatchers_row_shows_the_event_and_its_receipt(flower, ref):
    row = flower.until_shown(send_event.delay("paid", {"amount": 5}, to=ref).id, "SUCCESS")

    assert row["name"] == "celery_durable.send_event"
    assert (row["args"], row["kwargs"]) == ("('paid', {\"amount\":5})", f"{{'to': '{ref}'}}")
    assert "'status': 'unknown_execution'" in row["result"]


def test_argsrepr_hides_a_payload(flower):
    result = send_event.apply_async(["paid", {"card": "4242"}], argsrepr="(hidden)")

    assert flower.until_shown(result.id, "SUCCESS")["args"] == "(hidden)"


def test_revoking_cancels_a_parked_execution(flower):
    result = tasks.parked.delay(7)
    until_status(result.id, "waiting")

    flower.read(f"/api/task/revoke/{result.id}", "POST")

    assert flower.until_shown(result.id, "REVOKED")["name"] == "parked"
    assert executions.get(result.id).status == "cancelled"


def test_terminating_cancels_a_running_execution(flower, effects):
    result = tasks.parked.delay(7)
    send_event("go", to=result.id)
    effects.wait_for(result.id, "work")

    flower.read(f"/api/task/revoke/{result.id}?terminate=true", "POST")

    flower.until_shown(result.id, "REVOKED")
    assert executions.get(result.id).status == "cancelled"
    assert effects.names(result.id) == ["work"]


def test_a_restarted_flower_learns_of_an_execution_when_it_resumes(flower, effects):
    result = tasks.parked.delay(7)
    flower.until_shown(result.id, "WAITING")
    flower.kill()
    flower.start()

    send_event("go", to=result.id)

    row = flower.until_shown(result.id, "STARTED")
    assert row["name"] == "parked"
    assert "7" in row["args"]
    effects.open_gate(result.id, "work")
    flower.until_shown(result.id, "SUCCESS")
