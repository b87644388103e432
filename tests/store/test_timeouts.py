"""A server that goes silent holds no caller for longer than `durable_database_timeout`."""

import contextlib
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy as sa

from celery_durable.backends import migrations
from celery_durable.backends.db import connections
from celery_durable.backends.db.outer_transactions import OuterConnection, joining
from celery_durable.backends.events.log import store_event
from celery_durable.backends.executions.sweeps import read_agenda
from celery_durable.backends.schema import events, executions
from celery_durable.backends.store import SqlStore
from celery_durable.core.policy import Policy
from celery_durable.errors import StoreUnavailableError
from tests.support import driver
from tests.support.proxy import Proxy

pytestmark = pytest.mark.timeout(60)

SHORT = 0.3
ON_A_SERVER = ["postgresql", "psycopg2", "mysql"]


@pytest.fixture(params=ON_A_SERVER)
def url(request, new_database):
    return new_database(request.param)


@pytest.fixture
def proxy(url):
    with Proxy(url) as proxy:
        yield proxy


@pytest.fixture
def store(proxy):
    with contextlib.closing(SqlStore(proxy.url, Policy(), print)) as store:
        driver.running(store)
        driver.running(store)  # From their second use on, statements are pipelined.
        yield store


def count(store, table):
    return store.work(lambda tx: tx.run(sa.select(sa.func.count()).select_from(table)).scalar())


def test_a_frozen_server_is_an_outage_that_names_the_setting(store, proxy):
    store.policy = Policy(database_timeout=SHORT)
    proxy.freeze()
    with pytest.raises(StoreUnavailableError, match=r"0.3 s \(durable_database_timeout\)") as error:
        driver.start(store)
    assert error.value.fault == "outage"

    proxy.resume()
    store.policy = Policy()
    assert driver.running(store)


def test_a_server_that_goes_silent_once_it_has_let_a_client_in(proxy, monkeypatch):
    """As a pooler does whose database is frozen."""
    store = SqlStore(proxy.url, Policy(database_timeout=1), print)
    monkeypatch.setattr(type(store.dialect), "prepare", _after(proxy.freeze, store.dialect.prepare))
    with contextlib.closing(store), pytest.raises(StoreUnavailableError, match="did not answer"):
        driver.start(store)


def _after(first, method):
    return lambda _, *args: (first(), method(*args))


def test_work_goes_on_past_silent_connections_however_many_are_idle(store, proxy):
    with contextlib.ExitStack() as stack:
        for _ in range(4):
            stack.enter_context(store.connections.borrow())
    proxy.silence()

    with store.within(1):
        execution_id = driver.start(store)
    assert driver.status(store, execution_id) == "pending"


def test_a_commit_whose_reply_never_comes_is_a_lost_reply(store, proxy):
    execution_id = driver.start(store)
    for _ in range(2):
        store_event(store, driver.envelope())

    with store.within(1):
        proxy.silence(only_replies=True)
        assert not store_event(store, driver.envelope()).duplicate
        proxy.silence(only_replies=True)
        held = driver.claim(store, execution_id)

    assert count(store, events) == 3
    assert (held.passes, held.recoveries) == (1, 0)


def test_threads_that_wait_for_the_pool_end_too(proxy, monkeypatch):
    monkeypatch.setattr(connections, "POOL_SIZE", 1)
    with contextlib.closing(SqlStore(proxy.url, Policy(), print)) as store:
        store.open()
    with contextlib.closing(SqlStore(proxy.url, Policy(database_timeout=1), print)) as store:
        store.open()
        proxy.freeze()
        with ThreadPoolExecutor(4) as pool:
            calls = [pool.submit(read_agenda, store) for _ in range(4)]
    assert [call.exception().fault for call in calls] == ["outage"] * 4


def test_a_statement_of_ours_in_a_callers_transaction_ends_too(store, proxy):
    engine = sa.create_engine(proxy.url, poolclass=sa.NullPool)
    with engine.connect() as connection, joining(store, OuterConnection(connection)):
        driver.start(store)
        proxy.silence()
        with store.within(SHORT), pytest.raises(StoreUnavailableError, match="did not answer"):
            driver.start(store)


def _sleep(store, seconds):
    return f"SELECT {'sleep' if store.dialect.name == 'mysql' else 'pg_sleep'}({seconds})"


def test_the_timeout_is_for_each_statement_and_not_for_a_long_job(store):
    nap, attempts = sa.text(_sleep(store, 0.1)), []
    with store.within(1):
        store.work(lambda tx: [attempts.append(tx), *(tx.run(nap).all() for _ in range(13))])
    assert len(attempts) == 1


def test_the_users_own_sql_may_take_longer(store):
    with store.within(1), store.step_transaction() as connection:
        assert connection.exec_driver_sql(_sleep(store, 1.3)).all()


def test_a_migration_may_take_longer(url, monkeypatch):
    store, upgrade = SqlStore(url, Policy(database_timeout=1), print), migrations.upgrade

    def slowly(dialect, connection, keyring):
        connection.exec_driver_sql(_sleep(store, 1.3))
        upgrade(dialect, connection, keyring)

    monkeypatch.setattr(migrations, "upgrade", slowly)
    with contextlib.closing(store):
        assert store.open()


@pytest.mark.parametrize("kind", ["psycopg", "psycopg2"])
def test_through_a_pooler_no_statement_stays_behind_a_lock(kind, new_database):
    url = sa.make_url(new_database("pgbouncer")).set(drivername=f"postgresql+{kind}")
    touch = executions.update().values(merged="1")
    engine = sa.create_engine(url, poolclass=sa.NullPool)
    with contextlib.closing(SqlStore(url, Policy(), print)) as store, engine.connect() as rival:
        driver.start(store)
        store.connections.lock_seconds = 0.05
        store.close()
        rival.execute(touch)
        for atomic in (False, False, True):
            with store.within(0.5), pytest.raises(StoreUnavailableError) as error:
                store.work(lambda tx: tx.run(touch).rowcount, atomic=atomic)
            assert error.value.fault == "contention"
        for _ in range(4):  # Its other clients get the same sessions.
            with engine.connect() as other:
                assert other.exec_driver_sql("SHOW lock_timeout").scalar() == "0"


_UNDER_GEVENT = """
from gevent import monkey; monkey.patch_all()
import sys
from celery_durable.backends.store import SqlStore
from celery_durable.backends.executions.sweeps import read_agenda
from celery_durable.core.policy import Policy
store = SqlStore(sys.argv[1], Policy(), print)
print(read_agenda(store), flush=True)
input()
with store.within(1):
    print(read_agenda(store))
"""


def test_under_gevent_a_driver_that_blocks_the_process_is_cut_off_too(proxy):
    command = [sys.executable, "-c", _UNDER_GEVENT, proxy.url]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes) as process:
        try:
            first = process.stdout.readline()
            proxy.silence()
            assert process.communicate("\n")[0] == first != ""
        finally:
            process.kill()
