"""What is added to every worker that has imported this library."""

from __future__ import annotations

from typing import Any

from celery import Celery, bootsteps, signals

from celery_durable.backends.dialects import green
from celery_durable.core.events import RESERVED_PREFIX
from celery_durable.core.logs import logger
from celery_durable.runtime import forks, roster, shutdown
from celery_durable.runtime.alarm import Alarm
from celery_durable.runtime.client import first_triggers
from celery_durable.runtime.client.starts import is_durable
from celery_durable.runtime.compat.control import (
    before_command,
    dead_child_check,
    has_stopped,
    is_prefork,
)
from celery_durable.runtime.compat.unacked import copy_no_hints
from celery_durable.runtime.runtime import runtime_of
from celery_durable.runtime.transport.messages import HEADER, is_only_copy
from celery_durable.runtime.worker import health, inheritance, misplaced
from celery_durable.runtime.worker.standby import Standby
from celery_durable.runtime.worker.sweeper import Sweeper, sweeper_of

_CHILD_CHECK_SECONDS = 0.25


class SweeperStep(bootsteps.StartStopStep):  # type: ignore[misc]
    requires = ("celery.worker.components:Pool",)
    _standby: Standby | None = None

    def include_if(self, worker: Any) -> bool:
        """The `celery` command loads this library for every app, also one that never uses it."""
        names = (task.name for task in worker.app.tasks.values() if is_durable(task))
        has_tasks = any(not name.startswith(RESERVED_PREFIX) for name in names)
        return has_tasks or runtime_of(worker.app).has_store

    def create(self, worker: Any) -> Sweeper:
        runtime = runtime_of(worker.app)
        # Read now: a bad setting stops the worker, and the driver is imported before the fork.
        driver = runtime.store.connections.engine.dialect.driver
        if warning := green.warning(green.this_pool(), driver):
            logger.warning("%s", warning)
        runtime.alarm = runtime.alarm or Alarm()
        first_triggers.expect(worker.app)
        if is_prefork(worker.pool):
            if roster.create():
                self._standby = Standby(runtime, lambda: has_stopped(worker))
            inheritance.pass_on(worker.app, worker.pool)
        return Sweeper(runtime, worker.app.amqp.queues.consume_from)

    def start(self, worker: Any) -> None:
        if self._standby is not None:
            forks.keep_prompt(runtime_of(worker.app).store.connections)
            self._standby.start()
        super().start(worker)

    def info(self, worker: Any) -> dict[str, Any]:
        """Celery adds this to its answer to `inspect stats`."""
        runtime = runtime_of(worker.app)
        keeper = self._standby or runtime.heartbeat
        return {health.FIELD: health.report(runtime.store, self.obj, keeper.renewer)}

    def terminate(self, worker: Any) -> None:
        self.stop(worker)


class ChildWatchStep(bootsteps.StartStopStep):  # type: ignore[misc]
    """Looks for dead pool processes more often than Celery does.

    Celery looks once when a child's pipe closes, which may be too soon to see its exit, and
    otherwise every five seconds.
    """

    requires = ("celery.worker.components:Pool",)
    _timer: Any = None

    def register_with_event_loop(self, worker: Any, hub: Any) -> None:
        """Called again after each reconnection to the broker."""
        if self._timer is not None:
            self._timer.cancel()
        if check := dead_child_check(worker.pool):
            self._timer = hub.call_repeatedly(_CHILD_CHECK_SECONDS, check)


class HintAcksStep(bootsteps.StartStopStep):  # type: ignore[misc]
    """The consumer starts it again after each reconnection to the broker."""

    requires = ("celery.worker.consumer.tasks:Tasks",)

    def start(self, consumer: Any) -> None:
        app = consumer.app

        def is_hint(message: Any) -> bool:
            headers = message.headers
            # An error here would stop the worker, and lose a message that has no copy yet.
            is_ours = isinstance(headers.get(HEADER), dict) and not is_only_copy(headers)
            return is_ours and is_durable(app.tasks.get(headers.get("task")))

        if sweeper_of(app):
            copy_no_hints(consumer.task_consumer.channel, is_hint)


class PlainLimitsStep(bootsteps.Step):  # type: ignore[misc]
    """A step, since Celery only logs what a signal's handler raises."""

    def create(self, worker: Any) -> None:
        misplaced.refuse(worker.app)
        misplaced.warn_of_rivals()


def _on_worker_init(sender: Any, **_: Any) -> None:
    shutdown.prepare()
    sender.app.steps["worker"].update((SweeperStep, ChildWatchStep, PlainLimitsStep))
    sender.app.steps["consumer"].add(HintAcksStep)


def _on_shutdown_command(app: Celery, command: str, arguments: Any) -> Any:
    """The remote command is a warm shutdown too, but sends no `worker_shutting_down`."""
    shutdown.begin()
    return arguments


def install() -> None:
    signals.worker_init.connect(_on_worker_init)
    signals.worker_shutting_down.connect(shutdown.begin)
    before_command("shutdown", _on_shutdown_command)
