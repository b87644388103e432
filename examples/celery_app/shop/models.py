import uuid

from django.conf import settings
from django.db import models
from django.urls import reverse


class Product(models.Model):
    slug = models.SlugField(primary_key=True)
    name = models.CharField(max_length=100)
    blurb = models.CharField(max_length=200)
    price = models.DecimalField(max_digits=8, decimal_places=2)
    stock = models.PositiveIntegerField()


class Status(models.TextChoices):
    PLACED = "placed"
    AWAITING_PAYMENT = "awaiting_payment", "Awaiting payment"
    AWAITING_APPROVAL = "awaiting_approval", "Awaiting approval"
    CONFIRMED = "confirmed"
    DECLINED = "declined"
    EXPIRED = "expired"
    SOLD_OUT = "sold_out", "Sold out"


class Order(models.Model):
    # Customers have no accounts: an order's unguessable address is its key.
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    product = models.ForeignKey(Product, models.PROTECT)
    quantity = models.PositiveSmallIntegerField()
    total = models.DecimalField(max_digits=10, decimal_places=2)
    status = models.CharField(max_length=20, choices=Status.choices, default=Status.PLACED)
    payment_id = models.CharField(max_length=100, blank=True)
    placed_at = models.DateTimeField(auto_now_add=True)

    def get_absolute_url(self):
        return reverse("order", args=[self.pk])

    @property
    def number(self):
        return self.pk.hex[:6].upper()

    @property
    def execution_id(self):
        return f"order-{self.pk}"

    @property
    def is_large(self):
        return self.total >= settings.SHOP_LARGE_ORDER

    def accepts(self, payment):
        if self.payment_id:
            return payment.id == self.payment_id
        is_open = self.status in (Status.PLACED, Status.AWAITING_PAYMENT)
        return is_open and payment.amount == self.total

    def move_to(self, status, note):
        self.status = status
        self.save(update_fields=["status"])
        self.notes.create(text=note)


class Note(models.Model):
    order = models.ForeignKey(Order, models.CASCADE, related_name="notes")
    text = models.CharField(max_length=300)
    at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ("pk",)
