"""Alembic's entry point. The caller holds the lock and the transaction."""

from alembic import context

from celery_durable.backends.migrations import VERSION_TABLE

context.configure(version_table=VERSION_TABLE, **context.config.attributes)
with context.begin_transaction():
    context.run_migrations()
