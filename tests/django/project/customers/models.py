from django.db import models
from django_tenants.models import DomainMixin, TenantMixin


class Customer(TenantMixin):
    auto_create_schema = False


class Domain(DomainMixin):
    pass


class Note(models.Model):
    """Each schema has this table."""

    text = models.TextField()
