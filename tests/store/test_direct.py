"""PostgreSQL's short cuts. No listener is installed here, since one would turn them off."""

from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from celery_durable.backends.delivery import lock_executions
from celery_durable.backends.dispatch import dispatch_batch
from tests.support.driver import parked, put, running, send, status, step, stored, subscribe
from tests.support.waiting import until

pytestmark = pytest.mark.parametrize("store", ["postgresql"], indirect=True)

_OTHERS = "FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"


@pytest.fixture
def admin(store):
    url = store.connections.url.set(drivername="postgresql")
    with psycopg.connect(url.render_as_string(hide_password=False), autocommit=True) as connection:
        yield connection


def before_direct(monkeypatch, method, callback):
    """Call `callback(sql)` whenever a raw cursor, which SQLAlchemy never uses, is about to run."""
    original = getattr(psycopg.RawCursor, method)

    def watched(cursor, sql, *args, **kwargs):
        callback(sql if isinstance(sql, str) else sql.decode())
        return original(cursor, sql, *args, **kwargs)

    monkeypatch.setattr(psycopg.RawCursor, method, watched)


def drop_connections(admin):
    assert admin.execute(f"SELECT pg_terminate_backend(pid, 30000) {_OTHERS}").fetchall()


def test_a_checkpoint_runs_on_the_driver_and_survives_a_dropped_connection(
    store, admin, monkeypatch
):
    held, seen = running(store), []
    store.record(held, step("first"))
    before_direct(monkeypatch, "execute", seen.append)
    store.record(held, step("second"))
    assert len(seen) == 1
    status(store, held.id)
    drop_connections(admin)
    assert status(store, held.id) == "running"  # Unlike a pass's writes, this is not patient.
    seen.clear()
    drop_connections(admin)
    store.record(held, step("third"))
    assert len(seen) == 2
    assert {record.key for record in store.history(held)} == {"first", "second", "third"}


@pytest.mark.parametrize(
    ("waiters", "method", "beginning"), [(1, "execute", "WITH w0"), (2, "executemany", "INSERT")]
)
@pytest.mark.parametrize("fault", ["dropped", "interrupted"])
def test_a_dispatch_cut_short_while_it_settles_loses_no_event(
    store, admin, monkeypatch, waiters, method, beginning, fault
):
    for _ in range(2):  # A statement runs directly from its second use on.
        runs = [parked(store) for _ in range(waiters)]
        send(store)
    runs, faults = [parked(store) for _ in range(waiters)], [fault]
    seq = put(store)

    def cut(sql):
        if sql.startswith(beginning) and faults:
            if faults.pop() == "interrupted":
                raise KeyboardInterrupt
            drop_connections(admin)

    before_direct(monkeypatch, method, cut)
    if fault == "interrupted":
        with pytest.raises(KeyboardInterrupt):
            store.dispatch(seq)
        assert store.receipt(seq) is None
    assert store.dispatch(seq)["matched"] == waiters
    assert not faults
    assert {(status(store, run), stored(store, run).event_seq) for run in runs} == {
        ("pending", seq)
    }


def test_a_subscription_finds_an_event_that_was_buffered_while_it_waited_for_the_lock(store, admin):
    held = running(store)
    subscribe(store, held, "warm", "other")

    def blocked():
        waiting = f"SELECT count(*) {_OTHERS} AND cardinality(pg_blocking_pids(pid)) > 0"
        until(lambda: admin.execute(waiting).fetchone() == (1,), "a wait for the lock")

    def buffer_it(tx):
        lock_executions(tx, [held.id])
        subscribing = pool.submit(subscribe, store, held)
        blocked()  # Its snapshot is taken, and the event is not in it.
        seq = put(store, to=held.id)
        dispatch_batch.__wrapped__(tx)
        return seq, subscribing

    with ThreadPoolExecutor(1) as pool:
        seq, subscribing = store.work(buffer_it)
    assert (subscribing.result().status, stored(store, held.id).event_seq) == ("completed", seq)
