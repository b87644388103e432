"""The sweeper's work for others goes on past an event that the database refuses to deliver."""

import contextlib

import pytest

from celery_durable.backends.db import connections
from celery_durable.backends.executions.sweeps import read_agenda
from celery_durable.backends.schema import executions
from celery_durable.backends.store import SqlStore
from celery_durable.backends.waits import dispatch
from celery_durable.backends.waits.arrears import release_holds
from celery_durable.core.policy import Policy
from tests.support.driver import HOUR, parked, put, send, status


@pytest.fixture
def store(admin, monkeypatch):
    monkeypatch.setattr(connections, "LOCK_SECONDS", 0.05)
    with contextlib.closing(SqlStore(admin.url, Policy(), list)) as store:
        yield store


@pytest.mark.parametrize("database_url", ["postgresql", "mysql"], indirect=True)
def test_a_held_event_that_is_refused_keeps_no_other_held(admin, store, caplog):
    mend = admin.forbid("durable_steps", "NEW.result = '1'")
    waiters = [parked(store) for _ in range(4)]
    with admin.engine.connect() as caller:
        caller.exec_driver_sql("BEGIN")
        caller.execute(executions.select().with_for_update())
        for number, waiter in enumerate(waiters):
            assert send(store, payload=number, to=waiter) == ("queued", 0)
        caller.exec_driver_sql("ROLLBACK")
    assert [release_holds(store) for _ in range(3)] == [True, False, False]
    assert [status(store, each) for each in waiters] == ["pending", "waiting", *["pending"] * 2]
    assert caplog.text.count("against house rules") == 1

    mend()
    store.skew += HOUR
    assert release_holds(store)
    assert status(store, waiters[1]) == "pending"


def test_a_neglected_fan_out_is_finished_behind_an_event_that_is_refused(admin, store, monkeypatch):
    monkeypatch.setattr(dispatch, "BATCH_EXECUTIONS", 2)
    admin.forbid("durable_steps", "NEW.result = '1'")
    put(store, "odd", 1, to=parked(store, "odd"))
    waiters = [parked(store) for _ in range(5)]
    put(store)
    store.skew += HOUR
    while dispatch.dispatch_neglected(store, read_agenda(store).neglected_event):
        pass
    assert {status(store, each) for each in waiters} == {"pending"}
