"""Tasks that put a marked value in every place where one can go, and a run through them all."""

import contextlib
from types import SimpleNamespace

from celery import Task
from pydantic import BaseModel

from celery_durable import Limit, RetryPolicy, define_event, durable_task, executions, send_event
from celery_durable.core.records import Envelope
from tests.support.encryption import NEW, OLD

MARK = "PRIVATE"
KEY_A, KEY_B = OLD, NEW


class Card(BaseModel):
    number: int


#: Is stored without its class, which cannot be found, with a warning that says where it was.
LOSSY = type("Name", (str,), {})("x")


CARD = define_event("private.card", Card)


class Hooked(Task):
    def on_failure(self, exc, *_):
        raise RuntimeError(f"{MARK}-hook") from exc


def refuse(value):
    raise ValueError(value)


def define(app):
    """For one app alone, since a trigger would be stored by every other test's."""

    @app.task(shared=False)
    def plain_echo(value):
        return value

    @app.task(shared=False)
    def plain_refusal(value):
        refuse(value)

    @durable_task(app=app, limit=Limit("private", concurrency=5, per="who"))
    def order(ctx, who, *, note=None):
        ctx.step("lossy", lambda: {f"{MARK}-dict-key": LOSSY})
        ctx.set_progress(f"{MARK}-progress")
        ctx.emit(f"{MARK}-output")
        ctx.call("child", plain_echo.s(f"{MARK}-child"))
        with contextlib.suppress(ValueError):
            ctx.call("failing child", plain_refusal.s(f"{MARK}-child-error"))
        return ctx.wait_for_event("paid", "private.paid", filter={"who": who}).payload

    @durable_task(app=app, base=Hooked)
    def failing(ctx, value):
        ctx.options(undo=refuse).step("hold", str, value)
        ctx.options(retry=RetryPolicy(attempts=2, backoff=0.01)).step("charge", refuse, value)

    @durable_task(app=app, bind=True)
    def retrying(self, ctx, value):
        if not self.request.retries:
            raise self.retry(args=(f"{value}-again",), exc=ValueError(value), countdown=0)
        return value

    @durable_task(app=app, on="private.signed-up")
    def triggered(ctx, payload):
        return ctx.continue_as_new(None) if payload else f"{MARK}-triggered"

    return SimpleNamespace(
        order=order, failing=failing, retrying=retrying, triggered=triggered, echo=plain_echo
    )


def run_all(tasks, reach):
    """`reach(id, status)` returns once that execution is there."""
    who = f"{MARK}-who"
    for id_ in ("paid", "cancelled"):
        tasks.order.apply_async((who,), {"note": f"{MARK}-note"}, task_id=id_, argsrepr=MARK)
        reach(id_, "waiting", "paid")
    executions.cancel("cancelled", reason=f"{MARK}-reason")
    reach("cancelled", "cancelled")
    send_event.si("private.signed-up", {"name": f"{MARK}-trigger"}).delay()
    # As a producer without the definition sends it: the dispatcher is the one to refuse it.
    send_event.app.tasks[send_event.name].post(unchecked(f'{{"number":"{MARK}-card"}}'), {})
    send_event.delay("private.paid", {"who": who, "card": f"{MARK}-payload"})
    tasks.failing.apply_async((f"{MARK}-error",), task_id="failed")
    tasks.retrying.apply_async((f"{MARK}-retry",), task_id="retried")
    ends = {"paid": "completed", "failed": "failed", "retried": "completed"}
    for id_, status in ends.items():
        reach(id_, status)


def unchecked(payload):
    return Envelope("bad-card", CARD.name, payload, None, "bad-card", checked=False)
