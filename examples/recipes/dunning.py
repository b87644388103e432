"""Charge an overdue invoice again and again, within what the payment provider allows."""

from contextlib import suppress

from celery import Celery

from celery_durable import (
    Context,
    Limit,
    RetryPolicy,
    Unique,
    WaitTimeoutError,
    durable_task,
    send_event,
)

PROVIDER = Limit("payment-provider", rate="10/s")
PER_MERCHANT = Limit("merchant-calls", concurrency=5, per="merchant")
OUTAGES = RetryPolicy(attempts=8, backoff="5s", on=(ConnectionError,))


@durable_task(merge=Unique(per="invoice"))
def dun(ctx: Context, merchant: str, invoice: int) -> str:
    ctx.cancel_on("settled", "invoice.settled", filter={"invoice": invoice}, lookback="1h")
    new_cards = ctx.listen("cards", "card.updated", filter={"invoice": invoice})
    provider = ctx.options(limit=[PROVIDER, PER_MERCHANT], retry=OUTAGES)
    for attempt, pause in enumerate(["1d", "3d", "5d", None]):
        key = f"charge-{attempt}"
        if provider.step(key, charge, invoice, ctx.idempotency_key(key)):
            return "paid"
        if pause:
            ctx.step(f"remind-{attempt}", remind, invoice)
            with suppress(WaitTimeoutError):
                new_cards.next(timeout=pause)  # A new card is tried at once.
    ctx.step("suspend", suspend, invoice)
    return "suspended"


# Stand-ins for your provider, your mail and your accounts.

good_cards: set[int] = set()


def charge(invoice: int, idempotency_key: str) -> bool:
    print(f"invoice {invoice}: {'paid' if invoice in good_cards else 'declined'}")
    return invoice in good_cards


def remind(invoice: int) -> None:
    print(f"invoice {invoice}: reminded")


def suspend(invoice: int) -> None:
    print(f"invoice {invoice}: suspended")


if __name__ == "__main__":
    app = Celery(broker="memory://", backend="cache+memory://")
    app.conf.update(task_always_eager=True, durable_database_url="memory://")

    result = dun.delay("acme", 7)
    dun.delay("acme", 7)  # The nightly job finds it overdue again, and starts nothing.
    good_cards.add(7)
    send_event.delay("card.updated", {"invoice": 7})
    print(f"outcome: {result.get()}")
