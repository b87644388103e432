"""What the library relies on in Celery's apps."""

from concurrent.futures import ThreadPoolExecutor

from celery import Celery, _state

from celery_durable.runtime.compat import apps
from celery_durable.runtime.compat.apps import (
    app_of_thread,
    as_app_of_thread,
    changed_settings,
    current_app,
    diverted,
    on_every_app,
)


def test_a_running_task_does_not_make_its_app_current(app):
    @app.task(shared=False)
    def which():
        return [current_app().main, *(task.app.main for task in apps.running_tasks())]

    with Celery("other"):
        assert which.apply().get() == ["other", "compat"]
    assert apps.running_tasks() == []


def test_a_thread_with_no_app_gets_a_fallback_that_can_be_told_apart(app, monkeypatch):
    monkeypatch.setattr(_state, "default_app", None)
    with ThreadPoolExecutor(1) as pool:
        fallback = pool.submit(current_app).result()
    assert fallback is apps.default_app()
    assert (apps.is_fallback(fallback), apps.is_set_current(fallback)) == (True, False)
    assert not apps.is_fallback(Celery("default", fixups=[], set_as_current=False))
    assert (app in apps.open_apps(), fallback in apps.open_apps()) == (True, False)


def test_a_closed_app_stays_current(app):
    app.close()
    assert (apps.is_set_current(app), apps.is_open(app)) == (True, False)


def test_an_apps_source_is_known_before_it_is_loaded(app):
    app.config_from_object("no_such_module")
    assert apps.config_source(app) == "no_such_module"


def test_a_callback_reaches_finalized_apps_and_later_ones(app):
    app.finalize()
    seen = set()
    on_every_app(lambda found: seen.add(found.main))
    Celery("later", set_as_current=False).finalize()
    assert {"compat", "later"} <= seen


def test_assigned_settings_can_be_read_quickly(app):
    app.conf.durable_lease = 5
    app.conf.update(durable_max_keys=6)
    changed = changed_settings(app)
    assert (changed["durable_lease"], changed["durable_max_keys"]) == (5, 6)


def test_a_diverted_app_has_other_servers_and_settings_until_the_block_ends():
    app = Celery(broker="memory://", backend="cache+memory://", fixups=[], set_as_current=False)
    app.config_from_object({"CELERY_TASK_ALWAYS_EAGER": True}, namespace="CELERY")
    own, other = app.backend, Celery(set_as_current=False, fixups=[], broker="memory://other")
    with diverted(
        app, lambda *_, **__: other.connection(), other.backend, {"task_always_eager": False}
    ):
        with app.producer_or_acquire() as producer:
            assert producer.connection.hostname == app.connection().hostname == "other"
        assert (app.backend, app.conf.task_always_eager) == (other.backend, False)
        assert current_app() is app
    assert (app.backend, app.conf.task_always_eager) == (own, True)
    assert current_app() is not app


def test_a_threads_app_can_be_set_and_unset(app):
    with as_app_of_thread(None):
        with as_app_of_thread(app):
            assert (app_of_thread(), current_app()) == (app, app)
        assert app_of_thread() is None
