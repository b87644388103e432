"""Altering tables that are in use. A revision hands each table's change to its option `apart`.

Workers lock the tables in every order, so whoever holds one and waits for another meets a deadlock.
So each change commits by itself, and must be safe to repeat.
"""

from __future__ import annotations

import itertools
import time
from collections.abc import Callable

import sqlalchemy as sa

from celery_durable.backends.dialects import Dialect
from celery_durable.core.logs import logger

Change = Callable[[], object]

_PAUSE_SECONDS = 2.0
_TRIES_PER_WARNING = 25


def in_a_new_store(change: Change) -> None:
    change()


def in_a_script(change: Change) -> None:
    from alembic import op

    change()
    if op.get_context().impl.transactional_ddl:
        op.execute("COMMIT")
        op.execute("BEGIN")


def between_locks(dialect: Dialect, connection: sa.Connection, change: Change) -> None:
    """Workers get their turn in each pause. Other migrators do not, or there would be none."""
    for tries in itertools.count():
        try:
            with dialect.trying_alteration(connection):
                change()
        except sa.exc.DBAPIError as error:
            if dialect.code_of(error.orig or error) not in dialect.contention_codes:
                raise
        else:
            return
        if tries % _TRIES_PER_WARNING == 0:
            logger.warning(
                "The migration is waiting for a transaction that has used the durable_* tables, "
                "such as a backup's. It will keep trying, and workers go on meanwhile."
            )
        time.sleep(_PAUSE_SECONDS)
