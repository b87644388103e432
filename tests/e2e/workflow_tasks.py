"""Tasks for the tests of children, triggers and step timeouts."""

import os
import time

from celery import shared_task

from celery_durable import StepTimeoutError, durable_task
from tests.e2e.tasks import nap
from tests.support.effects import hold, record

#: Set for a worker whose code no longer has the trigger.
WITHOUT_TRIGGER = "TEST_WITHOUT_TRIGGER"


@shared_task
def plain_child(owner):
    hold(owner, "child")
    return os.getpid()


@durable_task
def parent(ctx):
    return ctx.call("child", plain_child.s(ctx.execution_id))


@durable_task
def parent_of_a_nap(ctx):
    return ctx.call("child", nap.s(0.1))


@durable_task
def impatient(ctx):
    try:
        ctx.options(timeout="100ms").step("slow", time.sleep, 600)
    except StepTimeoutError as error:
        return error.key


if WITHOUT_TRIGGER not in os.environ:

    @durable_task(on="workflow.signed_up")
    def welcome(ctx, payload):
        ctx.step("welcome", record, payload["ref"], "welcome")
