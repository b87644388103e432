"""A worker does not wait for the store to start, but must dispatch no event without its triggers.

So until its sweeper has saved them, whichever of its processes may dispatch saves them first.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from celery import Celery

from celery_durable.errors import StoreUnavailableError
from celery_durable.runtime.client.triggers import On, save_triggers
from celery_durable.runtime.runtime import Runtime
from celery_durable.runtime.sharing import Flag

_SAVE_SECONDS = 1.5

unsaved: dict[Celery, Flag] = {}


def expect(app: Celery) -> None:
    """In a worker, before its pool starts."""
    if any(isinstance(getattr(task, "trigger", None), On) for task in list(app.tasks.values())):
        unsaved[app] = Flag(True)


def are_unsaved(app: Celery) -> bool:
    return bool(unsaved.get(app))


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
    if app in unsaved:
        unsaved[app].set(False)


def ensure_saved(runtime: Runtime) -> None:
    if are_unsaved(runtime.app) and not runtime.store.in_transaction():
        runtime.store.open()
        try:
            with saving(runtime.app), runtime.store.within(_SAVE_SECONDS):
                save_triggers(runtime.app, runtime.store)
        except StoreUnavailableError:
            if are_unsaved(runtime.app):  # Else the sweeper reports it.
                raise
