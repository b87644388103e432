"""Real errors of each database are told apart: an outage, contention, or a refusal."""

import contextlib
import socket

import pytest
import sqlalchemy as sa

from celery_durable.backends.reads.executions import get_execution
from celery_durable.backends.schema import executions
from celery_durable.backends.store import SqlStore
from celery_durable.core.policy import Policy
from celery_durable.errors import ExecutionNotFoundError, StoreUnavailableError
from tests.support.databases import DATABASES
from tests.support.driver import start

on_each_driver = pytest.mark.parametrize("store", [*DATABASES, "psycopg2"], indirect=True)
_TOUCH = executions.update().values(merged="1" * 100_000)


@pytest.fixture
def lock_seconds():
    return 0.05


def faults_of(store, statement, setting=None):
    """Twice, because a statement is pipelined from its second use on."""

    def unit(tx):
        if setting:
            tx.connection.exec_driver_sql(setting).close()
        return tx.run(statement).rowcount

    found = set()
    for _ in range(2):
        with pytest.raises(StoreUnavailableError) as raised:
            store.work(unit, atomic=False)
        found.add(raised.value.fault)
    return found


@on_each_driver
@pytest.mark.parametrize("broken", ["constraint", "table"])
def test_what_the_server_will_never_accept_is_a_refusal(store, broken):
    start(store)
    statement = {
        "constraint": executions.update().values(status="no such status"),
        "table": sa.table("durable_missing").delete(),
    }[broken]
    assert faults_of(store, statement) == {"refusal"}


@on_each_driver
def test_a_server_that_takes_no_writes_just_now_is_an_outage(store):
    start(store)
    setting = {
        "postgresql": "SET default_transaction_read_only = on",
        "mysql": "SET SESSION TRANSACTION READ ONLY",
        "sqlite": "PRAGMA max_page_count = 1",  # As on a full disk.
    }[store.dialect.name]
    assert faults_of(store, _TOUCH, setting) == {"outage"}


@on_each_driver
def test_a_lock_that_another_holds_is_contention(store):
    start(store)
    with store.connections.borrow(spare=True) as rival:
        rival.exec_driver_sql("BEGIN")
        rival.execute(_TOUCH)
        with store.within(1.5 if store.dialect.name == "mysql" else 0.5):
            assert faults_of(store, _TOUCH) == {"contention"}
        rival.exec_driver_sql("ROLLBACK")


@pytest.mark.parametrize("driver", ["postgresql+psycopg", "postgresql+psycopg2", "mysql+pymysql"])
def test_a_server_that_cannot_be_reached_is_an_outage(driver):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"{driver}://user@127.0.0.1:{closed.getsockname()[1]}/name"
        with contextlib.closing(SqlStore(url, Policy(), print)) as store:
            assert faults_of(store, _TOUCH) == {"outage"}


@on_each_driver
def test_asking_for_an_unknown_id_costs_no_connection(store):
    """A chord asks for each of its members before it starts them."""
    opened = []
    sa.event.listen(store.connections.engine, "connect", lambda *_: opened.append(1))
    for _ in range(3):
        with pytest.raises(ExecutionNotFoundError):
            get_execution(store, "unknown")

    assert opened == []
