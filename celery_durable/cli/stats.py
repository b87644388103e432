"""`stats`: counts and lags, for people, scripts and Prometheus."""

from __future__ import annotations

import click
from celery import Celery

from celery_durable.cli import documents, terminal
from celery_durable.cli.options import json_option
from celery_durable.insight import overview
from celery_durable.insight.workers import store_findings
from celery_durable.runtime.runtime import runtime_of

_HELP = {
    "executions": "Retained executions, by status.",
    "pending_events": "Events that are sent and not yet dispatched.",
    "timer_lag_seconds": "How long the most overdue execution has been ready to run.",
    "dispatch_lag_seconds": "The age of the oldest event that is not yet dispatched.",
    "sweep_lag_seconds": "How long an execution has been due with no sweeper looking at it.",
    "overdue_leases": "Running executions whose lease is not being renewed.",
}


@click.command()
@json_option
@click.option("--prometheus", is_flag=True, help="Print Prometheus's text format.")
@click.pass_obj
def stats(app: Celery, as_json: bool, prometheus: bool) -> None:
    """Count executions, and measure the lags."""
    if as_json and prometheus:
        raise click.UsageError("Choose one of --json and --prometheus.")
    store = runtime_of(app).store
    found = overview.stats(store)
    gauges = {
        "pending_events": found.pending_events,
        "timer_lag_seconds": found.timer_lag,
        "dispatch_lag_seconds": found.dispatch_lag,
        "sweep_lag_seconds": found.sweep_lag,
        "overdue_leases": found.overdue_leases,
    }
    if as_json:
        documents.print_json({"executions": found.counts, **gauges})
    elif prometheus:
        # Labels come from the fixed statuses, never from users' text.
        _print_gauge("executions", {f'{{status="{k}"}}': n for k, n in found.counts.items()})
        for name, value in gauges.items():
            _print_gauge(name, {"": value})
    else:
        counts = {**found.counts, "total": sum(found.counts.values())}
        width = len(f"{counts['total']:,}")
        for status, count in counts.items():
            terminal.line(f"{status:<16}{count:>{width},}")
        terminal.line()
        terminal.fields(
            [
                ("pending events", f"{found.pending_events:,}"),
                ("timer lag", terminal.span(found.timer_lag)),
                ("dispatch lag", terminal.span(found.dispatch_lag)),
                ("sweep lag", terminal.span(found.sweep_lag)),
                ("overdue leases", f"{found.overdue_leases:,}"),
            ]
        )
        for finding in store_findings(found, store.policy):
            terminal.line()
            terminal.say(str(finding))


def _print_gauge(name: str, samples: dict[str, float]) -> None:
    metric = f"celery_durable_{name}"
    click.echo(f"# HELP {metric} {_HELP[name]}\n# TYPE {metric} gauge")
    for labels, value in samples.items():
        click.echo(f"{metric}{labels} {value}")
