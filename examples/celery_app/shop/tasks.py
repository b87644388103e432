"""An order's whole life, as one function. While it waits, it holds no worker."""

from uuid import UUID

from django.conf import settings
from django.db.models import F

from celery_durable import Context, WaitTimeoutError, durable_task
from shop import provider
from shop.events import DECIDED, PAID
from shop.models import Note, Order, Product, Status


@durable_task
def fulfil(ctx: Context, order_id: UUID) -> str:
    # Each ctx.atomic commits with its checkpoint, so no crash reserves or releases stock twice.
    if not ctx.atomic("reserve", reserve_stock, order_id):
        return Status.SOLD_OUT

    # The views address their events to this execution, so one that comes early is kept.
    try:
        ctx.wait_for_event("payment", PAID, addressed_only=True, timeout=settings.SHOP_PAY_WITHIN)
    except WaitTimeoutError:
        return ctx.atomic("unpaid", give_up, order_id, Status.EXPIRED, "Not paid in time.")

    if ctx.atomic("paid", needs_approval, order_id):
        try:
            decision = ctx.wait_for_event(
                "decision", DECIDED, addressed_only=True, timeout=settings.SHOP_APPROVE_WITHIN
            ).payload
        except WaitTimeoutError:
            return ctx.atomic("unanswered", give_up, order_id, Status.EXPIRED, "Nobody answered.")
        if not decision.approved:
            reason = f"Declined by {decision.manager}."
            return ctx.atomic("declined", give_up, order_id, Status.DECLINED, reason)
        ctx.atomic("approved", add_note, order_id, f"Approved by {decision.manager}.")

    return ctx.atomic("confirm", confirm, order_id)


@durable_task(autoretry_for=(OSError,), retry_backoff=True, max_retries=20)
def refund(ctx: Context, order_id: UUID, payment_id: str) -> None:
    # The provider is outside our database: the step may run twice, and the key makes that safe.
    ctx.step("refund", provider.refund, payment_id, ctx.idempotency_key("refund"))
    ctx.atomic("note", add_note, order_id, f"Refunded payment {payment_id}.")


def start_refund(order_id: UUID, payment_id: str) -> None:
    refund.apply_async((order_id, payment_id), task_id=f"refund-{payment_id}")


def reserve_stock(order_id: UUID) -> bool:
    order = Order.objects.select_for_update().get(pk=order_id)
    enough = Product.objects.filter(pk=order.product_id, stock__gte=order.quantity)
    if not enough.update(stock=F("stock") - order.quantity):
        order.move_to(Status.SOLD_OUT, "There is not enough in stock.")
        if order.payment_id:
            start_refund(order_id, order.payment_id)
        return False
    order.move_to(Status.AWAITING_PAYMENT, f"Reserved {order.quantity} from stock.")
    return True


def needs_approval(order_id: UUID) -> bool:
    order = Order.objects.get(pk=order_id)
    add_note(order_id, f"Received payment {order.payment_id}.")
    if order.is_large:
        order.move_to(Status.AWAITING_APPROVAL, "Asked a manager to approve a large order.")
    return order.is_large


def confirm(order_id: UUID) -> str:
    Order.objects.get(pk=order_id).move_to(Status.CONFIRMED, "Confirmed, and ready to ship.")
    return Status.CONFIRMED


def give_up(order_id: UUID, status: Status, reason: str) -> str:
    # The webhook takes this lock too, so one of us refunds a payment that races the deadline.
    order = Order.objects.select_for_update().get(pk=order_id)
    Product.objects.filter(pk=order.product_id).update(stock=F("stock") + order.quantity)
    order.move_to(status, f"{reason} Put {order.quantity} back in stock.")
    if order.payment_id:
        start_refund(order_id, order.payment_id)
    return status


def add_note(order_id: UUID, text: str) -> None:
    Note.objects.create(order_id=order_id, text=text)
