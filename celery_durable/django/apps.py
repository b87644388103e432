from __future__ import annotations

from django.apps import AppConfig
from django.core import checks
from django.db.models.signals import post_migrate

from celery_durable.django.checks import check_setup, check_tables
from celery_durable.django.framework import Django
from celery_durable.django.tables import on_post_migrate
from celery_durable.runtime import framework


class DurableConfig(AppConfig):
    name = "celery_durable.django"
    label = "celery_durable"
    verbose_name = "Durable tasks"

    def ready(self) -> None:
        framework.current = Django()
        checks.register(check_setup, "celery_durable")
        checks.register(check_tables, checks.Tags.database)
        post_migrate.connect(on_post_migrate, sender=self)
