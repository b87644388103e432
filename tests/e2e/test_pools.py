"""Each of Celery's pools parks, resumes, keeps its leases and shuts down warmly."""

import time

import pytest

from celery_durable import executions, send_event
from celery_durable.backends.executions.claims import claim_execution
from celery_durable.runtime.passes.arrivals import new_token
from celery_durable.runtime.runtime import runtime_of
from tests.e2e import tasks
from tests.support.statuses import until_status
from tests.support.waiting import until_past

pytestmark = pytest.mark.usefixtures("celery_setup")

LEASE = 2
POOLS = {
    "recycled-prefork": {"pool": "prefork", "settings": {"worker_max_tasks_per_child": 1}},
    "threads": {"pool": "threads", "concurrency": 4},
    "solo": {"pool": "solo"},
    "gevent": {"pool": "gevent", "concurrency": 20},
}


@pytest.fixture(scope="module")
def database_kind():
    return "postgresql"


@pytest.fixture(scope="module")
def broker_kind():
    return "redis"


@pytest.fixture(scope="module")
def celery_settings():
    return {"durable_lease": LEASE}


@pytest.fixture(scope="module", params=POOLS)
def worker_options(request):
    return POOLS[request.param]


def test_executions_side_by_side_resume_at_their_own_event_or_timer(effects, ref):
    paid, declined = (tasks.refund.delay(f"{ref}-{number}") for number in range(2))
    expired = tasks.refund.delay(f"{ref}-2", timeout="300ms")
    slept = tasks.nap.delay(0.3)
    for result in (paid, declined):
        until_status(result.id, "waiting")

    send_event.delay("approval.decided", {"order_id": f"{ref}-0", "approved": True})
    send_event.delay("approval.decided", {"order_id": f"{ref}-1", "approved": False})

    outcomes = [result.get(timeout=60) for result in (paid, declined, expired)]
    assert outcomes == ["paid", "declined", "expired"]
    assert slept.get(timeout=60) >= 0.3
    assert effects.names(paid.id) == ["pass", "post-card", "pass", "pay"]
    assert effects.names(declined.id) == ["pass", "post-card", "pass"]


def test_a_steps_output_is_seen_while_it_is_blocked(effects):
    result = tasks.speak.delay()
    outputs = executions.follow(result.id, timeout=60)
    assert next(outputs).value == "word"
    effects.open_gate(result.id, "say")
    assert [each.value for each in outputs] == ["bye"]


def test_a_long_step_keeps_its_lease_and_a_warm_shutdown_waits_for_it_alone(celery_worker, effects):
    result = tasks.ship.delay()
    effects.wait_for(result.id, "pack")
    celery_worker.begin_warm_shutdown()

    until_past(time.time() + 1.25 * LEASE)
    assert claim_execution(runtime_of().store, result.id, new_token()) is None

    effects.open_gate(result.id, "pack")
    assert celery_worker.container.wait() == 0
    assert [step.key for step in executions.get(result.id).steps] == ["reserve", "pack"]

    celery_worker.start()
    assert result.get(timeout=60) == "sent"
    steps = [name for name in effects.names(result.id) if name not in ("pass", "token")]
    assert steps == ["reserve", "pack", "send"]
