"""For a worker whose pool is made of greenlets."""

import time

import sqlalchemy as sa

from celery_durable import durable_task
from tests.support.effects import record


def add_one(connection, owner):
    connection.execute(sa.text("UPDATE counter SET n = n + 1"))
    record(owner, "add")
    for _ in range(20):  # As a call to another service would, it yields with the row locked.
        time.sleep(0.02)


@durable_task(name="green.count")
def count(ctx):
    ctx.transaction("add", add_one, ctx.execution_id)
