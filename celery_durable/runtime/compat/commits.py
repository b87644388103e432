"""Learning that a SQLAlchemy connection has committed."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import sqlalchemy as sa

from celery_durable.runtime.compat import require

_COMMITS = ("_commit_impl", "_commit_twophase_impl")

require("sqlalchemy:Connection", *_COMMITS)


def after_each_commit(connection: sa.Connection, callback: Callable[[], None]) -> None:
    """SQLAlchemy's `commit` events come before the commit, and there is none after it."""

    def commit_and_call(commit: Callable[..., None], *args: Any) -> None:
        commit(*args)
        callback()

    for name in _COMMITS:
        vars(connection)[name] = functools.partial(commit_and_call, getattr(connection, name))
