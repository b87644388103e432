"""Forcing an order on two callers of a store, and losing the reply to a commit."""

import contextlib
import itertools
import threading
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import sqlalchemy as sa
from celery.result import allow_join_result

from celery_durable.backends.db.database import Tx
from tests.support.statements import intercepted
from tests.support.waiting import until

_LOCK_WAITS = {
    "postgresql": "SELECT count(*) FROM pg_stat_activity "
    "WHERE datname = current_database() AND cardinality(pg_blocking_pids(pid)) > 0",
    "mysql": "SHOW GLOBAL STATUS LIKE 'Innodb_row_lock_current_waits'",
}


class Race:
    """Stops one call before a statement, until its rival has finished or waits for a lock."""

    def __init__(self, store, stop_before):
        self._store = store
        self._stop_before = stop_before
        self._rival_sql = "SELECT"
        #: Whether the first call got as far as that statement. If not, the rival ran after it.
        self.stopped = False
        #: Whether that was in the middle of a round trip.
        self.in_pipeline = False
        #: Whether the rival had to wait for the first call.
        self.blocked = False

    def run(self, first, second):
        """Give the results of both calls."""
        here, rivals = threading.get_ident(), []

        def watch(trip):
            if threading.get_ident() != here:
                self._rival_sql = trip.statements[0]
                return
            for index, sql in enumerate(trip.statements):
                if not self.stopped and self._stop_before(sql):
                    # The server lets another session in between the statements of a pipeline too.
                    trip.send(index)
                    self.stopped, self.in_pipeline = True, trip.pipelined and index > 0
                    rivals.append(pool.submit(second))
                    self._wait_for(rivals[0], trip.connection)

        # Two passes at once may leave Celery's global flag against joins set. This puts it back.
        with allow_join_result(), intercepted(watch), ThreadPoolExecutor(1) as pool:
            outcome = first()
        return outcome, rivals[0].result() if rivals else second()

    def _wait_for(self, rival, connection):
        until(lambda: rival.done() or self._blocks(connection), "the rival to end or block")
        self.blocked = not rival.done()

    def _blocks(self, stopped):
        dialect = self._store.dialect.name
        if dialect == "sqlite":
            writing = stopped.connection.driver_connection.in_transaction
            return writing and not self._rival_sql.startswith("SELECT")
        with self._store.connections.borrow(spare=True) as connection:
            return int(connection.exec_driver_sql(_LOCK_WAITS[dialect]).one()[-1])


def _nth(number):
    counter = itertools.count()
    return lambda sql: next(counter) == number


def interleavings(store, stride=1):
    """Yield a `run(a, b)` for each statement of either call at which the other can cut in."""
    for swapped in (False, True):
        for number in itertools.count(1, stride):
            race = Race(store, _nth(number))
            yield (lambda a, b, race=race: race.run(b, a)[::-1]) if swapped else race.run
            if not race.stopped:
                break


@contextlib.contextmanager
def reply_lost(store, commit=1):
    """Let a unit of work commit, and then tell its caller that the connection dropped."""
    perform, commits = Tx.perform, []

    def dropping(tx, unit, **options):
        outcome = perform(tx, unit, **options)
        if tx.db is not store:
            return outcome
        commits.append(outcome)
        if len(commits) == commit:
            raise sa.exc.OperationalError(None, None, OSError("reset"), connection_invalidated=True)
        return outcome

    with mock.patch.object(Tx, "perform", dropping):
        yield
    assert len(commits) >= commit, "No reply was lost"
