"""Fitting a statement's values to what its connection can carry."""

from __future__ import annotations

import re
import weakref
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import sqlalchemy as sa

from celery_durable.backends import schema
from celery_durable.backends.db import refusals
from celery_durable.backends.types import JSON, SEALED
from celery_durable.errors import StoreUnavailableError

_Rows = Sequence[Mapping[str, Any]]

#: The arguments that hold JSON or a message, in which an escape is as good as its character.
_TEXTS = frozenset(
    column.name
    for table in schema.metadata.tables.values()
    for column in table.c
    if column.type in (JSON, SEALED)
)
_NOT_ASCII = re.compile("[^\x01-\x7f]")
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
#: The arguments that may hold a message, which quotes whatever a user's code has said.
_MESSAGES = ("error", "rejection")
#: Room for the SQL around a statement's values.
_STATEMENT_BYTES = 8192
_USUAL_LEAST_PACKET = 2**20
PACKET_LIMIT = sa.text("SELECT @@max_allowed_packet")
_packet_limits: weakref.WeakKeyDictionary[Any, int] = weakref.WeakKeyDictionary()


def is_narrow(connection: sa.Connection) -> bool:
    """Whether there are characters that it is known not to store. It costs no round trip.

    A caller's connection may have a driver that does not tell, such as asyncpg.
    """
    driver: Any = connection.connection.driver_connection
    if status := getattr(getattr(driver, "info", None), "parameter_status", None):
        # A pooler gives a name as its client spelt it.
        names = (str(status(f"{side}_encoding")).upper() for side in ("server", "client"))
        return not all(name in ("UTF8", "UTF-8") for name in names)
    return hasattr(driver, "character_set_name") and driver.character_set_name() != "utf8mb4"


def fit(connection: sa.Connection, rows: _Rows, url: str) -> _Rows:
    """Escape what the encoding may lack, and refuse what would be too large to send."""
    is_plain, longest = True, 0
    for row in rows:
        length = 0
        for value in row.values():
            if isinstance(value, str):
                length += len(value)
                is_plain = is_plain and value.isascii() and "\0" not in value
        longest = max(longest, length)
    if not is_plain:
        rows = _escaped(connection, rows, url)
    if longest > _STATEMENT_BYTES and connection.dialect.name in ("mysql", "mariadb"):
        _check_packet(connection, rows, url)
    return rows


def _escaped(connection: sa.Connection, rows: _Rows, url: str) -> _Rows:
    narrow = is_narrow(connection)
    pattern, names = (_NOT_ASCII, _TEXTS) if narrow else (_UNSTORABLE, _MESSAGES)
    escaped = [
        {
            name: pattern.sub(_escape, value) if name in names and isinstance(value, str) else value
            for name, value in row.items()
        }
        for row in rows
    ]
    if narrow and connection.dialect.name == "postgresql":
        _check_names(connection, escaped, url)
    return escaped


def _escape(found: re.Match[str]) -> str:
    units = found[0].encode("utf-16-be", "surrogatepass").hex()
    return "".join(f"\\u{units[at : at + 4]}" for at in range(0, len(units), 4))


def _check_names(connection: sa.Connection, rows: _Rows, url: str) -> None:
    """What the client's encoding lacks, the driver would raise an error of its own for."""
    driver: Any = connection.connection.driver_connection
    codec = getattr(driver.info, "encoding", None)
    codec = codec or connection.dialect.loaded_dbapi.extensions.encodings[driver.encoding]
    for value in (value for row in rows for value in row.values() if isinstance(value, str)):
        try:
            value.encode(codec)
        except UnicodeEncodeError as error:
            reason = f"the client encoding {codec} has no {value[error.start]!r}"
            raise refusals.refusal(url, reason, "value", refusals.ENCODING) from None


def _check_packet(connection: sa.Connection, rows: _Rows, url: str) -> None:
    """MySQL answers a statement that is too large by closing the connection, as in an outage."""
    driver = connection.connection.driver_connection
    if driver not in _packet_limits:  # It is fixed for the life of a connection.
        _packet_limits[driver] = connection.execute(PACKET_LIMIT).scalar_one()
    if refusal := _too_large(rows, _packet_limits[driver], url):
        raise refusal


def behind_disconnect(
    error: sa.exc.DBAPIError, ask_limit: Callable[[], int], url: str
) -> StoreUnavailableError | None:
    """For a user's own statement, which `fit` never saw: whether its size is why MySQL hung up."""
    given: Any = error.params or ()
    rows = given if isinstance(given, list) else [given]
    rows = [row if isinstance(row, Mapping) else dict(enumerate(row)) for row in rows]
    if rows and _too_large(rows, _USUAL_LEAST_PACKET, url):
        with suppress(StoreUnavailableError):
            return _too_large(rows, ask_limit(), url)
    return None


def _too_large(rows: _Rows, limit: int, url: str) -> StoreUnavailableError | None:
    size = _STATEMENT_BYTES + max(sum(map(_as_sent, row.values())) for row in rows)
    if size <= limit:
        return None
    reason = f"it would take {size:,} bytes, and max_allowed_packet is {limit:,}"
    return refusals.refusal(url, reason, "value", refusals.PACKET)


def _as_sent(value: object) -> int:
    if not isinstance(value, str):
        return len(value) if isinstance(value, bytes) else 0
    size = len(value) if value.isascii() else len(value.encode(errors="replace"))
    return size + sum(map(value.count, "\\'\"\n\r\x1a"))
