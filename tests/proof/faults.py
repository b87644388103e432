"""Finding each commit and each publish as it happens, and striking at one of them."""

import contextlib
import re
import threading
import weakref
from typing import NamedTuple

import sqlalchemy as sa

_BEGIN = re.compile(r"\b(BEGIN|START TRANSACTION)\b")
_WRITE = re.compile(r"\b(?:INSERT|DELETE|(?<!FOR )UPDATE)\b.*?(durable_\w+)", re.DOTALL)


class Crash(BaseException):
    """The death of one process: a sender, a pass, a dispatcher or a sweep."""


class Point(NamedTuple):
    when: str  # "before" or "after"
    action: str  # "commit" or "publish"
    detail: str


def crash(faults):
    faults.dead = True
    raise Crash


def drop_connection(faults):
    raise sa.exc.OperationalError(None, None, OSError("reset"), connection_invalidated=True)


class Faults:
    """Lists the points that this thread passes, and calls `fault` at the one numbered `target`."""

    def __init__(self, fault=None, target=None):
        self.points = []
        self.struck = False
        #: A dead process does nothing more, whatever its `except` and `finally` blocks try.
        self.dead = False
        self._fault, self._target = fault, target
        self._thread = threading.get_ident()
        self._written = weakref.WeakKeyDictionary()  # tables, by connection in a transaction

    def reach(self, when, action, detail):
        if self.dead:
            raise Crash
        self.points.append(Point(when, action, detail))
        if len(self.points) - 1 == self._target:
            self.struck = True
            self._fault(self)

    @contextlib.contextmanager
    def watching(self):
        hooks = {"before_cursor_execute": self._before, "after_cursor_execute": self._after}
        with contextlib.ExitStack() as stack:
            for name, hook in hooks.items():
                sa.event.listen(sa.Engine, name, hook)
                stack.callback(sa.event.remove, sa.Engine, name, hook)
            yield

    def _committed_by(self, connection, sql):
        """The tables whose changes this statement commits."""
        if sql == "COMMIT":
            return ", ".join(sorted(self._written.get(connection, ())))
        return "" if connection in self._written else ", ".join(_WRITE.findall(sql))

    def _before(self, connection, cursor, sql, *rest):
        if threading.get_ident() != self._thread:
            return
        if self.dead:
            raise Crash
        if _BEGIN.search(sql):
            self._written[connection] = set()
        elif tables := self._committed_by(connection, sql):
            self.reach("before", "commit", tables)
        elif connection in self._written:
            self._written[connection].update(_WRITE.findall(sql))

    def _after(self, connection, cursor, sql, *rest):
        if threading.get_ident() != self._thread:
            return
        tables = self._committed_by(connection, sql)
        if sql == "COMMIT":
            self._written.pop(connection, None)
        if tables:
            if len(self.points) == self._target and cursor.description:
                cursor.fetchall()  # SQLite commits once the returned rows are read.
            self.reach("after", "commit", tables)
