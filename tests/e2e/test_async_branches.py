"""`async def` tasks with branches on each of Celery's pools."""

import os
import signal

import pytest
from celery.exceptions import SoftTimeLimitExceeded

from celery_durable import executions, send_event
from tests.e2e import branch_tasks as tasks
from tests.support.keep_alive import serving
from tests.support.statuses import step_statuses, until_status
from tests.support.waiting import until

pytestmark = pytest.mark.usefixtures("celery_setup")

BRANCHES = ("plain", "async")


def on(*pools):
    return pytest.mark.parametrize("worker_options", pools, indirect=True, scope="module")


everywhere = on("prefork", "threads", "solo", "gevent")


@pytest.fixture(scope="module")
def database_kind():
    return "sqlite"


@pytest.fixture(scope="module")
def task_modules():
    return ["tests.e2e.branch_tasks"]


@pytest.fixture(scope="module")
def worker_options(request):
    return {"pool": request.param, "concurrency": 5 if request.param == "gevent" else 1}


def overlapping(effects, **options):
    result = tasks.overlap.apply_async(**options)
    for name in BRANCHES:
        effects.wait_for(result.id, name)
    return result


def let_go(effects, result):
    for name in BRANCHES:
        effects.open_gate(result.id, name)


@everywhere
def test_either_key_wakes_it_and_its_passes_share_a_client():
    answers = []
    with serving() as url:
        for first, second in (("legal", "finance"), ("finance", "legal")):
            result = tasks.sign.delay(url)
            until_status(result.id, "waiting")
            send_event.delay(first, to=result.id)
            until(lambda: f"fetch-{first}" in step_statuses(result.id), "a step")  # noqa: B023
            until_status(result.id, "waiting")
            send_event.delay(second, to=result.id)
            answers += result.get(timeout=60)
            assert answers[-2:] == [[answers[0][0], result.id]] * 2


@everywhere
def test_a_cancel_lets_the_running_steps_end_and_undoes_them(effects):
    result = overlapping(effects)
    executions.cancel(result.id)
    let_go(effects, result)

    until_status(result.id, "cancelled")
    assert sorted(effects.names(result.id)[3:]) == ["undo-async", "undo-plain"]


@on("prefork")
def test_after_a_kill_only_the_steps_that_were_running_run_again(effects):
    result = overlapping(effects)
    effects.open_gate(result.id, "async")
    effects.wait_for(result.id, "after-async")
    until(lambda: "after-async" in step_statuses(result.id), "its record")

    os.kill(effects.wait_for(result.id, "plain")["pid"], signal.SIGKILL)
    effects.wait_for(result.id, "plain", times=2)
    let_go(effects, result)

    assert result.get(timeout=60) == "done"
    ran = ["after-async", "after-plain", "async", "first", "plain", "plain"]
    assert sorted(effects.names(result.id)) == ran


@on("prefork")
def test_a_hard_time_limit_is_a_crash(effects):
    result = overlapping(effects, time_limit=2)
    effects.wait_for(result.id, "plain", times=2)
    let_go(effects, result)

    assert result.get(timeout=60) == "done"
    assert effects.names(result.id).count("first") == 1


@on("prefork")
def test_a_soft_time_limit_is_raised_in_each_running_coroutine():
    assert tasks.overrun_branches.delay().get(timeout=60) == [True, True]


@on("prefork")
def test_a_soft_time_limit_fails_the_task_once_its_thread_is_recorded(effects):
    result = tasks.overrun_in_a_thread.delay()
    effects.wait_for(result.id, "limit")
    effects.open_gate(result.id, "slow")

    with pytest.raises(SoftTimeLimitExceeded):
        result.get(timeout=60)
    assert effects.names(result.id) == ["slow", "limit", "undo"]


@everywhere
def test_a_warm_shutdown_records_the_running_steps_and_starts_no_other(
    celery_worker, worker_options, effects
):
    result = overlapping(effects)
    celery_worker.begin_warm_shutdown()
    let_go(effects, result)

    assert celery_worker.container.wait() == 0
    assert step_statuses(result.id) == dict.fromkeys(["first", *BRANCHES], "completed")
    assert executions.get(result.id).status == "pending"
    if worker_options["pool"] == "prefork":
        celery_worker.start()
        assert result.get(timeout=60) == "done"
        assert len(effects.names(result.id)) == 5
