"""A durable errback that takes `(request, exc, traceback)`.

Celery would call it inside the task that failed. It is started instead, with those three stored.

So it runs after the failure is stored. One whose parameters allow it gets only the failed task's
id.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from celery import Celery, Task
from celery.app.task import Context as CeleryRequest

from celery_durable.core.logs import logger
from celery_durable.core.values.boundary import Values
from celery_durable.errors import LimitExceededError, SerializationError
from celery_durable.runtime.client.starts import is_durable
from celery_durable.runtime.runtime import runtime_of

_FIELDS = (
    *("id", "task", "args", "kwargs", "headers", "retries", "root_id", "parent_id", "group"),
    *("group_index", "shadow", "stamps", "hostname", "origin", "delivery_info", "eta", "expires"),
)
#: The shares of `durable_max_value_bytes` for one field, or the error. Too much would lose it all.
_SHARES = 8


@dataclass
class StoredRequest:
    fields: dict[str, Any]


@dataclass
class StoredError:
    text: str


def with_failure(
    app: Celery, errback: Any, request: Any, exc: BaseException, traceback: Any
) -> Any:
    """The errback with its arguments filled in, if it is durable and takes those three."""
    task = app.tasks.get(errback.get("task"))
    if not is_durable(task) or errback.get("immutable"):
        return errback
    if _fits(task, errback, 1) or not _fits(task, errback, 3):
        return errback
    values = runtime_of(app).store.values
    share = values.policy.max_value_bytes // _SHARES
    fields = {name: _field(values, request, name, share) for name in _FIELDS}
    error = StoredError(values.dump_failure(exc, share))
    lines = traceback[-share:] if isinstance(traceback, str) else None
    return app.signature(errback).clone((StoredRequest(fields), error, lines)).set(immutable=True)


def _fits(task: Task, errback: Any, count: int) -> bool:
    args, kwargs = errback.get("args") or (), errback.get("kwargs") or {}
    try:
        task.call_signature.bind(*[None] * count, *args, **kwargs)
    except TypeError:
        return False
    return True


def _field(values: Values, request: Any, name: str, limit: int) -> Any:
    value = getattr(request, name, None)
    try:
        if len(values.dump(value, name, losses=[])) <= limit:
            return value
    except (SerializationError, LimitExceededError):
        pass
    logger.warning(
        "The errback of %r gets None as request.%s, which is too large or cannot be stored.",
        request.id,
        name,
    )
    return None


def restored(values: Values, args: list[Any]) -> list[Any]:
    """Any task's arguments, with an errback's request and exception as Celery gives them."""
    match args:
        case [StoredRequest(fields), StoredError(text), *rest]:
            return [CeleryRequest(fields), values.load_failure(text), *rest]
    return args
