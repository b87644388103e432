"""What to tell someone whose statement the database has refused."""

from __future__ import annotations

from collections.abc import Callable
from typing import Generic, TypeVar

from celery_durable.core.logs import logger
from celery_durable.errors import Refused, StoreUnavailableError

K = TypeVar("K")

GRANTS = (
    "Grant its user SELECT, INSERT, UPDATE and DELETE on the durable_* tables, and on PostgreSQL "
    "USAGE and UPDATE on their sequences."
)
ENCODING = (
    "The encoding of the database, or of its connection, cannot hold a key, an id or a name. Use "
    "ASCII in it, or use UTF8."
)
PACKET = "Raise the server's max_allowed_packet and restart this process, or store smaller values."
_TOO_LONG = (
    "Shorten the value, key, id or name. In a SQL_ASCII database, a name's limit is in bytes."
)
_FILE = "Let this process write to the file and to its folder."
_SCHEMA = "A table or column is missing. Run `celery durable check`, and mend what it names."
_RULE = "Look for a constraint, trigger or policy that was added to the durable_* tables."

#: By dialect: how the server's codes begin, what they refuse, and the fix.
_KNOWN: dict[str, list[tuple[tuple[str, ...], Refused, str]]] = {
    "postgresql": [
        (("22P05", "22021"), "value", ENCODING),
        (("22", "54"), "value", _TOO_LONG),
        (("42501",), "all", GRANTS),
        (("42P01", "42703"), "all", _SCHEMA),
    ],
    "mysql": [
        (("1153", "1301"), "value", PACKET),
        (("1366", "1300"), "value", ENCODING),
        (("1406",), "value", _TOO_LONG),
        (("1044", "1142", "1143"), "all", GRANTS),
        (("1146", "1054"), "all", _SCHEMA),
        (("1665",), "all", "Set binlog_format to ROW or MIXED."),
    ],
    "sqlite": [
        (("string or blob too big",), "value", _TOO_LONG),
        (("attempt to write a readonly",), "all", _FILE),
        (("no such table", "no such column"), "all", _SCHEMA),
    ],
}


def refusal(url: str, reason: str, refused: Refused, fix: str) -> StoreUnavailableError:
    error = StoreUnavailableError(
        f"The store at {url} refused a statement: {reason}. {fix}", url=url
    )
    error.fault, error.refused = "refusal", refused
    return error


def from_code(url: str, reason: str, dialect: str, code: str) -> StoreUnavailableError:
    for codes, refused, fix in _KNOWN[dialect]:
        if code.startswith(codes):
            return refusal(url, reason, refused, fix)
    return refusal(url, reason, "row", _RULE)


def for_dropped_row(url: str, table: str) -> StoreUnavailableError:
    return refusal(url, f"an insert into {table} stored nothing, and gave no error", "row", _RULE)


def log_held_back(name: str, error: StoreUnavailableError) -> None:
    logger.error("An event %r is held back, and will be tried again: %s", name, error)


class SetAside(Generic[K]):
    """What was refused. This process passes over each for a while, so that the rest move.

    They stay in the store, and go on by themselves once the cause is mended.
    """

    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock = clock
        self._until: dict[K, float] = {}

    def add(self, key: K, seconds: float) -> None:
        self._until[key] = self._clock() + seconds

    def current(self) -> set[K]:
        now = self._clock()
        self._until = {key: until for key, until in list(self._until.items()) if until > now}
        return set(self._until)
