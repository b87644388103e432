"""Turning a driver's error into ours, which says whether trying again can help."""

from __future__ import annotations

from collections.abc import Callable

import sqlalchemy as sa

from celery_durable.backends.db import limits, refusals
from celery_durable.backends.dialects import Dialect
from celery_durable.errors import StoreUnavailableError

_PROBLEMS = {
    "outage": "is unavailable: {reason}. Check that the database is up and that "
    "durable_database_url is right, then try again.",
    "contention": "is held up by another transaction: {reason}. Look for one that was left open, "
    "then try again.",
}


def diagnose(
    error: BaseException,
    dialect: Dialect,
    shown_url: str,
    packet_limit: Callable[[], int],
    *,
    disconnected: bool,
) -> StoreUnavailableError:
    """Our error for SQLAlchemy's or a driver's, with its `fault`. Nothing else reads theirs."""
    if isinstance(error, sa.exc.DBAPIError):
        disconnected = is_disconnect(error)
        if (
            disconnected
            and dialect.name == "mysql"
            and (refusal := limits.behind_disconnect(error, packet_limit, shown_url))
        ):
            return refusal
        error = error.orig or error
    reason = str(error).strip().partition("\n")[0]
    fault = dialect.classify(error, disconnected=disconnected)
    if fault == "refusal":
        return refusals.from_code(shown_url, reason, dialect.name, dialect.code_of(error))
    problem = _PROBLEMS[fault].format(reason=reason)
    failure = StoreUnavailableError(f"The store at {shown_url} {problem}", url=shown_url)
    failure.fault = fault
    return failure


def is_disconnect(error: sa.exc.DBAPIError) -> bool:
    """Whether the connection was lost, or never made."""
    return error.connection_invalidated or error.statement is None
