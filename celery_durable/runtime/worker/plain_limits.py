"""Celery takes any option, so a `Limit` on a plain task would be accepted and limit nothing."""

from __future__ import annotations

import inspect
from typing import Any

from celery import Celery

from celery_durable.core.events import RESERVED_PREFIX
from celery_durable.core.limits import is_limit_option
from celery_durable.core.names import MAX_NAME, brief
from celery_durable.errors import ConfigurationError
from celery_durable.runtime.client.starts import is_durable


def problem(app: Celery) -> str | None:
    given = {name: option_of(task) for name, task in app.tasks.items() if not is_durable(task)}
    names = [brief(name, MAX_NAME) for name in sorted(given) if is_limit_option(given[name])]
    if not names:
        return None
    return (
        f"A Limit has no effect on a plain Celery task, but is the limit= of {', '.join(names)}. "
        "Declare the task with @durable_task(limit=...) and give it a ctx, or remove the option."
    )


def refuse(app: Celery) -> None:
    if found := problem(app):
        raise ConfigurationError(found)


def option_of(task: Any) -> object:
    """Its `limit=`. Celery's tasks and ours have none, whatever the app gives every task."""
    if task.name.startswith(("celery.", RESERVED_PREFIX)):
        return None
    return inspect.getattr_static(task, "limit", None)  # A property of that name is not run.
