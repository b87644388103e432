"""A message for a durable task becomes a pass only if it wins the claim."""

from __future__ import annotations

import secrets
from typing import Any

from celery import Task
from celery.app.task import Context as CeleryRequest
from celery.exceptions import SoftTimeLimitExceeded
from kombu.exceptions import EncodeError

from celery_durable.backends.executions.claims import claim_execution
from celery_durable.backends.executions.histories import read_ahead
from celery_durable.core import concealing
from celery_durable.core.interrupts import ClaimLost
from celery_durable.core.logs import logger, subject
from celery_durable.errors import DurableError, IdempotencyConflictError, StoreUnavailableError
from celery_durable.runtime.client import first_triggers
from celery_durable.runtime.compat.requests import Requeue
from celery_durable.runtime.compat.tracers import Tracer, untraced
from celery_durable.runtime.passes import bare_messages, outages
from celery_durable.runtime.passes.celery_pass import CeleryPass
from celery_durable.runtime.passes.reports import GuardedBackend, ReportFailed
from celery_durable.runtime.runtime import Runtime, runtime_of
from celery_durable.runtime.tracing.turns import in_turn
from celery_durable.runtime.transport import messages
from celery_durable.runtime.transport.messages import TOKEN_FIELD, is_for_this_store
from celery_durable.runtime.transport.result_backend import backend_outage


def new_token() -> int:
    return secrets.randbits(62) + 1


def trace(
    task: Task,
    tracer: Tracer,
    task_id: str,
    args: Any,
    kwargs: Any,
    request: dict[str, Any],
) -> Any:
    """Celery sees a message only if it wins the claim: a stray hint fires no signal or hook."""
    runtime = runtime_of(task.app)
    is_stored = messages.HEADER in request
    try:
        store = runtime.store
        outages.check_store(runtime)
        if not is_stored:
            if not bare_messages.store(runtime, task, args, kwargs, request):
                return untraced()
            is_stored = True
        elif not is_for_this_store(store, request):
            return untraced()
        first_triggers.ensure_saved(runtime)
        token = request.get(TOKEN_FIELD) or new_token()
        hinted = (request.get("task") or task.name, request.get(messages.PLAIN_TASK))
        ahead = read_ahead if messages.is_for_a_later_pass(request) else None
        claim = claim_execution(store, task_id, token, *hinted, read_ahead=ahead)
    except (DurableError, SoftTimeLimitExceeded) as error:
        return _refuse(runtime, task, request, error, is_stored=is_stored)
    store.outage.ended()
    if claim is None:
        runtime.look_soon()  # It may be early, for a timer that the sweeper has not seen yet.
        return untraced()
    celery_pass = CeleryPass(runtime, task, claim, request)
    about = subject.set(task_id)
    try:
        with (
            concealing.for_pass(has_keys=bool(store.policy.encryption_keys)),
            runtime.heartbeat.holding(store, claim),
            store.vault.finishing(),
            in_turn(task_id),
        ):
            return celery_pass.trace(tracer)
    except (ClaimLost, StoreUnavailableError) as lost:
        logger.warning(
            "%s[%r] stops here, and another pass takes over: %s", task.name, task_id, str(lost)
        )
        celery_pass.announcer.retract()
        return untraced()
    finally:
        subject.reset(about)
        celery_pass.close()


def _refuse(
    runtime: Runtime, task: Task, request: dict[str, Any], error: Exception, *, is_stored: bool
) -> Any:
    if outages.can_wait(error, is_stored=is_stored):
        outages.note_failure(runtime, task.name, error)
        if request.get("is_eager"):
            raise error
        return untraced(None if messages.HEADER in request else Requeue())
    logger.error("%s[%r] cannot run: %s", task.name, request["id"], error)
    if not isinstance(error, IdempotencyConflictError):  # That id's result is not ours to set.
        context = CeleryRequest(request)
        backend = GuardedBackend(task.backend, runtime.store, succeeded=False)
        try:
            backend.mark_as_failure(context.id, error, request=context)
        except (ReportFailed, EncodeError) as failure:  # The log has it.
            backend_outage.began(concealing.shown(failure.args[0]))
    return untraced()
