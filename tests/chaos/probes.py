"""The tasks that the measurements run."""

import time

from celery_durable import durable_task
from tests.support.effects import Effects, record


def _hang_the_first_time(owner):
    record(owner, "ran")
    if len(Effects.in_worker().entries(owner)) == 1:
        time.sleep(86400)


@durable_task
def hang_once(ctx):
    ctx.step("hang", _hang_the_first_time, ctx.execution_id)


@durable_task
def nothing(ctx):
    pass
