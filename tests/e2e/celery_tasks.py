"""Tasks for the tests of Celery's own features."""

import time

from celery import shared_task, signals

from celery_durable import durable_task
from tests.support.effects import hold, record

SEEN = ("root_id", "parent_id", "stamps", "headers", "timelimit", "hostname", "args")


@shared_task(name="note")
def note(value, owner, name):
    return record(owner, name, value)


@shared_task(name="note_error")
def note_error(request, exc, traceback, owner):
    record(owner, "errback", [repr(exc), request.args])


@durable_task(name="gated", bind=True)
def gated(self, ctx, value, ref, waits=1):
    """Gives `value + 1` after `waits` events, or fails if one of them says so."""
    seen = {name: getattr(self.request, name) for name in SEEN}
    record(ctx.execution_id, "pass", {**seen, **self.request.delivery_info})
    for number in range(waits):
        if ctx.wait_for_event(f"go-{number}", "go", filter={"ref": ref}).payload.get("fail"):
            raise ValueError("told to fail")
    return value + 1


@durable_task(name="gated_late", acks_late=True, rate_limit="50/s", track_started=True)
def gated_late(ctx, value, ref):
    ctx.wait_for_event("go-0", "go", filter={"ref": ref})
    return value + 1


@durable_task(name="busy")
def busy(ctx):
    ctx.step("work", hold, ctx.execution_id, "work")


@durable_task(name="limited", soft_time_limit=2)
def limited(ctx):
    ctx.sleep("longer-than-the-limit", 2.5)
    ctx.step("woke", record, ctx.execution_id, "woke")
    time.sleep(60)


@signals.task_revoked.connect
def note_revoked(request, **_):
    record(request.id, "task_revoked")
