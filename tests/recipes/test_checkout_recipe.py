import pytest

from celery_durable import executions
from examples.recipes import checkout as recipe

STARTED = ["reserved stock for order 1", "asked for 900 cents"]
UNDONE = ["gave up 900 cents", "released hold-1"]


def webhook(kind, reference=None):
    data = {"reference": reference or list(recipe.payments)[-1], "reason": "no funds"}
    recipe.payment_webhook({"id": f"{kind}-{data['reference']}", "type": kind, "data": data})


def test_a_payment_ships_once_however_often_its_webhook_comes(rig, printed):
    result = rig.run(recipe.checkout, 1, 900)
    webhook("payment.failed", "another payment")
    webhook("payment.succeeded")
    webhook("payment.succeeded")
    rig.drain()
    assert result.get(timeout=5) == "parcel-1"
    assert printed() == [*STARTED, "shipped order 1"]


def test_a_webhook_that_beats_the_providers_reply_is_kept(rig, monkeypatch):
    monkeypatch.setattr(recipe, "charge", lambda _, ref: webhook("payment.succeeded", ref))
    assert rig.run(recipe.checkout, 1, 900).get(timeout=5) == "parcel-1"


@pytest.mark.parametrize(
    ("mishap", "error"),
    [
        (lambda rig, result: webhook("payment.failed"), "PaymentDeclinedError"),
        (lambda rig, result: rig.skip("30m"), "WaitTimeoutError"),
        (lambda rig, result: executions.cancel(result.id), "ExecutionCancelledError"),
    ],
    ids=["declined", "unanswered", "cancelled"],
)
def test_an_unpaid_order_is_undone_newest_first(rig, printed, mishap, error):
    result = rig.run(recipe.checkout, 1, 900)
    mishap(rig, result)
    rig.drain()
    assert rig.get(result).error.type.endswith(error)
    assert printed() == [*STARTED, *UNDONE]


def test_a_paid_order_that_cannot_ship_is_refunded_after_its_retries(rig, printed, monkeypatch):
    def ship(order_id):
        raise ConnectionError

    monkeypatch.setattr(recipe, "ship", ship)
    result = rig.run(recipe.checkout, 1, 900)
    webhook("payment.succeeded")
    for _ in range(5):
        rig.advance("2m")
    assert (rig.get(result).status, rig.step(result, "ship").attempts) == ("failed", 5)
    assert printed() == [*STARTED, *UNDONE]


def test_a_second_try_ignores_the_first_payments_webhooks(rig):
    result = rig.run(recipe.checkout, 1, 900)
    first = list(recipe.payments)[-1]
    rig.advance("30m")
    executions.retry(result.id, from_step="reserve")
    rig.drain()
    webhook("payment.failed", first)
    webhook("payment.succeeded")
    rig.drain()
    assert rig.get(result).result == "parcel-1"
