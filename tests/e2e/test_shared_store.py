"""Processes that get in each other's way at the database."""

import contextlib
import sys

import pytest

from celery_durable.backends.executions.claims import lock_claim
from celery_durable.backends.store import SqlStore
from celery_durable.core.interrupts import ClaimLost
from celery_durable.core.policy import Policy
from tests.support import driver
from tests.support.nodes import ROOT
from tests.support.processes import Process
from tests.support.waiting import until

# Forks, because eight interpreters take long to start, and would not start together.
OPEN_TOGETHER = """
import multiprocessing, os, sys
import alembic.command
from celery_durable.backends.store import SqlStore
from celery_durable.core.policy import Policy

def open_store(barrier):
    store = SqlStore(sys.argv[1], Policy(), print)
    barrier.wait()
    os.write(1, f"opened {store.open()}\\n".encode())

forking = multiprocessing.get_context("fork")
barrier = forking.Barrier(8)
for _ in range(8):
    forking.Process(target=open_store, args=[barrier]).start()
"""


@pytest.mark.parametrize("kind", ["sqlite", "postgresql", "pgbouncer", "mysql"])
def test_eight_processes_that_start_together_create_one_store(kind, new_database, tmp_path):
    command = [sys.executable, "-c", OPEN_TOGETHER, new_database(kind)]
    process = Process(command, tmp_path / "log", env={"PYTHONPATH": str(ROOT)})
    process.start()
    try:
        assert process.wait(120) == 0
    finally:
        process.kill()

    lines = process.logs().splitlines()
    assert lines == [lines[0]] * 8
    assert lines[0].startswith("opened ")


@pytest.mark.parametrize("kind", ["postgresql", "mysql"])
def test_a_pass_frozen_inside_a_transaction_loses_its_locks(kind, new_database, monkeypatch):
    monkeypatch.setattr("celery_durable.backends.db.database._LEAST_STALL_SECONDS", 0)
    url = new_database(kind)
    with contextlib.ExitStack() as stack:
        frozen, other = (
            stack.enter_context(contextlib.closing(SqlStore(url, Policy(lease=1), print)))
            for _ in range(2)
        )
        held = driver.running(frozen)
        heirs = []

        def freeze_with_the_row_locked(tx):
            lock_claim(tx, held)
            # The sweep skips locked rows, so it finds this one only once the lock is gone.
            until(lambda: held.id in driver.sweep(other), "the server to end the transaction")
            heirs.append(driver.claim(other, held.id))

        with pytest.raises(ClaimLost):
            frozen.work(freeze_with_the_row_locked)

        [heir] = heirs
        assert heir.recoveries == 1
