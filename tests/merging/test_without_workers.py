"""Merging under `explore`, and in eager mode."""

import contextlib

import pytest

from celery_durable import Batch, Debounce, Unique, durable_task, executions, send_event
from celery_durable.testing import explore
from tests.support.rig import app_on


@pytest.fixture
def app(tmp_path):
    with contextlib.closing(app_on(f"sqlite:///{tmp_path}/store.db")) as app:
        yield app


def results(task):
    return [run.result for run in executions.list(task=task.name, app=task.app)][::-1]


def test_explore_finds_no_fault_that_loses_or_doubles_anything(app):
    @durable_task(app=app, merge=Batch(2, "1m"))
    def load(ctx, items):
        return items

    @durable_task(app=app, merge=Unique(per="user"))
    def cart(ctx, user):
        item = ctx.listen("items", "add").next().payload
        ctx.transaction("load", lambda _: load.delay(item).id)

    @durable_task(app=app)
    def shop(ctx):
        for item in range(3):
            ctx.send_event(f"add-{item}", "add", item, to=cart.s(1))

    def scenario(durable):
        shop.delay()
        durable.advance("2m")
        assert results(load) == [[0, 1], [2]]

    assert explore(scenario, app) > 10


def test_in_eager_mode_no_start_waits_for_a_timer(app):
    app.conf.task_always_eager = True

    def echo(ctx, value):
        return value

    batch = durable_task(app=app, name="batch", on="click", merge=Batch(3, "1h"))(echo)
    debounced = durable_task(app=app, name="debounced", on="click", merge=Debounce("1h"))(echo)
    assert (batch.delay(1).result, debounced.delay(1).result) == ([1], 1)
    send_event("click", 2, app=app)
    assert (results(batch), results(debounced)) == ([[1], [2]], [1, 2])


def test_in_eager_mode_starts_and_events_reach_the_live_execution(app):
    app.conf.task_always_eager = True

    @durable_task(app=app, merge=Unique(per="user"))
    def pair(ctx, user):
        stream = ctx.listen("items", "add")
        return [stream.next().payload, stream.next().payload]

    first = send_event.delay("add", 0, to=pair.s(1), app=app).get()["execution_id"]
    assert pair.delay(1).id == first
    for item in (1, 2, 3):
        send_event("add", item, to=pair.s(1), app=app)
    assert results(pair) == [[0, 1], [2, 3]]
