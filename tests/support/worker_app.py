"""The app of a test worker. Its settings come from the test that started it."""

import json
import os

from celery import Celery, signals

import celery_durable  # noqa: F401 - a worker with no task modules still dispatches

app = Celery("tests")
app.conf.update(json.loads(os.environ["TEST_WORKER_SETTINGS"]))


@signals.worker_shutting_down.connect
def say_that_the_library_knows(**_):
    """Celery prints its own line before any receiver runs. This one runs after the library's."""
    os.write(2, b"Draining\n")
