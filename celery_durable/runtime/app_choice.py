"""Which app a call means when it names none.

Celery's current app is not enough. It belongs to one thread, any later `Celery(...)` takes its
place, and a thread that has none gets a blank fallback app.

The order is in the reference. Beyond that, an app made with `set_as_current=False` comes last, and
a closed app gives way to an open one. Passing over the current app logs a warning. One that was set
up on purpose is never passed over: it is eager, has a `@durable_task(app=app)`, or is also the
default, as a worker's app is. If it would get the default SQLite file while another app has a
store, the call raises. A signature that names, by text, a task of one app alone follows Celery's
own rule.
"""

from __future__ import annotations

import gc
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from weakref import WeakSet

from celery import Celery

from celery_durable.core.logs import logger
from celery_durable.errors import ConfigurationError
from celery_durable.runtime import framework, settings
from celery_durable.runtime.compat import apps as celery_apps

#: Attributes of an app: it has a `@durable_task(app=app)`; a harness has given it a store.
HAS_TASKS, IN_HARNESS = "_durable_has_tasks", "_durable_in_harness"
#: With the store and the broker's URL, these say where an app's work goes.
_ROUTING = (
    *("broker_transport_options", "task_default_queue", "task_routes", "task_always_eager"),
    "result_backend",
)

_named: ContextVar[Celery | None] = ContextVar("celery_durable.named_app", default=None)
_not_garbage: WeakSet[Celery] = WeakSet()
_warned_of: WeakSet[Celery] = WeakSet()


def chosen_app() -> Celery:
    """Raises `ConfigurationError` if more than one could be meant."""
    return _only(_leads())


def likely_app() -> Celery:
    """The chosen app, or else Celery's current one, for a use that stores and sends nothing."""
    try:
        found = _candidates(_leads())
    except ConfigurationError:
        found = []
    return found[0] if len(found) == 1 else celery_apps.current_app()


def app_behind(app: Celery) -> Celery:
    """The app that is meant by a call to `app`'s copy of a shared task.

    Celery looks a signature's name up in its current app, so that copy may be nobody's choice.
    """
    if app is _named.get():
        return app
    if celery_apps.is_fallback(app):
        return chosen_app()
    return _only([app, *_leads()]) if app is celery_apps.current_app() else app


@contextmanager
def named(app: Celery) -> Iterator[None]:
    """In this block, `app`'s copies of shared tasks are taken at their word."""
    token = _named.set(app)
    try:
        yield
    finally:
        _named.reset(token)


def _leads() -> list[Celery]:
    """The apps that Celery points to, the nearest first."""
    running = [task.app for task in celery_apps.running_tasks()[-1:]]
    return [*running, celery_apps.current_app(), celery_apps.default_app()]


def _only(leads: Sequence[Celery]) -> Celery:
    first, (app, *others) = leads[0], _candidates(leads)
    if others:
        # An app is part of a cycle, so one that was dropped lingers until a collection.
        del app, others
        gc.collect()
        app, *others = _candidates(leads)
    if others:
        raise ConfigurationError(
            f"This call names no Celery app, and could mean {_names([app, *others])}, which do "
            "not share a store and a broker. Pass app= to it or to @durable_task. Or give the app "
            "that you mean a durable_database_url, and call its set_current() for this thread or "
            "its set_default() for the others.",
            setting="durable_database_url",
        )
    if app is not first and first not in _warned_of and not celery_apps.is_fallback(first):
        _warned_of.add(first)
        logger.warning(
            "The current Celery app, %s, is closed or has no store of its own, so durable tasks "
            "and events use the app %s. Make other apps with set_as_current=False.",
            _names([first]),
            _names([app]),
        )
    return app


def _candidates(leads: Sequence[Celery]) -> list[Celery]:
    """One app, unless the choice is ambiguous."""
    first = leads[0]
    if _runs_an_execution(first) or (celery_apps.is_open(first) and _has_own_store(first)):
        return [first]
    if in_harness := [app for app in leads if IN_HARNESS in vars(app)]:
        return in_harness[:1]
    found = _search(leads)
    if any(app not in leads and app not in _not_garbage for app in found):
        if len(celery_apps.open_apps()) > 1:
            del found
            gc.collect()
            found = _search(leads)
        _not_garbage.update(found)
    return found


def _search(leads: Sequence[Celery]) -> list[Celery]:
    apps = celery_apps.open_apps()
    if not apps:
        return [leads[0]]
    owners = [app for app in apps if _has_own_store(app)]
    owners = owners or [app for app in leads if app not in apps and _has_own_store(app)][:1]
    # One made with set_as_current=False is often only a client of another service.
    in_use = [app for app in apps if app.set_as_current or app in leads or HAS_TASKS in vars(app)]
    fittest = owners or [app for app in in_use or apps if _can_send(app)] or in_use or apps
    rivals = [app for app in in_use if HAS_TASKS in vars(app) or _has_other_store(app, owners)]
    for app in leads:
        if app in fittest:
            return [app]
        if app in rivals or (app in apps and _was_singled_out(app)):
            would_make_default = settings.read_location(app) is None
            return [app, *owners] if would_make_default else [app]
    return _distinct([*rivals, *fittest])


def _runs_an_execution(app: Celery) -> bool:
    """What a durable task starts and sends stays in its store."""
    tasks = celery_apps.running_tasks()
    return any(task.app is app and hasattr(task, "call_signature") for task in tasks)


def _has_own_store(app: Celery) -> bool:
    """The environment's URL is not an app's own, because every app has it."""
    if IN_HARNESS in vars(app) or framework.current.is_settings(celery_apps.config_source(app)):
        return True
    try:
        return settings.read_url(app) is not None
    except Exception as error:  # Loading them runs the user's code.
        raise ConfigurationError(
            f"The Celery app {_names([app])} may have a store, but its settings cannot be loaded: "
            f"{error!r}. Correct them, or pass app=."
        ) from error


def _has_other_store(app: Celery, owners: Sequence[Celery]) -> bool:
    """Whether it is a working app to which the environment gives a store that no owner has."""
    if not (owners and os.environ.get(settings.URL_VARIABLE) and _can_send(app)):
        return False
    return settings.read_location(app) not in map(settings.read_location, owners)


def _can_send(app: Celery) -> bool:
    return bool(app.conf.broker_write_url or app.conf.task_always_eager)


def _was_singled_out(app: Celery) -> bool:
    """As a worker's app or a test's is. Its work must not end up with a production app."""
    if app.conf.task_always_eager:
        return True
    is_current = celery_apps.is_set_current(app)
    if app is celery_apps.default_app():
        # That alone is not enough: under Django, Celery makes the first app the default.
        return is_current or any(task.app is app for task in celery_apps.running_tasks())
    return is_current and not app.set_as_current


def _distinct(apps: Sequence[Celery]) -> list[Celery]:
    """Leave out an app that sends work to the same places as an earlier one, as twins do."""
    found, seen = [], []
    for app in dict.fromkeys(apps):
        store = settings.read_location(app)
        private = app if store and store.url == "memory://" else None
        places = [store, private, app.conf.broker_write_url]
        places += [getattr(app.conf, name) for name in _ROUTING]
        if places not in seen:
            seen.append(places)
            found.append(app)
    return found


def _names(apps: Sequence[Celery]) -> str:
    return " or ".join(sorted(repr(app.main) if app.main else repr(app) for app in apps))
