"""PostgreSQL's short cuts: the pipeline, and statements that do the work of a transaction."""

import contextlib
import inspect
import os
import socket
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
import sqlalchemy as sa

from celery_durable.backends.db.connections import POOL_SIZE
from celery_durable.backends.db.libpq import Wire
from celery_durable.backends.db.sql import arg
from celery_durable.backends.events.receipts import read_receipt
from celery_durable.backends.schema import executions
from celery_durable.backends.store import SqlStore
from celery_durable.backends.waits.delivery import lock_executions
from celery_durable.backends.waits.dispatch import dispatch_batch, dispatch_event
from celery_durable.core.policy import Policy
from celery_durable.errors import StoreUnavailableError
from tests.support.driver import parked, put, running, send, status, step, stored, subscribe
from tests.support.statements import intercepted, round_trips
from tests.support.waiting import until

_OTHERS = "FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"


@pytest.fixture
def kind():
    return "postgresql"


@pytest.fixture
def store(kind, new_database, published):
    with contextlib.closing(SqlStore(new_database(kind), Policy(), published.extend)) as store:
        store.open()
        yield store


@pytest.fixture
def admin(store):
    url = store.connections.url.set(drivername="postgresql")
    with psycopg.connect(url.render_as_string(hide_password=False), autocommit=True) as connection:
        yield connection


def warm_up(store):
    for _ in range(2):  # A statement is pipelined from its second use on.
        parked(store)
        send(store)


def socket_of(store):
    with store.connections.borrow() as connection:
        return socket.socket(fileno=os.dup(connection.connection.driver_connection.fileno()))


def drop_connections(admin):
    assert admin.execute(f"SELECT pg_terminate_backend(pid, 30000) {_OTHERS}").fetchall()


def test_a_checkpoint_is_one_pipelined_statement_and_survives_a_dropped_connection(store, admin):
    held = running(store)
    store.record(held, step("first"))
    with round_trips() as trips:
        store.record(held, step("second"))
    assert [(trip.pipelined, len(trip.statements)) for trip in trips] == [(True, 1)]
    status(store, held.id)
    drop_connections(admin)
    assert status(store, held.id) == "running"  # Unlike a pass's writes, this outlasts no outage.
    drop_connections(admin)
    with round_trips() as trips:
        store.record(held, step("third"))
    assert len(trips) <= 2
    assert {record.key for record in store.history(held)} == {"first", "second", "third"}


def test_one_dropped_connection_retires_the_idle_ones_beside_it(store, admin):
    """After a restart of the server they are all dead, and each would fail a thread's attempt."""

    def use_the_whole_pool():
        with contextlib.ExitStack() as stack:
            pool = [stack.enter_context(store.connections.borrow()) for _ in range(POOL_SIZE)]
            return [connection.exec_driver_sql("SELECT 1").scalar() for connection in pool]

    run = parked(store)
    assert [status(store, run) for _ in range(2)] == ["waiting"] * 2
    use_the_whole_pool()
    drop_connections(admin)
    assert status(store, run) == "waiting"
    assert use_the_whole_pool() == [1] * POOL_SIZE


def test_each_statement_outside_a_transaction_commits_before_the_next_is_made(store, admin):
    held = running(store)
    note = executions.update().values(merged=arg("value"))

    def write(tx, value):
        tx.run(note, value=value)  # Nobody reads its result.
        return admin.execute("SELECT merged FROM durable_executions").fetchone()[0]

    assert store.work(lambda tx: [write(tx, value) for value in "123"], atomic=False) == list("123")
    assert status(store, held.id) == "running"


def test_a_listener_of_sqlalchemy_does_not_turn_it_off(store):
    run, seen = parked(store), []
    assert [status(store, run) for _ in range(2)] == ["waiting"] * 2
    sa.event.listen(store.connections.engine, "before_cursor_execute", lambda *_: seen.append(1))
    assert (status(store, run), seen) == ("waiting", [])


@pytest.mark.parametrize("waiters", [1, 30])
def test_a_dispatch_takes_the_same_few_round_trips_for_any_number_of_waiters(store, waiters):
    for _ in range(2):  # A statement is pipelined from its second use on.
        for _ in range(waiters):
            parked(store)
        seq = put(store)
        with round_trips() as trips:
            assert dispatch_event(store, seq)["matched"] == waiters
    assert len(trips) <= (3 if waiters == 1 else 9)  # Two of them find that it is not lone.


@pytest.mark.parametrize("fault", ["dropped", "interrupted"])
def test_a_dispatch_cut_short_while_it_settles_loses_no_event(store, admin, fault):
    warm_up(store)
    runs, faults = [parked(store) for _ in range(2)], [fault]
    seq = put(store)

    def cut(trip):
        if trip.statements[-1] == "COMMIT" and faults:
            if faults.pop() == "interrupted":
                raise KeyboardInterrupt
            drop_connections(admin)

    with intercepted(cut):
        if fault == "interrupted":
            with pytest.raises(KeyboardInterrupt):
                dispatch_event(store, seq)
            assert read_receipt(store, seq) is None
        assert dispatch_event(store, seq)["matched"] == len(runs)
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
        dispatch_event(store, seq)
    assert (status(store, run), stored(store, run).status, published) == ("waiting", "waiting", [])
    admin.execute("DROP FUNCTION refuse CASCADE")
    assert dispatch_event(store, seq)["matched"] == 1


def test_a_deadlock_in_a_write_that_was_held_back_is_retried(store, admin):
    warm_up(store)
    run, seq = parked(store), put(store)
    admin.execute(
        "CREATE SEQUENCE tries; CREATE FUNCTION clash() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN"
        " IF nextval('tries') = 1 THEN RAISE deadlock_detected; END IF; RETURN NEW; END$$;"
        "CREATE TRIGGER clash BEFORE UPDATE ON durable_events FOR EACH ROW EXECUTE FUNCTION clash()"
    )
    assert dispatch_event(store, seq)["matched"] == 1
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
        patch.setattr(Wire, "_receive", interrupt)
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
        texts = store.texts(held, [record.key for record in records])
        assert texts == {record.key: {"result": record.result} for record in records}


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
        inspect.unwrap(dispatch_batch)(tx)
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


@pytest.mark.parametrize(("kind", "prepares"), [("postgresql", True), ("pgbouncer", False)])
def test_statements_are_prepared_only_where_the_session_is_not_shared(store, prepares):
    """A pooler hands the session on, and its next client would use the same names for others."""
    warm_up(store)
    with store.connections.borrow() as connection:
        names = connection.exec_driver_sql("SELECT name FROM pg_prepared_statements").scalars()
        assert any(name.startswith("durable_") for name in names) == prepares
