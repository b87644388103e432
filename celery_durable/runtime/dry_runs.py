"""Calling a task's function as a pass does, but with no claim, tracer, hook or signal."""

from __future__ import annotations

import dataclasses
import threading
from collections.abc import Callable
from typing import Any, NoReturn

from celery import Task
from celery.app.task import Context as CeleryRequest
from celery.utils.nodenames import gethostname

from celery_durable.backends.events.receipts import receipt_of
from celery_durable.core.engine.host import Host
from celery_durable.core.engine.replay import Pass
from celery_durable.core.interrupts import Unwind
from celery_durable.core.records import PLAIN, Claim, Receipt, Start
from celery_durable.errors import UsageError
from celery_durable.runtime.client import starts
from celery_durable.runtime.client.calls import Intercepted
from celery_durable.runtime.client.sender import SendEvent
from celery_durable.runtime.compat import muting
from celery_durable.runtime.compat.apps import as_app_of_thread
from celery_durable.runtime.compat.tasks import check_arguments, running
from celery_durable.runtime.passes import arguments
from celery_durable.runtime.passes.celery_pass import CeleryPass
from celery_durable.runtime.passes.host import host_for
from celery_durable.runtime.runtime import Runtime
from celery_durable.runtime.tasks.base import DurableWrapper
from celery_durable.runtime.tasks.dispatcher import Dispatcher
from celery_durable.runtime.transport import messages

_muting = threading.Lock()


def mute_senders() -> None:
    """Not on import, so that a process which never verifies has none of these patches."""
    with _muting:
        muting.mute_celery()
        for owner, method in (
            (Intercepted, "apply_async"),
            (Intercepted, "apply"),
            (Dispatcher, "apply_async"),
        ):
            muting.mute(owner, method, muting.unsent)
        muting.mute(SendEvent, "__call__", _unsent_receipt)


def _unsent_receipt(*args: Any, event_id: object = "", **options: Any) -> Receipt:
    return receipt_of(str(event_id), "queued", 0, None)


class DryRun(CeleryPass):
    """To be made and called inside `dry_run()`, in one thread."""

    def __init__(
        self, runtime: Runtime, task: Task, claim: Claim, *, calls_the_function: bool
    ) -> None:
        hint = {"id": claim.id, "task": task.name, "hostname": gethostname(), messages.HEADER: {}}
        super().__init__(runtime, task, claim, hint)
        self.calls_the_function = calls_the_function

    def host(self, child: Callable[[Any, str], Start]) -> Host:
        return dataclasses.replace(
            host_for(self.runtime, self.task, self.claim, _no_undo),
            child=child,
            is_shutting_down=lambda: True,  # So that no branch which is away keeps it waiting.
            hooks=(),
        )

    def call(self, current: Pass) -> None:
        """Raises what ends the pass, as the runner's `body` does."""
        task = self.task
        args, kwargs = self.values.arguments_to_show(self.claim.arguments, task.parameter_types)
        fields = {**self.request, "headers": messages.own_headers(self.request) or {}}
        request = CeleryRequest(
            {**fields, messages.PASS: self}, args=args, kwargs=kwargs, called_directly=False
        )

        def call_task() -> Any:
            self._check_limits(current)
            args, kwargs = arguments.load(current, task)
            if task.name == PLAIN:
                name, own_args, own_kwargs = args
                check_arguments(task.app.tasks[name], own_args, own_kwargs)
            # Past the wrapper, and so past what Sentry has put around that.
            return super(DurableWrapper, task).__call__(*args, **kwargs)  # type: ignore[misc]

        try:
            with as_app_of_thread(task.app), running(task, request):
                muting.switch_tenant(task)
                self._body(call_task, current)
        finally:
            self.close()

    def _check_limits(self, current: Pass) -> None:
        if self.task.own_limits and not self.claim.ending:
            try:
                starts.task_demands(self.task, self.claim.arguments, self.values)
            except UsageError as error:
                current.mismatch(str(error))


def _no_undo(action: object) -> NoReturn:
    raise Unwind
