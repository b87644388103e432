"""Celery takes any option, so a `Limit` on a plain task would be accepted and limit nothing."""

from __future__ import annotations

import inspect
from typing import Any

from celery import Celery

from celery_durable.core.events import RESERVED_PREFIX
from celery_durable.core.limits import declared, is_limit_option
from celery_durable.core.logs import logger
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


def rivals() -> str | None:
    """Only a warning, since they may be meant for different values, as for price plans."""
    names = [brief(name, MAX_NAME) for name, terms in sorted(declared().items()) if len(terms) > 1]
    if not names:
        return None
    return (
        f"The code defines {', '.join(names)} more than once, with different numbers. A limit has "
        "only the numbers of whoever last used it, so the others do not hold. Give each its own "
        "name, or define one Limit with both concurrency and rate, and import that."
    )


def warn_of_rivals() -> None:
    if found := rivals():
        logger.warning("%s", found)


def option_of(task: Any) -> object:
    """Its `limit=`. Celery's tasks and ours have none, whatever the app gives every task."""
    if task.name.startswith(("celery.", RESERVED_PREFIX)):
        return None
    return inspect.getattr_static(task, "limit", None)  # A property of that name is not run.
