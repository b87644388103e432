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

    def shortage(self, quantity):
        """What to tell a shopper who wants more than there is, or None."""
        if quantity <= self.stock:
            return None
        if not self.stock:
            return f"{self.name}: sold out."
        return f"{self.name}: only {self.stock} left, and you asked for {quantity}."


class Status(models.TextChoices):
    PLACED = "placed"
    AWAITING_PAYMENT = "awaiting_payment", "Awaiting payment"
    AWAITING_APPROVAL = "awaiting_approval", "Awaiting approval"
    CONFIRMED = "confirmed"
    DECLINED = "declined"
    EXPIRED = "expired"
    CANCELLED = "cancelled"
    OUT_OF_STOCK = "out_of_stock", "Not enough in stock"


CLOSED = (Status.DECLINED, Status.EXPIRED, Status.CANCELLED, Status.OUT_OF_STOCK)


class Counter(models.Model):
    """Hands out order numbers: Django counts up by itself only in a primary key."""


def next_number():
    return 1000 + Counter.objects.create().pk


class Order(models.Model):
    # Customers have no accounts: an order's unguessable address is its key.
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    number = models.PositiveIntegerField(unique=True, default=next_number)
    product = models.ForeignKey(Product, models.PROTECT)
    quantity = models.PositiveSmallIntegerField()
    total = models.DecimalField(max_digits=10, decimal_places=2)
    status = models.CharField(max_length=20, choices=Status.choices, default=Status.PLACED)
    payment_id = models.CharField(max_length=100, blank=True)
    decision = models.CharField(max_length=200, blank=True)
    placed_at = models.DateTimeField(auto_now_add=True)

    @classmethod
    def locked(cls, **lookup):
        return cls.objects.select_for_update().get(**lookup)

    def get_absolute_url(self):
        return reverse("order", args=[self.pk])

    @property
    def execution_id(self):
        return f"order-{self.pk}"

    @property
    def is_large(self):
        return self.total >= settings.SHOP_LARGE_ORDER

    @property
    def is_closed(self):
        return self.status in CLOSED

    def take(self, payment):
        """Keeps the first payment of the right amount. Says whether this is the one."""
        if not self.payment_id and not self.is_closed and payment.amount == self.total:
            self.payment_id = payment.id
            self.save(update_fields=["payment_id"])
            self.notes.create(text=f"Received payment {payment.id}.")
        return payment.id == self.payment_id

    def move_to(self, status, note):
        self.status = status
        self.save(update_fields=["status"])
        self.notes.create(text=note)


class Refund(models.Model):
    payment_id = models.CharField(primary_key=True, max_length=100)
    order = models.ForeignKey(Order, models.PROTECT, related_name="refunds")
    is_made = models.BooleanField(default=False)

    @property
    def execution_id(self):
        return f"refund-{self.payment_id}"


class Note(models.Model):
    order = models.ForeignKey(Order, models.CASCADE, related_name="notes")
    text = models.CharField(max_length=300)
    at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ("pk",)
