"""Creating and upgrading the tables yourself, for `durable_auto_migrate = False`."""

from __future__ import annotations

from collections.abc import Mapping

from celery import Celery

from celery_durable.backends import migrations, schema
from celery_durable.runtime.runtime import runtime_of

__all__ = ["include_name", "migrate", "sql"]


def migrate(*, app: Celery | None = None) -> None:
    """Bring the tables up to date. Safe to repeat, and to run from several processes at once."""
    runtime_of(app).store.open(migrate=True)


def sql(*, since: str | None = None, app: Celery | None = None) -> str:
    """What `migrate` would run on an empty database, or on one at revision `since`.

    It does not connect: the store's URL only says which dialect to write.
    """
    return migrations.as_sql(runtime_of(app).store.connections.url, since)


def include_name(name: str | None, type_: str, parent_names: Mapping[str, str | None]) -> bool:
    """For Alembic's `context.configure`: keeps your autogenerate from dropping these tables."""
    return type_ != "table" or name not in (*schema.metadata.tables, migrations.VERSION_TABLE)
