"""`manage.py migrate` creates and upgrades the tables, and `flush` empties them between tests."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections

from celery_durable.backends import migrations, schema
from celery_durable.django.connection import lend
from celery_durable.django.framework import under_test
from celery_durable.errors import StoreUnavailableError
from celery_durable.runtime.runtime import runtime_of


def on_post_migrate(using: str, plan: Any = None, verbosity: int = 0, **options: Any) -> None:
    """A signal rather than a Django migration, so that the tables have one history: Alembic's."""
    runtime = runtime_of()
    if using != DEFAULT_DB_ALIAS:
        return
    if not runtime.native:
        # Its first use may come inside a transaction, which on SQLite is too late to migrate.
        if runtime.store.policy.auto_migrate and not under_test():
            with suppress(StoreUnavailableError):
                runtime.store.open()
        return
    wrapper, dialect = connections[using], runtime.store.dialect
    with lend(wrapper) as connection:
        if plan is None and under_test() and migrations.revision_of(connection):
            for table in schema.metadata.sorted_tables:
                if table is not schema.store:
                    connection.execute(table.delete())
        elif migrations.is_behind(connection):
            migrations.upgrade(dialect, connection)
            if verbosity and (stdout := options.get("stdout")):
                stdout.write(f"  Durable task tables are at revision {migrations.head()}.\n")
