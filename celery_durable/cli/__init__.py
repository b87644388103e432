"""`celery -A proj durable ...`."""

from __future__ import annotations

from typing import Any

import click

from celery_durable import migrations
from celery_durable.backends.migrations import head
from celery_durable.errors import DurableError
from celery_durable.runtime.runtime import runtime_of


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except DurableError as error:
            raise click.ClickException(str(error)) from None


@click.group(cls=_Commands)
@click.pass_obj
def durable(celery: Any) -> None:
    """Manage durable tasks."""
    # As a worker does. It sets Django up, and loads the event definitions.
    celery.app.loader.import_default_modules()


@durable.command()
@click.option("--sql", "as_sql", is_flag=True, help="Print the SQL instead of running it.")
@click.option("--since", metavar="REVISION", help="With --sql: the revision to start from.")
@click.pass_obj
def migrate(celery: Any, as_sql: bool, since: str | None) -> None:
    """Create or upgrade the tables."""
    if since and not as_sql:
        raise click.UsageError("--since goes with --sql.")
    if as_sql:
        click.echo(migrations.sql(since=since, app=celery.app), nl=False)
        return
    migrations.migrate(app=celery.app)
    click.echo(f"{runtime_of(celery.app).store.shown_url} is at revision {head()} or later.")
