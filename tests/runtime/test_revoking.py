"""An id does not say whether its task is durable, and a plain revoke has no need of the store."""

import threading

import pytest
from celery import Celery

from celery_durable import durable_task, executions
from celery_durable.runtime.client import lookouts
from tests.support.proxy import Proxy
from tests.support.waiting import until


@pytest.fixture
def proxy(new_database):
    with Proxy(new_database("postgresql")) as proxy:
        yield proxy


@pytest.fixture
def app(proxy):
    with Celery("revokes", broker="memory://", fixups=[], set_as_current=False) as app:
        app.conf.update(durable_database_url=proxy.url, durable_database_timeout="1h")
        app.revoked = []
        app.control.mailbox._broadcast = lambda _, given, *a, **k: app.revoked.append(given)
        yield app


@pytest.fixture
def result(app):
    @durable_task(app=app)
    def idle(ctx):
        pass

    return idle.apply_async(countdown=3600)


def status(app, result):
    return executions.get(result.id, app=app).status


@pytest.mark.timeout(60)
def test_no_revoke_waits_for_a_silent_store_and_none_is_lost(app, proxy, result):
    proxy.freeze()
    for task_id in ("plain", "other", result.id):
        app.AsyncResult(task_id).revoke()

    assert [given["task_id"] for given in app.revoked] == ["plain", "other", result.id]
    [thread] = (each for each in threading.enumerate() if each.name.endswith("lookout"))
    assert not thread.daemon
    proxy.resume()
    until(lambda: not thread.is_alive(), "the late answer")
    assert status(app, result) == "cancelled"


def test_a_store_that_answers_has_the_cancel_before_the_workers_hear(app, result, monkeypatch):
    monkeypatch.setattr(lookouts, "PATIENCE_SECONDS", 60)
    app.control.revoke(["plain", "x" * 300, result.id])

    assert status(app, result) == "cancelled"
    assert app.revoked[0]["celery_durable_handled"] == [result.id]


def test_the_result_of_a_start_needs_no_asking(app, result, monkeypatch):
    monkeypatch.delattr(lookouts.Lookout, "ask")
    result.revoke()

    assert status(app, result) == "cancelled"
