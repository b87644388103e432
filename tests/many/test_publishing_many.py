"""What goes to the broker, and what a call may skip on its way there."""

import functools
import inspect
from contextlib import closing

import pytest
import redis
from celery import Celery, Task, signals
from kombu import Exchange, Queue
from kombu.utils import json

from celery_durable import durable_task, send_event, start_many
from celery_durable.backends.reads.executions import get_execution
from celery_durable.runtime.client import calls
from tests.support.nodes import RabbitMQBroker, RedisBroker


def echo(ctx, n):
    return n


def app_for(node, **settings):
    app = Celery(set_as_current=False, fixups=[])
    app.conf.update(durable_database_url="memory://", **{**node.settings(), **settings})
    return closing(app)


def test_hints_share_a_round_trip_to_redis_and_keep_their_order(redis_server, monkeypatch):
    node, pushes = RedisBroker(redis_server), []
    send = redis.Connection.send_packed_command

    def count(connection, command, *args, **options):
        pushes.append(b"".join(command).count(b"LPUSH"))
        return send(connection, command, *args, **options)

    monkeypatch.setattr(redis.Connection, "send_packed_command", count)
    monkeypatch.setattr("celery_durable.runtime.transport.broker._SLICE_SECONDS", 60)
    queues = [Queue("celery"), Queue("topical", Exchange("topics", "topic"), "a.b")]
    with app_for(node, task_queues=queues) as app:
        task = durable_task(app=app, shared=False)(echo)
        plain = [task.s(n) for n in range(120)]
        refused = [task.s(0).set(serializer="not-installed")] * 2
        results = start_many([*plain, *refused, *[task.s(0).set(queue="topical")] * 3])

    with redis.Redis.from_url(node.url) as client:
        queued = [json.loads(each) for each in client.lrange(f"{node.prefix}celery", 0, -1)]
    node.teardown()
    assert list(filter(None, pushes)) == [100, 20, 3]
    assert [each["headers"]["id"] for each in queued[::-1]] == [each.id for each in results[:120]]


def test_rabbitmq_gets_each_hint_and_monitors_hear_of_each(rabbitmq_server, monkeypatch):
    node, heard = RabbitMQBroker(rabbitmq_server), []
    monkeypatch.setattr(
        "celery.events.dispatcher.EventDispatcher.publish",
        lambda _, kind, fields, *rest: heard.append((kind, fields["uuid"], fields["args"])),
    )
    confirmed = {"confirm_publish": True}
    with app_for(node, task_send_sent_event=True, broker_transport_options=confirmed) as app:
        results = start_many(map(durable_task(app=app, shared=False)(echo).s, range(3)))
        depth = node.depth()
    node.teardown()
    assert depth == 3
    assert heard == [("task-sent", each.id, f"({n},)") for n, each in enumerate(results)]


def test_those_that_were_not_hinted_are_left_to_the_next_sweep(memory_rig, monkeypatch):
    rig = memory_rig
    task = rig.task(echo)
    monkeypatch.setattr("celery_durable.runtime.transport.broker._REST_SECONDS", 0)
    with monkeypatch.context() as patch:
        patch.setattr("kombu.Producer.publish", refuse)
        results = start_many([task.s(1), task.s(2)])
    assert not rig.queue

    rig.drain()

    assert [each.result for each in results] == [1, 2]


def refuse(*args, **options):
    raise ConnectionRefusedError


def test_a_call_that_skips_send_task_stores_and_sends_the_same(memory_rig, monkeypatch):
    rig, long_ways = memory_rig, []
    # `verify` wraps these for good, and an earlier test may have called it.
    for owner, name in ((Task, "apply_async"), (Celery, "send_task")):
        monkeypatch.setattr(owner, name, inspect.unwrap(getattr(owner, name)))
    rig.app.conf.task_routes = {"*": {"queue": "routed", "priority": 3, "MessageGroupId": "g"}}
    task = rig.task(echo, soft_time_limit=9, ignore_result=True)
    task.delay(0)
    intercept = calls.intercept
    monkeypatch.setattr(calls, "intercept", lambda *args: long_ways.append(1) or intercept(*args))

    def made(name):
        rig.take()
        task.apply_async([{"a": "é"}], task_id=name)
        send_event.apply_async(["note", 1], {"to": "run"}, task_id=name)
        row = get_execution(rig.store, name)
        sent = [
            [{**it.headers, "celery_durable": None}, it.delivery_info, it.properties["reply_to"]]
            for it in rig.queue
        ]
        return json.dumps([row.route, row.canvas, sent]).replace(name, "ID")

    def receiver(**_):
        pass

    short = made("first-id")
    assert not long_ways
    signals.after_task_publish.connect(receiver)
    try:
        assert made("second-id") == short
    finally:
        signals.after_task_publish.disconnect(receiver)
    assert len(long_ways) == 2


@pytest.mark.parametrize("method", ["apply_async", "send_task", "send_task of the app"])
def test_a_patch_that_is_made_late_sees_each_call(memory_rig, monkeypatch, method):
    rig, seen = memory_rig, []
    task = rig.task(echo)
    task.delay(0)
    owner = {"apply_async": Task, "send_task": Celery}.get(method, rig.app)
    usual = getattr(owner, name := method.split()[0])

    @functools.wraps(usual)
    def patched(*args, **options):
        seen.append(options["task_id"])
        return usual(*args, **options)

    monkeypatch.setattr(owner, name, patched)

    assert [task.delay(1).id] == seen
