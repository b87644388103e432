"""Executions that outlive their workers."""

import time

import pytest

from celery_durable import ReplayMismatchError, executions, send_event
from tests.e2e import tasks
from tests.support.statuses import step_statuses, until_broker_is_empty, until_state, until_status
from tests.support.waiting import until_past


@pytest.fixture(scope="module")
def worker_options():
    return {"concurrency": 1}


def approve(order_id):
    return send_event.delay("approval.decided", {"order_id": order_id, "approved": True})


def test_a_parked_execution_holds_no_worker_and_survives_a_kill(celery_setup, effects, ref):
    result = tasks.refund.delay(ref)
    until_status(result.id, "waiting")

    # The worker has one process, and it is free.
    assert tasks.plain.delay("free").get(timeout=30) == "free"
    until_broker_is_empty(celery_setup.broker)

    celery_setup.worker.kill()
    receipt = approve(ref)
    assert result.state == "WAITING"
    celery_setup.worker.start()

    assert result.get(timeout=30) == "paid"
    assert receipt.get(timeout=30)["status"] == "delivered"
    assert effects.names(result.id) == ["pass", "post-card", "pass", "pay"]


def test_an_execution_parked_by_one_worker_resumes_on_another(deployment, celery_worker, ref):
    result = tasks.refund.delay(ref)
    until_status(result.id, "waiting")
    first_pids = celery_worker.pids()

    other = deployment.add_worker()
    other.start(wait=False)
    celery_worker.stop()
    approve(ref)

    assert result.get(timeout=60) == "paid"
    [posted] = deployment.effects.entries(result.id, "post-card")
    [paid] = deployment.effects.entries(result.id, "pay")
    assert posted["pid"] in first_pids
    assert paid["pid"] in other.pids()


def test_an_event_sent_in_time_wins_though_no_worker_ran_until_after_the_deadline(
    celery_worker, ref
):
    answered = tasks.refund.delay(ref, timeout=5)
    unanswered = tasks.refund.delay(f"not-{ref}", timeout=5)
    until_status(answered.id, "waiting")
    until_status(unanswered.id, "waiting")
    latest_deadline = time.time() + 5

    celery_worker.kill()
    approve(ref)
    until_past(latest_deadline)
    celery_worker.start()

    assert answered.get(timeout=30) == "paid"
    assert unanswered.get(timeout=30) == "expired"


def test_a_cancel_with_every_worker_offline_holds(celery_worker, effects, ref):
    result = tasks.refund.delay(ref)
    until_status(result.id, "waiting")
    celery_worker.kill()

    assert executions.cancel(result.id) is True
    assert executions.get(result.id).status == "cancelled"
    receipt = approve(ref)
    celery_worker.start()

    assert receipt.get(timeout=30)["matched"] == 0
    until_state(result, "REVOKED")
    assert executions.get(result.id).status == "cancelled"
    assert effects.names(result.id) == ["pass", "post-card"]


def test_after_a_kill_in_a_step_only_that_step_runs_again(celery_worker, effects):
    result = tasks.ship.delay()
    effects.wait_for(result.id, "pack")

    celery_worker.kill()
    effects.open_gate(result.id, "pack")
    celery_worker.start()

    assert result.get(timeout=30) == "sent"
    steps = [name for name in effects.names(result.id) if name not in ("pass", "token")]
    assert steps == ["reserve", "pack", "pack", "send"]
    before, after = (entry["value"] for entry in effects.entries(result.id, "token"))
    assert before == after


def test_parked_executions_meet_a_new_release(deployment, celery_worker, effects):
    compatible = tasks.gains_and_loses_a_step.delay()
    incompatible = tasks.changes_a_kind.delay()
    until_status(compatible.id, "waiting")
    until_status(incompatible.id, "waiting")

    celery_worker.kill()
    new_release = deployment.start_worker(env={"TEST_RELEASE": "new"})
    send_event.delay("go", to=compatible.id)
    send_event.delay("go", to=incompatible.id)

    assert compatible.get(timeout=30) == "new"
    assert effects.names(compatible.id) == ["kept", "removed", "added"]
    with pytest.raises(ReplayMismatchError, match="prepare"):
        incompatible.get(timeout=30)
    assert executions.get(incompatible.id).status == "failed"

    # Roll back, and retry.
    new_release.kill()
    celery_worker.start()
    executions.retry(incompatible.id)

    assert until_status(incompatible.id, "completed").result == "old"
    assert step_statuses(incompatible.id) == {"prepare": "completed", "go": "completed"}
    assert effects.names(incompatible.id) == ["prepare"]
