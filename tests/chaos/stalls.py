"""Faults in which something is stuck, and the rest must go on.

Each is a context manager that takes a `Watch`. Entering does the harm, and waits for the work that
must get through it. No other fault is in force until then, since a kill would cure a hang, lose a
plain task or repeat a step. The stall then lingers among the other faults, and leaving heals it.
"""

import contextlib
import math
import socket
import threading

import sqlalchemy as sa

from celery_durable import executions, using
from celery_durable.backends import schema
from tests.chaos import bystanders

#: A step that lasts this many leases is taken over if nothing renews its claim.
_LONG_STEP_LEASES = 2.5


@contextlib.contextmanager
def _without_database(watch, harm, cure):
    """Every child of one worker is about to write a checkpoint, so plain tasks come after it."""
    busy = [watch.start(bystanders.long_step, f"busy{n}") for n in range(watch.stage.concurrency)]
    for execution_id in busy:
        watch.until_in_step(execution_id)
    harm()
    try:
        watch.begin()
        for execution_id in busy:
            watch.open_gate(execution_id)
        watch.expect_plain_tasks()
        watch.wait()
        yield
    finally:
        cure()


def frozen_database(watch):
    return _without_database(watch, watch.stage.database.freeze, watch.stage.database.thaw)


def dead_database(watch):
    return _without_database(watch, watch.stage.database.kill, watch.stage.database.start)


@contextlib.contextmanager
def silent_connections(watch):
    """New ones work. In the end, some deliver what they held, and the others are cut."""
    chance, proxies = watch.chance, watch.stage.proxies
    # Any worker's sweeper fires any timer, so every other time none is spared.
    spare_some = watch.turn % 2
    names = [watch.worker.name()] if spare_some else list(proxies)
    watch.park_waiters()
    silent = []
    try:
        for name in names:
            links = proxies[name].links
            if spare_some:
                links = chance.sample(links, math.ceil(len(links) / 2))
            for link in links:
                proxies[name].silence([link], only_replies=chance.random() < 0.5)
            silent += links
        watch.begin(workers=names, connections=len(silent))
        watch.expect_durable_work()
        watch.pause(watch.lease)
        watch.expect_plain_tasks()
        watch.wait()
        yield
    finally:
        for link in silent:
            if chance.random() < 0.5:
                for end in link.sockets:
                    with contextlib.suppress(OSError):
                        end.shutdown(socket.SHUT_RDWR)
            link.let(requests=True, replies=True)


@contextlib.contextmanager
def long_transaction(watch):
    """A caller cancels or locks a parked and a running execution, and is slow to finish.

    Events for both come before and after its end. A neighbour listens to the same broadcasts.
    """
    cancels, commits = watch.turn % 2 == 0, watch.turn % 4 in (1, 2)
    locked = [watch.id_of("parked"), watch.id_of("running")]
    # Enough broadcasts to take up every child and every sweeper, if each were to wait.
    broadcasts = [None] * (len(watch.workers) * (watch.stage.concurrency + 1))
    addressees = [*watch.chance.sample([*broadcasts, *locked], len(broadcasts) + 2), None]
    early = len(addressees)
    addressees += [*locked, None]
    events = [(watch.id_of(f"news{number}"), to) for number, to in enumerate(addressees)]

    def start_reader(role, **job):
        references = [reference for reference, to in events if to in (None, watch.id_of(role))]
        return watch.start(
            bystanders.reader, role, topic=watch.prefix, references=references, **job
        )

    def send(some):
        for reference, to in some:
            watch.send("news", reference, to=to, topic=watch.prefix)

    ends = "cancelled" if cancels and commits else "completed"
    watch.park_waiters()
    neighbour = start_reader("neighbour")
    parked = start_reader("parked", ends=ends)
    running = start_reader("running", ends=ends, running=True)
    watch.until_parked(neighbour)
    watch.until_parked(parked)
    watch.until_in_step(running, "work")
    with watch.stage.engine.connect() as connection:
        watch.insist(_cancel if cancels else _lock, connection, locked)
        watch.begin(cancels=cancels, commits=commits)
        if watch.chance.random() < 0.5:  # Its checkpoint then meets the lock.
            watch.open_gate(running)
        sending = watch.meanwhile(send, events[:early])
        watch.pause(watch.lease)
        watch.expect("a neighbour's share of the broadcasts", neighbour, events[early - 1][0])
        watch.expect_durable_work()
        watch.expect_plain_tasks()
        watch.wait()
        yield
        connection.commit() if commits else connection.rollback()
    sending.result()
    send(events[early:])


def _cancel(connection, ids):
    connection.rollback()  # what an earlier attempt has left
    with using(connection):
        for execution_id in ids:
            executions.cancel(execution_id)


def _lock(connection, ids):
    column = schema.executions.c.id
    for execution_id in ids:
        connection.execute(sa.select(column).where(column == execution_id).with_for_update())


class _Crowd:
    """Other clients of the server, who take every connection that it has left."""

    def __init__(self, engine):
        self._engine = engine
        self._leaving = threading.Event()
        self.connections = []

    def fill(self):
        try:
            while True:
                self.connections.append(self._engine.raw_connection())
        except (sa.exc.OperationalError, self._engine.dialect.loaded_dbapi.Error) as error:
            if "too many" not in str(error).lower():
                raise

    def keep_full(self):
        while not self._leaving.wait(0.1):
            self.fill()

    def free(self, count):
        for _ in range(min(count, len(self.connections))):
            self.connections.pop().close()

    def leave(self, keeping_full):
        self._leaving.set()
        keeping_full.exception()


@contextlib.contextmanager
def connection_limit(watch):
    """The worker is new, so it has opened no connection that it has not needed yet."""
    watch.worker.restart(force=True)
    crowd = _Crowd(watch.stage.engine)
    with contextlib.ExitStack() as stack:
        stack.callback(lambda: crowd.free(len(crowd.connections)))
        # Most come early, so that the server is full before the step's first heartbeat.
        crowd.fill()
        crowd.free(10)
        # The other child needs its connection too, or it could not take a lapsed claim.
        rival = watch.start(bystanders.long_step, "rival")
        watch.until_in_step(rival)
        healthy = watch.start(bystanders.long_step, "healthy", once="at the connection limit")
        watch.until_in_step(healthy)
        watch.open_gate(rival)
        crowd.fill()
        stack.callback(crowd.leave, watch.meanwhile(crowd.keep_full))
        watch.begin(taken=len(crowd.connections))
        watch.expect_plain_tasks()
        watch.pause(_LONG_STEP_LEASES * watch.lease)
        watch.open_gate(healthy)
        watch.expect("the checkpoint of a healthy step", healthy)
        watch.wait()
        yield


@contextlib.contextmanager
def held_gil(watch):
    seconds = math.ceil(_LONG_STEP_LEASES * watch.lease)
    holder = watch.start(bystanders.gil_holder, "holder", seconds=seconds, once="holding the GIL")
    watch.until_in_step(holder)
    watch.begin(seconds=seconds)
    watch.expect("the checkpoint of the step", holder)
    watch.wait()
    yield


STALLS = {
    stall.__name__.replace("_", "-"): stall
    for stall in (
        silent_connections,
        frozen_database,
        dead_database,
        long_transaction,
        connection_limit,
        held_gil,
    )
}
