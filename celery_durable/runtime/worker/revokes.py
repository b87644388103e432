"""Celery's revoke cancels in SQL, because workers forget revokes and a parked task has no worker.

The caller does it if it can, and otherwise each worker that hears the command.

A bare id may be a plain task's, so its revoke gives the store only half a second, and never fails
with it. A slower cancel goes on in a thread, for which the process waits before it exits. The
result of a durable start, and a revoke inside a transaction on the store's database, wait for the
cancel. Under gevent or eventlet, a terminated pass's cancel is reported when the lease lapses.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

from celery import Celery
from celery.utils.functional import maybe_list

from celery_durable.backends.executions.endings import cancel_execution
from celery_durable.core.logs import logger
from celery_durable.core.names import check_name
from celery_durable.errors import (
    DurableError,
    ExecutionNotFoundError,
    LimitExceededError,
    UsageError,
)
from celery_durable.runtime.async_calls.transactions import refuse_in_block
from celery_durable.runtime.client import control
from celery_durable.runtime.client.lookouts import Lookout
from celery_durable.runtime.compat.control import (
    also_listed_as_revoked,
    before_broadcast,
    before_command,
)
from celery_durable.runtime.runtime import runtime_of
from celery_durable.runtime.transport import messages
from celery_durable.runtime.worker.sweeper import sweeper_of

_COMMANDS = ("revoke", "terminate")
_REASON = "revoked"
#: The argument that lists the ids which the caller has dealt with. A worker that cancelled them
#: again could undo an `executions.retry` made in between.
_HANDLED = f"{messages.HEADER}_handled"
_NOT_AN_EXECUTION = (ExecutionNotFoundError, LimitExceededError, UsageError)


def _cancel_from_caller(app: Celery, find: Callable[[], Iterable[Any]]) -> list[Any]:
    """Give the ids that are executions."""
    handled: list[Any] = []
    try:
        for task_id in find():
            with suppress(*_NOT_AN_EXECUTION):
                control.cancel(runtime_of(app), check_name(task_id, "task_id"), _REASON)
                handled.append(task_id)
    except DurableError as error:
        logger.warning(
            "Durable tasks among those revoked are cancelled only if a worker hears of it: %s",
            error,
        )
    return handled


def _worth_cancelling(app: Celery, ids: list[Any]) -> list[Any]:
    """An id does not tell whether its task is durable, and a plain one must not wait for SQL."""
    runtime = runtime_of(app)
    # The `celery` command loads this library even for an app that has no store.
    if not runtime.has_store:
        return []
    store = runtime.store
    # Another thread would not see what this one has yet to commit.
    if ids == [control.known_execution.get()] or not runtime.has_workers or store.in_transaction():
        return ids
    names = []
    for task_id in ids:
        with suppress(*_NOT_AN_EXECUTION):
            names.append(check_name(task_id, "task_id"))
    return Lookout.of(store).ask(names, lambda found: _cancel_from_caller(app, found.result))


def _cancel_from_worker(app: Celery, task_id: Any) -> None:
    with suppress(*_NOT_AN_EXECUTION):
        cancel_execution(runtime_of(app).store, check_name(task_id, "task_id"), _REASON)


def _on_broadcast(app: Celery, command: str, arguments: Any) -> Any:
    if command in _COMMANDS and arguments:
        refuse_in_block()  # Or a worker would cancel them, whatever becomes of the transaction.
        ids = list(maybe_list(arguments.get("task_id")) or ())
        if handled := _cancel_from_caller(app, lambda: _worth_cancelling(app, ids)):
            return {**arguments, _HANDLED: handled}
    return arguments


def _on_command(listed: Any, app: Celery, command: str, arguments: dict[str, Any]) -> Any:
    handled = set(arguments.pop(_HANDLED, ()))
    listed.update(handled)
    others = [one for one in maybe_list(arguments["task_id"]) or () if one not in handled]
    if sweeper := sweeper_of(app):
        # Before any process is killed, so that the cancel is stored before its claim is released.
        for one in others:
            sweeper.add_chore(str(one), functools.partial(_cancel_from_worker, app, one))
    kills = command == "terminate" or arguments.get("terminate")
    return arguments if kills else {**arguments, "task_id": others}


def install() -> None:
    before_broadcast(_on_broadcast)
    on_command = functools.partial(_on_command, also_listed_as_revoked())
    for command in _COMMANDS:
        before_command(command, on_command)
