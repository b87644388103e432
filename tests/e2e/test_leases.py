"""Leases: kept for as long as a step takes, and lost by a worker that stops dead."""

import os
import signal
import time

import pytest

from celery_durable import executions
from tests.e2e import fault_tasks
from tests.support.waiting import until_past

pytestmark = pytest.mark.usefixtures("celery_setup")

LEASE = 1.5


@pytest.fixture(scope="module")
def database_kind():
    # A worker frozen in a write would hold SQLite's one lock until it thaws.
    return "postgresql"


@pytest.fixture(scope="module")
def broker_kind():
    return "redis"


@pytest.fixture(scope="module")
def task_modules():
    return fault_tasks.TASK_MODULES


@pytest.fixture(scope="module")
def celery_settings():
    # A read that the frozen worker left open at the broker can swallow a hint.
    return {"durable_lease": LEASE, "durable_redeliver_after": "1s"}


def test_a_step_ten_leases_long_keeps_its_claim(effects):
    result = fault_tasks.three_steps.delay()
    holder = effects.wait_for(result.id, "middle")["pid"]

    until_past(time.time() + 10 * LEASE)
    effects.open_gate(result.id, "middle")

    assert result.get(timeout=30) == holder
    assert effects.names(result.id) == ["first", "middle", "last"]


def test_a_frozen_worker_that_wakes_writes_nothing(deployment, celery_worker, effects, ref):
    result = fault_tasks.start_linked(fault_tasks.three_steps, ref)
    frozen = effects.wait_for(ref, "middle")["pid"]
    celery_worker.freeze()
    deployment.start_worker(concurrency=1)
    heir = effects.wait_for(ref, "middle", times=2)["pid"]

    # The heir is held up in turn, so that the stale pass is the first to try to record the step.
    os.kill(heir, signal.SIGSTOP)
    effects.open_gate(ref, "middle")
    os.kill(frozen, signal.SIGCONT)
    celery_worker.wait_for_log(f"[{ref!r}] stops here")
    assert [step.key for step in executions.get(ref).steps] == ["first"]
    os.kill(heir, signal.SIGCONT)

    assert result.get(timeout=30) == heir
    effects.wait_for(ref, "link")
    assert effects.names(ref) == ["first", "middle", "middle", "last", "link"]
