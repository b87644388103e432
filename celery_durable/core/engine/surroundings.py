"""What a task's thread has active, such as a tenant, for a step that runs elsewhere or later."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from contextvars import copy_context
from typing import Any, TypeVar

T = TypeVar("T")

InTask = Callable[[Callable[[], Any]], Any]


class Surroundings:
    """None at all. The runtime knows of others."""

    def call(self, fn: Callable[..., T], /, *args: Any) -> T:
        """Call a function in them, and leave this thread as it was."""
        return fn(*args)

    async def await_(self, awaitable: Awaitable[T]) -> T:
        """Await in them, as an asyncio task of its own."""
        return await awaitable

    def set_apart(self) -> None:
        """In the context of a new asyncio task: keep its changes from its parent and siblings."""

    def for_undo(self, in_task: InTask) -> InTask:
        """Like `in_task`, but in these surroundings, and with the context variables of now."""
        kept = copy_context()

        def run(undo: Callable[[], Any]) -> Any:
            outside = copy_context()

            def inside() -> Any:
                # What the task's base class opens anew, such as Flask's context, was closed since.
                for variable, value in copy_context().items():
                    if variable not in outside or outside[variable] is not value:
                        kept.run(variable.set, value)
                return kept.run(self.call, undo)

            return in_task(inside)

        return run
