"""Undos, and what `executions.retry` may do after them."""

import contextlib
from decimal import Decimal

import pytest

from celery_durable import Limit, RetryPolicy, UsageError, executions, send_event
from celery_durable.backends.reads.executions import get_execution


class Death(BaseException):
    """Leaves the claim behind, as a killed process does."""


def die(*_):
    raise Death


def refuse(*_):
    raise ConnectionError("refused")


def outlive_deaths(rig):
    for _ in range(30):
        with contextlib.suppress(Death):
            rig.advance("5m")


def statuses(rig, result):
    return {step.key: step.status for step in rig.get(result).steps if step.kind == "step"}


@pytest.fixture
def undone():
    return []


def test_undos_run_newest_first_with_their_results_before_the_execution_fails(rig, undone):
    @rig.task
    def saga(ctx):
        def undo(value):
            undone.append((value, rig.get(ctx.execution_id).status))
            return object()

        ctx.options(undo=undo).step("hold", lambda: Decimal("1.50"))
        ctx.sleep("nap", "1h")
        ctx.options(undo=undo).step("charge", lambda: None)
        ctx.options(undo=undo).step("ship", refuse)

    result = rig.run(saga)
    rig.advance("1h")
    assert undone == [(None, "running"), (Decimal("1.50"), "running")]
    assert statuses(rig, result) == {"hold": "undone", "charge": "undone", "ship": "failed"}
    with pytest.raises(ConnectionError):
        result.get()


def test_neither_success_nor_a_task_retry_undoes_anything(memory_rig, undone):
    @memory_rig.task(bind=True)
    def saga(self, ctx):
        ctx.options(undo=undone.append).step("hold", int)
        if not self.request.retries:
            raise ctx.retry(countdown=0)

    assert (memory_rig.run(saga).state, undone) == ("SUCCESS", [])


def test_a_failing_undo_backs_off_is_shown_and_the_rest_run_once(rig, undone):
    def stuck(name):
        undone.append(name)
        refuse()

    @rig.task
    def saga(ctx):
        ctx.options(undo=undone.append).step("a", str, "a")
        ctx.options(undo=stuck, retry=RetryPolicy(2, "1h")).step("b", str, "b")
        ctx.options(undo=undone.append).step("c", str, "c")
        raise KeyError("the cause")

    result = rig.run(saga)
    assert (rig.get(result).status, undone) == ("retrying", ["c", "b"])
    rig.advance("1h")
    assert undone == ["c", "b", "b", "a"]
    assert statuses(rig, result) == {"a": "undone", "b": "completed", "c": "undone"}
    assert rig.step(result, "b").error.message == "refused"
    assert (rig.get(result).status, rig.get(result).error.type) == ("failed", "KeyError")


def test_a_cancel_during_a_step_that_then_succeeds_undoes_it(rig, undone):
    @rig.task
    def saga(ctx):
        ctx.options(undo=undone.append).step("hold", executions.cancel, ctx.execution_id)
        ctx.step("charge", rig.effect, "charge")

    result = rig.run(saga)
    assert (result.state, undone, rig.ran) == ("REVOKED", [True], {})
    assert statuses(rig, result) == {"hold": "undone"}


PARKS = {
    "sleep": lambda ctx: ctx.sleep("park", "1h"),
    "stream": lambda ctx: ctx.listen("park", "never").next(),
    "group": lambda ctx: ctx.wait_any("park", [ctx.subscribe("never", "never")]),
    "backoff": lambda ctx: ctx.options(retry=RetryPolicy(backoff="1h")).step("park", refuse),
}


@pytest.mark.parametrize("park", PARKS)
def test_a_cancel_while_parked_undoes_at_once_and_starts_no_step(memory_rig, undone, park):
    rig = memory_rig

    @rig.task
    def saga(ctx):
        async def release(name):
            undone.append(name)

        if not ctx.cancelled:
            ctx.options(undo=release).step("hold", rig.effect, "hold", "hold")
        try:
            PARKS[park](ctx)
        finally:
            ctx.step("finally", rig.effect, "finally")

    result = rig.run(saga)
    assert executions.cancel(result)
    assert rig.get(result).status == "pending"
    rig.drain()
    assert (rig.get(result).status, undone, rig.ran) == ("cancelled", ["hold"], {"hold": 1})


def test_a_cancel_just_after_a_retry_reaches_the_undos_behind_an_open_wait(memory_rig, undone):
    rig = memory_rig

    @rig.task
    def saga(ctx):
        ctx.listen("news", "news")
        ctx.options(undo=lambda name: undone.append(name) or refuse()).step("hold", str, "hold")
        refuse()

    result = rig.run(saga)
    executions.retry(result)
    executions.cancel(result)
    rig.drain()
    assert undone == ["hold", "hold"]


def test_a_step_that_always_kills_its_process_has_the_earlier_ones_undone(rig, undone):
    @rig.task
    def saga(ctx):
        ctx.options(undo=undone.append).step("hold", str, "hold")
        ctx.step("die", die)

    result = saga.delay()
    outlive_deaths(rig)
    assert (rig.get(result).error.type, undone) == ("LimitExceededError", ["hold"])


def test_an_undo_that_always_kills_its_process_is_shown_and_the_rest_run(memory_rig, undone):
    rig = memory_rig

    @rig.task
    def saga(ctx):
        ctx.options(undo=undone.append).step("a", str, "a")
        ctx.options(undo=die).step("b", str, "b")
        ctx.options(undo=undone.append).step("c", str, "c")
        refuse()

    result = saga.delay()
    outlive_deaths(rig)
    assert (rig.get(result).status, undone) == ("failed", ["c", "a"])
    assert rig.step(result, "b").error.type == "LimitExceededError"


def test_deaths_before_a_cancel_do_not_count_against_the_undos(memory_rig, undone):
    rig = memory_rig

    def deadly(execution_id):
        rig.effect("death")
        if rig.ran["death"] == rig.store.policy.max_recoveries:
            executions.cancel(execution_id)
        die()

    @rig.task
    def saga(ctx):
        ctx.options(undo=undone.append).step("hold", str, "hold")
        ctx.step("deadly", deadly, ctx.execution_id)

    result = saga.delay()
    outlive_deaths(rig)
    assert (rig.get(result).status, undone) == ("cancelled", ["hold"])


@pytest.mark.parametrize("is_first", [True, False])
def test_a_cancel_after_a_death_says_that_a_step_may_have_been_cut_short(rig, is_first, caplog):
    @rig.task
    def saga(ctx):
        if not is_first:
            ctx.options(undo=str).step("hold", int)
        ctx.options(undo=str).step("pay", die)

    result = saga.delay()
    with contextlib.suppress(Death):
        rig.drain()
    executions.cancel(result, "changed my mind")
    rig.advance("5m")

    assert "cut short" in rig.get(result).error.message
    assert "cut_short" in [each.kind for each in executions.explain(result).findings]
    assert (result.state, caplog.text.count("cut short")) == ("REVOKED", 1)
    assert rig.store.values.load_failure(get_execution(rig.store, result.id).error).reason == (
        "changed my mind"
    )


def test_the_doubt_outlasts_a_wait_for_a_rate_and_is_not_its_parents(memory_rig):
    rig, hourly = memory_rig, Limit("bank", rate="1/h")
    child = rig.task(lambda ctx: ctx.options(limit=hourly).step("pay", die))
    result = rig.task(lambda ctx: ctx.call("c", child.s())).delay()
    with contextlib.suppress(Death):
        rig.drain()
    rig.advance("5m")
    executions.cancel(child_id := rig.step(result, "c").child_id)
    rig.drain()

    assert "cut_short" in [each.kind for each in executions.explain(child_id).findings]
    assert rig.get(result).status == "failed"
    assert "cut_short" not in [each.kind for each in executions.explain(result).findings]


@pytest.mark.parametrize("dies_in", ["pay", "refund"])
def test_a_death_that_was_made_up_for_leaves_no_such_doubt(memory_rig, dies_in):
    rig = memory_rig

    def work(name, execution_id):
        rig.effect(name)
        if name == dies_in and rig.ran[name] == 1:
            die()
        executions.cancel(execution_id)

    @rig.task
    def saga(ctx):
        ctx.options(undo=lambda _: work("refund", ctx.execution_id)).step("hold", int)
        ctx.options(undo=str).step("pay", work, "pay", ctx.execution_id)
        ctx.sleep("nap", "1d")

    result = saga.delay()
    outlive_deaths(rig)
    assert (rig.get(result).status, rig.ran[dies_in]) == ("cancelled", 2)
    assert "cut short" not in rig.get(result).error.message


def test_a_body_that_always_kills_its_process_still_ends(memory_rig, undone):
    @memory_rig.task
    def saga(ctx):
        ctx.options(undo=undone.append).step("hold", int)
        die()

    result = saga.delay()
    outlive_deaths(memory_rig)
    assert memory_rig.get(result).status == "failed"


def test_a_retry_is_refused_unless_from_step_precedes_every_undone_step(rig, undone):
    tokens = []

    @rig.task
    def saga(ctx):
        ctx.step("quote", rig.effect, "quote")
        for key in ("hold", "charge"):
            ctx.options(undo=undone.append).step(key, rig.effect, key, key)
        ctx.step("token", tokens.append, ctx.idempotency_key("token"))
        return ctx.wait_for_event("paid", "paid", timeout="1h").payload

    result = rig.run(saga)
    rig.advance("1h")
    for from_step in (None, "charge", "paid"):
        with pytest.raises(UsageError, match=r"from_step='hold'.*new idempotency keys"):
            executions.retry(result, from_step)
    with pytest.raises(UsageError, match=r"no key 'hodl'.*hold"):
        executions.retry(result, "hodl")
    executions.retry(result, "hold")
    rig.drain()
    send_event("paid", 7)
    rig.drain()
    assert (rig.get(result).result, undone, len(set(tokens))) == (7, ["charge", "hold"], 2)
    assert rig.ran == {"quote": 1, "hold": 2, "charge": 2}


def test_only_from_step_reopens_a_wait_that_timed_out(memory_rig):
    rig = memory_rig
    result = rig.run(rig.task(lambda ctx: ctx.wait_for_event("paid", "paid", timeout=60).payload))
    rig.advance(60)
    for from_step, status in [(None, "failed"), ("paid", "waiting")]:
        executions.retry(result, from_step)
        rig.drain()
        assert rig.get(result).status == status
