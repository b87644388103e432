"""A parent's retry starts an undone child again, and that starts its own children anew."""

import contextlib

import pytest

from celery_durable import WaitTimeoutError, executions, send_event
from tests.flows.test_child_retries import AUTORETRY, Death, flaky
from tests.support.marks import on_sqlite


class Bank:
    """Takes each idempotency key once."""

    def __init__(self):
        self.keys, self.paid = set(), 0

    def pay(self, key):
        self.paid += key not in self.keys
        self.keys.add(key)

    def refund(self, _):
        self.paid -= 1


@pytest.fixture
def bank():
    return Bank()


def run_under_an_undone_child(rig, body):
    @rig.task
    def child(ctx):
        ctx.options(undo=str).step("hold", int)
        body(ctx)

    result = rig.run(rig.task(**AUTORETRY, max_retries=1)(lambda ctx: ctx.call("c", child.s())))
    for _ in range(2):
        rig.advance("40s")
    return result


def assert_stays(rig, result, why):
    assert rig.get(result).status == "failed"
    assert why in executions.explain(result).findings[-1].advice


def ship_meanwhile(rig, payout):
    def body(ctx):
        started = ctx.start("payout", payout.s())
        ctx.step("ship", flaky, rig, "ship")
        started.wait()

    return body


@pytest.mark.parametrize("kind", ["durable", "plain"])
def test_one_that_completed_after_its_parent_failed_is_not_repeated(rig, kind):
    @rig.app.task(shared=False)
    def plain():
        rig.effect("pay")

    durable = rig.task(lambda ctx: ctx.step("pay", rig.effect, "pay"))
    result = run_under_an_undone_child(
        rig, ship_meanwhile(rig, plain if kind == "plain" else durable)
    )
    assert rig.ran["pay"] == 1
    assert_stays(rig, result, "which has completed")


@on_sqlite
def test_a_live_one_is_neither_refunded_nor_replaced(rig, bank):
    @rig.task
    def payout(ctx):
        ctx.options(undo=bank.refund).step("pay", bank.pay, ctx.idempotency_key("pay"))
        ctx.wait_for_event("settled", "settled")

    result = run_under_an_undone_child(rig, ship_meanwhile(rig, payout))
    assert bank.paid == 1
    assert_stays(rig, result, "which has not ended")

    executions.cancel(executions.list(task=payout)[0].id)
    rig.drain()
    executions.retry(result)
    rig.drain()
    send_event("settled")
    rig.drain()
    assert (rig.get(result).status, bank.paid, len(bank.keys)) == ("completed", 1, 2)


CALLS = {
    "call": lambda ctx, _, task: ctx.call("payout", task.s()),
    "two levels": lambda ctx, middle, _: ctx.call("payout", middle.s()),
    "map": lambda ctx, _, task: ctx.map("payout", [task.s(), task.s()], concurrency=1),
}


def run_below(rig, payout, how):
    middle = rig.task(lambda ctx: ctx.call("payout", payout.s()))
    return run_under_an_undone_child(rig, lambda ctx: CALLS[how](ctx, middle, payout))


@on_sqlite
@pytest.mark.parametrize("how", CALLS)
@pytest.mark.parametrize("payment", ["recorded", "raised", "refund failed"])
def test_one_whose_payment_may_hold_is_not_replaced(rig, bank, how, payment):
    def pay(token):
        bank.pay(token)
        flaky(rig, "reply", int(payment == "raised"))

    @rig.task
    def payout(ctx):
        ctx.options(undo=str).step("lock", int)
        refund = (lambda _: flaky(rig, "refund")) if payment == "refund failed" else None
        ctx.options(undo=refund).step("pay", pay, ctx.idempotency_key("pay"))
        flaky(rig, "check")

    result = run_below(rig, payout, how)
    assert bank.paid == 1
    assert_stays(rig, result, "repeat 'pay' of its descendant")


@on_sqlite
@pytest.mark.parametrize("how", CALLS)
def test_nor_is_a_plain_task_that_has_run(rig, how):
    @rig.app.task(shared=False)
    def payout():
        flaky(rig, "pay")

    result = run_below(rig, payout, how)
    assert rig.ran["pay"] == 1
    assert_stays(rig, result, "a plain task")


@on_sqlite
@pytest.mark.parametrize("undo", [None, str], ids=["with no undo", "with an undo"])
@pytest.mark.parametrize("ended_by", ["a cancel", "too many deaths"])
def test_nor_is_one_that_a_death_may_have_cut_short(rig, bank, undo, ended_by):
    def pay(token):
        bank.pay(token)
        if len(bank.keys) == 1:
            raise Death

    @rig.task
    def payout(ctx):
        if undo:
            ctx.options(undo=undo).step("lock", int)
        ctx.step("pay", pay, ctx.idempotency_key("pay"))

    with pytest.raises(Death):
        run_below(rig, payout, "call")
    [root] = [each for each in executions.list() if each.parent_id is None]
    if ended_by == "a cancel":
        executions.cancel(root.id)
    for _ in range(12):
        with contextlib.suppress(Death):
            rig.advance("5m")
    executions.retry(root.id)
    rig.drain()
    assert bank.paid == 1
    assert_stays(rig, root.id, "cut short")


@on_sqlite
def test_nor_is_one_whose_undos_a_deploy_has_held_up(rig, bank):
    @rig.task
    def payout(ctx):
        ctx.options(undo=bank.refund).step("pay", bank.pay, ctx.idempotency_key("pay"))
        rig.effect("pass")
        if rig.ran["pass"] == 2:  # A bad deploy, which is rolled back at once.
            ctx.step("nap", int)
        ctx.sleep("nap", "10s")

    def body(ctx):
        ctx.start("payout", payout.s())
        ctx.sleep("pack", "20s")
        ctx.step("ship", flaky, rig, "ship")

    result = run_under_an_undone_child(rig, body)
    rig.advance("1m")
    assert (bank.paid, len(bank.keys)) == (1, 1)
    assert_stays(rig, result, "repeat 'pay' of its descendant")


@pytest.mark.parametrize("how", CALLS)
def test_one_that_was_wholly_undone_is_replaced(rig, bank, how):
    @rig.task
    def payout(ctx):
        ctx.options(undo=bank.refund).step("pay", bank.pay, ctx.idempotency_key("pay"))
        flaky(rig, "check")

    result = run_below(rig, payout, how)
    assert (rig.get(result).status, bank.paid) == ("completed", 2 if how == "map" else 1)


@on_sqlite
def test_so_is_one_that_did_nothing_but_cancel_such_a_child(rig, bank):
    @rig.task
    def payout(ctx):
        ctx.options(undo=bank.refund).step("pay", bank.pay, ctx.idempotency_key("pay"))
        if len(bank.keys) == 1:
            ctx.wait_for_event("settled", "settled")

    @rig.task
    def middle(ctx):
        started = ctx.start("payout", payout.s())
        try:
            started.wait(timeout="10s")
        except WaitTimeoutError:
            started.cancel()
            raise ConnectionError from None

    result = run_under_an_undone_child(rig, lambda ctx: ctx.call("payout", middle.s()))
    rig.advance("1m")
    assert (rig.get(result).status, bank.paid) == ("completed", 1)


@on_sqlite
@pytest.mark.parametrize("how", ["continue_as_new", "replace"])
def test_one_whose_history_has_begun_anew_is_not_replaced(rig, how):
    @rig.task(bind=True)
    def pages(self, ctx, page):
        if page == 0:
            ctx.transaction("credit", lambda _: rig.effect("credit"))
            self.replace(pages.s(1)) if how == "replace" else ctx.continue_as_new(1)
        ctx.step("ship", flaky, rig, "ship")

    result = run_under_an_undone_child(rig, lambda ctx: ctx.call("pages", pages.s(0)))
    assert rig.ran["credit"] == 1
    assert_stays(rig, result, "no longer on record")
