"""`check`: whether an event can get from this process to a worker."""

from __future__ import annotations

import click
from celery import Celery

from celery_durable.cli import documents, terminal
from celery_durable.cli.options import json_option, read_duration
from celery_durable.cli.probes import FAILED, run_probes


@click.command()
@click.option(
    "--timeout",
    default="10s",
    show_default=True,
    metavar="DURATION",
    callback=read_duration,
    help="How long to wait for the broker, and for the event.",
)
@json_option
@click.pass_obj
def check(app: Celery, timeout: float, as_json: bool) -> None:
    """Try the store, broker and workers.

    It sends a real event, waits for a worker to dispatch it, and removes it again.
    """
    if timeout <= 0:
        raise click.UsageError("--timeout must be longer than zero, such as 10s.")
    outcomes = []
    for outcome in run_probes(app, timeout):
        outcomes.append(outcome)
        if not as_json:
            terminal.say(outcome.detail, f"{outcome.name:<9}{outcome.status:<9}")
    failed = [outcome.name for outcome in outcomes if outcome.status == FAILED]
    if as_json:
        documents.print_json({"ok": not failed, "checks": [each._asdict() for each in outcomes]})
    if failed:
        raise click.ClickException(f"The check failed for: {', '.join(failed)}.")
