"""What the shop's cases share: a shopper, a manager, the provider, and an audit of the books."""

import re
import tempfile
from pathlib import Path

from config.celery import app
from django.contrib.auth.models import Permission, User
from django.test import Client, TestCase
from shop import provider
from shop.events import Payment
from shop.models import Order, Product

from celery_durable.testing import Harness

STOCK = {"beans": 40, "kettle": 12, "machine": 5}
HOLDING = ("awaiting_payment", "awaiting_approval", "confirmed")


def buy(client, product, quantity=1):
    client.post("/orders/", {"product": product, "quantity": quantity})
    return Order.objects.latest("placed_at")


def pay(client, order, payment="pay-1", amount=None):
    body = Payment(id=payment, order_id=order.pk, amount=amount or order.total).model_dump_json()
    signed = {"X-Signature": provider.sign(body.encode())}
    answer = client.post("/webhooks/payment/", body, "application/json", headers=signed)
    assert answer.status_code == 204


def decide(client, order, verdict):
    return client.post(f"/approvals/{order.pk}/", {"verdict": verdict}, follow=True)


def manager(name="ann"):
    user, _ = User.objects.get_or_create(username=name, is_staff=True)
    allowed = ("change_order", "view_dashboard", "act_on_dashboard")
    user.user_permissions.set(Permission.objects.filter(codename__in=allowed))
    client = Client()
    client.force_login(user)
    return client


def status(order):
    return Order.objects.get(pk=order.pk).status


def history(order):
    return [note.text for note in order.notes.all()]


def hidden_fields(page):
    return dict(re.findall(r'type="hidden" name="(\w+)" value="(.*?)"', page.content.decode()))


def audit(order, ending, refunded=()):
    """The order has that status, all stock is accounted for, and just these were paid back."""
    assert status(order) == ending, history(order)
    for product in Product.objects.all():
        held = product.order_set.filter(status__in=HOLDING).values_list("quantity", flat=True)
        assert product.stock + sum(held) == STOCK[product.pk]
    assert sorted(provider.refunds()) == sorted(refunded)
    told = [note for note in history(order) if note.startswith("Refunded")]
    assert sorted(told) == [f"Refunded payment {payment}." for payment in sorted(refunded)]


class ProviderCase(TestCase):
    def setUp(self):
        self.renew_provider()

    def renew_provider(self):
        books = tempfile.TemporaryDirectory()
        self.addCleanup(books.cleanup)
        override = self.settings(DATA=Path(books.name))
        override.enable()
        self.addCleanup(override.disable)


class ShopCase(ProviderCase):
    def setUp(self):
        super().setUp()
        harness = Harness(app)
        self.durable = harness.__enter__()
        self.addCleanup(harness.__exit__, None, None, None)

    def paid_order(self, product):
        order = buy(self.client, product)
        pay(self.client, order)
        self.durable.drain()
        return order
