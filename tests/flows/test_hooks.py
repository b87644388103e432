"""A hook wraps each pass, and each step that really runs."""

import contextlib
from contextvars import ContextVar

import pytest

from celery_durable import RetryPolicy, send_event
from celery_durable.backends.executions.claims import claim_execution
from celery_durable.core.engine.hooks import Hook
from celery_durable.core.interrupts import ClaimLost

span = ContextVar("span", default=None)


class Tracer(Hook):
    def __init__(self):
        self.spans = []

    @contextlib.contextmanager
    def _span(self, name, status):
        parent, token = span.get(), span.set(name)
        try:
            yield
        except BaseException as error:
            self.spans.append((parent, name, type(error)))
            raise
        else:
            self.spans.append((parent, name, status()))
        finally:
            span.reset(token)

    def around_pass(self, claim, outcome):
        return self._span(f"pass {claim.passes}", lambda: outcome.status)

    def around_step(self, claim, attempt):
        record = attempt.record
        return self._span(f"{record.key} {record.attempts}", lambda: attempt.record.status)


@pytest.fixture
def spans(memory_rig):
    memory_rig.runtime.hooks.append(tracer := Tracer())
    return tracer.spans


def test_each_attempt_is_wrapped_once_inside_its_pass_and_replay_is_not(memory_rig, spans):
    @memory_rig.task
    def order(ctx):
        retried = ctx.options(retry=RetryPolicy(backoff=0))
        retried.step("flaky", lambda: 1 / (span.get() == "flaky 2"))
        ctx.wait_for_event("go", "go")
        return ctx.transaction("book", lambda connection: span.get())

    result = memory_rig.run(order)
    send_event("go")

    memory_rig.drain()
    assert result.get() == "book 1"
    assert spans == [
        ("pass 1", "flaky 1", "retrying"),
        ("pass 1", "flaky 2", "completed"),
        (None, "pass 1", "waiting"),
        ("pass 2", "book 1", "completed"),
        (None, "pass 2", "completed"),
    ]


def test_steps_side_by_side_each_run_inside_their_own_hook(memory_rig, spans):
    result = memory_rig.run(
        memory_rig.task(lambda ctx: ctx.parallel(dict.fromkeys("ab", span.get)))
    )

    assert result.get() == {"a": "a 1", "b": "b 1"}
    assert sorted(spans[:2]) == [("pass 1", "a 1", "completed"), ("pass 1", "b 1", "completed")]


def test_a_step_that_could_not_be_recorded_ends_its_hooks_with_that_error(memory_rig, spans):
    def lose_the_claim(execution_id):
        memory_rig.skip("1h")
        claim_execution(memory_rig.store, execution_id, 1)

    memory_rig.run(memory_rig.task(lambda ctx: ctx.step("slow", lose_the_claim, ctx.execution_id)))

    assert spans == [("pass 1", "slow 1", ClaimLost), (None, "pass 1", ClaimLost)]
