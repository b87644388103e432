"""Traced tasks. A plain task stands for a web request, so that only workers need tracing."""

import asyncio
import threading
from contextlib import suppress

import sqlalchemy as sa
from celery import chord, current_app, shared_task
from celery.exceptions import Ignore

from celery_durable import RetryPolicy, durable_task, executions, send_event, signals, using
from celery_durable.backends import schema
from celery_durable.runtime.runtime import runtime_of
from tests.e2e.traced.exporters import SECRET, UNLUCKY, application
from tests.support.effects import Effects, record
from tests.support.statements import round_trips
from tests.support.waiting import until


def work(name, barrier=None):
    if barrier:  # So that both steps' spans are open.
        barrier.wait(30)
    with application.span(f"inside {name}"):
        return SECRET


async def work_later(name):
    await asyncio.sleep(0)
    return work(name)


def fail_once(owner):
    record(owner, "attempt")
    if len(Effects.in_worker().entries(owner, "attempt")) == 1:
        raise ConnectionError(SECRET)


@shared_task(name="request")
def request(task, execution_id):
    with application.span(f"request {execution_id}"):
        current_app.tasks[task].apply_async([SECRET], task_id=execution_id)


@shared_task(name="webhook")
def webhook(how, event, to, label):
    with application.span(f"webhook {label}"):
        if how == "direct":
            send_event(event, SECRET, to=to)
        elif how == "delay":
            send_event.delay(event, SECRET, to=to)
        elif how == "lost":
            send_event.apply_async([event, SECRET], {"to": to}, queue="nobody-listens")
        elif how == "task":
            announce.delay(event, to)
        else:
            engine = sa.create_engine(runtime_of().store.connections.url, poolclass=sa.NullPool)
            with engine.begin() as connection, using(connection):
                send_event(event, SECRET, to=to)


@shared_task(name="is_pipelined")
def is_pipelined(execution_id):
    with round_trips() as trips:
        for _ in range(2):
            executions.cancel(execution_id)
    return any(trip.pipelined for trip in trips)


@shared_task(name="plain_child")
def plain_child():
    work("plain child")


@durable_task(name="announce")
def announce(ctx, event, to):
    ctx.send_event("send", event, SECRET, to=to)


@durable_task(name="child")
def child(ctx):
    ctx.sleep("nap", "50ms")
    ctx.step("of-child", work, "of-child")


@durable_task(name="order")
def order(ctx, password):
    ctx.step("first", work, "first")
    ctx.wait_for_event("approval", "approved", addressed_only=True)
    ctx.sleep("nap", "50ms")
    barrier = threading.Barrier(2)
    ctx.parallel({key: lambda key=key: work(key, barrier) for key in ("left", "right")})
    ctx.step("async", work_later, "async")
    ctx.transaction("sql", lambda connection: connection.scalar(sa.text("SELECT 4711")))
    retry = RetryPolicy(attempts=2, backoff="50ms")
    ctx.options(retry=retry).step("flaky", fail_once, ctx.execution_id)
    ctx.call("durable", child.s())
    ctx.call("plain", plain_child.s())


@durable_task(name="doomed")
def doomed(ctx, password):
    ctx.options(undo=lambda _: work("undo")).step("book", work, "book")
    ctx.sleep("nap", "50ms")
    raise LookupError(ctx.execution_id)


@shared_task(name="declined")
def declined():
    raise PermissionError


@durable_task(name="forgiving", bind=True)
def forgiving(self, ctx, password):
    with suppress(PermissionError):
        ctx.call("child", declined.s())
    if not self.request.retries:
        raise ctx.retry(countdown=0)


@shared_task(name="expected", throws=(PermissionError,))
def expected():
    raise PermissionError


@durable_task(name="refuses")
def refuses(ctx, item):
    raise PermissionError


@durable_task(name="delegating", bind=True)
def delegating(self, ctx, password):
    """Its id ends with the name of the task that is to fail."""
    ways = {
        "declined": declined.si() | plain_child.si(),
        "refuses": refuses.map([1]),
        "expected": expected.si(),
    }
    self.replace(ways[ctx.execution_id.rpartition("-")[2]])


@durable_task(name="listener")
def listener(ctx, password):
    with application.span("around the waits"):
        ctx.cancel_on("stop", "stop", addressed_only=True)
        ctx.options(undo=lambda _: None).step("book", lambda: None)
        news = ctx.listen("news", "news", addressed_only=True)
        ctx.wait_any("any", [news])
        for _ in range(3):
            news.next()
        ctx.continue_as_new(password)


@durable_task(name="relay", bind=True)
def relay(self, ctx, password, lap=0):
    ctx.step(f"lap-{lap}", work, f"lap-{lap}")
    if lap == 0:
        ctx.continue_as_new(password, 1)
    if lap == 1:
        return self.replace(relay.s(password, 2))
    return self.replace(chord([child.si(), plain_child.si()], quitter.si()))


@durable_task(name="quitter")
def quitter(ctx):
    ctx.step("last", work, "last")
    raise Ignore


@durable_task(name="hasty")
def hasty(ctx, password):
    ctx.wait_for_event("go", "go", addressed_only=True)
    ctx.step("go-on", work, "go-on")
    # Until the pass before has left too, if it can.
    until(lambda: Effects.in_worker().entries(ctx.execution_id, "lingered"), "the first pass")


@signals.execution_parked.connect
def linger(sender, execution_id, **_):
    """Wakes it, and stays until the next pass has been claimed."""
    if sender.name == "hasty":
        send_event("go", to=execution_id)
        until(lambda: executions.get(execution_id).status == "running", "the next pass")
        record(execution_id, "lingered")


@durable_task(name="triggered", on="placed")
def triggered(ctx, payload):
    ctx.sleep("nap", "50ms")
    ctx.step("of-trigger", work, "of-trigger")


@durable_task(name="unlucky")
def unlucky(ctx, password):
    def run(key):
        record(ctx.execution_id, "ran", key)
        return SECRET

    results = [ctx.step(key, run, key) for key in UNLUCKY[:2]]
    ctx.sleep("nap", "50ms")
    return [*results, ctx.step("after", run, "after")]


@durable_task(name="gatherer")
def gatherer(ctx):
    first, *others = (
        ctx.subscribe(name, name, addressed_only=True) for name in ("first", "left", "right")
    )
    first.wait()
    ctx.wait_all("both", others)
    ctx.sleep("nap", "50ms")


@durable_task(name="slow")
def slow(ctx, password):
    """Runs until the heartbeat has renewed its lease."""
    store = runtime_of(slow.app).store

    def lease():
        query = sa.select(schema.executions.c.run_at).filter_by(id=ctx.execution_id)
        return store.work(lambda tx: tx.run(query).scalar(), atomic=False)

    first = lease()
    until(lambda: lease() > first, "a heartbeat")
