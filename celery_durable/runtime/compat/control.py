"""Stepping in on Celery's remote control, at both ends, and on a worker's care of its pool."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from celery import Celery, bootsteps
from celery.app.control import Control
from celery.utils.collections import LimitedSet
from celery.worker import state
from celery.worker.control import Panel

from celery_durable.runtime.compat import require

require("celery.app.control:Control", "broadcast")
require("celery.worker.control:Panel.data", "revoke", "revoked", "terminate", "shutdown")
require("celery.worker.state", "REVOKES_MAX", "REVOKE_EXPIRES")


def before_broadcast(amend: Callable[[Celery, str, Any], Any]) -> None:
    """`amend(app, command, arguments)` gives the arguments to send."""
    broadcast = Control.broadcast

    @functools.wraps(broadcast)
    def send(self: Control, command: str, arguments: Any = None, *args: Any, **options: Any) -> Any:
        return broadcast(self, command, amend(self.app, command, arguments), *args, **options)

    Control.broadcast = send


def before_command(command: str, amend: Callable[[Celery, str, Any], Any]) -> None:
    """The same in a worker: `amend` gives the arguments for Celery's handler."""
    handler = Panel.data[command]

    @functools.wraps(handler)
    def receive(panel: Any, *args: Any, **arguments: Any) -> Any:
        return handler(panel, *args, **amend(panel.app, command, arguments))

    Panel.data[command] = receive


def also_listed_as_revoked() -> LimitedSet:
    """Ids that `inspect revoked` shows beside Celery's own, and that the worker does not act on."""
    ids, handler = LimitedSet(state.REVOKES_MAX, state.REVOKE_EXPIRES), Panel.data["revoked"]

    @functools.wraps(handler)
    def revoked(*args: Any, **arguments: Any) -> list[str]:
        return list(dict.fromkeys([*handler(*args, **arguments), *ids]))

    Panel.data["revoked"] = Panel.data["dump_revoked"] = revoked
    return ids


def is_prefork(pool: Any) -> bool:
    from celery.concurrency import prefork  # Only a worker needs it.

    return isinstance(pool, prefork.TaskPool)


def has_stopped(worker: Any) -> bool:
    """Whether all of a worker's parts have stopped, its pool among them."""
    return bool(worker.blueprint.state == bootsteps.TERMINATE)


def dead_child_check(pool: Any) -> Callable[[], None] | None:
    """What makes a prefork pool notice its dead processes. In other pools it does nothing."""
    return getattr(pool, "maintain_pool", None)
