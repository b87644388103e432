"""One application as users run it: a store, a broker, a backend, a producer and its workers.

It needs no fixtures, so that a script can use it too.
"""

import os
import shutil

from celery import Celery

from tests.support.effects import Effects
from tests.support.nodes import Worker
from tests.support.processes import scratch_directory

SETTINGS = {
    # Short, for quick recovery; the lease must still outlast the stalls of a loaded machine.
    "durable_lease": "4s",
    "durable_sweep_interval": "200ms",
    # Longer than any wait in a test, or the sweeper would hide a hint that was never sent.
    # A test that loses hints shortens it.
    "durable_redeliver_after": "5m",
    "broker_connection_retry_on_startup": True,
    "worker_proc_alive_timeout": 60,
}
if start_method := os.environ.get("TEST_POOL_START_METHOD"):
    SETTINGS["worker_pool_start_method"] = start_method


class Deployment:
    """`settings` must fit in JSON. `tasks` are the names of the modules that workers import."""

    def __init__(self, database_url, broker, backend=None, *, tasks=(), settings=None):
        self.database_url = database_url
        self.broker = broker
        self.backend = backend
        self.settings = {
            **SETTINGS,
            **broker.settings(),
            **(backend.settings() if backend else {}),
            "durable_database_url": database_url,
            "imports": list(tasks),
            **(settings or {}),
        }
        self.directory = scratch_directory("deployment")
        self.effects = Effects(self.directory)
        self.workers = []
        self.app = Celery("tests", set_as_current=False)
        self.app.conf.update(self.settings)

    def add_worker(
        self, *, pool="prefork", concurrency=2, queues=("celery",), settings=None, args=(), env=None
    ):
        """Return a worker that is not yet started. Its `settings` override the shared ones."""
        worker = Worker(
            self.app,
            f"worker{len(self.workers) + 1}",
            self.directory,
            {**self.settings, **(settings or {})},
            pool=pool,
            concurrency=concurrency,
            queues=[self.broker.queue(name) for name in queues],
            args=args,
            env=env or {},
        )
        self.workers.append(worker)
        return worker

    def start_worker(self, **options):
        worker = self.add_worker(**options)
        worker.start()
        return worker

    def close(self):
        for worker in self.workers:
            worker.kill()
        self.app.close()
        shutil.rmtree(self.directory, ignore_errors=True)

    def __enter__(self):
        return self

    def __exit__(self, *exc_info):
        self.close()
