"""The private parts of Celery's `Task`."""

from __future__ import annotations

import functools
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from celery import Task, _state

from celery_durable.runtime.compat import require
from celery_durable.runtime.compat.apps import overlaid

require("celery._state", "push_current_task", "pop_current_task")
require("celery:Task", "_get_exec_options", "request_stack", "push_request")


@contextmanager
def running(task: Any, request: Any) -> Iterator[None]:
    """Make a task, with its request, the current one in this thread."""
    _state.push_current_task(task)
    task.request_stack.push(request)
    try:
        yield
    finally:
        task.request_stack.pop()
        _state.pop_current_task()


def task_options(task: Any) -> dict[str, Any]:
    """The publishing options that a task was declared with."""
    return dict(task._get_exec_options())


def check_arguments(task: Any, args: Any, kwargs: Mapping[str, Any]) -> None:
    if task.typing:
        task.__header__(*args, **kwargs)


def never_call_inline(task_class: Any) -> None:
    """Celery calls an errback like a function, unless its argument checker is a `partial`."""
    if check := getattr(task_class, "__header__", None):
        task_class.__header__ = staticmethod(functools.partial(check))


class PatchedTask(Task):  # type: ignore[misc]
    def push_request(self, *args: Any, **kwargs: Any) -> None:
        """`Task.__call__` pushes a request, which in Celery 5.4 would be blank.

        It would also put there the very arguments that the task may change, for a retry to store.
        """
        is_from_call = self.request.args is not None and kwargs.keys() == {"args", "kwargs"}
        super().push_request(*args, **{**vars(self.request), **({} if is_from_call else kwargs)})

    def retry(self, *args: Any, **kwargs: Any) -> Any:
        """Count the attempt and work out the delay, but publish nothing, as for an eager task."""
        with overlaid(vars(self.request), {"is_eager": True}):
            return super().retry(*args, **kwargs)
