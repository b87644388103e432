"""A worker does not wait for the store to start, but must dispatch no event without its triggers.

So until its sweeper has saved them, whichever of its processes may dispatch saves them first.
"""

from __future__ import annotations

import mmap
from collections.abc import Iterator
from contextlib import contextmanager

from celery import Celery

from celery_durable.errors import StoreUnavailableError
from celery_durable.runtime.client.triggers import On, save_triggers
from celery_durable.runtime.runtime import Runtime

_SAVE_SECONDS = 1.5

# Anonymous memory is shared with every child that is forked later.
_unsaved: dict[Celery, mmap.mmap] = {}


def expect(app: Celery) -> None:
    """In a worker, before its pool starts."""
    if any(isinstance(getattr(task, "trigger", None), On) for task in list(app.tasks.values())):
        _unsaved[app] = mmap.mmap(-1, 1)
        _unsaved[app][0] = 1


def are_unsaved(app: Celery) -> bool:
    return app in _unsaved and bool(_unsaved[app][0])


@contextmanager
def saving(app: Celery) -> Iterator[None]:
    """Only an outage keeps events waiting. A lock or a refusal could do so for good."""
    try:
        yield
    except StoreUnavailableError as error:
        if error.fault != "outage":
            _give_way(app)
        raise
    _give_way(app)


def _give_way(app: Celery) -> None:
    if app in _unsaved:
        _unsaved[app][0] = 0


def ensure_saved(runtime: Runtime) -> None:
    if are_unsaved(runtime.app) and not runtime.store.in_transaction():
        runtime.store.open()
        try:
            with saving(runtime.app), runtime.store.within(_SAVE_SECONDS):
                save_triggers(runtime.app, runtime.store)
        except StoreUnavailableError:
            if are_unsaved(runtime.app):  # Else the sweeper reports it.
                raise
