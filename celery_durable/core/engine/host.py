"""What a pass needs from the process around it."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

from celery_durable.core.records import Record, Retry, Start


@dataclass(frozen=True)
class Host:
    #: Builds the exception that asks for a task-level retry.
    retry: Callable[..., BaseException]
    #: Checks and packs the arguments of `continue_as_new`.
    restart: Callable[[tuple[Any, ...], dict[str, Any]], Retry]
    #: From a signature and a default id: a child's start, and the annotation of its result.
    child: Callable[[Any, str], tuple[Start, Any]]
    cancel: Callable[[str, str | None], bool]
    #: Opens the web framework's transaction on the store's database.
    atomic: Callable[[], AbstractContextManager[None]]
    #: Calls a function in the surroundings that the task's body has.
    around: Callable[[Callable[[], Any]], Any]
    #: Makes a new thread part of the task, and tidies up after it.
    thread: Callable[[], AbstractContextManager[None]]
    #: Told of each attempt of a step, once it is recorded.
    recorded: Callable[[Record], object]
    #: Lets a test put another function in the place of a step's: `stand_in(key, fn)`.
    stand_in: Callable[[str, Callable[..., Any]], Callable[..., Any]]
    #: Exceptions that steer the task, and so are never a step's failure.
    signals: tuple[type[BaseException], ...]
    #: True once the worker wants to shut down.
    draining: Callable[[], bool]
