"""A spawned child inherits nothing by itself, and gets only a copy of the worker's app.

`TEST_POOL_START_METHOD=spawn` runs all the other modules here on spawned pools too.
"""

import json
import os
import signal

import pytest

from celery_durable import executions, send_event
from tests.e2e import fault_tasks, tasks
from tests.support.databases import fresh_database
from tests.support.marks import needs_spawn
from tests.support.nodes import RedisBroker

pytestmark = [pytest.mark.usefixtures("celery_setup"), needs_spawn]


@pytest.fixture(scope="module")
def database_kind():
    return "postgresql"


@pytest.fixture(scope="module")
def broker_kind():
    return "redis"


@pytest.fixture(scope="module")
def celery_settings():
    return {"durable_lease": "10m", "durable_sweep_interval": "1h"}


@pytest.fixture(scope="module")
def worker_options(request, redis_server):
    with fresh_database("sqlite", request.getfixturevalue) as url:
        broker = RedisBroker(redis_server)
        modules = [*fault_tasks.TASK_MODULES, "tests.e2e.spawn_app"]
        yield {
            "concurrency": 1,
            "settings": {"worker_pool_start_method": "spawn", "imports": modules},
            "env": {
                "TEST_OTHER_SETTINGS": json.dumps(
                    {**broker.settings(), "durable_database_url": url}
                )
            },
        }
        broker.teardown()


def test_the_app_in_the_users_module_is_the_workers_and_another_is_not(celery_setup, ref):
    assert celery_setup.app.send_task("own", task_id=ref).get(timeout=30) == {
        "heard": "kept",
        "request": ref,
        "child": "ran",
        "other": "foreign",
        "has_foreign": False,
    }
    assert "DuplicateTaskNameWarning" not in celery_setup.worker.logs()


def test_an_event_starts_its_trigger(effects, ref):
    send_event.delay("signed.up", ref)

    effects.wait_for(ref, "triggered")


def test_a_child_wakes_the_sweeper_for_a_near_timer():
    assert tasks.nap.delay(1).get(timeout=30) >= 1


def test_a_killed_child_is_replaced_by_one_that_stops_between_steps(celery_worker, effects, ref):
    fault_tasks.three_steps.apply_async(task_id=ref)
    os.kill(effects.wait_for(ref, "middle")["pid"], signal.SIGKILL)
    effects.wait_for(ref, "middle", times=2)

    celery_worker.begin_warm_shutdown()
    effects.open_gate(ref, "middle")

    assert celery_worker.container.wait() == 0
    assert effects.names(ref) == ["first", "middle", "middle"]
    execution = executions.get(ref)
    assert (execution.status, len(execution.steps)) == ("pending", 2)
