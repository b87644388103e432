"""A stand-in for your orders and your payment provider. It pays nobody."""

from pathlib import Path

ORDERS = {
    1017: ("an espresso machine", 890, "marked as damaged in transit"),
    1042: ("two bags of beans", 36, "on its way, and due tomorrow"),
}
REFUNDS = Path("refunds")


def describe(order_id: int) -> str:
    if order_id not in ORDERS:
        return f"There is no order {order_id}."
    what, price, state = ORDERS[order_id]
    return f"Order {order_id} is {what} for ${price}. It is {state}."


def refund(order_id: int, idempotency_key: str) -> str:
    """Like a provider, it takes each key once, however often a crash makes the step run."""
    if order_id not in ORDERS:
        return f"There is no order {order_id}."
    REFUNDS.mkdir(exist_ok=True)
    (REFUNDS / idempotency_key).write_text(str(order_id))
    return f"Refunded ${ORDERS[order_id][1]} for order {order_id}."
