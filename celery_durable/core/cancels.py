"""The error of a cancelled execution."""

from __future__ import annotations

from celery_durable.errors import ExecutionCancelledError

#: Nobody can tell whether a step was running when a worker died.
DOUBT = "Its worker died, so a step may have been cut short, and that is not undone."


def cancelled_error(
    execution_id: str, reason: str | None, *, is_in_doubt: bool
) -> ExecutionCancelledError:
    message = f"The execution {execution_id!r} was cancelled{f': {reason}' if reason else '.'}"
    if is_in_doubt:
        message = f"{message.removesuffix('.')}. {DOUBT}"
    return ExecutionCancelledError(message, execution_id=execution_id, reason=reason)
