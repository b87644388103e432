"""`manage.py migrate` creates and upgrades the tables, and `flush` empties them between tests."""

from __future__ import annotations

from contextlib import nullcontext, suppress
from typing import Any

import sqlalchemy as sa
from django.db import DEFAULT_DB_ALIAS, connections

from celery_durable.backends import migrations, schema
from celery_durable.backends.db.database import Database
from celery_durable.django.connection import lend
from celery_durable.django.framework import follows_tenants
from celery_durable.django.location import role_of
from celery_durable.errors import StoreUnavailableError
from celery_durable.runtime.lent_connections import under_test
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
    wrapper = connections[using]
    with lend(wrapper) as connection:
        if plan is None and under_test() and migrations.revision_of(connection):
            for table in schema.metadata.sorted_tables:
                if table is not schema.store:
                    connection.execute(table.delete())
            runtime.store.vault.unmark(connection)
        elif _upgrade(runtime.store, wrapper, connection) and verbosity and options.get("stdout"):
            options["stdout"].write(f"  Durable task tables are at revision {migrations.head()}.\n")


def _upgrade(store: Database, wrapper: Any, lent: sa.Connection) -> bool:
    """Behind a pooler, only our own connections are sure to have the role that is to own them."""
    is_ours = (role_of(wrapper) and not under_test()) or follows_tenants(wrapper)
    with store.connections.borrow(spare=True) if is_ours else nullcontext(lent) as connection:
        is_behind = migrations.is_behind(connection)
        if is_behind:
            migrations.upgrade(store.dialect, connection, store.keyring)
    return is_behind
