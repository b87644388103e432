"""The tasks that the end-to-end workers run. Each logs its side effects under its own id."""

import os
from datetime import timedelta
from typing import Annotated

from celery import shared_task
from pydantic import AfterValidator, BaseModel

from celery_durable import (
    Context,
    RetryPolicy,
    WaitTimeoutError,
    define_event,
    durable_task,
    send_event,
)
from tests.support.effects import Effects, hold, record


class DeclinedError(Exception):
    pass


class Quote(BaseModel):
    ref: str
    amount: Annotated[int, AfterValidator(lambda amount: amount * 2)]


QUOTED = define_event("quote.given", Quote)


def begin_pass(ctx):
    """Outside a step, so it is logged on every pass."""
    record(ctx.execution_id, "pass")


def do(ctx, key, value=None):
    return ctx.step(key, record, ctx.execution_id, key, value)


def charge(owner, failures):
    record(owner, "charge")
    if len(Effects.in_worker().entries(owner, "charge")) <= failures:
        raise DeclinedError("card declined")
    return "charged"


@shared_task
def plain(value):
    return value


@durable_task
def refund(ctx: Context, order_id: str, timeout="24h") -> str:
    begin_pass(ctx)
    decision = ctx.subscribe("approve", "approval.decided", filter={"order_id": order_id})
    do(ctx, "post-card")
    try:
        event = decision.wait(timeout=timeout)
    except WaitTimeoutError:
        return "expired"
    return do(ctx, "pay", "paid") if event.payload["approved"] else "declined"


@durable_task(labels=["ref"])
def labelled(ctx, ref):
    ctx.transaction("pay", lambda connection: ctx.label(payment=f"pay-{ref}"))
    ctx.label(stage="paid")
    return ref


@durable_task
def echo(ctx, value):
    return do(ctx, "echo", value)


@durable_task
def instant_reply(ctx, ref):
    begin_pass(ctx)
    reply = ctx.subscribe("reply", "reply", filter={"ref": ref})
    ctx.step("ask", send_event, "reply", {"ref": ref, "answer": 42})
    return reply.wait(timeout="1h").payload


@durable_task
def race(ctx, ref, deadline):
    try:
        ctx.wait_for_event("race", "finish", filter={"ref": ref}, timeout=deadline)
    except WaitTimeoutError:
        outcome = "timeout"
    else:
        outcome = "event"
    # A replay must come to the same outcome.
    record(ctx.execution_id, "outcome", outcome)
    ctx.wait_for_event("replay", "replay", addressed_only=True)
    return outcome


@durable_task
def read_inbox(ctx, count):
    ctx.step("busy", hold, ctx.execution_id, "busy")
    return [ctx.wait_for_event(f"note-{i}", "note").payload for i in range(count)]


@durable_task
def take_quote(ctx, ref):
    begin_pass(ctx)
    quote = ctx.wait_for_event("quote", QUOTED, filter={"ref": ref}).payload
    ctx.sleep("replay", "100ms")
    return [type(quote).__name__, quote.amount]


@durable_task
def nap(ctx, seconds):
    begin_pass(ctx)
    before = ctx.now("before")
    ctx.sleep("nap", seconds)
    return (ctx.now("after") - before) / timedelta(seconds=1)


@durable_task(bind=True)
def groups(self, ctx):
    """The SQS group of the message that began each of its two passes."""
    group = self.request.properties.get("MessageGroupId")
    first = ctx.step("first", lambda: group)
    ctx.sleep("nap", "1s")
    return [first, group]


@durable_task
def wait_work_sleep(ctx, seconds):
    ctx.wait_for_event("go", "go", addressed_only=True)
    ctx.step("work", hold, ctx.execution_id, "work")
    ctx.sleep("rest", seconds)
    return "rested"


@durable_task
def ship(ctx):
    begin_pass(ctx)
    do(ctx, "reserve", ctx.idempotency_key("reserve"))
    record(ctx.execution_id, "token", ctx.idempotency_key("pack"))
    ctx.step("pack", hold, ctx.execution_id, "pack")
    return do(ctx, "send", "sent")


@durable_task
def pay(ctx, failures):
    do(ctx, "reserve")
    return ctx.step("charge", charge, ctx.execution_id, failures)


@durable_task
def pay_with_backoff(ctx, failures):
    patient = ctx.options(retry=RetryPolicy(backoff="200ms", jitter=False))
    return patient.step("charge", charge, ctx.execution_id, failures)


@durable_task
def pay_with_ctx_retry(ctx, failures, countdown=0.1):
    do(ctx, "reserve")
    try:
        return ctx.step("charge", charge, ctx.execution_id, failures)
    except DeclinedError as error:
        raise ctx.retry(exc=error, countdown=countdown, max_retries=2) from error


@durable_task(bind=True, max_retries=2)
def pay_with_self_retry(self, ctx, failures, countdown=0.1):
    record(ctx.execution_id, "request", [self.request.retries, list(self.request.args)])
    do(ctx, "reserve")
    try:
        return ctx.step("charge", charge, ctx.execution_id, failures)
    except DeclinedError as error:
        raise self.retry(exc=error, countdown=countdown) from error


@durable_task(autoretry_for=(DeclinedError,), max_retries=2, default_retry_delay=0.1)
def pay_with_autoretry(ctx, failures):
    do(ctx, "reserve")
    return ctx.step("charge", charge, ctx.execution_id, failures)


RELEASE = os.environ.get("TEST_RELEASE", "old")


@durable_task
def gains_and_loses_a_step(ctx):
    do(ctx, "kept")
    do(ctx, "removed" if RELEASE == "old" else "added")
    ctx.wait_for_event("go", "go", addressed_only=True)
    return RELEASE


@durable_task
def changes_a_kind(ctx):
    if RELEASE == "old":
        do(ctx, "prepare")
    else:
        ctx.sleep("prepare", "1s")
    ctx.wait_for_event("go", "go", addressed_only=True)
    return RELEASE


@durable_task
def read_stream(ctx, ref, count):
    stream = ctx.listen("readings", "reading", filter={"ref": ref})
    return [stream.next().payload["number"] for _ in range(count)]


@durable_task
def speak(ctx):
    def say():
        ctx.emit("word")
        hold(ctx.execution_id, "say")

    ctx.step("say", say)
    ctx.emit("bye")
