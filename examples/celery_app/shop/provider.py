"""Stands in for a payment provider. Replace all of it with your provider's library.

Its books are files, because a real provider takes no part in the shop's transactions.
"""

import hmac
import json
import time
from urllib.request import ProxyHandler, Request, build_opener

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import permission_required
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from shop.events import Payment
from shop.models import Order

MODES = {
    "work": "It pays the money back.",
    "refuse": "It says no, so the shop does not ask again.",
    "fail": "It cannot be reached. The shop tries three times.",
    "hang": "It pays the money back, but never answers. The shop tries three times.",
}


class RefundRefusedError(Exception):
    pass


def sign(body: bytes) -> str:
    return hmac.new(settings.SHOP_WEBHOOK_SECRET.encode(), body, "sha256").hexdigest()


def is_signed(body: bytes, signature: str) -> bool:
    return hmac.compare_digest(sign(body).encode(), signature.encode())


def refund(payment_id: str, idempotency_key: str) -> None:
    now = mode()
    if now == "refuse":
        raise RefundRefusedError("The provider refused: the shop's balance is too low.")
    if now == "fail":
        raise ConnectionError("The provider cannot be reached.")
    write("refunds", [idempotency_key, payment_id])
    if now == "hang":
        time.sleep(3600)


def refunds() -> list[str]:
    """The payments that it has paid back: one for each idempotency key."""
    return list(dict(read("refunds")).values())


def mode() -> str:
    return ["work", *read("modes")][-1]


def write(book, entry):
    with (settings.DATA / f"provider-{book}.jsonl").open("a") as file:
        file.write(json.dumps(entry) + "\n")


def read(book):
    path = settings.DATA / f"provider-{book}.jsonl"
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


@csrf_exempt  # a provider's checkout is another site, which knows nothing of the shop's session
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


@permission_required("shop.change_order")
def console(request):
    if (chosen := request.POST.get("mode")) in MODES:
        write("modes", chosen)
        messages.info(request, f"Refunds now {chosen}.")
        return redirect("provider")
    context = {"modes": MODES, "mode": mode(), "refunds": refunds()[::-1]}
    return render(request, "shop/provider.html", context)
