"""The async ORM's connection, after the server has dropped it. Run by `test_project.py`."""

import django
import pytest
from asgiref.sync import sync_to_async
from celery import Celery
from django.db import OperationalError, connection

from celery_durable import RetryPolicy, durable_task

django.setup()
app = Celery("reconnecting", broker="memory://", fixups=[])
app.conf.update(task_always_eager=True, durable_database_url="memory://")


@sync_to_async
def backend_pid():
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_backend_pid()")
        return cursor.fetchone()[0]


def drop(pid):
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_terminate_backend(%s, 10000)", [pid])


@durable_task(app=app)
def in_a_step(ctx):
    return ctx.step("pid", backend_pid)


@durable_task(app=app)
async def in_the_body(ctx):
    return await backend_pid()


@durable_task(app=app)
async def dropped_halfway(ctx):
    first = await ctx.step("first", backend_pid)
    await ctx.step("drop", drop, first)
    retry = RetryPolicy(attempts=2, backoff=0, on=OperationalError)
    return first != await ctx.options(retry=retry).step("second", backend_pid)


@pytest.mark.parametrize("task", [in_a_step, in_the_body])
def test_the_next_task_connects_anew(task):
    drop(first := task.delay().get())
    assert task.delay().get() != first


def test_the_next_attempt_connects_anew():
    assert dropped_halfway.delay().get()
