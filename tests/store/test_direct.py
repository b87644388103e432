"""PostgreSQL's short cuts. No listener is installed here, since one would turn them off."""

import os
import socket
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from celery_durable.backends.db.libpq import Pipeline
from celery_durable.backends.db.sql import arg
from celery_durable.backends.schema import executions
from celery_durable.backends.waits.delivery import lock_executions
from celery_durable.backends.waits.dispatch import dispatch_batch
from celery_durable.errors import StoreUnavailableError
from tests.support.driver import parked, put, running, send, status, step, stored, subscribe
from tests.support.waiting import until

pytestmark = pytest.mark.parametrize("store", ["postgresql"], indirect=True)

_OTHERS = "FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"


@pytest.fixture
def admin(store):
    url = store.connections.url.set(drivername="postgresql")
    with psycopg.connect(url.render_as_string(hide_password=False), autocommit=True) as connection:
        yield connection


def before_round_trips(monkeypatch, callback):
    """Call `callback(statements)` whenever some are about to go to the server past SQLAlchemy."""
    exchange = Pipeline.exchange

    def watched(pipeline, requests):
        callback([sql.decode() for sql, _ in requests])
        return exchange(pipeline, requests)

    monkeypatch.setattr(Pipeline, "exchange", watched)


def warm_up(store):
    for _ in range(2):  # A statement runs directly from its second use on.
        parked(store)
        send(store)


def socket_of(store):
    with store.connections.borrow() as connection:
        return socket.socket(fileno=os.dup(connection.connection.driver_connection.fileno()))


def drop_connections(admin):
    assert admin.execute(f"SELECT pg_terminate_backend(pid, 30000) {_OTHERS}").fetchall()


def test_a_checkpoint_runs_on_the_driver_and_survives_a_dropped_connection(
    store, admin, monkeypatch
):
    held, seen = running(store), []
    store.record(held, step("first"))
    before_round_trips(monkeypatch, seen.append)
    store.record(held, step("second"))
    assert [len(statements) for statements in seen] == [1]
    status(store, held.id)
    drop_connections(admin)
    assert status(store, held.id) == "running"  # Unlike a pass's writes, this is not patient.
    seen.clear()
    drop_connections(admin)
    store.record(held, step("third"))
    assert len(seen) == 2
    assert {record.key for record in store.history(held)} == {"first", "second", "third"}


@pytest.mark.parametrize("waiters", [1, 30])
def test_a_dispatch_takes_the_same_few_round_trips_for_any_number_of_waiters(
    store, monkeypatch, waiters
):
    warm_up(store)
    for _ in range(waiters):
        parked(store)
    seq, trips = put(store), []
    before_round_trips(monkeypatch, trips.append)
    assert store.dispatch(seq)["matched"] == waiters
    assert len(trips) == 7


@pytest.mark.parametrize("fault", ["dropped", "interrupted"])
def test_a_dispatch_cut_short_while_it_settles_loses_no_event(store, admin, monkeypatch, fault):
    warm_up(store)
    runs, faults = [parked(store) for _ in range(2)], [fault]
    seq = put(store)

    def cut(statements):
        if statements[-1] == "COMMIT" and faults:
            if faults.pop() == "interrupted":
                raise KeyboardInterrupt
            drop_connections(admin)

    before_round_trips(monkeypatch, cut)
    if fault == "interrupted":
        with pytest.raises(KeyboardInterrupt):
            store.dispatch(seq)
        assert store.receipt(seq) is None
    assert store.dispatch(seq)["matched"] == len(runs)
    assert not faults
    assert {(status(store, run), stored(store, run).event_seq) for run in runs} == {
        ("pending", seq)
    }


@pytest.mark.parametrize("when", ["NOT DEFERRABLE", "DEFERRABLE INITIALLY DEFERRED"])
def test_a_write_that_fails_is_never_taken_for_done(store, admin, published, when):
    """A deferred trigger fails the commit itself, after the statement's reply said that it ran."""
    warm_up(store)
    held, run = running(store), parked(store)
    store.record(held, step("warm"))
    store.record(held, step("warmer"))
    seq = put(store)
    admin.execute(
        "CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RAISE 'full'; END$$;"
        f"CREATE CONSTRAINT TRIGGER refuse AFTER INSERT ON durable_matches {when} "
        "FOR EACH ROW EXECUTE FUNCTION refuse();"
        f"CREATE CONSTRAINT TRIGGER refuse AFTER INSERT ON durable_events {when} "
        "FOR EACH ROW EXECUTE FUNCTION refuse()"
    )
    published.clear()
    with pytest.raises(StoreUnavailableError, match="full"):
        put(store)
    with pytest.raises(StoreUnavailableError, match="full"):
        store.dispatch(seq)
    assert (status(store, run), stored(store, run).status, published) == ("waiting", "waiting", [])
    admin.execute("DROP FUNCTION refuse CASCADE")
    assert store.dispatch(seq)["matched"] == 1


def test_a_deadlock_in_a_write_that_was_held_back_is_retried(store, admin):
    warm_up(store)
    run, seq = parked(store), put(store)
    admin.execute(
        "CREATE SEQUENCE tries; CREATE FUNCTION clash() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN"
        " IF nextval('tries') = 1 THEN RAISE deadlock_detected; END IF; RETURN NEW; END$$;"
        "CREATE TRIGGER clash BEFORE UPDATE ON durable_events FOR EACH ROW EXECUTE FUNCTION clash()"
    )
    assert store.dispatch(seq)["matched"] == 1
    assert status(store, run) == "pending"


def test_a_connection_that_ends_without_a_word_is_replaced(store):
    run = parked(store)
    assert [status(store, run) for _ in range(2)] == ["waiting"] * 2
    with socket_of(store) as line:
        line.shutdown(socket.SHUT_RDWR)
    assert status(store, run) == "waiting"


def test_a_reply_that_an_interrupt_left_unread_is_never_taken_for_the_next(store, monkeypatch):
    run, held = parked(store), running(store)
    assert [status(store, run) for _ in range(2)] == ["waiting"] * 2

    def interrupt(pipeline):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Pipeline, "_receive", interrupt)
        with pytest.raises(KeyboardInterrupt):
            status(store, run)
    assert status(store, held.id) == "running"


def test_an_argument_may_share_its_name_with_a_column_that_is_set_to_a_constant(store):
    held = running(store)
    release = (
        executions.update()
        .where(executions.c.status == arg("status"))
        .values(status="pending")
        .returning(executions.c.id)
    )

    def released(old):
        return store.work(lambda tx: tx.run(release, status=old).scalars().all())

    assert [released("waiting"), released("running")] == [[], [held.id]]


def test_statements_are_prepared_again_after_the_session_forgets_them(store):
    run = parked(store)
    assert [status(store, run) for _ in range(2)] == ["waiting"] * 2
    with store.connections.borrow() as connection:
        connection.exec_driver_sql("DEALLOCATE ALL")
    assert status(store, run) == "waiting"


def test_a_value_larger_than_the_sockets_buffers_goes_both_ways(store):
    held = running(store)
    with socket_of(store) as line:  # On loopback it would grow to hold the whole value.
        line.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 64 * 1024)
    records = [step(f"big-{n}")._replace(result=f'"{"é" * 2_000_000}"') for n in range(3)]
    for record in records:
        store.record(held, record)
    for _ in range(2):
        assert sorted(store.history(held)) == records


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


def test_a_statement_that_is_left_to_sqlalchemy_overtakes_none_that_was_held_back(store):
    held = running(store)
    note = executions.update().values(progress=arg("value"))

    def write_and_read(tx, value):
        tx.run(note, value=value)
        return tx.run(executions.select().where(executions.c.id == held.id)).one().progress

    assert store.work(lambda tx: [write_and_read(tx, value) for value in "123"]) == list("123")
