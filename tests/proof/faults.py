"""Finding each commit and each publish as it happens, and striking at one of them."""

import re
import threading
import weakref
from typing import NamedTuple

from tests.support.statements import drop, intercepted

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
    drop(faults.connection)


class Faults:
    """Lists the points that this thread passes, and calls `fault` at the one numbered `target`."""

    def __init__(self, fault=None, target=None):
        self.points = []
        self.struck = False
        #: A dead process does nothing more, whatever its `except` and `finally` blocks try.
        self.dead = False
        self.pipelined_commits = 0
        #: The connection of the latest statement.
        self.connection = None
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

    def watching(self):
        return intercepted(self._watch)

    def _watch(self, trip):
        if threading.get_ident() != self._thread:
            return
        if self.dead:
            raise Crash
        self.connection = trip.connection
        commits = [tables for sql in trip.statements if (tables := self._committed_by(sql))]
        if commits:
            [tables] = commits
            self.pipelined_commits += trip.pipelined
            self.reach("before", "commit", tables)
            trip.send()
            self.reach("after", "commit", tables)

    def _committed_by(self, sql):
        """The tables whose changes this statement commits."""
        if _BEGIN.search(sql):
            self._written[self.connection] = set()
        elif "COMMIT" in sql.split("; "):
            return ", ".join(sorted(self._written.pop(self.connection, ())))
        elif self.connection in self._written:
            self._written[self.connection].update(_WRITE.findall(sql))
        else:
            return ", ".join(_WRITE.findall(sql))
        return ""
