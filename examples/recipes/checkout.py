"""A checkout that waits for the payment provider's webhook, and undoes its work if it fails."""

from celery import Celery

from celery_durable import Context, RetryPolicy, durable_task, send_event

ON_OUTAGE = RetryPolicy(attempts=5, backoff="10s", on=(ConnectionError,))


class PaymentDeclinedError(Exception):
    pass


@durable_task
def checkout(ctx: Context, order_id: int, cents: int) -> str:
    ctx.options(retry=ON_OUTAGE, undo=release_stock).step("reserve", reserve_stock, order_id)

    # Subscribe first: the webhook can arrive before the provider's reply does.
    reference = ctx.idempotency_key("charge")
    paid = ctx.subscribe("paid", "payment.succeeded", filter={"reference": reference})
    declined = ctx.subscribe("declined", "payment.failed", filter={"reference": reference})
    ctx.options(retry=ON_OUTAGE, undo=void_or_refund).step("charge", charge, cents, reference)

    # Any exception from here on, the timeout included, runs both undos. So does a cancel.
    if ctx.wait_any("payment", [paid, declined], timeout="30m") is declined:
        raise PaymentDeclinedError(declined.wait().payload["reason"])
    return ctx.options(retry=ON_OUTAGE).step("ship", ship, order_id)


def payment_webhook(body: dict) -> None:
    """Call this from your view, once it has checked the provider's signature."""
    send_event.delay(body["type"], body["data"], event_id=body["id"])  # A resend counts once.


# Stand-ins for your warehouse and payment provider. Each must be safe to repeat.

payments: dict[str, int] = {}


def reserve_stock(order_id: int) -> str:
    print(f"reserved stock for order {order_id}")
    return f"hold-{order_id}"


def release_stock(hold: str) -> None:
    print(f"released {hold}")


def charge(cents: int, reference: str) -> str:
    payments[reference] = cents
    print(f"asked for {cents} cents")
    return reference


def void_or_refund(reference: str) -> None:
    print(f"gave up {payments[reference]} cents")


def ship(order_id: int) -> str:
    print(f"shipped order {order_id}")
    return f"parcel-{order_id}"


if __name__ == "__main__":
    app = Celery(broker="memory://", backend="cache+memory://")
    app.conf.update(task_always_eager=True, durable_database_url="memory://")

    for order_id, outcome in [(1, "payment.succeeded"), (2, "payment.failed")]:
        result = checkout.apply_async((order_id, 2500), task_id=f"checkout-{order_id}")
        data = {"reference": list(payments)[-1], "reason": "card expired"}
        payment_webhook({"id": f"hook-{order_id}", "type": outcome, "data": data})
        print(f"order {order_id}: {result.get(propagate=False)!r}")
