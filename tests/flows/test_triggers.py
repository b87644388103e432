"""`on=` and `ctx.send_event`."""

import pydantic
import pytest

from celery_durable import UsageError, define_event, executions, send_event
from celery_durable.backends.events.log import queue_event, store_event
from celery_durable.core.records import Envelope
from celery_durable.runtime.client.triggers import sync_triggers


class Order(pydantic.BaseModel):
    total: int


PLACED = define_event("trigger.placed", Order)


def results():
    return [execution.result for execution in reversed(executions.list())]


def test_a_trigger_starts_one_execution_for_each_matching_broadcast(rig):
    rig.task(lambda ctx, order: order["total"], on="placed", on_filter={"total": {"$gt": 1}})
    rig.drain()
    for total in (1, 2, 3):
        send_event.delay("placed", {"total": total})
    rig.queue.extend(list(rig.queue))
    send_event("placed", {"total": 4}, to="someone")
    for _ in range(2):
        send_event("placed", {"total": 5}, event_id="once")
    rig.drain()
    assert results() == [2, 3, 5]


def test_a_typed_trigger_gets_its_model_on_every_pass_and_after_a_retry(memory_rig):
    rig, seen = memory_rig, []

    @rig.task(bind=True, on=PLACED)
    def fulfil(self, ctx, order):
        seen.append(order)
        ctx.sleep("nap", "1h")
        if not self.request.retries:
            raise ctx.retry(countdown=0)

    rig.drain()
    send_event(PLACED, Order(total=2))
    rig.drain()
    rig.advance("1h")
    assert seen == [Order(total=2)] * 3


def test_a_trigger_is_dropped_only_by_a_worker_that_would_have_to_know_it(rig):
    rig.app.conf.task_routes = {"fulfil": {"queue": "orders"}}
    task = rig.task(lambda ctx, payload: payload, on="placed", name="fulfil")
    rig.drain()
    del rig.app.tasks[task.name]
    for queue, matched in [("elsewhere", 1), ("orders", 0)]:
        sync_triggers(rig.app, rig.store, [queue], starting=True)
        assert send_event("placed")["matched"] == matched


def test_a_running_worker_leaves_a_trigger_to_those_that_still_save_it(memory_rig):
    rig = memory_rig
    task = rig.task(lambda ctx, payload: payload, on="placed")
    rig.drain()
    del rig.app.tasks[task.name]
    for unsaved_for, matched in [("30s", 1), ("31s", 0)]:
        rig.skip(unsaved_for)
        sync_triggers(rig.app, rig.store, ["celery"], starting=False)
        assert send_event("placed")["matched"] == matched


def test_a_trigger_that_no_worker_vouches_for_is_dropped_in_the_end(memory_rig):
    rig = memory_rig
    rig.app.conf.task_routes = {"fulfil": {"queue": "orders"}}
    task = rig.task(lambda ctx, payload: payload, on="placed", name="fulfil")
    rig.drain()
    del rig.app.tasks[task.name]
    rig.skip("8d")
    sync_triggers(rig.app, rig.store, ["elsewhere"], starting=False)
    assert send_event("placed")["status"] == "unmatched"


@pytest.mark.parametrize("sender", ["call", "delay", "task"])
def test_triggers_fire_in_eager_mode(memory_rig, sender):
    rig = memory_rig
    rig.app.conf.task_always_eager = True
    rig.task(lambda ctx, payload: rig.effect(payload), on="placed")
    task = rig.task(lambda ctx, *args: ctx.send_event("tell", *args))
    {"call": send_event, "delay": send_event.delay, "task": task.delay}[sender]("placed", "fired")
    assert rig.ran == {"fired": 1}


def test_a_filter_without_an_event_is_refused(memory_rig):
    with pytest.raises(UsageError, match="on_filter needs on="):
        memory_rig.task(lambda ctx, payload: None, on_filter={"total": 1})


@pytest.mark.parametrize("to", [None, "news-reader"])
def test_a_task_sends_an_event_once_across_replays_and_retries(rig, to):
    @rig.task
    def reader(ctx):
        stream = ctx.listen("inbox", "news")
        return [stream.next().payload for _ in range(2)]

    @rig.task(bind=True)
    def sender(self, ctx):
        ctx.send_event("first", "news", 1, to=to)
        ctx.sleep("nap", "1h")
        if not self.request.retries:
            raise ctx.retry(countdown=0)
        ctx.send_event("second", "news", 2, to=to)

    result = reader.apply_async(task_id="news-reader")
    rig.run(sender)
    rig.advance("1h")
    assert rig.get(result).result == [1, 2]


@pytest.mark.parametrize("store", [store_event, queue_event])
def test_a_triggered_execution_has_the_headers_of_its_event(rig, store):
    rig.task(lambda self, ctx, _: self.request.headers["colour"], bind=True, on="placed")
    rig.drain()
    store(rig.store, Envelope("send", "placed", "null", None, "id", True, '{"colour":"red"}'))
    rig.advance("1h")
    assert results() == ["red"]
