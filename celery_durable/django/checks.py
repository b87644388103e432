"""System checks. Only `check_tables` connects, and Django runs it only on request."""

from __future__ import annotations

import difflib
import sys
from collections.abc import Iterator, Sequence
from typing import Any

from celery import Celery
from django.conf import settings
from django.core.checks import CheckMessage, Error, Warning
from django.db import DEFAULT_DB_ALIAS, connections

from celery_durable.backends import migrations
from celery_durable.django.connection import lend
from celery_durable.django.framework import follows_tenants
from celery_durable.errors import ConfigurationError
from celery_durable.runtime.lent_connections import under_test
from celery_durable.runtime.runtime import Runtime, runtime_of
from celery_durable.runtime.settings import NAMES, has_value, in_capitals, is_set


def check_setup(**_: Any) -> list[CheckMessage]:
    try:
        runtime = runtime_of()
        runtime.store  # noqa: B018
    except ConfigurationError as error:
        return [Error(str(error), hint="Correct the setting.", id="celery_durable.E001")]
    return [*_unread_settings(runtime), *_other_store(runtime)]


def _unread_settings(runtime: Runtime) -> Iterator[CheckMessage]:
    app = runtime.app
    for given in dir(settings):
        name = _plain(given)
        if not (given.isupper() and name.startswith("durable_")):
            continue
        is_in_place = given == in_capitals(app, name) and given in app.conf
        if not (is_in_place or has_value(app, name, getattr(settings, given))):
            yield _unread(app, given)
    # Django drops a name that is not in capitals. It may be a mere variable, if the setting is set.
    for given in dir(sys.modules.get(getattr(settings, "SETTINGS_MODULE", None) or "")):
        if not given.isupper() and _plain(given) in NAMES and not is_set(app, _plain(given)):
            yield _unread(app, given)


def _plain(given: str) -> str:
    return given.lower().removeprefix("celery_")


def _unread(app: Celery, given: str) -> CheckMessage:
    [name] = difflib.get_close_matches(_plain(given), NAMES, n=1, cutoff=0.8) or ["durable_..."]
    spelt = in_capitals(app, name)
    if app.namespace and spelt != given:
        hint = f"Remove it: {spelt} is set." if is_set(app, name) else f"Name it {spelt}."
    else:
        hint = (
            f"Name it CELERY_{name.upper()}, call app.config_from_object("
            '"django.conf:settings", namespace="CELERY"), and import the app in your '
            "project's __init__.py."
        )
    problem = f"The Celery app does not read the setting {given}."
    return Error(problem, hint=hint, id="celery_durable.E002")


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
