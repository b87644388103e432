"""A worker that is started from a script, and spawns its children as it does by default on macOS.

Each child imports this module before it knows which app it serves.
"""

import os
import signal
from contextlib import suppress

import billiard
import django
from celery import Celery, signals
from django.apps import apps
from django_structlog.celery.receivers import CeleryReceiver
from django_structlog.celery.steps import DjangoStructLogInitStep
from structlog import contextvars

from celery_durable import durable_task, executions

app = Celery("script")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.steps["worker"].add(DjangoStructLogInitStep)
receiver = CeleryReceiver()


@signals.worker_process_init.connect
def connect_structlog(**_):
    """As the manual says, since a worker's steps do not run in a spawned child."""
    receiver.connect_worker_signals()


@durable_task(app=app, name="place")
def place(ctx):
    try:
        orders = apps.get_model("shop.Order").objects
        name = ctx.atomic("order", lambda: orders.create(name=place.request.id).name)
        return name, contextvars.get_contextvars().get("request_id")
    finally:
        os.kill(os.getppid(), signal.SIGTERM)


if __name__ == "__main__":
    billiard.set_start_method("spawn")
    django.setup()
    with contextvars.bound_contextvars(request_id="placing"):
        place.apply_async(task_id="first")
    with suppress(SystemExit):
        app.worker_main(["worker", "--concurrency=1", "--loglevel=INFO"])
    assert executions.get("first").result == ("first", "placing")
    assert apps.get_model("shop.Order").objects.count() == 1
