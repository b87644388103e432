"""What the library relies on in Celery's apps."""

from celery import Celery

from celery_durable.runtime.compat.apps import (
    app_of_thread,
    as_app_of_thread,
    changed_settings,
    current_app,
    diverted,
    on_every_app,
)


def test_the_running_tasks_app_outranks_the_current_one(app):
    @app.task(shared=False)
    def which():
        return current_app().main

    other = Celery("other")
    assert (current_app(), which.apply().get()) == (other, "compat")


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
