"""Learning that a SQLAlchemy connection has committed, or rolls back."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import sqlalchemy as sa

from celery_durable.runtime.compat import require

_COMMITS = ("_commit_impl", "_commit_twophase_impl")
_ROLLBACKS = ("_rollback_impl", "_rollback_twophase_impl")

require("sqlalchemy:Connection", *_COMMITS, *_ROLLBACKS)


def after_each_commit(connection: sa.Connection, callback: Callable[[], None]) -> None:
    """SQLAlchemy's `commit` events come before the commit, and there is none after it."""

    def commit_and_call(commit: Callable[..., None], *args: Any) -> None:
        commit(*args)
        callback()

    for name in _COMMITS:
        vars(connection)[name] = functools.partial(commit_and_call, getattr(connection, name))


def before_each_rollback(connection: sa.Connection, callback: Callable[[], None]) -> None:
    """SQLAlchemy 2.0.28 takes no listener on a connection of an `execution_options()` engine."""

    def call_and_roll_back(roll_back: Callable[..., None], *args: Any) -> None:
        callback()
        roll_back(*args)

    for name in _ROLLBACKS:
        vars(connection)[name] = functools.partial(call_and_roll_back, getattr(connection, name))
