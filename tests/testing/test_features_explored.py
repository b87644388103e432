"""`explore` finds no fault with a correct task, whichever feature it uses."""

import asyncio

import pytest

from celery_durable import (
    Batch,
    Debounce,
    Limit,
    Unique,
    durable_task,
    executions,
    send_event,
    send_many,
    start_many,
)
from celery_durable.testing import explore


def echo(ctx, n):
    return ctx.step("echo", lambda: n)


def step_limit(ctx, n):
    return ctx.options(limit=Limit("steps", concurrency=1)).step("echo", lambda: n)


def acquire(ctx, n):
    with ctx.acquire("lock", Limit("lock", concurrency=1)):
        return echo(ctx, n)


def labels(ctx, n):
    ctx.label(double=2 * n)
    return executions.list(labels={"n": n, "double": 2 * n})[0].labels["n"]


async def branches(ctx, n):
    limited = ctx.options(limit=Limit("branches", concurrency=1))
    return sum(await asyncio.gather(limited.step("a", int, n), limited.step("b", int)))


@pytest.mark.parametrize(
    ("body", "options"),
    [
        (echo, lambda: {"limit": Limit("tasks", concurrency=1)}),
        (step_limit, dict),
        (acquire, dict),
        (labels, lambda: {"labels": ["n"]}),
        (branches, dict),
    ],
    ids=["task_limit", "step_limit", "acquire", "labels", "branches"],
)
def test_a_list_of_starts_ends_with_no_time_passing(celery_app, body, options):
    task = durable_task(app=celery_app, **options())(body)

    def scenario(durable):
        assert [each.get() for each in start_many([task.s(1), task.s(2)])] == [1, 2]

    assert explore(scenario, celery_app)


def test_a_rate_holds_the_second_start_back_for_one_period(celery_app):
    task = durable_task(app=celery_app, limit=Limit("rate", rate="1/h"))(echo)

    def scenario(durable):
        results = [task.delay(1), task.delay(2)]
        durable.drain()
        assert sum(each.ready() for each in results) == 1
        durable.advance("61m")
        assert [each.get() for each in results] == [1, 2]

    assert explore(scenario, celery_app)


@pytest.mark.parametrize(
    ("merge", "result"),
    [
        (Unique(), 1),
        (Unique(within="1h"), 1),
        (Unique(replace=True), 2),
        (Debounce("1m"), 2),
        (Batch(5, max_wait="1m"), [1, 2]),
    ],
    ids=["unique", "within", "replace", "debounce", "batch"],
)
def test_starts_merge(celery_app, merge, result):
    task = durable_task(app=celery_app, merge=merge)(echo)

    def scenario(durable):
        task.delay(1)
        second = task.delay(2)
        durable.advance("1m")
        assert second.get() == result

    assert explore(scenario, celery_app)


def test_a_map_of_limited_children(celery_app):
    child = durable_task(app=celery_app, limit=Limit("children", concurrency=1))(echo)

    @durable_task(app=celery_app)
    def parent(ctx):
        return ctx.map("all", [child.s(1), child.s(2)], concurrency=1)

    def scenario(durable):
        assert parent.delay().get() == [1, 2]

    assert explore(scenario, celery_app)


def test_a_task_is_crashed_as_it_replaces_itself(celery_app):
    successor = durable_task(app=celery_app, limit=Limit("successors", concurrency=1))(echo)
    points = set()

    @durable_task(app=celery_app, name="first", bind=True)
    def first(self, ctx):
        return self.replace(successor.s(1))

    def scenario(durable):
        assert first.delay().get() == 1
        points.update(durable._faults.points)

    assert explore(scenario, celery_app)
    assert "the worker crashes just after first replaced itself" in points


def test_output_and_a_reply(celery_app):
    @durable_task(app=celery_app)
    def chat(ctx):
        ctx.emit("ready")
        question = ctx.wait_for_event("question", "asked")
        ctx.reply("answer", question, question.payload + 1)

    def scenario(durable):
        result = chat.delay()
        assert executions.ask(result.id, "asked", 1, timeout=5) == 2
        assert [each.value for each in executions.follow(result.id)] == ["ready"]

    assert explore(scenario, celery_app)


def test_a_list_of_events_and_a_send_that_starts(celery_app):
    @durable_task(app=celery_app, merge=Unique())
    def cart(ctx):
        added = ctx.listen("added", "add", addressed_only=True)
        return [added.next().payload for _ in range(3)]

    def scenario(durable):
        result = cart.AsyncResult(send_event("add", 0, to=cart.s())["execution_id"])
        durable.drain()
        send_many({"event": "add", "payload": n, "to": result.id} for n in (1, 2))
        assert result.get() == [0, 1, 2]

    assert explore(scenario, celery_app)
