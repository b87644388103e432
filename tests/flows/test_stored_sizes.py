"""`durable_max_value_bytes` holds for all that is stored, and spares what was stored earlier."""

import dataclasses

import pytest

from celery_durable import LimitExceededError, executions, send_event
from tests.support.rig import plain_message

LIMIT = 5000
BIG = "x" * (LIMIT + 1)


def lower_the_limit(rig, limit=LIMIT):
    rig.store.policy = dataclasses.replace(rig.store.policy, max_value_bytes=limit)


@pytest.fixture
def rig(memory_rig):
    return memory_rig


@pytest.fixture
def echo(rig):
    return rig.task(lambda ctx, *values: len(values))


CALLS = {
    "headers, whose largest entry is 'trace'": lambda task: task.apply_async(
        headers={"trace": BIG, "small": 1}
    ),
    "option link is": lambda task: task.apply_async(link=task.s(BIG)),
    "option link_error is": lambda task: task.apply_async(link_error=task.s(BIG)),
    "option chain is": lambda task: (task.s() | task.s(BIG)).delay(),
    "stamps, whose largest entry is 'mark'": lambda task: task.apply_async(
        stamped_headers=["mark"], mark=BIG
    ),
    "option shadow is": lambda task: task.apply_async(shadow=BIG),
    "option argsrepr is": lambda task: task.apply_async(argsrepr=BIG),
}


@pytest.mark.parametrize("name", CALLS)
def test_an_option_past_the_limit_is_refused_at_the_call(rig, echo, name):
    lower_the_limit(rig)
    with pytest.raises(LimitExceededError, match=f"{name}.*durable_max_value_bytes"):
        CALLS[name](echo)
    assert executions.list() == []


def test_a_header_past_the_limit_is_refused_in_a_plain_message(rig, echo, caplog):
    lower_the_limit(rig)
    message = plain_message(echo.name)
    message.headers["trace"] = BIG
    rig.deliver(message)
    assert executions.list() == []
    assert "largest entry is 'trace'" in caplog.text


def test_the_limit_counts_bytes_and_not_escapes(rig, echo):
    lower_the_limit(rig)
    wide = "é" * (LIMIT // 2 - 50)
    waiter = rig.task(lambda ctx: ctx.wait_for_event("go", "go", filter={"id": wide}).id)
    result = waiter.apply_async(headers={"name": wide})
    rig.drain()
    assert rig.get(result).status == "waiting"


BODIES = {
    "filter": lambda ctx, task: ctx.subscribe("go", "go", filter={"id": BIG}),
    "progress": lambda ctx, task: ctx.set_progress(BIG),
    "option link": lambda ctx, task: ctx.start("child", task.s().set(link=task.s(BIG))),
    "reason": lambda ctx, task: ctx.start("child", task.s()).cancel(BIG),
}


@pytest.mark.parametrize("name", BODIES)
def test_a_task_is_refused_what_is_past_the_limit(rig, echo, name):
    lower_the_limit(rig)
    result = rig.run(rig.task(lambda ctx: BODIES[name](ctx, echo) and None))
    with pytest.raises(LimitExceededError, match=f"The {name} is larger than 5,000 bytes"):
        result.get()


def test_a_retry_is_refused_a_header_past_the_limit(rig):
    @rig.task(bind=True)
    def again(self, ctx):
        raise self.retry(headers={"trace": BIG}, countdown=0)

    lower_the_limit(rig)
    with pytest.raises(LimitExceededError, match="'trace'"):
        rig.run(again).get()


def test_a_reason_past_the_limit_cancels_nothing(rig):
    lower_the_limit(rig)
    result = rig.run(rig.task(lambda ctx: ctx.sleep("nap", "1h")))
    with pytest.raises(LimitExceededError, match="The reason"):
        executions.cancel(result, reason=BIG)
    assert rig.get(result).status == "sleeping"


def test_an_execution_that_was_stored_with_more_runs_on(rig, echo):
    @rig.task(bind=True)
    def earlier(self, ctx):
        child = ctx.start("child", echo.s().set(headers={"trace": BIG}))
        ctx.wait_for_event("go", "go", filter={"id": [1, BIG]})
        if not self.request.retries:
            raise self.retry(countdown=0)
        return child.wait()

    result = earlier.apply_async(headers={"trace": BIG}, link=echo.s().set(headers={"a": BIG[:9]}))
    rig.drain()
    lower_the_limit(rig)
    send_event("go", {"id": 1})
    rig.drain()
    assert result.get() == 0
