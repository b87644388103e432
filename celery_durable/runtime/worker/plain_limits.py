"""Celery takes any option, so a `Limit` on a plain task would be accepted and limit nothing."""

from __future__ import annotations

import inspect

from celery import Celery

from celery_durable.core.limits import Limit
from celery_durable.core.names import MAX_NAME, brief
from celery_durable.runtime.client.starts import is_durable


def problem(app: Celery) -> str | None:
    plain = {name: task for name, task in app.tasks.items() if not is_durable(task)}
    names = [brief(name, MAX_NAME) for name in sorted(plain) if _has_limit(plain[name])]
    if not names:
        return None
    return (
        f"A Limit has no effect on a plain Celery task, but is the limit= of {', '.join(names)}. "
        "Declare the task with @durable_task(limit=...) and give it a ctx, or remove the option."
    )


def _has_limit(task: object) -> bool:
    given = inspect.getattr_static(task, "limit", None)  # A property of that name is not run.
    members = given if isinstance(given, (list, tuple, set)) else [given]
    return any(isinstance(each, Limit) for each in members)
