"""The writes of blocking starts and sends inside `aio.using`.

Such a call cannot await the transaction's connection. So, as with `Session.add`, its write is kept
until the next chance, and is made before any commit or savepoint, or dropped by a rollback.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from typing import Any

import sqlalchemy as sa

from celery_durable.runtime.compat.commits import before_each_boundary

_ATTRIBUTE = "_celery_durable_backlog"
Write = Callable[[sa.Connection], object]


class Backlog:
    """All that is in it belongs to the innermost savepoint, or else the transaction."""

    def __init__(self, target: Any) -> None:
        self._target = target
        self._writes: deque[Write] = deque()
        if isinstance(target, sa.Connection):
            before_each_boundary(target, self._flush_or_give_up, self._writes.clear)
        else:
            sa.event.listen(target, "before_commit", self.flush)
            sa.event.listen(target, "after_transaction_create", self._session_began)
            sa.event.listen(target, "after_transaction_end", self._session_ended)

    @classmethod
    def of(cls, target: Any) -> Backlog | None:
        """`target` is the `Session` or `Connection` behind the async one."""
        backlog: Backlog | None = vars(target).get(_ATTRIBUTE)
        return backlog

    @classmethod
    def add(cls, target: Any, write: Write) -> None:
        if not target.in_transaction():  # Or a commit or a rollback would have nothing to do.
            target.begin()
        backlog = cls.of(target) or vars(target).setdefault(_ATTRIBUTE, cls(target))
        backlog._writes.append(write)

    def flush(self, target: Any) -> None:
        """Only in SQLAlchemy's greenlet, as under `run_sync`."""
        if self._writes:
            self._write_on(target if isinstance(target, sa.Connection) else target.connection())

    def _write_on(self, connection: sa.Connection) -> None:
        while self._writes:
            self._writes.popleft()(connection)

    def _flush_or_give_up(self) -> None:
        try:
            self.flush(self._target)
        except BaseException:
            # After a failed commit SQLAlchemy sends no ROLLBACK, and a later commit would keep all.
            self._writes.clear()
            self._target.invalidate()
            raise

    def _session_began(self, session: Any, transaction: Any) -> None:
        if transaction.nested and self._writes:  # Its SAVEPOINT is sent at its own first use.
            self._write_on(transaction.parent.connection(None))

    def _session_ended(self, session: Any, transaction: Any) -> None:
        if transaction.nested or transaction.parent is None:
            self._writes.clear()
