"""What a Celery task provides to the passes that it runs."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from celery import Task
from celery.exceptions import Ignore, Reject, Retry

from celery_durable import signals
from celery_durable.core import records
from celery_durable.core.arguments import pack_arguments
from celery_durable.core.durations import Deadline
from celery_durable.core.engine.host import Host
from celery_durable.core.keys import show_key
from celery_durable.runtime import control, framework, shutdown
from celery_durable.runtime.client.triggers import save_triggers
from celery_durable.runtime.compat import apps as internals
from celery_durable.runtime.passes import children
from celery_durable.runtime.runtime import Runtime
from celery_durable.runtime.transport import messages


def host_for(
    runtime: Runtime, task: Task, claim: records.Claim, around: Callable[[Callable[[], Any]], Any]
) -> Host:
    store, request = runtime.store, task.request
    limit = store.policy.max_value_bytes
    if runtime.eager:  # No worker has stored the triggers that `ctx.send_event` may fire.
        save_triggers(task.app, store)

    def restart(args: tuple[Any, ...], kwargs: dict[str, Any]) -> records.Retry:
        internals.check_arguments(task, args, kwargs)
        route = messages.with_arguments(claim.route, args, kwargs)
        return records.Retry(pack_arguments(args, kwargs, limit), route, Deadline(after=0))

    @contextmanager
    def thread() -> Iterator[None]:
        try:
            with internals.running(task, request):
                yield
        finally:
            framework.current.leave_thread()

    def recorded(record: records.Record) -> None:
        if signals.step_recorded.receivers:
            fields = {
                "key": show_key(record.key),
                "status": record.status,
                "attempts": record.attempts,
            }
            signals.step_recorded.send(task, execution_id=claim.id, **fields)

    return Host(
        retry=task.retry,
        restart=restart,
        child=functools.partial(children.prepare, task.app, limit),
        cancel=functools.partial(control.cancel, runtime),
        atomic=functools.partial(framework.current.atomic, store),
        around=around,
        thread=thread,
        recorded=recorded,
        stand_in=runtime.stand_in,
        signals=(Retry, Ignore, Reject),
        draining=shutdown.is_draining,
    )
