"""Keeping a dry run's code from starting tasks, publishing messages and storing results."""

from __future__ import annotations

import functools
import sys
import uuid
from collections.abc import Callable
from typing import Any

from celery import Celery, Task, canvas
from celery.backends.base import Backend
from celery.backends.rpc import RPCBackend
from celery.result import AsyncResult, GroupResult
from kombu import Producer

from celery_durable.core.dry_runs import is_dry_run
from celery_durable.runtime.compat import require

require("celery.canvas", "_chain", "_chord")

_MUTED = "celery_durable_muted"


def mute(owner: type, method: str, instead: Callable[..., Any]) -> None:
    """In a dry run, call `instead` in the method's place. All other callers get the method."""
    usual = getattr(owner, method)
    if getattr(usual, _MUTED, None) is usual:
        return

    @functools.wraps(usual)
    def call(*args: Any, **kwargs: Any) -> Any:
        return (instead if is_dry_run() else usual)(*args, **kwargs)

    setattr(call, _MUTED, call)
    setattr(owner, method, call)


def mute_celery() -> None:
    """Calls are stopped at the top, before their signals, and before they open a connection."""
    mute(Task, "apply_async", unsent)
    mute(Celery, "send_task", lambda app, *_, **options: _result(app, options))
    for kind in (canvas.Signature, canvas._chain, canvas._chord):
        mute(kind, "apply_async", unsent)
    mute(canvas.group, "apply_async", _unsent_group)
    for method in ("update_state", "send_event"):
        mute(Task, method, _nothing)
    for backend in (Backend, RPCBackend):
        mute(backend, "store_result", _nothing)
    mute(Backend, "forget", _nothing)
    mute(Producer, "publish", _nothing)


def unsent(sender: Any, *args: Any, **options: Any) -> AsyncResult[Any]:
    """What `apply_async` gives, for a task or a signature."""
    return _result(sender.app, options)


def _result(app: Celery, options: dict[str, Any]) -> AsyncResult[Any]:
    return AsyncResult(options.get("task_id") or str(uuid.uuid4()), app=app)


def _unsent_group(group: Any, *args: Any, **options: Any) -> GroupResult:
    results = [_result(group.app, {}) for _ in group.tasks]
    return GroupResult(str(uuid.uuid4()), results, app=group.app)


def _nothing(*args: Any, **kwargs: Any) -> None:
    pass


def switch_tenant(task: Task) -> None:
    """`tenant-schemas-celery` does that on `task_prerun`, which a dry run does not send."""
    library = sys.modules.get("tenant_schemas_celery.app")
    if library is not None and hasattr(task, "get_tenant_databases"):
        require("tenant_schemas_celery.app", "switch_schema")
        library.switch_schema(task=task, kwargs={})
