"""Celery's `send_task` works with a stand-in for its router, producer and connection."""

import pytest
from celery import signals

from celery_durable.runtime.compat.sending import Call, intercept


def add(n, m):
    return n + m


def test_a_call_comes_out_as_it_went_in_with_no_header_of_celerys(app):
    app.conf.task_send_sent_event = True
    task, taken = app.task(add, shared=False), []
    given = {
        "group_id": "g",
        "group_index": 2,
        "root_id": "r",
        "parent_id": "p",
        "shadow": "s",
        "time_limit": 9,
        "soft_time_limit": 8,
        "priority": 0,
        "countdown": 5,
        "retries": 1,
        "link": [task.s()],
        "link_error": [task.s()],
        "chain": [task.s()],
        "chord": task.s(),
        "stamped_headers": ["batch"],
        "batch": 4,
        "headers": {"own": 1},
        "ignore_result": False,
    }
    intercept(app, task.apply_async, Call("one", (1,), {"m": 2}, given), taken.append)

    [call] = taken
    assert call[:3] == ("one", (1,), {"m": 2})
    assert {name: call.options[name] for name in given} == given
    assert (call.options["queue"].name, call.options["properties"]) == ("celery", None)
    assert app.amqp._producer_pool is None


def test_an_error_comes_out_of_send_task_after_the_last_signal(app):
    heard = []

    def after(**_):
        heard.append("after")

    signals.after_task_publish.connect(after)
    try:
        with pytest.raises(ZeroDivisionError):
            intercept(
                app,
                app.task(add, shared=False).apply_async,
                Call("one", (1, 2), {}, {}),
                lambda _: 1 / 0,
            )
    finally:
        signals.after_task_publish.disconnect(after)
    assert heard == ["after"]
