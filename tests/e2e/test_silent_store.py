"""A worker whose store is silent starts, runs plain tasks, says what is wrong, and stops."""

import json
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from celery_durable import migrations
from celery_durable.cli import durable
from celery_durable.cli.check import run_probes
from tests.e2e import fault_tasks
from tests.support.deployment import Deployment
from tests.support.proxy import Proxy
from tests.support.waiting import until


@pytest.fixture(scope="module")
def broker_kind():
    return "redis"


def workers_fail(app):
    """It stops short of the event that `check` sends, for which a child would wait an hour."""
    probe = next(each for each in run_probes(app, 10) if each.name == "workers")
    return probe.status == "failed" and "to look for" in probe.detail


def workers_probe(app):
    done = CliRunner().invoke(durable, ["check", "--json"], obj=SimpleNamespace(app=app))
    return next(each for each in json.loads(done.stdout)["checks"] if each["name"] == "workers")


def test_plain_tasks_never_wait_for_the_store(new_database, celery_broker, celery_backend):
    url = new_database("mysql")  # Its driver has no timeout of its own for a silent greeting.
    with (
        Proxy(url) as proxy,
        Deployment(url, celery_broker, celery_backend, tasks=fault_tasks.TASK_MODULES) as site,
    ):
        migrations.migrate(app=site.app)
        proxy.freeze()
        settings = {
            "durable_database_url": proxy.url,
            "durable_database_timeout": "1h",
            "worker_max_tasks_per_child": 1,
        }
        worker = site.start_worker(settings=settings)

        # If each fork waited for seconds, these would not end in time.
        results = [site.app.send_task(fault_tasks.plain_pid.name) for _ in range(16)]
        until(lambda: all(result.ready() for result in results), "plain tasks", timeout=60)
        assert len({result.get() for result in results}) == 16

        until(lambda: workers_fail(site.app), "the sweeper to count as stuck")
        probe = workers_probe(site.app)
        assert probe["status"] == "failed"
        assert "The sweeper of worker1@localhost has failed to" in probe["detail"]
        assert "to look for" in probe["detail"]
        worker.kill("SIGTERM")
        assert worker.container.wait() == 0
