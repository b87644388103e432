"""Tasks for the tests of Celery's own features."""

import os
import time
from unittest import mock

from celery import group, shared_task, signals

from celery_durable import durable_task
from celery_durable.runtime.compat import replacing
from tests.support.effects import Effects, hold, record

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
    seen["app_id"] = (self.request.properties or {}).get("app_id")
    record(ctx.execution_id, "pass", {**seen, **self.request.delivery_info})
    for number in range(waits):
        if ctx.wait_for_event(f"go-{number}", "go", filter={"ref": ref}).payload.get("fail"):
            raise ValueError("told to fail")
    return value + 1


@durable_task(name="gated_late", acks_late=True, rate_limit="50/s", track_started=True)
def gated_late(ctx, value, ref):
    ctx.wait_for_event("go-0", "go", filter={"ref": ref})
    return value + 1


@durable_task(name="replaced", bind=True)
def replaced(self, ctx, ref):
    raise self.replace(group(note.s(3, ref, "in its place"), gated.s(40, ref)))


@durable_task(name="widening", bind=True)
def widening(self, ctx, ref):
    """Its process dies once, when the chord has counted a new member and nothing records that."""

    def count_and_die(*args, count=replacing.Additions.count):
        count(*args)
        if not Effects.in_worker().entries(ref, "died"):
            record(ref, "died")
            os._exit(1)

    with mock.patch.object(replacing.Additions, "count", count_and_die):
        self.add_to_chord(note.s(1, ref, "added"))
    ctx.sleep("nap", 0.1)
    self.add_to_chord(note.s(1, ref, "head") | gated.s(ref, waits=0))
    lazy = self.add_to_chord(note.s(3, ref, "lazy"), lazy=True)
    ctx.step("start", lambda: lazy.delay().id)
    ctx.sleep("nap again", 0.1)
    return 0


@durable_task(name="busy")
def busy(ctx, *_, size=None):
    ctx.step("work", hold, ctx.execution_id, "work")


@durable_task(name="limited", soft_time_limit=2)
def limited(ctx):
    ctx.sleep("longer-than-the-limit", 2.5)
    ctx.step("woke", record, ctx.execution_id, "woke")
    time.sleep(60)


@signals.task_revoked.connect
def note_revoked(request, **_):
    record(request.id, "task_revoked")
