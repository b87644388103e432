"""`prune` and `migrate`."""

from __future__ import annotations

import time

import click
from celery import Celery

from celery_durable import migrations
from celery_durable.backends.migrations import head
from celery_durable.backends.retention import prune_in_batches
from celery_durable.cli import documents, terminal
from celery_durable.cli.options import json_option, read_duration
from celery_durable.runtime.runtime import runtime_of

_PROGRESS_EVERY_SECONDS = 2.0


@click.command()
@click.option(
    "--retention",
    metavar="DURATION",
    callback=read_duration,
    help="Instead of durable_retention, such as 90d.",
)
@click.option(
    "--event-retention",
    metavar="DURATION",
    callback=read_duration,
    help="Instead of durable_event_retention.",
)
@click.option("--dry-run", is_flag=True, help="Count, but remove nothing.")
@json_option
@click.pass_obj
def prune(
    app: Celery,
    retention: float | None,
    event_retention: float | None,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Remove old events and ended executions.

    Workers do this by themselves. It works in small batches, and is safe to interrupt.

    JSON: executions, events and dry_run.
    """
    store = runtime_of(app).store
    if retention is None:
        retention = store.policy.retention
    if event_retention is None:
        event_retention = store.policy.event_retention
    executions = events = 0

    def tally() -> str:
        return (
            f"{'Would remove' if dry_run else 'Removed'} "
            f"{terminal.counted(executions, 'execution')} ({_rule(retention, 'ended')}) and "
            f"{terminal.counted(events, 'event')} ({_rule(event_retention, 'sent')})"
        )

    reported = time.monotonic()
    for batch in prune_in_batches(store, retention, event_retention, dry_run=dry_run):
        executions, events = executions + batch.executions, events + batch.events
        if time.monotonic() - reported >= _PROGRESS_EVERY_SECONDS:
            terminal.note(f"{tally()} so far...")
            reported = time.monotonic()
    if as_json:
        documents.print_json({"executions": executions, "events": events, "dry_run": dry_run})
    else:
        terminal.say(f"{tally()}.")


def _rule(seconds: float | None, verb: str) -> str:
    return "all are kept" if seconds is None else f"{verb} over {terminal.span(seconds)} ago"


@click.command()
@click.option("--sql", "as_sql", is_flag=True, help="Print the SQL instead of running it.")
@click.option("--since", metavar="REVISION", help="With --sql: the revision to start from.")
@click.pass_obj
def migrate(app: Celery, as_sql: bool, since: str | None) -> None:
    """Create or upgrade the tables."""
    if since and not as_sql:
        raise click.UsageError("--since goes with --sql.")
    if as_sql:
        click.echo(migrations.sql(since=since, app=app), nl=False)
        return
    migrations.migrate(app=app)
    terminal.say(f"{runtime_of(app).store.shown_url} is at revision {head()} or later.")
