"""Storing a start that was published without this library, as by `send_task` or beat."""

from __future__ import annotations

from typing import Any

from celery import Task
from celery.app.task import Context as CeleryRequest
from celery.signals import task_revoked
from kombu.exceptions import EncodeError

from celery_durable.backends.erasure.tombstones import was_erased
from celery_durable.backends.executions.scheduling import store_starts
from celery_durable.backends.merges.starts import store_message
from celery_durable.core import concealing
from celery_durable.core.durations import parse_deadline
from celery_durable.core.logs import logger
from celery_durable.runtime.client import merging, starts
from celery_durable.runtime.passes.announcer import Announcer
from celery_durable.runtime.passes.reports import GuardedBackend, ReportFailed
from celery_durable.runtime.runtime import Runtime
from celery_durable.runtime.transport.messages import REVOKED
from celery_durable.runtime.transport.result_backend import backend_outage


def store(runtime: Runtime, task: Task, args: Any, kwargs: Any, request: dict[str, Any]) -> bool:
    """False if it has no execution of its own to claim, as when it has merged into another."""
    merges = merging.rule_of(task) is not None
    read = merging.from_message if merges else starts.from_message
    start = read(task, args, kwargs, request, runtime.store.values)
    if (request.get("delivery_info") or {}).get("redelivered") and was_erased(runtime.store, start):
        logger.warning("%s[%r] was erased, so its redelivery is dropped.", task.name, start.id)
        return False
    if not merges:
        store_starts(runtime.store, [start], hint=False)
        return True
    is_revoked, expires = request.get(REVOKED), request.get("expires")
    expires_at = expires and parse_deadline(starts.moment(task.app, expires, "expires"), "").at
    taker = store_message(runtime.store, start, 0 if is_revoked else expires_at or None)
    if taker is None:
        _report_revoked(runtime, task, request, "revoked" if is_revoked else "expired")
    elif taker != start.id:
        _report_revoked(runtime, task, request, f"merged into the execution {taker!r}")
    return taker == start.id


def _report_revoked(runtime: Runtime, task: Task, request: dict[str, Any], reason: str) -> None:
    context, expired = CeleryRequest(request), reason == "expired"
    logger.info("Task %s[%r] has no execution of its own: %s.", task.name, context.id, reason)
    is_ignored = task.ignore_result if (asked := request.get("ignore_result")) is None else asked
    stores = not is_ignored or task.store_errors_even_if_ignored
    backend = GuardedBackend(task.backend, runtime.store, succeeded=False)
    try:
        backend.mark_as_revoked(context.id, reason, context, stores)
    except (ReportFailed, EncodeError) as failure:  # The log has it.
        backend_outage.began(concealing.shown(failure.args[0]))
    Announcer(runtime.store, runtime.broker, task, request).revoked(expired=expired)
    task_revoked.send(sender=task, request=context, terminated=False, signum=None, expired=expired)
