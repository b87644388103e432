"""What children, triggers and step timeouts need a real worker to show."""

import os
import signal

import pytest

from celery_durable import send_event
from tests.e2e import workflow_tasks

pytestmark = pytest.mark.usefixtures("celery_setup")


@pytest.fixture(scope="module")
def database_kind():
    return "sqlite"


@pytest.fixture(scope="module")
def task_modules():
    return [workflow_tasks.__name__]


def test_a_plain_child_whose_process_is_killed_runs_again(effects, ref):
    result = workflow_tasks.parent.apply_async(task_id=ref)

    os.kill(effects.wait_for(ref, "child")["pid"], signal.SIGKILL)
    heir = effects.wait_for(ref, "child", times=2)["pid"]
    effects.open_gate(ref, "child")

    assert result.get(timeout=30) == heir


def test_a_timeout_interrupts_a_step_under_prefork():
    assert workflow_tasks.impatient.delay().get(timeout=30) == "slow"


def test_a_deploy_that_removes_a_trigger_stops_it(deployment, celery_worker, effects, ref):
    assert send_event.delay("workflow.signed_up", {"ref": ref}).get(timeout=30)["matched"] == 1
    effects.wait_for(ref, "welcome")

    celery_worker.kill()
    deployment.start_worker(concurrency=1, env={workflow_tasks.WITHOUT_TRIGGER: "1"})

    assert send_event.delay("workflow.signed_up", {"ref": ref}).get(timeout=30)["matched"] == 0
