"""A deployment on servers of its own. Those that the environment names never take faults."""

import contextlib
import shutil

from tests.support.deployment import Deployment
from tests.support.nodes import RedisBackend, RedisBroker
from tests.support.servers import Postgres, Redis


@contextlib.contextmanager
def stage(tasks, settings, keep_logs=None):
    """Yield the deployment, as the current app, and its database server."""
    with (
        Postgres() as database,
        Redis() as redis,
        Deployment(
            database.url, RedisBroker(redis), RedisBackend(redis), tasks=tasks, settings=settings
        ) as deployment,
    ):
        deployment.app.set_current()
        try:
            yield deployment, database
        finally:
            if keep_logs:
                shutil.copytree(deployment.directory, keep_logs, dirs_exist_ok=True)


def start_workers(deployment, count, concurrency):
    workers = [deployment.add_worker(concurrency=concurrency) for _ in range(count)]
    for worker in workers:
        worker.start(wait=False)
    for worker in workers:
        worker.wait_until_ready()
    return workers


def say(text):
    print(text, flush=True)  # noqa: T201
