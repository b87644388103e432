"""The app of a test worker. Its settings come from the test that started it."""

import json
import os

from celery import Celery

import celery_durable  # noqa: F401 - a worker with no task modules still dispatches

app = Celery("tests")
app.conf.update(json.loads(os.environ["TEST_WORKER_SETTINGS"]))
