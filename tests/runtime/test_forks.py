"""A fork waits for a thread of ours that computes, and not for one that waits for a server."""

import contextlib
import importlib
import os
import signal
import sqlite3
import sys
import threading
import time

import pytest

from celery_durable.backends.store import SqlStore
from celery_durable.core.policy import Policy
from celery_durable.runtime import forks
from celery_durable.runtime.transport.couriers import Couriers
from tests.support import driver
from tests.support.proxy import Proxy
from tests.support.statements import intercepted
from tests.support.waiting import until

pytestmark = [
    pytest.mark.timeout(60),
    pytest.mark.filterwarnings("ignore:.*use of fork"),
    # A fork swallows what its hooks raise, this timeout included.
    pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning"),
]


@pytest.fixture(autouse=True)
def without_a_last_resort(monkeypatch):
    monkeypatch.setattr(forks, "_MOST_SECONDS", 3600)


@contextlib.contextmanager
def working(url, action):
    with contextlib.closing(SqlStore(url, Policy(database_timeout=3600), print)) as store:

        def work():
            with forks.guarded(store.connections):
                action(store)

        thread = threading.Thread(target=work, daemon=True)
        thread.start()
        yield store
        thread.join()


def fork(check):
    """Gives a function that tells whether `check` came out true in the child."""
    if not (child := os.fork()):
        try:
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.alarm(20)
            os._exit(0 if check() else 1)
        finally:
            os._exit(2)
    return lambda: os.waitpid(child, 0)[1] == 0


@pytest.mark.parametrize("kind", ["postgresql", "mysql"])
def test_a_child_forked_while_the_server_is_silent_can_use_the_store(kind, new_database):
    with Proxy(new_database(kind)) as proxy:
        silenced = threading.Event()

        def go_silent_in_a_migration(trip):
            if "CREATE TABLE" in trip.statements[0] and not silenced.is_set():
                proxy.silence()
                silenced.set()

        with intercepted(go_silent_in_a_migration), working(proxy.url, SqlStore.open) as store:
            assert silenced.wait(30)
            succeeded = fork(lambda: driver.running(store))
            proxy.resume()
        assert succeeded()


def test_a_child_inherits_no_lock_of_a_thread_that_computes(monkeypatch):
    monkeypatch.setattr(forks, "_STILL_SECONDS", 10)  # A busy host may stop a thread for long.
    lock = threading.Lock()

    def compute(store):
        with lock:
            sum(number for number in range(3_000_000))

    with working("memory://", compute):
        until(lock.locked, "the lock to be taken")
        assert fork(lambda: not lock.locked())()


@pytest.mark.parametrize("on", [lambda call: call(), Couriers("test").call], ids=["own", "courier"])
def test_a_child_inherits_no_half_imported_module(tmp_path, monkeypatch, on):
    began = tmp_path / "began"
    sys.modules.pop("slow_to_import", None)
    source = f"import time; open({str(began)!r}, 'w').close(); time.sleep(0.3); DONE = True"
    (tmp_path / "slow_to_import.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    with working("memory://", lambda store: on(lambda: importlib.import_module("slow_to_import"))):
        until(began.exists, "the import to begin")
        assert fork(lambda: importlib.import_module("slow_to_import").DONE)()


def test_a_child_inherits_no_sqlite_transaction(new_database):
    writing = threading.Event()

    def write_slowly(store):
        store.work(lambda tx: (writing.set(), time.sleep(0.3)))

    with working(new_database("sqlite"), write_slowly) as store:
        assert writing.wait(30)
        assert fork(lambda: driver.running(store))()


def test_a_fork_does_not_wait_for_someone_elses_sqlite_transaction(new_database):
    url = new_database("sqlite")
    with contextlib.closing(SqlStore(url, Policy(), print)) as store:
        store.open()
    with contextlib.closing(sqlite3.connect(url.removeprefix("sqlite:///"))) as rival:
        rival.execute("BEGIN IMMEDIATE")
        with working(url, driver.start) as store:
            until(lambda: store.connections.borrowers, "it to wait for the lock")
            assert fork(lambda: True)()
            rival.rollback()
