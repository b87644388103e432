"""A start that is stored must not raise, or its caller would make a second one."""

import threading
from contextlib import closing

import pytest
from celery import Celery
from kombu import connection

from celery_durable import durable_task, executions


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ({"broker_transport": "no_such_driver:Transport"}, "No module named 'no_such_driver'"),
        ({"broker_url": "amqp://u:hunter2/x@127.0.0.1"}, "broker_url is not a URL"),
    ],
)
def test_a_broker_that_cannot_be_set_up_is_logged_like_an_outage(setting, cause, caplog):
    with closing(Celery(set_as_current=False, fixups=[])) as app:
        app.conf.update(durable_database_url="memory://", **setting)

        @durable_task(app=app, shared=False)
        def task(ctx):
            pass

        assert executions.get(task.delay().id, app=app).status == "pending"
    assert cause in caplog.text
    assert "hunter2" not in caplog.text


def test_loading_the_driver_is_not_taken_for_a_silent_broker(monkeypatch):
    """On the courier's thread, a slow import would count as the broker's time to answer."""
    threads, load = [], connection.get_transport_cls

    def watched(name):
        threads.append(threading.current_thread())
        return load(name)

    monkeypatch.setattr(connection, "get_transport_cls", watched)
    with closing(Celery(set_as_current=False, fixups=[], broker="memory://")) as app:
        app.conf.durable_database_url = "memory://"

        @durable_task(app=app, shared=False)
        def task(ctx):
            pass

        task.delay()
    assert threads[0] is threading.current_thread()
