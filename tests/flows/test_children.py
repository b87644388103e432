"""`ctx.start` and `ctx.call`, for durable and plain tasks."""

import contextlib
from decimal import Decimal

import pytest

from celery_durable import (
    DurableError,
    ExecutionNotFoundError,
    WaitTimeoutError,
    executions,
    send_event,
)
from celery_durable.backends.retention import prune_in_batches
from tests.support.statements import statements


class Death(BaseException):
    """Leaves the claim behind, as a killed process does."""


def make(rig, kind, fn, **options):
    if kind == "plain":
        fn.__name__ = "plain"
        return rig.app.task(name="plain", shared=False, **options)(fn)
    return rig.task(lambda ctx, *args: fn(*args), **options)


def waiter(ctx, name="go"):
    return ctx.wait_for_event("go", name).payload


def catching(ctx, signature):
    try:
        return ctx.call("child", signature)
    except (KeyError, DurableError) as error:
        ctx.sleep("replay", "1m")
        return type(error).__name__


@pytest.mark.parametrize("kind", ["durable", "plain"])
def test_a_child_starts_once_and_its_result_is_the_same_on_every_pass(rig, kind):
    double, seen = make(rig, kind, lambda value: rig.effect("child", value * 2)), []

    @rig.task
    def parent(ctx):
        child = ctx.start("child", double.s(Decimal("1.5")))
        seen.append((child.id, child.wait()))
        ctx.sleep("nap", "1h")

    result = rig.run(parent)
    rig.advance("1h")
    (child_id, value), again = seen
    assert ((child_id, value), rig.ran["child"]) == (again, 1)
    assert repr(value) == "Decimal('3.0')"
    assert (rig.get(child_id).parent_id, rig.app.AsyncResult(child_id).state) == (
        result.id,
        "SUCCESS",
    )


@pytest.mark.parametrize("kind", ["durable", "plain"])
def test_a_childs_error_is_raised_in_its_parent_after_its_retries(memory_rig, kind):
    rig = memory_rig
    options = {"autoretry_for": (KeyError,), "max_retries": 5, "default_retry_delay": 3600}
    child = make(rig, kind, lambda: {}[rig.effect("child")], **options)
    result = rig.run(rig.task(lambda ctx: catching(ctx, child.s())))
    assert rig.ran["child"] == 1
    for _ in range(6):
        rig.advance("1h")
    assert (result.get(timeout=1), rig.ran["child"]) == ("KeyError", 6)


def test_a_child_that_keeps_dying_wakes_its_parent(rig):
    def die():
        raise Death

    child = make(rig, "durable", die)
    result = rig.task(lambda ctx: catching(ctx, child.s())).delay()
    for _ in range(10):
        with contextlib.suppress(Death):
            rig.advance("5m")
    assert rig.get(result).result == "LimitExceededError"


@pytest.mark.parametrize("undo", [None, str])
def test_a_cancelled_child_wakes_its_parent(rig, undo):
    child = rig.task(lambda ctx: [ctx.options(undo=undo).step("hold", int), waiter(ctx)])
    result = rig.run(rig.task(lambda ctx: catching(ctx, child.s())))
    executions.cancel(rig.step(result, "child").child_id)
    rig.drain()
    rig.advance("1m")
    assert rig.get(result).result == "ExecutionCancelledError"


def test_a_parent_cancels_its_child_once(memory_rig):
    rig, answers = memory_rig, []
    child = rig.task(waiter)

    @rig.task
    def parent(ctx):
        handle = ctx.start("child", child.s())
        answers.append(handle.cancel("not needed"))
        ctx.sleep("nap", "1h")
        handle.wait()

    result = rig.run(parent)
    rig.advance("1h")
    assert answers == [True, True]
    assert "not needed" in rig.get(result).error.message


def test_a_cancel_reaches_every_descendant_and_their_undos(rig):
    plain = make(rig, "plain", lambda: rig.effect("plain"))

    @rig.task
    def nest(ctx, depth):
        ctx.options(undo=rig.effect).step("hold", str, depth)
        ctx.call("child", nest.s(depth - 1) if depth else plain.s().set(countdown=3600))

    executions.cancel(rig.run(nest, 2))
    rig.advance("2h")
    assert [execution.status for execution in executions.list()] == ["cancelled"] * 4
    assert rig.ran == {"0": 1, "1": 1, "2": 1}


def test_a_timeout_is_final_and_leaves_the_child_running(memory_rig):
    rig = memory_rig
    child = rig.task(waiter)

    @rig.task
    def parent(ctx):
        handle = ctx.start("child", child.s())
        with contextlib.suppress(WaitTimeoutError):
            handle.wait("1h")
        ctx.sleep("nap", "1h")
        handle.wait()

    result = rig.run(parent)
    rig.advance("1h")
    send_event("go", 7)
    rig.drain()
    rig.advance("1h")
    assert rig.get(rig.step(result, "child").child_id).result == 7
    assert rig.get(result).error.type == "WaitTimeoutError"


def test_wait_all_raises_the_first_failure_without_waiting_for_the_rest(rig):
    child = rig.task(lambda ctx, name: {}[waiter(ctx, name)])

    @rig.task
    def parent(ctx):
        ctx.wait_all("all", [ctx.start(name, child.s(name)) for name in "abc"])

    result = rig.run(parent)
    send_event("c", "first")
    send_event("b", "second")
    rig.drain()
    assert "first" in rig.get(result).error.message


def test_a_retried_parent_learns_how_its_child_ended_meanwhile(rig):
    child = rig.task(waiter)

    @rig.task
    def parent(ctx):
        handle = ctx.start("child", child.s())
        ctx.step("flaky", lambda: rig.effect("flaky") or 1 / (rig.ran["flaky"] - 1))
        return handle.wait()

    result = rig.run(parent)
    send_event("go", 7)
    rig.drain()
    rig.skip("8d")
    list(prune_in_batches(rig.store, rig.store.policy.retention, rig.store.policy.event_retention))
    executions.retry(result)
    rig.drain()
    assert (rig.get(result).result, len(executions.list())) == (7, 2)


def test_from_step_starts_new_children_from_there_on_only(memory_rig):
    rig, ids = memory_rig, []
    child = make(rig, "durable", rig.effect)

    @rig.task
    def parent(ctx):
        children = [ctx.start(name, child.s(name)) for name in "ab"]
        ctx.wait_all("all", children)
        ids.append([each.id for each in children])
        raise KeyError

    executions.retry(rig.run(parent), "b")
    rig.drain()
    assert [old == new for old, new in zip(*ids, strict=True)] == [True, False]
    assert rig.ran == {"a": 1, "b": 2}


def test_an_ended_child_is_kept_for_as_long_as_its_parent_lives(rig):
    def prune_after_a_month():
        rig.skip("31d")
        list(
            prune_in_batches(
                rig.store, rig.store.policy.retention, rig.store.policy.event_retention
            )
        )

    child = make(rig, "durable", lambda: 7)

    @rig.task
    def parent(ctx):
        handle = ctx.start("child", child.s())
        waiter(ctx)
        return handle.wait()

    result = rig.run(parent)
    child_id = rig.step(result, "child").child_id
    prune_after_a_month()
    assert rig.get(child_id).status == "completed"
    send_event("go")
    rig.drain()
    assert result.get() == 7
    prune_after_a_month()
    with pytest.raises(ExecutionNotFoundError):
        rig.get(child_id)


@pytest.mark.parametrize("kind", ["durable", "plain"])
def test_children_run_in_eager_mode(memory_rig, kind):
    memory_rig.app.conf.task_always_eager = True
    child = make(memory_rig, kind, lambda value: value + 1)
    parent = memory_rig.task(lambda ctx: ctx.call("b", child.s(ctx.call("a", child.s(1)))))
    assert parent.delay().get(timeout=10) == 3


def test_a_parent_of_a_thousand_replays_once_and_its_statements_grow_linearly(memory_rig):
    rig, counts = memory_rig, {}
    child = make(rig, "durable", lambda n: n)

    @rig.task
    def parent(ctx, size):
        rig.effect(size)
        return ctx.wait_all("all", [ctx.start(f"child-{n}", child.s(n)) for n in range(size)])

    for size in (50, 1000):
        with statements() as seen:
            result = rig.run(parent, size)
        counts[size] = len(seen)
        assert (result.get(), rig.ran[size]) == (list(range(size)), 2)
    assert counts[1000] <= 21 * counts[50]


def test_a_cancel_reaches_the_children_of_a_child_that_has_ended(memory_rig):
    @memory_rig.task
    def grandchild(ctx):
        ctx.wait_for_event("go", "go")

    @memory_rig.task
    def child(ctx):
        return ctx.start("grandchild", grandchild.s()).id

    @memory_rig.task
    def parent(ctx):
        ctx.call("child", child.s())
        ctx.wait_for_event("go", "go")

    executions.cancel(memory_rig.run(parent))
    assert [found.status for found in executions.list()] == ["cancelled", "completed", "cancelled"]
