"""Pool processes that die, and workers that shut down, long before any lease runs out."""

import os
import signal

import pytest
from celery.exceptions import WorkerLostError

from celery_durable import LimitExceededError, StepError, executions
from tests.e2e import fault_tasks, tasks
from tests.e2e.fault_tasks import start_linked
from tests.support.statuses import step_statuses, until_status

pytestmark = pytest.mark.usefixtures("celery_setup")

MAX_RECOVERIES = 2


@pytest.fixture(scope="module")
def task_modules():
    return fault_tasks.TASK_MODULES


@pytest.fixture(scope="module")
def celery_settings():
    return {"durable_lease": "10m", "durable_max_recoveries": MAX_RECOVERIES}


@pytest.mark.parametrize("acks_late", [False, True])
def test_a_killed_child_runs_again_at_once_and_is_no_failure(effects, ref, acks_late):
    task = fault_tasks.three_steps_acked_late if acks_late else fault_tasks.three_steps
    result = start_linked(task, ref)
    victim = effects.wait_for(ref, "middle")["pid"]

    os.kill(victim, signal.SIGKILL)
    effects.wait_for(ref, "middle", times=2)

    assert result.backend.get_state(ref) == "STARTED"
    effects.open_gate(ref, "middle")
    assert result.get(timeout=30) != victim
    effects.wait_for(ref, "link")
    assert effects.names(ref) == ["first", "middle", "middle", "last", "link"]
    assert executions.get(ref).retries == 0


def test_a_step_that_always_kills_its_process_fails_and_the_worker_lives_on(effects, ref):
    result = start_linked(fault_tasks.kills_its_process, ref)

    with pytest.raises(LimitExceededError, match=r"durable_max_recoveries.*SIGKILL"):
        result.get(timeout=60)

    assert effects.wait_for(ref, "errback")["value"] == "LimitExceededError"
    assert tasks.echo.delay("alive").get(timeout=30) == "alive"
    assert effects.names(ref) == ["before", *["die"] * MAX_RECOVERIES, "errback"]
    assert executions.get(ref).status == "failed"


def test_a_step_that_always_passes_the_hard_time_limit_fails(celery_worker, effects, ref):
    result = start_linked(fault_tasks.ends_when_told, ref, time_limit=2)

    with pytest.raises(LimitExceededError, match=r"durable_max_recoveries.*TimeLimitExceeded"):
        result.get(timeout=60)

    assert effects.wait_for(ref, "errback")["value"] == "LimitExceededError"
    assert tasks.echo.delay("alive").get(timeout=30) == "alive"
    assert len(effects.entries(ref, "errback")) == 1
    assert step_statuses(ref) == {}
    assert celery_worker.logs().count(f"The process that ran {ref!r} died") == MAX_RECOVERIES


def test_a_plain_replacement_that_passes_the_hard_time_limit_is_not_run_again(effects, ref):
    result = start_linked(fault_tasks.gives_way_to_one_that_hangs, ref)

    with pytest.raises(WorkerLostError, match=r"plain_that_hangs.*TimeLimitExceeded"):
        result.get(timeout=60)

    effects.wait_for(ref, "errback")
    assert effects.names(ref) == ["work", "errback"]


@pytest.mark.parametrize("where", ["step", "body"])
def test_a_base_exception_of_the_tasks_own_is_no_death(effects, ref, where):
    results = {
        name: start_linked(fault_tasks.lets_out, f"{ref}-{name}", name, where)
        for name in fault_tasks.ESCAPES
    }

    for name, result in results.items():
        with pytest.raises(StepError, match=name):
            result.get(timeout=60)
        effects.wait_for(result.id, "errback")
        assert effects.names(result.id) == ["escape", "errback"]
        assert executions.get(result.id).error.type == name


def test_a_child_that_is_told_to_exit_has_died_though_it_raises_system_exit(effects, ref):
    result = start_linked(fault_tasks.ends_when_told, ref)

    os.kill(effects.wait_for(ref, "work")["pid"], signal.SIGTERM)
    effects.wait_for(ref, "work", times=2)
    effects.open_gate(ref, "work")

    assert result.get(timeout=30) == "done"


def test_a_warm_shutdown_hands_over_at_the_next_checkpoint(deployment, celery_worker, effects, ref):
    result = start_linked(fault_tasks.three_steps, ref)
    leaving = effects.wait_for(ref, "middle")["pid"]
    successor = deployment.add_worker(concurrency=1)
    successor.start(wait=False)

    celery_worker.begin_warm_shutdown()
    effects.open_gate(ref, "middle")

    assert celery_worker.container.wait() == 0
    assert result.get(timeout=60) == leaving
    assert effects.wait_for(ref, "last")["pid"] in successor.pids()
    effects.wait_for(ref, "link")
    assert effects.names(ref) == ["first", "middle", "last", "link"]
    assert until_status(ref, "completed").retries == 0
