"""Workflows whose starts and events merge, a few values shared among all of them.

Each merged execution logs what it `took`, and answers each sender, who is stuck if one is lost.
"""

import contextlib
from functools import partial

from celery_durable import Batch, Debounce, Unique, WaitTimeoutError, durable_task
from tests.chaos.workflows import workflow
from tests.support.effects import record

_VALUES = 3


def _take(ctx, position, item):
    record(ctx.execution_id, "took", {**item, "position": position})
    ctx.send_event(f"answer-{position}", "taken", item, to=item["by"])


@durable_task(name="chaos-cart", merge=Unique(per="value"))
def cart(ctx, value):
    """It ends in the middle of the traffic, both with a backlog and just as an event comes."""
    record(ctx.execution_id, "holds", {"value": value})
    stream = ctx.listen("items", "item")
    with contextlib.suppress(WaitTimeoutError):
        for position in range(2):
            _take(ctx, position, stream.next(timeout=0.2 if position else None).payload)
    record(ctx.execution_id, "lets go", {})


@durable_task(name="chaos-batch", merge=Batch(4, 0.3, per="value"), on="batched")
def batch(ctx, items):
    for position, item in enumerate(items):
        _take(ctx, position, item)


@durable_task(name="chaos-debounced", merge=Debounce(0.2, per="item.by"))
def debounced(ctx, item):
    _take(ctx, 0, item)


def _items(w, count=3):
    shared = {"by": w.id, "value": w.random.randrange(_VALUES)}
    return [{**shared, "number": n, "reference": f"{w.id}/{n}"} for n in range(count)]


def _await_answer(w, item):
    key, reference = f"answer-{item['number']}", item["reference"]
    w.wait(key, partial(w.ctx.wait_for_event, key, "taken", filter=item), reference)


@workflow()
def sends_to_a_signature(w):
    answers, items = w.ctx.listen("answers", "taken", addressed_only=True), _items(w)
    for item in items:
        w.ctx.send_event(f"send-{item['number']}", "item", item, to=cart.s(item["value"]))
    for item in items:
        w.wait(f"answer-{item['number']}", answers.next, item["reference"])


@workflow()
def adds_to_a_batch(w):
    *added, triggering = items = _items(w)
    for item in added:
        w.ctx.transaction(f"add-{item['number']}", lambda _, it=item: batch.delay(it).id)
    w.ctx.send_event("trigger", "batched", triggering)
    for item in items:
        _await_answer(w, item)


@workflow()
def starts_a_debounced_task(w):
    for item in (items := _items(w)):
        w.ctx.transaction(f"start-{item['number']}", lambda _, it=item: debounced.delay(it).id)
    _await_answer(w, items[-1])
