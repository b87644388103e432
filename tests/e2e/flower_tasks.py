"""Tasks that stop in each state, so that a monitor can be asked about it."""

from celery_durable import durable_task
from tests.support.effects import hold


@durable_task(name="tour")
def tour(ctx, order_id, *, rest):
    ctx.step("first", hold, ctx.execution_id, "first")
    ctx.wait_for_event("go", "go", addressed_only=True)
    ctx.step("second", hold, ctx.execution_id, "second")
    ctx.sleep("rest", rest)
    ctx.step("third", hold, ctx.execution_id, "third")
    return {"order": order_id}


@durable_task(name="second_try", bind=True)
def second_try(self, ctx):
    if not self.request.retries:
        raise ctx.retry(exc=ValueError("not yet"), countdown=0)
    ctx.step("again", hold, ctx.execution_id, "again")
    raise ValueError("never")


@durable_task(name="parked")
def parked(ctx, order_id):
    ctx.wait_for_event("go", "go", addressed_only=True)
    ctx.step("work", hold, ctx.execution_id, "work")
    ctx.step("more", int)
