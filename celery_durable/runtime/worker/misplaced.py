"""Limits and merges that an app's code has, but that would not hold."""

from __future__ import annotations

import inspect
from typing import Any

from celery import Celery

from celery_durable.core.events import RESERVED_PREFIX
from celery_durable.core.limits import declared
from celery_durable.core.logs import logger
from celery_durable.core.names import MAX_NAME, brief
from celery_durable.errors import ConfigurationError
from celery_durable.runtime.client.flow_options import meant_as
from celery_durable.runtime.client.starts import is_durable


def problem(app: Celery) -> str | None:
    """Celery takes any option, so a plain task would accept these and do nothing with them."""
    plain = {name: task for name, task in app.tasks.items() if not is_durable(task)}
    for option, what in (("limit", "A Limit"), ("merge", "Unique, Debounce or Batch")):
        found = sorted(name for name, task in plain.items() if meant_as(option_of(task, option)))
        if names := ", ".join(brief(name, MAX_NAME) for name in found):
            return (
                f"{what} has no effect on a plain Celery task, but is the {option}= of {names}. "
                f"Declare the task with @durable_task({option}=...) and give it a ctx, or remove "
                "the option."
            )
    return None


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


def option_of(task: Any, name: str = "limit") -> object:
    """Celery's tasks and ours have none, whatever the app gives every task."""
    if task.name.startswith(("celery.", RESERVED_PREFIX)):
        return None
    return inspect.getattr_static(task, name, None)  # A property of that name is not run.
