"""Starting, retrying and managing executions on a worker that stays up."""

import time
from datetime import datetime, timedelta, timezone

import pytest
from celery.exceptions import TaskRevokedError

from celery_durable import (
    ExecutionCancelledError,
    IdempotencyConflictError,
    executions,
    send_event,
)
from tests.e2e import tasks
from tests.support.statuses import step_statuses, until_broker_is_empty, until_state, until_status
from tests.support.waiting import until

pytestmark = pytest.mark.usefixtures("celery_setup")

retrying_tasks = pytest.mark.parametrize(
    "name", ["pay_with_ctx_retry", "pay_with_self_retry", "pay_with_autoretry"]
)


def test_a_repeated_start_runs_once(effects, ref):
    first = tasks.refund.apply_async([ref], task_id=ref)
    while_pending = tasks.refund.apply_async([ref], task_id=ref)
    until_status(ref, "waiting")
    while_parked = tasks.refund.apply_async([ref], task_id=ref)

    send_event.delay("approval.decided", {"order_id": ref, "approved": True})

    assert first.id == while_pending.id == while_parked.id == ref
    assert while_parked.get(timeout=30) == "paid"
    assert effects.names(ref) == ["pass", "post-card", "pass", "pay"]


def test_an_execution_can_be_found_and_erased_as_soon_as_its_result_is_there(deployment, ref):
    backend = deployment.app.backend
    backend.result_consumer.consume_from(ref)  # So that the end is heard, as well as looked up.
    result = tasks.labelled.apply_async([ref], task_id=ref)
    until(lambda: backend.get(backend.get_key_for_task(ref)), "the end to be reported")
    assert result.get(timeout=30) == ref

    [found] = executions.list(labels={"ref": ref, "payment": f"pay-{ref}", "stage": "paid"})
    executions.delete(found.id)

    assert backend.get(backend.get_key_for_task(ref)) is None
    assert tasks.echo.apply_async(["second"], task_id=ref).get(timeout=30) == "second"


def test_a_repeat_with_other_arguments_is_refused(ref):
    result = tasks.echo.apply_async(["first"], task_id=ref)

    with pytest.raises(IdempotencyConflictError) as conflict:
        tasks.echo.apply_async(["second"], task_id=ref)

    assert conflict.value.execution_id == ref
    assert result.get(timeout=30) == "first"


def test_a_repeat_gets_the_result_that_the_backend_has_forgotten(celery_setup, effects, ref):
    result = tasks.echo.apply_async(["kept"], task_id=ref)
    result.get(timeout=30)
    result.forget()
    assert celery_setup.app.AsyncResult(ref).state == "PENDING"

    assert tasks.echo.apply_async(["kept"], task_id=ref).get(timeout=30) == "kept"
    assert effects.names(ref) == ["echo"]


def test_a_repeat_gets_the_failure_that_the_backend_has_forgotten(effects, ref):
    result = tasks.pay.apply_async([1], task_id=ref)
    result.get(timeout=30, propagate=False)
    result.forget()

    with pytest.raises(tasks.DeclinedError, match="card declined"):
        tasks.pay.apply_async([1], task_id=ref).get(timeout=30)
    assert effects.names(ref) == ["reserve", "charge"]


@pytest.mark.parametrize("option", ["countdown", "eta"])
def test_a_delayed_start_runs_no_sooner_than_asked(effects, option):
    due = time.time() + 0.7
    when = {"countdown": 0.7, "eta": datetime.fromtimestamp(due, timezone.utc)}

    result = tasks.echo.apply_async(["late"], **{option: when[option]})

    assert result.get(timeout=30) == "late"
    assert effects.wait_for(result.id, "echo")["time"] >= due - 0.01  # stores round their clock


@pytest.mark.parametrize("option", ["countdown", "eta"])
def test_a_delayed_start_is_kept_in_sql_and_not_in_the_broker(celery_setup, effects, option):
    when = {"countdown": 3600, "eta": datetime.now(timezone.utc) + timedelta(hours=1)}

    result = tasks.echo.apply_async(["later"], **{option: when[option]})

    tasks.echo.delay("overtakes").get(timeout=30)
    until_broker_is_empty(celery_setup.broker)
    assert executions.get(result.id).status in ("pending", "sleeping")
    assert effects.names(result.id) == []


def test_a_sleep_parks_and_lasts_its_whole_time(effects):
    result = tasks.nap.delay(1.5)

    assert result.get(timeout=30) >= 1.5
    assert effects.names(result.id) == ["pass", "pass"]


def test_a_long_sleep_leaves_nothing_in_the_broker(celery_setup):
    result = tasks.nap.delay("7d")

    until_status(result.id, "sleeping")
    until_broker_is_empty(celery_setup.broker)


@retrying_tasks
def test_a_retry_runs_the_failed_step_again_and_no_other(effects, name):
    result = getattr(tasks, name).delay(2)

    assert result.get(timeout=30) == "charged"
    assert len(effects.entries(result.id, "reserve")) == 1
    assert len(effects.entries(result.id, "charge")) == 3


@retrying_tasks
def test_the_error_escapes_once_retries_run_out(effects, name):
    result = getattr(tasks, name).delay(99)

    with pytest.raises(tasks.DeclinedError, match="card declined"):
        result.get(timeout=30)
    assert executions.get(result.id).status == "failed"
    assert len(effects.entries(result.id, "charge")) == 3


def test_the_request_has_the_real_arguments_and_counts_retries(effects):
    result = tasks.pay_with_self_retry.delay(2)
    result.get(timeout=30)

    requests = [entry["value"] for entry in effects.entries(result.id, "request")]
    assert requests == [[0, [2]], [1, [2]], [2, [2]]]


@pytest.mark.parametrize("name", ["pay_with_ctx_retry", "pay_with_self_retry"])
def test_a_retry_waits_in_sql_and_not_in_the_broker(celery_setup, name):
    result = getattr(tasks, name).delay(1, countdown=3600)

    until_status(result.id, "retrying")
    until_state(result, "RETRY")
    until_broker_is_empty(celery_setup.broker)


@pytest.mark.parametrize("heard", ["by a look", "by a look and a message", "either way"])
def test_a_failed_execution_resumes_at_the_failed_step(celery_setup, effects, ref, heard):
    backend = celery_setup.app.backend
    if "message" in heard:
        backend.result_consumer.consume_from(ref)
    result = tasks.pay.apply_async([1], task_id=ref)
    if "look" in heard:  # Celery then keeps that end for the next result with this id.
        until(lambda: backend.get_state(ref) == "FAILURE", "the failure to be reported")
    with pytest.raises(tasks.DeclinedError):
        result.get(timeout=30)
    assert step_statuses(result.id) == {"reserve": "completed", "charge": "failed"}

    executions.retry(result.id)

    assert celery_setup.app.AsyncResult(result.id).get(timeout=30) == "charged"
    assert effects.names(result.id) == ["reserve", "charge", "charge"]


def test_a_new_result_does_not_get_the_cancel_that_a_retry_has_lifted(celery_setup, ref):
    app, result = celery_setup.app, tasks.refund.delay(ref, timeout="1s")
    executions.cancel(result.id)
    until(lambda: app.backend.get_state(result.id) == "REVOKED", "the cancel to be reported")
    with pytest.raises(TaskRevokedError):
        app.AsyncResult(result.id).get(timeout=30)

    executions.retry(result.id)

    assert app.AsyncResult(result.id).get(timeout=30) == "expired"


def test_after_a_cancel_an_event_runs_nothing(effects, ref):
    result = tasks.refund.delay(ref)
    until_status(result.id, "waiting")

    assert executions.cancel(result.id, reason="withdrawn") is True
    receipt = send_event.delay("approval.decided", {"order_id": ref, "approved": True})

    assert receipt.get(timeout=30)["matched"] == 0
    until_state(result, "REVOKED")
    with pytest.raises((TaskRevokedError, ExecutionCancelledError), match="withdrawn"):
        result.get(timeout=30)
    assert executions.get(result.id).status == "cancelled"
    assert executions.cancel(result.id) is False
    assert "pay" not in effects.names(result.id)


def test_a_cancel_lets_the_step_in_hand_finish_and_starts_no_other(effects):
    result = tasks.ship.delay()
    effects.wait_for(result.id, "pack")

    assert executions.cancel(result.id) is True
    effects.open_gate(result.id, "pack")

    until_status(result.id, "cancelled")
    until_state(result, "REVOKED")
    assert step_statuses(result.id) == {"reserve": "completed", "pack": "completed"}
    assert "send" not in effects.names(result.id)


def test_a_cancelled_execution_can_be_retried_and_waits_again(celery_setup, effects, ref):
    result = tasks.refund.delay(ref)
    until_status(result.id, "waiting")
    executions.cancel(result.id)
    until_state(result, "REVOKED")

    executions.retry(result.id)
    until_status(result.id, "waiting")
    send_event.delay("approval.decided", {"order_id": ref, "approved": True})

    assert celery_setup.app.AsyncResult(result.id).get(timeout=30) == "paid"
    assert len(effects.entries(result.id, "post-card")) == 1
