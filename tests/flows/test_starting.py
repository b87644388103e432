import inspect
from datetime import datetime, timedelta, timezone

import celery
import pydantic
import pytest
from celery import Celery
from celery.exceptions import MaxRetriesExceededError, TaskRevokedError

from celery_durable import (
    ExecutionNotFoundError,
    IdempotencyConflictError,
    UsageError,
    durable_task,
    executions,
    send_event,
)


class Order(pydantic.BaseModel):
    id: int


@pytest.fixture
def echo(rig):
    @rig.task
    def echo(ctx, value=None):
        return ctx.step("echo", rig.effect, "echo", value)

    return echo


def test_a_repeated_start_runs_once_and_outlives_the_result_backend(rig, echo):
    first = echo.apply_async(({"a": 1, "b": 2},), task_id="once")
    rig.drain()
    first.forget()
    repeat = echo.apply_async(kwargs={"value": {"b": 2, "a": 1}}, task_id="once")
    assert (repeat, repeat.get(), rig.ran["echo"]) == (first, {"a": 1, "b": 2}, 1)
    assert not rig.queue
    with pytest.raises(IdempotencyConflictError, match="other arguments"):
        echo.apply_async((2,), task_id="once")


def test_a_retry_with_new_arguments_is_not_a_repeat(rig):
    @rig.task(bind=True)
    def counter(self, ctx, n):
        assert list(self.request.args) == [n]
        if n < 2:
            raise self.retry(args=(n + 1,), countdown=0)
        return n, self.request.retries

    counter.apply_async((0,), task_id="counter")
    rig.drain()
    assert counter.apply_async((0,), task_id="counter").get() == [2, 2]


def test_retries_run_out(rig):
    @rig.task(max_retries=2)
    def hopeless(ctx):
        rig.effect("pass")
        raise ctx.retry(countdown=0)

    with pytest.raises(MaxRetriesExceededError):
        rig.run(hopeless).get()
    assert rig.ran["pass"] == 3


@pytest.mark.parametrize("option", ["countdown", "eta"])
def test_a_delayed_start_waits_in_sql(rig, echo, option):
    hour = {"countdown": 3600, "eta": datetime.now(timezone.utc) + timedelta(hours=1)}
    result = echo.apply_async(**{option: hour[option]})
    assert not rig.queue
    rig.advance("50m")
    assert rig.get(result).status == "pending"
    rig.advance("11m")
    assert result.state == "SUCCESS"


def test_expires_applies_to_the_start_only(rig):
    @rig.task(expires=600)
    def napper(ctx):
        ctx.sleep("nap", "1h")

    started = rig.run(napper)
    late = napper.delay()
    rig.advance("1h")
    assert started.state == "SUCCESS"
    with pytest.raises(TaskRevokedError, match="expired"):
        late.get()


def test_a_doubled_hint_changes_nothing(rig):
    @rig.task
    def napper(ctx):
        rig.effect("pass")
        ctx.sleep("nap", "1h")

    result = napper.delay()
    [hint] = rig.take()
    rig.deliver(hint)
    rig.deliver(hint)
    assert (result.state, rig.ran["pass"]) == ("SLEEPING", 1)
    rig.advance("1h")
    rig.deliver(hint)
    assert (result.state, rig.ran["pass"]) == ("SUCCESS", 2)


def test_executions_are_listed_newest_first_in_pages(rig, echo):
    ids = [rig.run(echo, n).id for n in range(3)] + [echo.delay().id]
    page = executions.list(limit=2)
    rest = executions.list(before=page[-1].id)
    assert [found.id for found in page + rest] == ids[::-1]
    assert [found.result for found in executions.list(" Completed", task=echo)] == [2, 1, 0]
    assert executions.list(task="other") == []
    with pytest.raises(ExecutionNotFoundError):
        executions.get("missing")
    with pytest.raises(UsageError, match="is completed"):
        executions.retry(ids[0])


@pytest.mark.skipif(celery.VERSION < (5, 5), reason="pydantic=True came in Celery 5.5")
def test_callers_and_pydantic_see_no_ctx(memory_rig):
    @memory_rig.task(pydantic=True, bind=True)
    def typed(self, ctx, order: Order) -> Order:
        return Order(id=order.id + 1)

    assert list(inspect.signature(typed.run).parameters) == ["order"]
    assert memory_rig.run(typed, {"id": 1}).get() == {"id": 2}
    assert memory_rig.run(typed, Order(id=2)).get() == {"id": 3}
    with pytest.raises(TypeError, match="order"):
        typed.delay()


def test_a_bare_decorator_registers_with_every_app(memory_rig):
    @durable_task
    def shared(ctx):
        return ctx.execution_id

    result = memory_rig.run(shared)
    assert result.get() == result.id
    assert shared.name in Celery(set_as_current=False).tasks


def test_in_eager_mode_a_start_runs_until_it_parks_and_a_send_resumes_it(rig):
    rig.app.conf.task_always_eager = True

    @rig.task(bind=True)
    def approval(self, ctx):
        answer = ctx.wait_for_event("answer", "answer")
        if not self.request.retries:
            raise ctx.retry()
        ctx.sleep("nap", "10ms")
        return answer.payload

    result = approval.delay()
    assert result.state == "WAITING"
    with pytest.raises(UsageError, match="Send the event first"):
        result.get()
    assert send_event.delay("answer", "yes").get()["status"] == "delivered"
    assert (result.get(), list(rig.queue)) == ("yes", [])
