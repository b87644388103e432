from django.db import models


class Order(models.Model):
    name = models.CharField(max_length=50, unique=True)


class Size(models.TextChoices):
    LARGE = "l", "Large"
