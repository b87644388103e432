"""Learning that a SQLAlchemy connection has committed, or rolls back."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import sqlalchemy as sa

from celery_durable.runtime.compat import require

_COMMITS = ("_commit_impl", "_commit_twophase_impl")
_ROLLBACKS = ("_rollback_impl", "_rollback_twophase_impl")
_SAVEPOINTS = ("_savepoint_impl", "_release_savepoint_impl")
_ROLLBACK_TO = "_rollback_to_savepoint_impl"

require("sqlalchemy:Connection", *_COMMITS, *_ROLLBACKS, *_SAVEPOINTS, _ROLLBACK_TO)


def after_each_commit(connection: sa.Connection, callback: Callable[[], None]) -> None:
    """SQLAlchemy's `commit` events come before the commit, and there is none after it."""

    def commit_and_call(commit: Callable[..., None], *args: Any) -> None:
        commit(*args)
        callback()

    for name in _COMMITS:
        vars(connection)[name] = functools.partial(commit_and_call, getattr(connection, name))


def before_each_rollback(connection: sa.Connection, callback: Callable[[], None]) -> None:
    _before_each(connection, _ROLLBACKS, callback)


def before_each_boundary(
    connection: sa.Connection, keep: Callable[[], None], undo: Callable[[], None]
) -> None:
    """Calls `keep` before a commit and at both ends of a savepoint, but `undo` at any rollback."""
    _before_each(connection, (*_COMMITS, *_SAVEPOINTS), keep)
    _before_each(connection, (*_ROLLBACKS, _ROLLBACK_TO), undo)


def _before_each(
    connection: sa.Connection, names: tuple[str, ...], callback: Callable[[], None]
) -> None:
    """SQLAlchemy 2.0.28 takes no listener on a connection of an `execution_options()` engine."""

    def call_first(method: Callable[..., Any], *args: Any) -> Any:
        callback()
        return method(*args)

    for name in names:
        vars(connection)[name] = functools.partial(call_first, getattr(connection, name))
