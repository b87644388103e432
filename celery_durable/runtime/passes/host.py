"""What a Celery task provides to the passes that it runs."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

from celery import Task
from celery.exceptions import Ignore, Reject, Retry

from celery_durable.core import records
from celery_durable.core.durations import Deadline
from celery_durable.core.engine.host import Host
from celery_durable.core.engine.surroundings import InTask
from celery_durable.core.labels import Labelling
from celery_durable.core.per import Per, Value
from celery_durable.runtime import forks, framework, shutdown, surroundings
from celery_durable.runtime.client import control, merging, starts
from celery_durable.runtime.client.labelling import names_among
from celery_durable.runtime.client.sender import with_context
from celery_durable.runtime.compat import deaths
from celery_durable.runtime.compat.tasks import check_arguments
from celery_durable.runtime.passes import children
from celery_durable.runtime.runtime import Runtime
from celery_durable.runtime.tracing.headers import with_trace
from celery_durable.runtime.transport import messages


def host_for(runtime: Runtime, task: Task, claim: records.Claim, in_task: InTask) -> Host:
    store = runtime.store
    values = store.values

    def continuation(args: tuple[Any, ...], kwargs: dict[str, Any]) -> records.NextRun:
        check_arguments(task, args, kwargs)
        route = messages.with_arguments(claim.route, args, kwargs)
        arguments = values.dump_arguments(args, kwargs)
        starts.task_demands(task, arguments, values)  # Refuses a missing value.
        labels = starts.task_labels(task, arguments, values)
        return records.NextRun(arguments, route, Deadline(after=0), labels=labels)

    found: dict[tuple[Per, str], Value] = {}  # `functools.cache` would cost more to set up.

    def value_at(per: Per, arguments: str) -> Value:
        if (per, arguments) not in found:
            found[per, arguments] = starts.value_at(task, values, per, arguments)
        return found[per, arguments]

    seen_paths: set[str] = set()

    def labels_at(paths: Sequence[str], arguments: str) -> records.Labels | None:
        new = [
            path for path in paths if path not in seen_paths and path not in task.labelling.paths
        ]
        seen_paths.update(new)
        return Labelling(task.name, names_among(new)).of(values, task.call_signature, arguments)

    return Host(
        retry=task.retry,
        continuation=continuation,
        child=functools.partial(children.prepare, task.app, values, claim),
        recipient=functools.partial(merging.recipient, task.app, values),
        with_context=lambda envelope: with_context(runtime, with_trace(envelope)),
        child_returns=functools.partial(children.returns, task.app),
        value_at=value_at,
        cancel=functools.partial(control.cancel_child, runtime, claim.id),
        labels_at=labels_at,
        atomic=functools.partial(framework.current.atomic, store),
        in_task=in_task,
        leave_thread=framework.current.leave_thread,
        guarded=functools.partial(forks.guarded, store.connections),
        surroundings=functools.partial(surroundings.capture, task),
        is_shutting_down=shutdown.is_draining,
        is_death=functools.partial(
            deaths.is_death, in_worker=messages.MONITORED in vars(task.request)
        ),
        control_flow=(Retry, Ignore, Reject),
        hooks=runtime.hooks,
    )
