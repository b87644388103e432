"""Finding Celery's apps, and cutting one off from its servers."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from celery import Celery, _state
from kombu.pools import ProducerPool

from celery_durable.runtime.compat import require

require("celery._state", "connect_on_app_finalize", "_get_active_apps")
require("celery._state", "_tls", "_set_current_app", "_task_stack", "default_app")


def current_app() -> Celery:
    """Celery's current app: this thread's, else the default one."""
    return _state.get_current_app()


def is_set_current(app: Celery) -> bool:
    """Whether it is this thread's own, and not current only by default."""
    return app is _state._tls.current_app


def default_app() -> Celery:
    """The one for threads that have none. Celery's test fixtures put a trap in its place."""
    current = current_app()  # This makes the fallback, if there is no default yet.
    return _state.default_app if isinstance(_state.default_app, Celery) else current


def running_tasks() -> list[Any]:
    """This thread's, the innermost last."""
    return list(_state._task_stack.stack)


def is_fallback(app: Celery) -> bool:
    """Whether Celery made it by itself, for want of a default app."""
    if app.main != "default" or app.set_as_current or app.fixups:
        return False
    return bool(app.loader_cls != "celery.loaders.app:AppLoader")


def is_open(app: Celery) -> bool:
    """Whether the program made it, and has not closed it."""
    return app in _state._get_active_apps() and not is_fallback(app)


def open_apps() -> list[Celery]:
    """In the same order at each call."""
    while True:
        with suppress(RuntimeError):  # Another thread made an app meanwhile.
            apps = list(_state._get_active_apps())
            break
    return sorted(filter(is_open, apps), key=id)


def config_source(app: Celery) -> object:
    """What `config_from_object` was given."""
    if "_config_source" not in vars(app):
        require("celery:Celery", "_config_source", instance=vars(app))
    return app._config_source


def app_of_thread() -> Celery | None:
    """The app that was made current in this thread, if any."""
    return _state._tls.current_app


@contextmanager
def as_app_of_thread(app: Celery | None) -> Iterator[None]:
    before = app_of_thread()
    _state._set_current_app(app)
    try:
        yield
    finally:
        _state._set_current_app(before)


def on_every_app(register: Callable[[Celery], object]) -> None:
    """Call `register` for each app, now or when it is finalized, as `shared_task` does."""
    _state.connect_on_app_finalize(register)
    for app in list(_state._get_active_apps()):
        if app.finalized:
            require("celery:Celery", "_finalize_mutex", instance=app)
            with app._finalize_mutex:
                register(app)


def after_close(app: Celery, callback: Callable[[], object]) -> None:
    """Celery has no signal for `app.close()`, which leaving `with app:` calls too."""
    close = app.close

    def close_all() -> None:
        close()
        callback()

    app.close = close_all


def changed_settings(app: Celery) -> Mapping[str, Any]:
    """The settings assigned in code, as a plain dict that is quick to read."""
    changes: Mapping[str, Any] = app.conf.changes
    return getattr(getattr(changes, "data", None), "changes", changes)


@contextmanager
def overlaid(
    mapping: Any, values: Mapping[str, Any], without: tuple[str, ...] = ()
) -> Iterator[None]:
    names = (*values, *without)
    before = {name: mapping.pop(name) for name in names if name in mapping}
    mapping.update(values)
    try:
        yield
    finally:
        for name in names:
            mapping.pop(name, None)
        mapping.update(before)


@contextmanager
def diverted(
    app: Celery, connect: Callable[..., Any], backend: Any, settings: Mapping[str, Any]
) -> Iterator[None]:
    """Make an app the current one, with another broker and result backend, and these settings."""
    # Without these checks, a test could reach the app's real servers.
    require("celery:Celery", "_connection", "_pool", "_backend_cache", instance=app)
    require("celery.app.amqp:AMQP", "_producer_pool", "create_task_message", instance=app.amqp)
    pool = connect().Pool()
    servers = {"_connection": connect, "_pool": pool, "_backend_cache": backend}
    sending = {"_producer_pool": ProducerPool(pool), "create_task_message": app.amqp.as_task_v2}
    # Under a namespace, the prefixed name wins wherever it is set.
    spelt = {key: value for name, value in settings.items() for key in app.conf._to_keys(name)}
    with ExitStack() as stack:
        stack.callback(_state._set_current_app, _state._tls.current_app)
        stack.callback(_state.set_default_app, _state.default_app)
        app.set_current()
        app.set_default()
        stack.enter_context(overlaid(changed_settings(app), spelt))
        stack.enter_context(overlaid(vars(app), servers, without=("control",)))
        stack.enter_context(overlaid(vars(app.amqp), sending))
        own = dict.fromkeys(("backend", "_backend", "own_backend"), backend)
        for task in app.tasks.values():
            if task.backend is not backend:
                stack.enter_context(overlaid(vars(task), own))
        yield
