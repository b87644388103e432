"""System checks. Only `check_tables` connects, and Django runs it only on request."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from typing import Any

from django.conf import settings
from django.core.checks import CheckMessage, Error, Warning
from django.db import DEFAULT_DB_ALIAS, connections

from celery_durable.backends import migrations
from celery_durable.django.connection import lend
from celery_durable.django.framework import follows_tenants
from celery_durable.errors import ConfigurationError
from celery_durable.runtime.lent_connections import under_test
from celery_durable.runtime.runtime import Runtime, runtime_of


def check_setup(**_: Any) -> list[CheckMessage]:
    try:
        runtime = runtime_of()
        runtime.store  # noqa: B018
    except ConfigurationError as error:
        return [Error(str(error), hint="Correct the setting.", id="celery_durable.E001")]
    return [*_unread_settings(runtime), *_other_store(runtime)]


def _unread_settings(runtime: Runtime) -> Iterator[CheckMessage]:
    for name in dir(settings):
        ours = name.startswith(("CELERY_DURABLE_", "DURABLE_"))
        spelt = f"{runtime.app.namespace.rstrip('_')}_".upper() if runtime.app.namespace else ""
        if ours and (not name.startswith(f"{spelt}DURABLE_") or name not in runtime.app.conf):
            yield Error(
                f"The Celery app does not read the setting {name}.",
                hint="Name it CELERY_DURABLE_..., call app.config_from_object("
                '"django.conf:settings", namespace="CELERY"), and import the app in your '
                "project's __init__.py.",
                id="celery_durable.E002",
            )


def _other_store(runtime: Runtime) -> Iterator[CheckMessage]:
    in_memory = runtime.store.shown_url == "memory://"
    if in_memory and not under_test() and not runtime.app.conf.task_always_eager:
        yield Warning(
            "The store is in memory, so workers cannot see it and a restart loses it.",
            hint="Use a file or a server for the default database, and leave "
            "CELERY_DURABLE_DATABASE_URL unset.",
            id="celery_durable.W001",
        )


def check_tables(databases: Sequence[str] | None = None, **_: Any) -> list[CheckMessage]:
    if DEFAULT_DB_ALIAS not in (databases or ()) or "migrate" in sys.argv or check_setup():
        return []
    runtime, wrapper = runtime_of(), connections[DEFAULT_DB_ALIAS]
    if runtime.native:
        is_ours = follows_tenants(wrapper)
        with runtime.store.connections.borrow() if is_ours else lend(wrapper) as connection:
            if migrations.is_behind(connection):
                problem = "The tables for durable tasks are missing or out of date."
                return [Warning(problem, hint="Run manage.py migrate.", id="celery_durable.W002")]
    return []
