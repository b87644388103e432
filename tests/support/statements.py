"""Seeing statements as they go to the database, on the path that ships.

A `before_cursor_execute` listener would miss them. This sits below both PostgreSQL's pipeline and
SQLAlchemy, where neither can tell that it is there.
"""

import contextlib
from unittest import mock

import sqlalchemy as sa

from celery_durable.backends.db.libpq import Wire
from celery_durable.backends.db.pipeline import Pipeline


class Trip:
    """Statements that are about to go to the database together."""

    def __init__(self, connection, statements, transmit, *, pipelined):
        self.connection = connection
        self.statements = statements
        self.pipelined = pipelined
        self.sent = 0
        self._transmit = transmit

    def send(self, up_to=None):
        """Send those before that index, or all, and wait for their replies."""
        first, self.sent = self.sent, len(self.statements) if up_to is None else up_to
        if first < self.sent:
            self._transmit(slice(first, self.sent))


@contextlib.contextmanager
def intercepted(handler):
    """Call `handler(trip)` in the thread that makes each trip. What it leaves is sent after it."""
    exchange, init = Wire.exchange, Pipeline.__init__

    def remember_connection(pipeline, connection, wire, watch):
        wire.connection = connection
        init(pipeline, connection, wire, watch)

    def through_the_pipeline(wire, requests):
        replies = []

        def transmit(part):
            replies.extend(exchange(wire, requests[part]))

        trip = Trip(
            wire.connection, [sql.decode() for sql, _ in requests], transmit, pipelined=True
        )
        handler(trip)
        trip.send()
        return replies

    def through_sqlalchemy(method):
        def listener(cursor, sql, *rest):
            context = rest[-1]

            def transmit(part):
                getattr(context.dialect, method)(cursor, sql, *rest)

            trip = Trip(context.root_connection, [sql], transmit, pipelined=False)
            try:
                handler(trip)
            except BaseException:
                if trip.sent and context.dialect.name == "sqlite":
                    cursor.fetchall()  # It commits once the returned rows are read.
                raise
            trip.send()
            return True

        return listener

    with contextlib.ExitStack() as stack:
        stack.enter_context(mock.patch.object(Pipeline, "__init__", remember_connection))
        stack.enter_context(mock.patch.object(Wire, "exchange", through_the_pipeline))
        for method in ("do_execute", "do_executemany", "do_execute_no_params"):
            sa.event.listen(sa.Engine, method, listener := through_sqlalchemy(method))
            stack.callback(sa.event.remove, sa.Engine, method, listener)
        yield


@contextlib.contextmanager
def round_trips():
    seen = []
    with intercepted(seen.append):
        yield seen


@contextlib.contextmanager
def statements():
    seen = []
    with intercepted(lambda trip: seen.extend(trip.statements)):
        yield seen


def drop(connection):
    """Fail as a connection does that breaks while its reply is on the way."""
    if connection.dialect.driver == "psycopg":
        connection.connection.driver_connection.pgconn.finish()
        raise connection.dialect.loaded_dbapi.OperationalError("reset")
    raise sa.exc.OperationalError(None, None, OSError("reset"), connection_invalidated=True)
