"""Tasks that name their app, beside a second app with the same name and another store."""

import json
import os

from celery import Celery

from celery_durable import durable_task, executions, send_event
from tests.support.effects import record
from tests.support.worker_app import app

other = Celery(app.main, set_as_current=False)
other.conf.update(json.loads(os.environ["TEST_OTHER_SETTINGS"]))


@durable_task(app=app, name="own")
def own(ctx):
    heard = ctx.subscribe("note", "note", addressed_only=True)
    try:
        ctx.transaction("regret", send_and_fail, ctx.execution_id)
    except LookupError:
        ctx.step("send", send_event, "note", "kept", to=ctx.execution_id, app=app)
    ctx.step("elsewhere", lambda: foreign.apply_async(task_id=ctx.execution_id).id)
    return {
        "heard": heard.wait().payload,
        "request": own.request.id,
        "child": ctx.call("child", own_child.s()),
        "other": executions.get(ctx.execution_id, app=other).task,
        "has_foreign": "foreign" in own.app.tasks,
    }


def send_and_fail(connection, to):
    send_event("note", "rolled back", to=to, app=app)
    raise LookupError


@durable_task(app=app, name="own_child")
def own_child(ctx):
    return "ran"


@durable_task(app=app, name="triggered", on="signed.up")
def triggered(ctx, payload):
    record(payload, "triggered")


@durable_task(app=other, name="foreign")
def foreign(ctx):
    pass
