"""Pins the private parts of Celery that the library leans on, so an upgrade names what moved."""

import re
from pathlib import Path

import pytest
from celery import Celery, states
from celery.exceptions import Ignore

import celery_durable
from celery_durable.runtime.compat import apps as internals


@pytest.fixture
def app():
    with Celery("internals", broker="memory://", backend="cache+memory://", fixups=[]) as app:
        yield app


def test_the_running_tasks_app_outranks_the_current_one(app):
    @app.task(shared=False)
    def which():
        return internals.current_app().main

    other = Celery("other")
    assert (internals.current_app(), which.apply().get()) == (other, "internals")


def test_a_callback_reaches_finalized_apps_and_later_ones(app):
    app.finalize()
    seen = set()
    internals.on_every_app(lambda found: seen.add(found.main))
    Celery("later", set_as_current=False).finalize()
    assert {"internals", "later"} <= seen


def test_a_tasks_options_and_signature_can_be_read(app):
    @app.task(shared=False, time_limit=5)
    def add(x, y):
        pass

    assert internals.task_options(add)["time_limit"] == 5
    with pytest.raises(TypeError, match="'y'"):
        internals.check_arguments(add, (1,), {})


def test_assigned_settings_can_be_read_quickly(app):
    app.conf.durable_lease = 5
    app.conf.update(durable_max_keys=6)
    changed = internals.changed_settings(app)
    assert (changed["durable_lease"], changed["durable_max_keys"]) == (5, 6)


def test_a_tracer_gives_its_result_and_its_error(app):
    @app.task(shared=False)
    def invert(x):
        return 1 / x

    tracer = internals.eager_tracer(invert)
    assert internals.traced_result(tracer("id", (2,), {}, {"id": "id"})) == "0.5"
    failed = tracer("id", (0,), {}, {"id": "id"})
    assert isinstance(internals.traced_error(failed), ZeroDivisionError)


def test_an_untraced_message_looks_like_an_ignored_one(app):
    @app.task(shared=False)
    def ignored():
        raise Ignore

    real, ours = internals.eager_tracer(ignored)("id", (), {}, {}), internals.untraced()
    assert real.info.state == ours.info.state == states.IGNORED
    assert (real.retval.type, real.retval.internal) == (ours.retval.type, ours.retval.internal)


def test_a_result_takes_its_state_from_read_meta(app):
    class Known(internals.ResultWithFallback):
        def read_meta(self):
            return {"status": states.SUCCESS, "result": 7}

    result = Known("id", app=app)
    assert (result.settled, result.state, result.settled) == (False, states.SUCCESS, True)
    assert result.get() == 7


def test_no_other_module_uses_a_private_name_of_celery():
    private = re.compile(
        r"celery\._|import _state|celery\.app\.trace|__trace__|__header__|"
        r"\b(app|task|backend|request|amqp|conf)\._[a-z]"
    )
    sources = Path(celery_durable.__file__).parent.rglob("*.py")
    assert [path.name for path in sources if private.search(path.read_text())] == ["apps.py"]


def test_a_diverted_app_has_other_servers_and_settings_until_the_block_ends():
    app = Celery(broker="memory://", backend="cache+memory://", fixups=[], set_as_current=False)
    app.config_from_object({"CELERY_TASK_ALWAYS_EAGER": True}, namespace="CELERY")
    own, other = app.backend, Celery(set_as_current=False, fixups=[], broker="memory://other")
    with internals.diverted(
        app, lambda *_, **__: other.connection(), other.backend, {"task_always_eager": False}
    ):
        with app.producer_or_acquire() as producer:
            assert producer.connection.hostname == app.connection().hostname == "other"
        assert (app.backend, app.conf.task_always_eager) == (other.backend, False)
        assert internals.current_app() is app
    assert (app.backend, app.conf.task_always_eager) == (own, True)
    assert internals.current_app() is not app
