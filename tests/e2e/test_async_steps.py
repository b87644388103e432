"""Async steps on each of Celery's pools."""

import pytest

from tests.e2e import async_tasks as tasks
from tests.support.keep_alive import serving

pytestmark = pytest.mark.usefixtures("celery_setup")


def on(*pools):
    return pytest.mark.parametrize("worker_options", pools, indirect=True, scope="module")


@pytest.fixture(scope="module")
def database_kind():
    return "sqlite"


@pytest.fixture(scope="module")
def task_modules():
    return ["tests.e2e.async_tasks"]


@pytest.fixture(scope="module")
def worker_options(request):
    return {"pool": request.param, "concurrency": 5 if request.param == "gevent" else 1}


@on("prefork", "gevent", "threads")
def test_passes_and_executions_share_a_client():
    with serving() as url:
        results = [tasks.fetch_all.delay(url) for _ in range(3)]
        answers = [result.get(timeout=60) for result in results]
    connection = answers[0][0][0]
    assert answers == [[[connection, result.id]] * 4 for result in results]


@on("prefork", "gevent")
def test_a_timeout_frees_the_worker_from_a_coroutine_that_blocks():
    results = [tasks.stall.delay(parallel) for parallel in (False, True)]
    assert [result.get(timeout=30) for result in results] == ["freed", "freed"]


@on("prefork")
def test_a_soft_time_limit_cancels_the_coroutine_and_leaves_the_loop_usable(effects):
    result = tasks.overrun.delay()
    assert (result.get(timeout=60), effects.names(result.id)) == ("freed", ["cleanup"])


@on("gevent")
def test_greenlets_run_beside_each_others_coroutines(effects):
    results = []
    for blocking in (False, False, True):
        results.append(tasks.linger.delay(blocking))
        effects.wait_for(results[-1].id, "gate")
        assert tasks.sees_a_loop.delay().get(timeout=30) is False
    for result in results:
        effects.open_gate(result.id, "gate")
    assert [result.get(timeout=60) for result in results] == [result.id for result in results]
