"""In a spawned child, the app that the user's module makes is not the one that runs the tasks.

That one is a copy, which the worker sent. The two must share their tasks and their store, or an
event sent with `app=` would miss the step's transaction. Any other app stays apart, as in a fork.
"""

from __future__ import annotations

import sys
from types import ModuleType
from typing import NamedTuple

from celery import Celery

from celery_durable.runtime.compat.spawning import may_be_spawned

#: The names of a module and of its variable.
Home = tuple[str, str]


class _Twin(NamedTuple):
    app: Celery
    homes: list[Home]


_twin: _Twin | None = None


def homes_of(app: Celery) -> list[Home]:
    """In the worker: the variables that hold its app, by which a child will know the original."""
    return [
        (name, variable)
        for name, module in sys.modules.copy().items()
        if type(module) is ModuleType and name.partition(".")[0] != "celery"
        for variable, value in vars(module).copy().items()
        if value is app
    ]


def adopt(app: Celery, homes: list[Home]) -> None:
    global _twin  # noqa: PLW0603
    _twin = _Twin(app, homes)


def may_have_twin() -> bool:
    return _twin is not None or may_be_spawned()


def acting_for(app: Celery) -> Celery:
    """The worker's copy, if this is its original. Otherwise the app itself."""
    if _twin is None or app is _twin.app:
        return app
    held = (getattr(sys.modules.get(module), name, None) for module, name in _twin.homes)
    # An app that only a function holds can be known by nothing but its name.
    is_original = any(each is app for each in held) if _twin.homes else app.main == _twin.app.main
    return _twin.app if is_original else app
