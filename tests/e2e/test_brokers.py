"""The core flow on RabbitMQ's quorum queues, and on SQS."""

import json
import os
import signal
import subprocess
import sys
import time

import celery
import pytest

from celery_durable import executions, send_event
from celery_durable.runtime.runtime import runtime_of
from tests.e2e import fault_tasks, tasks, workflow_tasks
from tests.support import nodes, sqs
from tests.support.statuses import until_status
from tests.support.waiting import until

FIFO = "orders.fifo"
needs_55 = pytest.mark.skipif(celery.VERSION < (5, 5), reason="quorum queues came in Celery 5.5")


@pytest.fixture(scope="module")
def database_kind():
    return "sqlite"


@pytest.fixture(scope="module", params=[pytest.param("quorum", marks=needs_55), "sqs"])
def broker_kind(request):
    return request.param


@pytest.fixture(scope="module")
def celery_broker(request, broker_kind):
    if broker_kind == "sqs":
        with sqs.moto_alone() as server:
            yield sqs.SqsBroker(server)
    else:
        broker = nodes.RabbitMQBroker(request.getfixturevalue("rabbitmq_server"))
        yield broker
        broker.teardown()


@pytest.fixture(scope="module")
def task_modules():
    return [*fault_tasks.TASK_MODULES, workflow_tasks.__name__]


@pytest.fixture(scope="module")
def celery_settings(broker_kind):
    if broker_kind == "sqs":
        return {"task_send_sent_event": True, "worker_send_task_events": True}
    return {
        "task_default_queue_type": "quorum",
        "task_default_exchange_type": "topic",  # Or Celery would not delay in the broker.
        "broker_native_delayed_delivery_queue_type": "classic",  # Quicker to declare.
        "broker_transport_options": {"confirm_publish": True},
    }


@pytest.fixture(scope="module")
def worker_options(broker_kind):
    return {"queues": ["celery", FIFO]} if broker_kind == "sqs" else {}


def check(deployment):
    """In a process of its own, since this one has other tests' tasks, which no worker takes."""
    command = ["--app=tests.support.worker_app", "durable", "check", "--json", "--timeout=30s"]
    done = subprocess.run(
        [sys.executable, "-m", "celery", *command],
        env={**os.environ, "TEST_WORKER_SETTINGS": json.dumps(deployment.settings)},
        cwd=nodes.ROOT,
        stdout=subprocess.PIPE,
        check=True,
    )
    return {each["name"]: each["status"] for each in json.loads(done.stdout)["checks"]}


def test_steps_events_timers_retries_and_children(celery_worker, effects, ref):
    refund, nap = tasks.refund.delay(ref), tasks.nap.apply_async([0.3], countdown=0.3)
    expired = tasks.refund.delay(f"{ref}-unanswered", timeout="300ms")
    retried = tasks.pay_with_backoff.delay(failures=2)
    parent, nested = workflow_tasks.parent.delay(), workflow_tasks.parent_of_a_nap.delay()
    effects.open_gate(parent.id, "child")
    until_status(refund.id, "waiting")

    receipt = send_event.delay("approval.decided", {"order_id": ref, "approved": True})

    assert (receipt.get(timeout=60)["matched"], refund.get(timeout=60)) == (1, "paid")
    assert effects.names(refund.id) == ["pass", "post-card", "pass", "pay"]
    assert nap.get(timeout=60) >= 0.3
    assert (expired.get(timeout=60), retried.get(timeout=60)) == ("expired", "charged")
    first, second, third = (each["time"] for each in effects.entries(retried.id, "charge"))
    assert second >= first + 0.2
    assert third >= second + 0.4
    assert parent.get(timeout=60) in celery_worker.pids()
    assert nested.get(timeout=60) >= 0.1
    celery_worker.assert_log_does_not_exist("could not be published")
    celery_worker.assert_log_does_not_exist("Traceback")


def test_bare_messages_that_are_delayed(deployment, broker_kind, celery_worker, effects, ref):
    app, sent_at = deployment.app, time.time()
    refund = app.send_task(tasks.refund.name, [ref], countdown=2)
    until_status(refund.id, "waiting")

    decision = ["approval.decided", {"order_id": ref, "approved": True}]
    app.send_task(send_event.name, decision, countdown=1)

    assert refund.get(timeout=60) == "paid"
    assert effects.names(refund.id) == ["pass", "post-card", "pass", "pay"]
    assert effects.entries(refund.id)[0]["time"] >= sent_at + 2
    assert ("Global QoS is disabled" in celery_worker.logs()) == (broker_kind == "quorum")


def test_a_killed_child_of_a_bare_message(deployment, celery_worker, effects, ref):
    result = deployment.app.send_task(fault_tasks.three_steps.name, task_id=ref)
    os.kill(effects.wait_for(ref, "middle")["pid"], signal.SIGKILL)
    effects.wait_for(ref, "middle", times=2)
    effects.open_gate(ref, "middle")

    result.get(timeout=60)
    assert effects.names(ref) == ["first", "middle", "middle", "last"]


def test_check_and_revoke(deployment, broker_kind, celery_worker, ref):
    result = tasks.refund.delay(ref)
    until_status(result.id, "waiting")

    result.revoke()

    assert executions.get(result.id).status == "cancelled"
    until(lambda: result.state == "REVOKED", "the cancel to be reported")
    assert check(deployment) == {
        **dict.fromkeys(("store", "schema", "broker", "event"), "ok"),
        "workers": "skipped" if broker_kind == "sqs" else "ok",
    }


def test_a_killed_worker_and_a_lost_hint(deployment, celery_worker, effects, ref):
    interrupted = fault_tasks.three_steps.apply_async(task_id=ref)
    effects.wait_for(ref, "middle")
    celery_worker.kill()
    effects.open_gate(ref, "middle")
    with celery.Celery("tests", set_as_current=False) as astray:
        lost = {"broker_url": "memory://", "durable_redeliver_after": "1s"}
        astray.conf.update(deployment.settings | lost)
        unstarted = astray.tasks[tasks.echo.name].delay("started").id

    def is_counted():  # On SQS, the dead worker's last request can still take a message.
        tasks.plain.delay("queued")
        return runtime_of().broker.depth(deployment.broker.queue())

    until(is_counted, "the sweeper's count of the queue to rise")
    celery_worker.start()

    interrupted.get(timeout=60)
    assert effects.names(ref) == ["first", "middle", "middle", "last"]
    assert tasks.echo.AsyncResult(unstarted).get(timeout=60) == "started"


@pytest.mark.parametrize("broker_kind", ["sqs"], indirect=True)
def test_every_message_of_an_execution_is_in_its_fifo_group(deployment, celery_worker, ref):
    options = {"queue": FIFO, "MessageGroupId": ref}
    own = tasks.groups.apply_async(**options)
    bare = deployment.app.send_task(tasks.groups.name, **options)

    assert own.get(timeout=60) == bare.get(timeout=60) == [ref, ref]
