"""Adding the dispatcher task and the sweeper to every worker that has imported this library."""

from __future__ import annotations

from typing import Any

from celery import bootsteps, signals

from celery_durable.runtime import dispatcher, internals, shutdown
from celery_durable.runtime.runtime import runtime_of
from celery_durable.runtime.sweeper import Sweeper


class SweeperStep(bootsteps.StartStopStep):  # type: ignore[misc]
    requires = ("celery.worker.components:Pool",)

    def create(self, worker: Any) -> Sweeper:
        runtime = runtime_of(worker.app)
        # Read now: a bad setting stops the worker, and the driver is imported before the fork.
        runtime.store  # noqa: B018
        return Sweeper(runtime)

    def terminate(self, worker: Any) -> None:
        self.stop(worker)


def _on_worker_init(sender: Any, **_: Any) -> None:
    shutdown.prepare()
    sender.app.steps["worker"].add(SweeperStep)


def _on_shutting_down(**_: Any) -> None:
    shutdown.begin()


def install() -> None:
    internals.on_every_app(dispatcher.register)
    signals.worker_init.connect(_on_worker_init)
    signals.worker_shutting_down.connect(_on_shutting_down)
