"""A bad limit is refused at the line that gave it, with the fix."""

import contextlib

import pytest

from celery_durable import (
    ConfigurationError,
    Limit,
    UsageError,
    durable_task,
    executions,
    send_event,
)
from tests.support.books import rows_left
from tests.support.rig import app_on, plain_message


@pytest.mark.parametrize(
    ("rate", "count", "seconds"),
    [
        ("10/s", 10, 1),
        (" 10 / S\n", 10, 1),
        ("10 per second", 10, 1),
        ("100/m", 100, 60),
        ("100/min", 100, 60),
        ("5,000/hour", 5000, 3600),
        ("3/10m", 3, 600),
        ("3 per 1.5 days", 3, 129_600),
        ("1/250ms", 1, 0.25),
    ],
)
def test_a_rate_is_read_as_people_write_it(rate, count, seconds):
    assert Limit("typed", rate=rate)._rule.terms == (None, count, seconds * 1e6)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "limits nothing"),
        ({"per": "tenant"}, "limits nothing"),
        *(({"concurrency": bad}, "whole number from 1") for bad in (0, -1, 1.5, True, 10**10, "")),
        ({"concurrency": "10/s"}, "A rate goes in rate="),
        *(({"rate": bad}, '"10/s"') for bad in (10, "10", "0.5/s", "-1/s", "/s", "10/5", "1/0s")),
        ({"rate": "0/s"}, "from 1 to"),
        ({"rate": "10/month"}, "in days"),
        ({"rate": "10/secnod"}, "Did you mean 'second'"),
        ({"rate": "1/s", "per": 5}, "name of a parameter"),
    ],
)
def test_bad_numbers_are_refused(options, message):
    with pytest.raises(UsageError, match=f"The limit 'bad'.*{message}"):
        Limit("bad", **options)


def test_a_tasks_limits_are_checked_on_import(memory_rig):
    def export(ctx, tenant):
        pass

    with pytest.raises(UsageError, match=r"export has no parameter 'tenent'\. Did you mean"):
        memory_rig.task(export, limit=Limit("a", concurrency=1, per="tenent"))
    with pytest.raises(UsageError, match="no parameter 'ctx'"):
        memory_rig.task(export, limit=Limit("a", concurrency=1, per="ctx.id"))
    with pytest.raises(UsageError, match="A limit must be a Limit"):
        memory_rig.task(export, limit=[Limit("a", concurrency=1), "b"])
    with pytest.raises(UsageError, match="twice, with different numbers"):
        memory_rig.task(export, limit=[Limit("a", concurrency=1), Limit("a", rate="1/s")])


@pytest.mark.parametrize("way", ["call", "trigger", "bare message"])
def test_a_start_that_lacks_its_value_is_refused(memory_rig, way):
    @memory_rig.task(limit=Limit("a", concurrency=1, per="order.tenant"), on="ordered")
    def export(ctx, order):
        memory_rig.effect("ran")

    memory_rig.drain()
    if way == "call":
        with pytest.raises(UsageError, match=r"'order\.tenant', which is missing"):
            export.delay({"id": 1})
    elif way == "trigger":
        send_event("ordered", {"id": 1}, app=memory_rig.app)
    else:
        memory_rig.queue.append(plain_message(export.name, {"id": 1}))
    memory_rig.drain()
    errors = [each.error.type for each in executions.list(app=memory_rig.app)]
    assert errors == ([] if way == "call" else ["UsageError"])
    assert (memory_rig.ran["ran"], rows_left(memory_rig.store)) == (0, {})


@pytest.mark.parametrize(
    ("use", "message"),
    [
        (lambda ctx: ctx.options(limit="stripe"), "must be a Limit"),
        (lambda ctx: ctx.acquire("k", []), "at least one"),
        (lambda ctx: ctx.acquire("k", Limit("a", 1), timeout="soon"), "not a duration"),
        (lambda ctx: ctx.acquire("k", Limit("a", 1, per="user")), "no parameter 'user'"),
        (lambda ctx: ctx.options(limit=Limit("a", 1, per="user")).step("k", str), "no parameter"),
        (lambda ctx: ctx.acquire("k", [Limit("a", 1).of(n) for n in range(17)]), "at most 16"),
        (lambda ctx: ctx.step("k", ctx.acquire, "inner", Limit("a", 1)), "inside the function"),
    ],
)
def test_a_bad_call_is_refused_and_leaves_nothing(memory_rig, use, message):
    with pytest.raises(UsageError, match=message):
        memory_rig.run(memory_rig.task(lambda ctx, tenant: use(ctx)), "acme").get()
    assert rows_left(memory_rig.store) == {}


def test_in_eager_mode_get_waits_for_a_rate_and_says_when_only_a_holder_could_help():
    with contextlib.closing(app_on("memory://", task_always_eager=True)) as app:

        @durable_task(app=app)
        def paced(ctx, count):
            limited = ctx.options(limit=Limit("pace", rate="2/50ms"))
            return [limited.step(f"step-{n}", int, n) for n in range(count)]

        @durable_task(app=app, limit=Limit("alone", concurrency=1))
        def alone(ctx):
            return ctx.wait_for_event("go", "go").payload

        assert paced.delay(5).get() == [0, 1, 2, 3, 4]
        first, second = alone.delay(), alone.delay()
        with pytest.raises(UsageError, match="an event or a limit"):
            second.get()
        for number in (1, 2):
            send_event("go", number, app=app)
        assert (first.get(), second.get()) == (1, 2)


@pytest.mark.parametrize("mode", ["harness", "eager"])
def test_a_limit_on_a_plain_task_is_refused_without_a_worker_too(memory_rig, mode):
    with contextlib.closing(app_on("memory://", task_always_eager=True)) as eager:
        app = eager if mode == "eager" else memory_rig.app

        @app.task(name="plain", shared=False, limit=Limit("a", concurrency=1))
        def plain():
            pass

        @durable_task(app=app)
        def durable(ctx):
            pass

        with pytest.raises(ConfigurationError, match=r"is the limit= of 'plain'\."):
            durable.delay() if mode == "eager" else memory_rig.run(plain)


def test_a_limit_cannot_be_changed_in_place():
    with pytest.raises(AttributeError):
        Limit("fixed", concurrency=1).concurrency = 2
