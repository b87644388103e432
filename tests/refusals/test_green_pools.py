"""A driver that does not yield must not hang a pool of greenlets."""

from unittest import mock

import pytest

from celery_durable import executions
from celery_durable.cli.check import run_probes
from tests.support.deployment import Deployment
from tests.support.nodes import RedisBroker
from tests.support.waiting import until


@pytest.mark.parametrize(
    ("database_url", "fix"),
    [("psycopg2", "psycogreen"), ("sqlite", "prefork")],
    indirect=["database_url"],
)
def test_transaction_steps_on_one_row_take_turns(admin, redis_server, fix):
    admin("CREATE TABLE counter (n INTEGER)", "INSERT INTO counter VALUES (0)")
    broker, tasks = RedisBroker(redis_server), ["tests.refusals.green_tasks"]
    with Deployment(admin.url, broker, tasks=tasks) as deployment:
        app = deployment.app
        ids = [app.send_task("green.count").id for _ in range(3)]
        worker = deployment.start_worker(pool="gevent", concurrency=10)

        until(lambda: len(executions.list(status="completed", app=app)) == 3, "the three steps")

        assert [deployment.effects.names(each) for each in ids] == [["add"]] * 3
        assert admin("SELECT n FROM counter") == 3
        assert fix in worker.logs()
        if fix == "psycogreen":
            with mock.patch.object(app.control, "broadcast", wraps=app.control.broadcast) as asked:
                [pool] = [each for each in run_probes(app, 60) if each.name == "pool"]
            assert [call.args[0] for call in asked.call_args_list].count("stats") == 1
            assert pool.status == "warning"
            assert fix in pool.detail
    broker.teardown()
