"""What a pass needs from the process around it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

from celery_durable.core.engine.hooks import Hook
from celery_durable.core.engine.surroundings import InTask, Surroundings
from celery_durable.core.per import Per, Value
from celery_durable.core.records import Envelope, Labels, NextRun, Start


@dataclass(frozen=True)
class Host:
    """`core` knows neither Celery nor Django, so the runtime fills this in for each pass."""

    #: Builds the exception that asks for a task-level retry.
    retry: Callable[..., BaseException]
    #: Checks and packs the arguments of `continue_as_new`.
    continuation: Callable[[tuple[Any, ...], dict[str, Any]], NextRun]
    #: From a signature and a default id: a child's start.
    child: Callable[[Any, str], Start]
    #: From a `to=`, which may be a signature: what `make_envelope` takes.
    recipient: Callable[[object], object]
    #: Adds to an event the headers that a send from here would have, such as a tenant or a trace.
    with_context: Callable[[Envelope], Envelope]
    #: From a signature: the annotation of its result.
    child_returns: Callable[[Any], Any]
    #: From the task's stored arguments: the value that a limit's `per` leads to.
    value_at: Callable[[Per, str], Value]
    #: From the same: the labels for those paths, unless the task has them from its start.
    labels_at: Callable[[Sequence[str], str], Labels | None]
    cancel: Callable[[str, str | None], bool]
    #: Opens the web framework's transaction on the store's database.
    atomic: Callable[[], AbstractContextManager[None]]
    #: Calls a function inside the task's `__call__`, where the task's body would run.
    in_task: InTask
    #: Releases what a step's thread has opened.
    leave_thread: Callable[[], None]
    #: Entered around all that a thread of ours does, so that a step can safely fork meanwhile.
    guarded: Callable[[], AbstractContextManager[None]]
    #: Captures what this thread has active, for a step in another thread or for an undo.
    surroundings: Callable[[], Surroundings]
    is_shutting_down: Callable[[], bool]
    #: Whether something that is no `Exception` is the worker's own unwinding, not the user's doing.
    is_death: Callable[[BaseException], bool]
    #: Exceptions that steer the task, such as Celery's `Retry`. None is a step's failure.
    control_flow: tuple[type[BaseException], ...]
    hooks: Sequence[Hook]

    def as_here(self) -> InTask:
        """An `in_task` for a step's undo, which must see what the step sees, such as its tenant."""
        return self.surroundings().for_undo(self.in_task)
