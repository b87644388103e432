"""No model maps the tables, but Django sends `post_migrate` only to apps with this module."""

from __future__ import annotations

from typing import Any

from django.db import models


class NoRows(models.Manager["Dashboard"]):
    def get_queryset(self) -> Any:
        # `dumpdata` reads even unmanaged models.
        return super().get_queryset().none()


class Dashboard(models.Model):
    """It has no table, and exists because Django's permissions belong to a model."""

    id = models.AutoField(primary_key=True)
    objects = NoRows()

    class Meta:
        managed = False
        base_manager_name = "objects"
        default_permissions = ()
        permissions = (
            ("view_dashboard", "Can view executions and events"),
            ("act_on_dashboard", "Can send events, cancel and retry"),
        )
