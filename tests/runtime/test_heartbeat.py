"""The heartbeat keeps a lease at the connection limit, on a silent connection and under a lock."""

import contextlib
import threading

import pytest
import sqlalchemy as sa

from celery_durable.backends import schema
from celery_durable.backends.reads.executions import get_execution
from celery_durable.backends.store import SqlStore
from celery_durable.core.policy import Policy
from celery_durable.runtime.heartbeat import Heartbeat
from tests.support import driver
from tests.support.limits import one_account
from tests.support.proxy import Proxy
from tests.support.statements import statements
from tests.support.waiting import until

pytestmark = pytest.mark.timeout(90)

LEASE = 1.2
on_a_server = pytest.mark.parametrize("database_url", ["postgresql", "mysql"], indirect=True)


@pytest.fixture
def store_at():
    with contextlib.ExitStack() as stack:
        yield lambda url: stack.enter_context(
            contextlib.closing(SqlStore(url, Policy(lease=LEASE), print))
        )


@pytest.fixture
def observer(store_at, database_url):
    store = store_at(database_url)
    store.open()
    return store


def until_renewed(observer, claim):
    before = get_execution(observer, claim.id).run_at
    until(lambda: get_execution(observer, claim.id).run_at > before, "a renewal", timeout=20)


@contextlib.contextmanager
def always_borrowing(store):
    """As a sweeper or a busy pool does, but with no pause in which the connection is free."""
    done = threading.Event()

    def borrow():
        while not done.is_set():
            with contextlib.suppress(sa.exc.DBAPIError), store.connections.borrow():
                done.wait(0.02)

    thread = threading.Thread(target=borrow)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


@on_a_server
def test_renewing_needs_no_new_connection(database_url, observer, store_at):
    with one_account(database_url) as account:
        store = store_at(account.url)
        held = driver.running(store)
        with Heartbeat().holding(store, held), store.step_transaction():
            account.refuse_new_connections()
            until_renewed(observer, held)
            with always_borrowing(store):
                until_renewed(observer, held)


@on_a_server
def test_a_silent_connection_is_replaced_long_before_the_database_timeout(
    database_url, observer, store_at
):
    with Proxy(database_url) as proxy:
        store = store_at(proxy.url)
        store.policy = Policy(lease=LEASE, database_timeout=3600)
        held = driver.running(store)
        with Heartbeat().holding(store, held):
            until_renewed(observer, held)
            proxy.silence()
            until_renewed(observer, held)
            until_renewed(observer, held)


@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
def test_it_says_once_that_it_fails_and_once_that_it_is_back(
    database_url, observer, store_at, caplog
):
    store, heartbeat = store_at(database_url), Heartbeat()
    held = driver.running(store)

    def rename(old, new):
        observer.work(lambda tx: tx.run(sa.text(f"ALTER TABLE {old} RENAME TO {new}")))

    rename("durable_executions", "away")
    with heartbeat.holding(store, held), statements() as seen:
        until(lambda: len(seen) > 3 and caplog.messages, "several tries")
        assert "does not exist" in heartbeat.renewer.failing()["renew leases"].cause
        rename("away", "durable_executions")
        until(lambda: len(caplog.messages) > 1, "it to be back")

    failed, back = caplog.messages
    assert failed.startswith("The heartbeat failed to renew leases")
    assert "durable_executions" in failed
    assert (back, heartbeat.renewer.failing()) == ("The heartbeat can renew leases again.", {})


@on_a_server
def test_a_lease_that_ran_out_under_a_lock_is_first_in_line_for_it(
    database_url, observer, store_at
):
    store, heartbeat = store_at(database_url), Heartbeat()
    locked, free = driver.running(store), driver.running(store)
    this = schema.executions.c.id == locked.id
    is_mysql = store.dialect.name == "mysql"
    waiters = sa.text(
        "SELECT count(*) FROM information_schema.processlist WHERE db = database() AND "
        "info LIKE 'UPDATE%' AND time_ms BETWEEN 30 AND 300"
        if is_mysql
        else "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND "
        "wait_event_type = 'Lock' AND query_start > clock_timestamp() - interval '0.3 s'"
    )
    caller = sa.create_engine(database_url, poolclass=sa.NullPool)
    with caller.connect() as connection, heartbeat.holding(store, free):
        connection.execute(schema.executions.update().where(this).values(version=1))
        with heartbeat.holding(store, locked):
            until(lambda: (row := get_execution(observer, locked.id)).run_at < row.now, "the lapse")
            lapsed = get_execution(observer, locked.id).run_at
            until_renewed(observer, free)
            until(lambda: observer.work(lambda tx: tx.run(waiters).scalar()), "a wait", timeout=20)
            connection.rollback()
            until(lambda: get_execution(observer, locked.id).run_at > lapsed, "the renewal")


def test_a_renewal_leaves_no_transaction_for_the_gil_to_hold_open(observer, store_at, database_url):
    store = store_at(database_url)
    held = driver.running(store)
    with statements() as seen, Heartbeat().holding(store, held):
        until_renewed(observer, held)
    assert {sql.split()[0] for sql in seen} == {"SELECT", "UPDATE"}
