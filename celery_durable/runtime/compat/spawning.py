"""Spawned pool processes, as on macOS. Each is a new interpreter, sent a copy of the app."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any

from billiard import current_process, reduction
from celery import Celery


class _Arguments(tuple[Any, ...]):
    """Those of a child's initializer. Only for a child that is spawned are they sent anywhere."""

    receive: Callable[..., None]
    state: object

    def __reduce__(self) -> tuple[Any, ...]:
        return _arrive, (tuple(self), self.receive, self.state)


def _arrive(arguments: tuple[Any, ...], receive: Callable[..., None], state: object) -> Any:
    receive(arguments[0], state)
    return arguments


def send_to_spawned(pool: Any, receive: Callable[[Celery, Any], None], state: object) -> None:
    """Have each spawned child call `receive(app, state)`, before it imports the tasks' modules."""
    arguments = pool.options["initargs"] = _Arguments(pool.options["initargs"])
    arguments.receive, arguments.state = receive, state


def portable(descriptor: int) -> Any:
    """While a child is being spawned. There, its `detach()` gives a descriptor of the same file."""
    return reduction.DupFd(descriptor)


def may_be_spawned() -> bool:
    """Also true early on, while the child imports the main module and the app's class."""
    is_early = getattr(current_process(), "_inheriting", False)
    return is_early or bool(os.environ.get("FORKED_BY_MULTIPROCESSING"))


def declare_task(app: Celery, fn: Callable[..., Any], **options: Any) -> Any:
    """For this app alone. In a spawned child, Celery would give a lazy task to every app."""
    return app.task(fn, shared=False, lazy=not app.finalized, **options)
