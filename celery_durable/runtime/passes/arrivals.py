"""A message for a durable task becomes a pass only if it wins the claim."""

from __future__ import annotations

import secrets
from typing import Any

from celery import Task
from celery.app.task import Context as CeleryRequest

from celery_durable.core.interrupts import ClaimLost
from celery_durable.core.logs import logger, subject
from celery_durable.errors import (
    ConfigurationError,
    DurableError,
    IdempotencyConflictError,
    StoreUnavailableError,
)
from celery_durable.runtime.client import starts as starting
from celery_durable.runtime.compat import apps as internals
from celery_durable.runtime.passes.celery_pass import CeleryPass
from celery_durable.runtime.passes.reports import best_effort
from celery_durable.runtime.receiving import is_for_this_store, requeue
from celery_durable.runtime.runtime import Runtime, runtime_of
from celery_durable.runtime.transport import messages

#: Set on a request by the worker's main process.
TOKEN = f"{messages.HEADER}_token"


def new_token() -> int:
    return secrets.randbits(62) + 1


def trace(
    task: Task,
    tracer: internals.Tracer,
    task_id: str,
    args: Any,
    kwargs: Any,
    request: dict[str, Any],
) -> Any:
    """Celery sees a message only if it wins the claim: a stray hint fires no signal or hook."""
    runtime = runtime_of(task.app)
    hinted = messages.HEADER in request
    try:
        store = runtime.store
        if not hinted:
            start = starting.from_message(task, args, kwargs, request, store.policy.max_value_bytes)
            store.start(start)
        elif not is_for_this_store(store, request):
            return internals.untraced()
        claim = store.claim(task_id, request.get(TOKEN) or new_token())
    except DurableError as error:
        return _refuse(runtime, task, request, error)
    store.outage.ended()
    if claim is None:
        runtime.look_soon()  # It may be early, for a timer that the sweeper has not seen yet.
        return internals.untraced()
    current = CeleryPass(runtime, task, claim, request)
    about = subject.set(task_id)
    try:
        with runtime.heartbeat.holding(store, claim):
            return current.trace(tracer)
    except (ClaimLost, StoreUnavailableError) as lost:
        logger.warning(
            "%s[%r] stops here, and another pass takes over: %s", task.name, task_id, lost
        )
        current.announcer.retract()
        return internals.untraced()
    finally:
        subject.reset(about)


def _refuse(runtime: Runtime, task: Task, request: dict[str, Any], error: DurableError) -> Any:
    hinted = messages.HEADER in request
    if isinstance(error, StoreUnavailableError):
        runtime.store.outage.began(error)
    else:
        logger.error("%s[%r] cannot run: %s", task.name, request["id"], error)
    if isinstance(error, (StoreUnavailableError, ConfigurationError)):
        if request.get("is_eager"):
            raise error
        return internals.untraced(None if hinted else requeue())
    if not isinstance(error, IdempotencyConflictError):  # That id's result is not ours to set.
        context = CeleryRequest(request)
        best_effort(lambda: task.backend.mark_as_failure(context.id, error, request=context))
    return internals.untraced()
