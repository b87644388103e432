"""An order's whole life, as one function. While it waits, it holds no worker."""

from decimal import Decimal

from celery.signals import task_revoked
from django.conf import settings
from django.db import transaction
from django.db.models import F

from celery_durable import (
    Context,
    Limit,
    RetryPolicy,
    StepTimeoutError,
    WaitTimeoutError,
    durable_task,
)
from shop import provider
from shop.events import DECIDED, PAID, Payment
from shop.models import Order, Product, Refund, Status

# A real shop would keep trying for hours. This one gives up soon, so that you can see it happen.
OUTAGES = RetryPolicy(attempts=3, backoff="1s", on=(OSError, StepTimeoutError))
# So that a provider that hangs cannot take up all the workers.
ONE_AT_A_TIME = Limit("refunds", concurrency=1)


@durable_task(labels=["order"])
def fulfil(ctx: Context, order: int) -> str:
    # Each ctx.atomic commits with its checkpoint, so no crash reserves stock twice.
    undoable = ctx.options(undo=lambda _: cancel(order), retry=RetryPolicy())
    due = undoable.atomic("reserve", reserve_stock, order)
    if due is None:
        return "closed"

    # The views address their events to this execution, so one that comes early is kept.
    paid = ctx.subscribe("payment", PAID, addressed_only=True, filter={"amount": due})
    try:
        payment = paid.wait(timeout=settings.SHOP_PAY_WITHIN).payload
    except WaitTimeoutError:
        return ctx.atomic("unpaid", close, order, Status.EXPIRED, "Not paid in time.")
    ctx.label(payment=payment.id)

    if ctx.atomic("paid", needs_approval, order, payment):
        decided = ctx.subscribe("decision", DECIDED, addressed_only=True)
        try:
            decision = decided.wait(timeout=settings.SHOP_APPROVE_WITHIN).payload
        except WaitTimeoutError:
            return ctx.atomic("unanswered", close, order, Status.EXPIRED, "Not approved in time.")
        if not decision.approved:
            return ctx.atomic("declined", close, order, Status.DECLINED, str(decision))
        ctx.atomic("approved", add_note, order, str(decision))

    return ctx.atomic("confirm", confirm, order)


@task_revoked.connect
def cancel_before_first_step(sender, request, **_):
    """An execution that is cancelled before it has recorded a step has no undo to run."""
    if sender.name == fulfil.name:
        cancel(request.kwargs["order"])


@durable_task(labels=["order", "payment"])
def refund(ctx: Context, order: int, payment: str) -> None:
    """A task of its own, so that if it fails, a manager can retry it from the dashboard."""
    # The provider may pay and then not answer. With a key made from the payment it pays only once,
    # even after "Retry from here", which would change a ctx.idempotency_key.
    careful = ctx.options(
        retry=OUTAGES, limit=ONE_AT_A_TIME, timeout=settings.SHOP_PROVIDER_TIMEOUT
    )
    careful.step("refund", provider.refund, payment, idempotency_key=f"refund-{payment}")
    ctx.atomic("refunded", mark_refunded, order, payment)


# Each of these locks the order, as the views do, and then goes by the order's present state. So a
# payment that races a deadline is refunded, and running a step again by hand does no harm.


def reserve_stock(number: int) -> Decimal | None:
    """Gives the amount to pay, or None if the order is closed."""
    order = Order.locked(number=number)
    if order.status == Status.PLACED:
        product = Product.objects.select_for_update().get(pk=order.product_id)
        if shortage := product.shortage(order.quantity):
            close(number, Status.OUT_OF_STOCK, shortage)
            return None
        add_stock(order, -order.quantity)
        order.move_to(Status.AWAITING_PAYMENT, f"Reserved {order.quantity} from stock.")
    return None if order.is_closed else order.total


def needs_approval(number: int, payment: Payment) -> bool:
    order = Order.locked(number=number)
    order.take(payment)  # The webhook has done so, unless the event came from the dashboard.
    if order.is_large and order.status == Status.AWAITING_PAYMENT:
        order.move_to(Status.AWAITING_APPROVAL, "Asked a manager to approve a large order.")
    return order.status == Status.AWAITING_APPROVAL


def confirm(number: int) -> str:
    order = Order.locked(number=number)
    if not order.is_closed:
        order.move_to(Status.CONFIRMED, "Confirmed, and ready to ship.")
    return str(order.status)


@transaction.atomic  # for an undo or a signal, which have no transaction around them
def close(number: int, status: Status, reason: str) -> str:
    """Gives back all that the order holds, once. A closed order never opens again."""
    order = Order.locked(number=number)
    if not order.is_closed:
        if order.status != Status.PLACED:
            add_stock(order, order.quantity)
            reason += f" Put {order.quantity} back in stock."
        order.move_to(status, reason)
        if order.payment_id:
            start_refund(order, order.payment_id)
    return str(order.status)


def cancel(number: int) -> None:
    close(number, Status.CANCELLED, "Cancelled by the shop.")


def start_refund(order: Order, payment: str) -> None:
    owed, is_new = Refund.objects.get_or_create(payment_id=payment, defaults={"order": order})
    if is_new:
        order.notes.create(text=f"We owe you a refund of payment {payment}.")
        arguments = {"order": order.number, "payment": payment}
        refund.apply_async(kwargs=arguments, task_id=owed.execution_id)


def mark_refunded(number: int, payment: str) -> None:
    if Refund.objects.filter(payment_id=payment, is_made=False).update(is_made=True):
        add_note(number, f"Refunded payment {payment}.")


def add_stock(order: Order, change: int) -> None:
    Product.objects.filter(pk=order.product_id).update(stock=F("stock") + change)


def add_note(number: int, text: str) -> None:
    Order.objects.get(number=number).notes.create(text=text)
