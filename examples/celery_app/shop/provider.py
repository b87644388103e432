"""Stands in for a payment provider. Replace all of it with your provider's library."""

import hmac
import logging
from urllib.request import ProxyHandler, Request, build_opener

from django.conf import settings
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from shop.events import Payment
from shop.models import Order

logger = logging.getLogger(__name__)


def sign(body: bytes) -> str:
    return hmac.new(settings.SHOP_WEBHOOK_SECRET.encode(), body, "sha256").hexdigest()


def is_signed(body: bytes, signature: str) -> bool:
    return hmac.compare_digest(sign(body).encode(), signature.encode())


def refund(payment_id: str, idempotency_key: str) -> None:
    logger.info("Refunding %s under the key %s", payment_id, idempotency_key)


@require_POST
def pay(request, pk):
    """The provider's checkout. It calls the shop's webhook twice, as real ones sometimes do."""
    order = get_object_or_404(Order, pk=pk)
    payment = Payment(id=f"pay_{order.pk.hex[-12:]}", order_id=order.pk, amount=order.total)
    body = payment.model_dump_json().encode()
    headers = {"Content-Type": "application/json", "X-Signature": sign(body)}
    webhook = Request(settings.SHOP_URL + reverse("payment-webhook"), body, headers)
    for _ in range(2):
        build_opener(ProxyHandler({})).open(webhook, timeout=30).close()
    return redirect(order)
