"""DBOS: in the sender's own process, as it runs by default, or on workers behind a queue."""

import functools
import os
import sys
import threading

import sqlalchemy as sa
from dbos import DBOS, DBOSClient, SendMessage, SetWorkflowID

from benchmarks.marks import mark
from benchmarks.systems import (
    LARGE_RESULTS,
    POSTGRES,
    STEPS_IN_A_LONG_RUN,
    large_result,
    trivial,
    variant,
)

VARIANTS = [
    {"workers": 3, "polling_interval": 0.1},
    {"workers": 2, "polling_interval": 0.05},
]
SENDS = {"direct": lambda n: _sender().send(f"run-{n}", {"n": n}, "go")}
UNFINISHED = "SELECT count(*) FROM dbos.workflow_status WHERE status <> 'SUCCESS'"

step = DBOS.step(name="step")(trivial)
large_step = DBOS.step(name="large_step")(large_result)


@DBOS.workflow(name="five")
def five(n):
    for i in range(5):
        step(i)
    mark("done", n)


@DBOS.workflow(name="long")
def long(n):
    mark("began", n)
    for i in range(STEPS_IN_A_LONG_RUN):
        step(i)
    mark("done", n)


@DBOS.workflow(name="wait")
def wait(n):
    step(1)
    mark("waiting", n)
    DBOS.recv("go", timeout_seconds=3600)
    mark("woke", n)
    step(2)
    mark("done", n)


@DBOS.workflow(name="laden")
def laden(n):
    size = sum(len(large_step()) for _ in range(LARGE_RESULTS))
    mark("waiting", n)
    DBOS.recv("go", timeout_seconds=3600)
    mark("woke", n)
    mark("size", n, size)
    mark("done", n)


def _launch():
    DBOS(
        config={
            "name": "bench",
            "system_database_url": POSTGRES,
            "application_version": "1",
            "executor_id": str(os.getpid()),
            "log_level": "WARNING",
        }
    )
    DBOS.launch()


@functools.cache
def _sender():
    return DBOSClient(system_database_url=POSTGRES) if workers() else DBOS


@functools.cache
def _engine():
    return sa.create_engine(sa.make_url(POSTGRES).set(drivername="postgresql+psycopg"))


def _options(work, n):
    return {"queue_name": "bench", "workflow_name": work, "workflow_id": f"run-{n}"}


def set_up():
    _launch()
    if workers():
        DBOS.destroy()


def workers():
    return [[sys.executable, "-m", __name__]] * variant(VARIANTS)["workers"]


def start(work, n):
    if workers():
        _sender().enqueue(_options(work, n), n)
    else:
        with SetWorkflowID(f"run-{n}"):
            DBOS.start_workflow({"five": five, "long": long, "wait": wait, "laden": laden}[work], n)


def start_batch(work, numbers):
    if workers():
        with _engine().begin() as connection:
            for n in numbers:
                _sender().enqueue_in_transaction(connection, _options(work, n), n)
    else:
        for n in numbers:
            start(work, n)


def send_batch(numbers):
    _sender().send_bulk([SendMessage(f"run-{n}", {"n": n}, "go") for n in numbers])


if __name__ == "__main__":
    _launch()
    DBOS.register_queue("bench", polling_interval_sec=variant(VARIANTS)["polling_interval"])
    threading.Event().wait()
