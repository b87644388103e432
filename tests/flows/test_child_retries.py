"""A retry of a parent clears its child's failure, as it clears a step's."""

import asyncio
import contextlib
from collections import defaultdict
from functools import partial

import pytest
import sqlalchemy as sa

from celery_durable import Child, RetryPolicy, executions, send_event
from celery_durable.backends import schema
from celery_durable.backends.retention import prune_in_batches
from tests.support.marks import on_sqlite
from tests.support.waiting import until


def flaky(rig, name, failures=1):
    rig.effect(name)
    if rig.ran[name] <= failures:
        raise ConnectionError(name)
    return name


@pytest.fixture
def child(rig):
    @rig.task
    def child(ctx, name="book", failures=1):
        ctx.step("pay", rig.effect, f"pay {name}")
        return ctx.step("book", flaky, rig, name, failures)

    return child


AUTORETRY = {"autoretry_for": (ConnectionError,), "default_retry_delay": 60}


def test_autoretry_resumes_the_same_child_after_the_backoff(rig, child):
    result = rig.run(rig.task(**AUTORETRY)(lambda ctx: ctx.call("c", child.s(failures=2))))
    first_id = rig.step(result, "c").child_id
    assert rig.ran["book"] == 1
    rig.advance("1m")
    assert rig.ran["book"] == 2
    rig.advance("1m")
    assert (rig.get(result).result, rig.ran) == ("book", {"pay book": 1, "book": 3})
    assert [found.id for found in executions.list(task=child)] == [first_id]


@pytest.mark.parametrize("child_first", [False, True])
def test_a_retry_by_hand_takes_the_childs_latest_end(rig, child, child_first):
    result = rig.run(rig.task(lambda ctx: ctx.call("c", child.s(), timeout="1h")))
    rig.advance("1d")
    if child_first:
        executions.retry(rig.step(result, "c").child_id)
        rig.drain()
    executions.retry(result)
    rig.drain()
    assert (rig.get(result).result, rig.ran) == ("book", {"pay book": 1, "book": 2})


@on_sqlite
def test_a_plain_child_runs_again(rig):
    @rig.app.task(shared=False)
    def plain():
        return flaky(rig, "plain")

    result = rig.run(rig.task(**AUTORETRY)(lambda ctx: ctx.call("c", plain.s())))
    rig.advance("1m")
    assert rig.get(result).result == "plain"


@on_sqlite
def test_a_retry_reaches_grandchildren(rig, child):
    middle = rig.task(lambda ctx: ctx.call("c", child.s()))
    result = rig.run(rig.task(**AUTORETRY)(lambda ctx: ctx.call("m", middle.s())))
    rig.advance("1m")
    assert (rig.get(result).result, rig.ran) == ("book", {"pay book": 1, "book": 2})


@on_sqlite
def test_a_childs_failure_that_was_handled_stays(rig, child):
    @rig.task(**AUTORETRY)
    def parent(ctx):
        with pytest.raises(ConnectionError):
            ctx.call("c", child.s())
        return ctx.step("own", flaky, rig, "own")

    result = rig.run(parent)
    rig.advance("1m")
    assert (rig.get(result).result, rig.ran["book"]) == ("own", 1)


def test_a_child_whose_steps_were_undone_starts_from_the_first_of_them(rig):
    @rig.task
    def child(ctx):
        ctx.step("look", rig.effect, "look")
        ctx.options(undo=lambda _: rig.effect("refund")).step("pay", rig.effect, "pay")
        return ctx.step("book", flaky, rig, "book")

    result = rig.run(rig.task(**AUTORETRY)(lambda ctx: ctx.call("c", child.s())))
    rig.advance("1m")
    assert rig.get(result).result == "book"
    assert rig.ran == {"look": 1, "pay": 2, "refund": 1, "book": 2}


def paying(rig, tokens, pays):
    """Holds, which can be undone, and then pays, which cannot. The bank sees each token."""

    @rig.task
    def child(ctx, name):
        def ask(what, then=lambda: None):
            tokens[name, what].append(ctx.idempotency_key(what))
            then()

        ctx.options(undo=lambda _: ask("release")).step("hold", ask, "hold")
        ctx.step("pay", ask, "pay", lambda: pays(name))
        ctx.wait_for_event("receipt", "receipt", timeout="1h")

    return child


def distinct(tokens, name):
    return {
        what: (len(set(seen)), len(seen)) for (who, what), seen in tokens.items() if who == name
    }


@pytest.mark.parametrize("lost_replies", [0, 1, 3], ids=["paid", "unsure once", "never sure"])
def test_only_the_steps_that_were_undone_get_new_idempotency_keys(rig, lost_replies):
    tokens = defaultdict(list)
    child = paying(rig, tokens, lambda name: flaky(rig, name, lost_replies))
    parent = rig.task(autoretry_for=[Exception], max_retries=2)
    result = rig.run(parent(lambda ctx: ctx.call("c", child.s("a"))))
    for _ in range(6):
        rig.advance("1d")
    assert distinct(tokens, "a") == {"hold": (3, 3), "pay": (1, 3), "release": (3, 3)}

    executions.retry(rig.step(result, "c").child_id, from_step="hold")
    rig.drain()
    assert distinct(tokens, "a")["pay"] == (2, 4)


@on_sqlite
def test_a_child_that_was_cancelled_for_its_sibling_keeps_its_payments_key(rig):
    tokens = defaultdict(list)
    child = paying(rig, tokens, lambda name: flaky(rig, name, int(name == "bad")))
    result = rig.run(rig.task(lambda ctx: ctx.map("legs", [child.s("good"), child.s("bad")])))
    [ended] = [each for each in executions.explain(result).findings if each.kind == "ended"]
    assert executions.list(task=child, status="cancelled")[0].id in ended.advice
    assert "first undone step" in ended.advice

    executions.retry(result)
    rig.drain()
    assert distinct(tokens, "good") == {"hold": (2, 2), "pay": (1, 2), "release": (1, 1)}


class Death(BaseException):
    """Leaves the claim behind, as a killed process does."""


@pytest.mark.parametrize("ended_by", ["a cancel", "too many deaths"])
def test_a_payment_that_a_death_left_unrecorded_keeps_its_key(rig, ended_by):
    tokens, causes = defaultdict(list), [Death]

    def pays(_):
        if causes:
            raise Death

    child = paying(rig, tokens, pays)
    result = rig.task(lambda ctx: ctx.call("c", child.s("a"))).delay()
    for _ in range(12):
        with contextlib.suppress(Death):
            rig.advance("5m")
        if ended_by == "a cancel":
            executions.cancel(result)
    causes.clear()
    executions.retry(result)
    rig.drain()

    counts = distinct(tokens, "a")
    assert (counts["hold"], counts["pay"][0]) == ((2, 2), 1)
    assert rig.step(rig.step(result, "c").child_id, "pay").status == "completed"


@on_sqlite
@pytest.mark.parametrize("side_by_side", ["gather", "gather, one behind a step", "parallel"])
def test_so_does_each_of_several_that_ran_side_by_side(rig, side_by_side):
    tokens, causes = defaultdict(list), [Death]

    def pay(name, token):
        tokens[name].append(token)
        if causes:
            until(lambda: len(tokens) == 2, "both payments to have begun")
            raise Death

    @rig.task
    async def child(ctx):
        async def leg(name):
            if name == "b" and "behind" in side_by_side:
                await ctx.step("look", int)
            await ctx.step(name, payments[name])

        await ctx.options(undo=str).step("hold", int)
        payments = {name: partial(pay, name, ctx.idempotency_key(name)) for name in "ab"}
        if side_by_side == "parallel":
            await ctx.parallel(payments)
        else:
            await asyncio.gather(leg("a"), leg("b"))

    result = rig.task(lambda ctx: ctx.call("c", child.s())).delay()
    with pytest.raises(Death):
        rig.drain()
    executions.cancel(result)
    causes.clear()
    rig.advance("5m")
    executions.retry(result)
    rig.drain()

    assert rig.get(result).status == "completed"
    assert [(len(set(each)), len(each)) for each in tokens.values()] == [(1, 2)] * 2


ONLY_ONCE = {
    "transaction": lambda ctx, rig, _: ctx.transaction("it", lambda _: rig.effect("it")),
    "send": lambda ctx, rig, _: ctx.send_event("it", "it"),
    "child": lambda ctx, _, effect: ctx.call("it", effect.s()),
    "map": lambda ctx, _, effect: ctx.map("it", [effect.s()]),
    "failed undo": lambda ctx, rig, _: ctx.options(undo=lambda _: flaky(rig, "refund")).step(
        "it", rig.effect, "it"
    ),
}
PARENTS = {
    "call": lambda child: lambda ctx: ctx.call("c", child.s()),
    "map": lambda child: lambda ctx: ctx.map("c", [child.s()])[0],
}


@on_sqlite
@pytest.mark.parametrize("parent", PARENTS)
@pytest.mark.parametrize("what", ONLY_ONCE)
def test_only_a_person_restarts_a_child_where_that_could_move_money_twice(
    rig, what, parent, caplog
):
    effect = rig.task(lambda ctx: ctx.step("it", rig.effect, "it"))

    @rig.task
    def hearer(ctx):
        stream = ctx.listen("events", "it")
        while True:
            ctx.step(stream.next().id, rig.effect, "it")

    rig.run(hearer)

    @rig.task
    def child(ctx):
        ctx.options(undo=str).step("hold", rig.effect, "hold")
        ONLY_ONCE[what](ctx, rig, effect)
        return ctx.step("ship", flaky, rig, "ship")

    result = rig.run(rig.task(**AUTORETRY, max_retries=1)(PARENTS[parent](child)))
    rig.advance("1m")
    [stopped] = executions.list(task=child)
    assert "is not resumed" in caplog.text
    advice = executions.explain(result).findings[-1].advice
    assert (stopped.id in advice, "'it" in advice) == (True, True)
    assert stopped.id in executions.retry_many(status="failed", dry_run=True).skipped
    executions.retry(result)
    rig.drain()
    rig.advance("1m")
    assert rig.get(result).error.type == "ConnectionError"
    assert (rig.ran["hold"], rig.ran["it"], rig.ran["ship"]) == (1, 1, 1)

    executions.retry(stopped.id, from_step="hold")
    executions.retry(result)
    rig.drain()
    assert (rig.get(result).result, rig.ran["it"]) == ("ship", 2)


@pytest.mark.parametrize("parent", PARENTS)
def test_a_child_whose_only_undo_failed_does_not_go_on_as_if_it_had_none(rig, parent):
    @rig.task
    def child(ctx):
        ctx.options(undo=lambda _: flaky(rig, "refund")).step("debit", int)
        return ctx.step("pay out", flaky, rig, "pay out")

    result = rig.run(rig.task(**AUTORETRY, max_retries=1)(PARENTS[parent](child)))
    rig.advance("1m")
    [stopped] = executions.list(task=child)
    assert list(executions.retry_many(task=child).skipped) == [stopped.id]
    assert (rig.get(result).status, rig.ran["pay out"]) == ("failed", 1)
    findings = {each.kind: each.advice for each in executions.explain(stopped.id).findings}
    assert "--from-step" in findings["undo_failed"]
    assert "does not resume" in findings["parent"]


@pytest.mark.parametrize("parent", PARENTS)
def test_nor_does_one_whose_undo_fails_only_after_the_retry_has_begun(rig, parent):
    @rig.task
    def child(ctx):
        hourly = RetryPolicy(attempts=2, backoff="1h", jitter=False)
        ctx.options(undo=lambda _: flaky(rig, "refund", 2), retry=hourly).step("debit", int)
        ctx.sleep("nap", "1m")
        ctx.step("pay out", rig.effect, "pay out")

    result = rig.run(rig.task(PARENTS[parent](child)))
    executions.cancel(result)
    rig.drain()
    executions.retry(result)
    rig.drain()
    assert (rig.get(result).status, rig.ran) == ("waiting", {"refund": 1})
    for _ in range(2):
        rig.advance("1h")
    assert (rig.get(result).error.type, rig.ran) == ("ExecutionCancelledError", {"refund": 2})


@on_sqlite
def test_a_failed_grandchild_that_would_be_replaced_counts_too(rig):
    @rig.task
    def grandchild(ctx):
        ctx.transaction("credit", lambda _: rig.effect("credit"))
        ctx.step("ship", flaky, rig, "ship")

    @rig.task
    def child(ctx):
        ctx.options(undo=str).step("hold", int)
        ctx.call("g", grandchild.s())

    result = rig.run(rig.task(**AUTORETRY, max_retries=1)(PARENTS["call"](child)))
    rig.advance("1m")
    assert (rig.get(result).status, rig.ran["credit"]) == ("failed", 1)
    findings = {each.kind: each.advice for each in executions.explain(result).findings}
    assert (findings["child"], "'credit'" in findings["ended"]) == ("", True)


@on_sqlite
def test_a_transaction_that_was_undone_too_is_no_obstacle(rig):
    @rig.task
    def child(ctx):
        ctx.options(undo=str).transaction("credit", lambda _: rig.effect("credit"))
        return ctx.step("ship", flaky, rig, "ship")

    result = rig.run(rig.task(**AUTORETRY)(PARENTS["call"](child)))
    rig.advance("1m")
    assert (rig.get(result).result, rig.ran["credit"]) == ("ship", 2)


@on_sqlite
def test_explain_warns_against_retrying_the_child_of_one_that_was_undone(rig, child):
    @rig.task
    def parent(ctx):
        ctx.options(undo=str).step("debit", int)
        return ctx.call("c", child.s())

    result = rig.run(parent)
    of_parent = {each.kind: each.advice for each in executions.explain(result).findings}
    child_id = rig.step(result, "c").child_id
    of_child = {each.kind: each.advice for each in executions.explain(child_id).findings}
    assert "new child" in of_parent["child"]
    assert "'debit' was undone" in of_child["parent"]


def test_one_retry_clears_every_failure_in_a_wait_all(rig, child):
    @rig.task(**AUTORETRY, max_retries=1)
    def parent(ctx):
        started = [ctx.start(name, child.s(name, int(name != "b"))) for name in "abc"]
        return ctx.wait_all("all", started, timeout="30s")

    result = rig.run(parent)
    rig.advance("1m")
    assert rig.get(result).result == ["a", "b", "c"]
    assert [rig.ran[name] for name in ("a", "b", "c", "pay a")] == [2, 1, 2, 1]


def test_an_automatic_retry_does_not_overrule_the_cancel_of_a_child(rig):
    child = rig.task(lambda ctx: ctx.wait_for_event("go", "go"))
    parent = rig.task(autoretry_for=(Exception,), default_retry_delay=0, max_retries=2)
    result = rig.run(parent(lambda ctx: ctx.call("c", child.s())))
    executions.cancel(rig.step(result, "c").child_id)
    rig.drain()
    assert [found.status for found in executions.list()] == ["cancelled", "failed"]


@pytest.mark.parametrize("undo", ["none", "done", "unfinished"])
@pytest.mark.parametrize("parent_undoes", [False, True])
def test_a_child_that_was_cancelled_with_its_parent_resumes_with_it(rig, undo, parent_undoes):
    def refund(_):
        flaky(rig, "refund", failures=undo == "unfinished")

    @rig.task
    def child(ctx):
        options = ctx.options(RetryPolicy(2, backoff="1h"), undo=None if undo == "none" else refund)
        options.step("pay", rig.effect, "pay")
        return ctx.wait_for_event("go", "go").payload

    @rig.task
    def parent(ctx):
        started = ctx.start("c", child.s())
        ctx.options(undo=int if parent_undoes else None).step("hold", int)
        return started.wait()

    result = rig.run(parent)
    executions.cancel(result)
    rig.drain()
    executions.retry(result, from_step="hold" if parent_undoes else None)
    rig.drain()
    rig.advance("1h")
    send_event("go", "went")
    rig.drain()
    assert (rig.get(result).result, rig.ran["pay"]) == ("went", 1 if undo == "none" else 2)


@on_sqlite
def test_a_child_that_its_parent_cancelled_stays_cancelled(rig):
    child = rig.task(lambda ctx: ctx.wait_for_event("go", "go"))

    @rig.task
    def parent(ctx):
        started = ctx.start("c", child.s())
        started.cancel()
        started.wait()

    result = rig.run(parent)
    executions.retry(result)
    rig.drain()
    assert [found.status for found in executions.list()] == ["cancelled", "failed"]


def test_from_step_cancels_the_live_children_that_it_forgets(rig):
    child = rig.task(lambda ctx: ctx.wait_for_event("go", "go"))

    @rig.task
    def parent(ctx):
        kept, forgotten = ctx.start("kept", child.s()), ctx.start("forgotten", child.s())
        ctx.step("own", flaky, rig, "own")
        return kept.id, forgotten.id

    result = rig.run(parent)
    before = [rig.step(result, key).child_id for key in ("kept", "forgotten")]
    executions.retry(result, from_step="forgotten")
    rig.drain()
    statuses = [rig.get(each).status for each in (*before, rig.get(result).result[1])]
    assert statuses == ["waiting", "cancelled", "waiting"]


def test_a_failed_child_is_kept_while_its_parent_can_be_retried(rig, child):
    @rig.task
    def parent(ctx):
        started = ctx.start("c", child.s())
        ctx.sleep("long", "40d")
        return started.wait()

    result = rig.run(parent)
    rig.advance("40d")
    list(prune_in_batches(rig.store, rig.store.policy.retention, None))
    executions.retry(result)
    rig.drain()
    assert (rig.get(result).result, rig.ran["pay book"]) == ("book", 1)


@on_sqlite
def test_a_wait_any_that_the_failure_decided_is_open_again(rig):
    @rig.task
    def child(ctx):
        ctx.step("book", flaky, rig, "book")
        ctx.wait_for_event("never", "never")

    @rig.task(**AUTORETRY)
    def parent(ctx):
        handles = [ctx.start("c", child.s()), ctx.subscribe("abort", "abort")]
        return ctx.wait_any("any", handles).wait().payload

    result = rig.run(parent)
    rig.advance("1m")
    send_event("abort", "aborted")
    rig.drain()
    assert rig.get(result).result == "aborted"


def test_a_failure_that_an_older_worker_has_handled_since_is_not_cleared(rig, child, monkeypatch):
    @rig.task(bind=True)
    def parent(self, ctx):
        try:
            ctx.call("c", child.s())
        except ConnectionError as error:
            if not self.request.retries:
                raise ctx.retry(error, countdown="1m") from error
            ctx.step("fallback", rig.effect, "fallback")
        ctx.sleep("later", "1d")

    result = rig.run(parent)
    with monkeypatch.context() as older_worker:
        older_worker.setattr(Child, "_resume", lambda self, record: record)
        rig.advance("1m")
    rig.advance("1d")
    assert (rig.get(result).status, rig.ran["book"], rig.ran["fallback"]) == ("completed", 1, 1)


def test_a_parent_that_the_first_release_left_failed_resumes_its_child(rig, child):
    result = rig.run(rig.task(lambda ctx: ctx.call("c", child.s())))
    its_row = schema.executions.update().where(schema.executions.c.id == result.id)
    rig.store.work(lambda tx: tx.run(its_row.values(blamed="[]", tries=sa.null())))
    executions.retry(result)
    rig.drain()
    assert rig.get(result).result == "book"
