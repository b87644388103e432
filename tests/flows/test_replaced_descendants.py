"""A parent's retry starts an undone child again, and that starts its own children anew."""

import pytest

from celery_durable import executions, send_event
from tests.flows.test_child_retries import AUTORETRY, flaky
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
        body(ctx, ctx.idempotency_key("payout"))

    result = rig.run(rig.task(**AUTORETRY, max_retries=1)(lambda ctx: ctx.call("c", child.s())))
    for _ in range(2):
        rig.advance("40s")
    return result


def assert_stays(rig, result, why):
    assert rig.get(result).status == "failed"
    assert why in executions.explain(result).findings[-1].advice


def ship_meanwhile(rig, payout):
    def body(ctx, token):
        started = ctx.start("payout", payout.s(token))
        ctx.step("ship", flaky, rig, "ship")
        started.wait()

    return body


@pytest.mark.parametrize("kind", ["durable", "plain"])
def test_one_that_completed_after_its_parent_failed_is_not_repeated(rig, kind):
    @rig.app.task(shared=False)
    def plain(_):
        rig.effect("pay")

    durable = rig.task(lambda ctx, _: ctx.step("pay", rig.effect, "pay"))
    result = run_under_an_undone_child(
        rig, ship_meanwhile(rig, plain if kind == "plain" else durable)
    )
    assert rig.ran["pay"] == 1
    assert_stays(rig, result, "which has completed")


@on_sqlite
def test_a_live_one_is_neither_refunded_nor_replaced(rig, bank):
    @rig.task
    def payout(ctx, token):
        ctx.options(undo=bank.refund).step("pay", bank.pay, token)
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


@on_sqlite
@pytest.mark.parametrize("refunded", [False, True])
@pytest.mark.parametrize("depth", [1, 2])
def test_one_that_was_only_partly_undone_is_not_replaced(rig, bank, depth, refunded):
    @rig.task
    def payout(ctx, token):
        ctx.options(undo=str).step("lock", int)
        ctx.options(undo=bank.refund if refunded else None).step("pay", bank.pay, token)
        ctx.step("confirm", flaky, rig, "confirm")

    middle = rig.task(lambda ctx, token: ctx.call("payout", payout.s(token)))
    called = payout if depth == 1 else middle
    result = run_under_an_undone_child(rig, lambda ctx, token: ctx.call("payout", called.s(token)))
    assert bank.paid == (0 if refunded else 1)
    assert_stays(rig, result, "only some of the work of its child 'payout'")


@on_sqlite
def test_a_refund_two_levels_down_changes_the_key(rig, bank):
    @rig.task
    def payout(ctx, token):
        ctx.options(undo=bank.refund).step("pay", bank.pay, token)
        flaky(rig, "check")

    middle = rig.task(lambda ctx, token: ctx.call("payout", payout.s(token)))
    result = run_under_an_undone_child(rig, lambda ctx, token: ctx.call("payout", middle.s(token)))
    assert (rig.get(result).status, bank.paid) == ("completed", 1)


@pytest.mark.parametrize("concurrency", [None, 1])
def test_a_map_in_which_nothing_was_undone_keeps_its_key(rig, bank, concurrency):
    @rig.task
    def payout(ctx, token):
        ctx.step("pay", bank.pay, token)
        ctx.step("confirm", flaky, rig, "confirm")

    def body(ctx, token):
        ctx.map("payout", [payout.s(f"{token}-{n}") for n in range(2)], concurrency=concurrency)

    result = run_under_an_undone_child(rig, body)
    assert (rig.get(result).status, bank.paid) == ("completed", 2)


@on_sqlite
@pytest.mark.parametrize("how", ["continue_as_new", "replace"])
def test_one_whose_history_has_begun_anew_is_not_replaced(rig, how):
    @rig.task(bind=True)
    def pages(self, ctx, page):
        if page == 0:
            ctx.transaction("credit", lambda _: rig.effect("credit"))
            self.replace(pages.s(1)) if how == "replace" else ctx.continue_as_new(1)
        ctx.step("ship", flaky, rig, "ship")

    result = run_under_an_undone_child(rig, lambda ctx, _: ctx.call("pages", pages.s(0)))
    assert rig.ran["credit"] == 1
    assert_stays(rig, result, "no longer on record")
