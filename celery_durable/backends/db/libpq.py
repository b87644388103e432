"""Sending several statements to PostgreSQL in one round trip, through psycopg 3's own libpq.

psycopg has pipelines too, but they cost more in Python than the round trips that they save.
"""

from __future__ import annotations

import select
from collections.abc import Sequence
from typing import Any

import psycopg
from psycopg import pq
from psycopg.adapt import PyFormat, Transformer

from celery_durable.backends.dialects import preamble

_SUCCESS = (pq.ExecStatus.TUPLES_OK, pq.ExecStatus.COMMAND_OK, pq.ExecStatus.PIPELINE_SYNC)
_NO_SUCH_STATEMENT = "26000"

#: SQL with `$1` for its first value, and the values.
Request = tuple[bytes, Sequence[Any]]


class _Committing(tuple[bytes, Sequence[Any]]):
    """A request that commits before the next one in its round trip begins."""


class Wire:
    """After any exception the connection is in an unknown state, and must be closed."""

    def __init__(self, connection: psycopg.Connection[Any]) -> None:
        self._wire = connection.pgconn
        self._values = Transformer(connection)
        self._prepares = connection.prepare_threshold is not None
        self._prepared: dict[bytes, bytes] = {}
        self._ended = False
        self._preamble = [(sql.encode(), ()) for sql in preamble.of(connection)]

    @staticmethod
    def is_supported() -> bool:
        return psycopg.Pipeline.is_supported() and hasattr(select, "poll")

    @property
    def is_broken(self) -> bool:
        """Whether the last error was this connection's own, so that a new one may succeed."""
        return self._ended or self._wire.status == pq.ConnStatus.BAD

    def committing(self, request: Request) -> Request | None:
        """None behind a pooler, which may hand the session to another client after the commit."""
        return _Committing(request) if self._prepares and not self._preamble else None

    def exchange(self, requests: Sequence[Request]) -> list[pq.abc.PGresult]:
        """The server runs them in order, and skips all that follow one that fails."""
        if not self._preamble or self._wire.transaction_status != pq.TransactionStatus.IDLE:
            return self._exchange(requests)
        at = int(requests[0][0].startswith(b"BEGIN"))
        replies = self._exchange([*requests[:at], *self._preamble, *requests[at:]])
        return replies[:at] + replies[at + len(self._preamble) :]

    def _exchange(self, requests: Sequence[Request]) -> list[pq.abc.PGresult]:
        wire = self._wire
        wire.enter_pipeline_mode()
        sent = []
        for number, request in enumerate(requests, 1):
            syncs = number == len(requests) or type(request) is _Committing
            sent.append((self._send(*request), syncs))
            if syncs:
                wire.pipeline_sync()
        while wire.flush():
            self._wait(select.POLLIN | select.POLLOUT)
        replies = []
        for prepared_now, syncs in sent:
            for _ in range(1 + prepared_now):
                reply = self._receive()
                wire.get_result()  # None, which marks the end of a statement's replies.
            replies.append(reply)
            if syncs:
                self._receive()  # Outside BEGIN, this is where the commit succeeds or fails.
        wire.exit_pipeline_mode()
        return replies

    def rows(self, reply: pq.abc.PGresult) -> list[tuple[Any, ...]]:
        if not reply.ntuples:
            return []
        self._values.set_pgresult(reply)
        rows: list[tuple[Any, ...]] = self._values.load_rows(0, reply.ntuples, tuple)
        self._values.set_pgresult(None, set_loaders=False)  # Or it would hold on to the reply.
        return rows

    def _send(self, sql: bytes, values: Sequence[Any]) -> bool:
        """True if the statement had to be prepared first. The server infers the values' types."""
        texts: Any = self._values.dump_sequence(values, [PyFormat.TEXT] * len(values))
        if not self._prepares:
            self._wire.send_query_params(sql, texts)
            return False
        is_new = sql not in self._prepared
        if is_new:
            self._prepared[sql] = b"durable_%d" % len(self._prepared)
            self._wire.send_prepare(self._prepared[sql], sql)
        self._wire.send_query_prepared(self._prepared[sql], texts)
        return is_new

    def _receive(self) -> pq.abc.PGresult:
        while self._wire.is_busy():
            self._wait(select.POLLIN)
        reply = self._wire.get_result()
        if reply is None:
            raise psycopg.OperationalError("the server sent no reply")
        if reply.status not in _SUCCESS:
            raise self._error(reply)
        return reply

    def _wait(self, events: int) -> None:
        # Looked up each time, because gevent replaces it.
        waiter = select.poll()
        waiter.register(self._wire.socket, events)
        waiter.poll()
        self._wire.consume_input()

    def _error(self, reply: pq.abc.PGresult) -> Exception:
        state, severity, message = (
            (reply.error_field(field) or b"").decode(errors="replace")
            for field in (
                pq.DiagnosticField.SQLSTATE,
                pq.DiagnosticField.SEVERITY_NONLOCALIZED,
                pq.DiagnosticField.MESSAGE_PRIMARY,
            )
        )
        # psycopg deallocates every prepared statement when it sees a table altered.
        self._ended = severity != "ERROR" or state == _NO_SUCH_STATEMENT
        try:
            return psycopg.errors.lookup(state)(message)
        except KeyError:
            return psycopg.OperationalError(message or reply.error_message.decode(errors="replace"))
