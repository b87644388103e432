"""Leases: kept for as long as a step takes, and lost by a worker that stops dead."""

import os
import signal
import time

import pytest

from celery_durable import executions
from celery_durable.backends.reads.executions import get_execution
from celery_durable.runtime.runtime import runtime_of
from tests.e2e import fault_tasks
from tests.support.limits import one_account
from tests.support.proxy import Proxy
from tests.support.waiting import until, until_past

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


def outlasts_its_lease(execution_id, leases=2):
    """Wait until it has been renewed for that long, with no other pass in between."""
    store = runtime_of().store
    goal = get_execution(store, execution_id).run_at + leases * store.lease

    def is_renewed():
        row = get_execution(store, execution_id)
        assert row.passes == 1
        return row.run_at > goal

    until(is_renewed, "the lease to be renewed")


def test_a_step_that_holds_the_gil_runs_once_even_through_a_warm_shutdown(deployment, effects):
    settings = {"worker_max_tasks_per_child": 1, "worker_pool_start_method": "spawn"}
    spawning = deployment.add_worker(concurrency=1, queues=["spawning"], settings=settings)
    spawning.start(wait=False)
    results = [
        fault_tasks.holds_the_gil.apply_async(queue=queue) for queue in ("celery", "spawning")
    ]
    spawning.wait_until_ready()
    crunches = [effects.wait_for(result.id, "crunch") for result in results]
    try:
        outlasts_its_lease(results[0].id, 1)
        spawning.begin_warm_shutdown()
        outlasts_its_lease(results[1].id)
    finally:
        for crunch in crunches:
            fault_tasks.release_the_gil(crunch)

    assert spawning.container.wait() == 0
    assert results[0].get(timeout=30) == crunches[0]["pid"]
    for result in results:
        assert effects.names(result.id) == ["crunch"]
        assert [step.key for step in executions.get(result.id).steps] == ["crunch"]


def test_a_worker_with_no_broker_and_no_new_connection_renews_for_a_living_child_only(
    deployment, effects
):
    with one_account(deployment.database_url) as account, Proxy(deployment.broker.url) as broker:
        settings = {"durable_database_url": account.url, "broker_url": broker.url}
        worker = deployment.start_worker(queues=["cut-off"], settings=settings)
        living, dying = (fault_tasks.holds_the_gil.apply_async(queue="cut-off") for _ in range(2))
        crunch, doomed = (effects.wait_for(result.id, "crunch") for result in (living, dying))
        account.refuse_new_connections()
        broker.close()
        worker.wait_for_log("Connection to broker lost")

        os.kill(doomed["pid"], signal.SIGKILL)

        outlasts_its_lease(living.id)
        row = get_execution(runtime_of().store, dying.id)
        assert row.run_at < row.now
        fault_tasks.release_the_gil(crunch)
        until(lambda: executions.get(living.id).status == "completed", "the step to be recorded")
        worker.kill()


def test_a_child_that_alone_is_stopped_loses_its_lease(effects):
    result = fault_tasks.three_steps.delay()
    stopped = effects.wait_for(result.id, "middle")["pid"]
    os.kill(stopped, signal.SIGSTOP)
    try:
        heir = effects.wait_for(result.id, "middle", times=2)["pid"]
        effects.open_gate(result.id, "middle")
        assert result.get(timeout=30) == heir
    finally:
        os.kill(stopped, signal.SIGCONT)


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
