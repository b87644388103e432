"""`stats`: counts and lags, for people, scripts and Prometheus."""

from __future__ import annotations

from collections.abc import Sequence

import click
from celery import Celery

from celery_durable.backends.reads.limits import Totals, totals_by_name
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
    "sweep_lag_seconds": "How long work has been due with no sweeper looking at it.",
    "overdue_leases": "Running executions whose lease is not being renewed.",
    "limit_values": "Values of a limit that are in use.",
    "limit_held": "Permits of a limit that are held, over all its values.",
    "limit_waiting": "Places in line for a limit, over all its values.",
    "limit_longest_wait_seconds": "How long the oldest in line for a limit has waited.",
}
_MOST_LIMITS = 100


@click.command()
@json_option
@click.option("--prometheus", is_flag=True, help="Print Prometheus's text format.")
@click.pass_obj
def stats(app: Celery, as_json: bool, prometheus: bool) -> None:
    """Count executions, and measure the lags.

    It totals the 100 limits with the most waiters, from 10,000 values of each and the 10,000
    longest lines. Past that a total is a lower bound, marked + or capped.

    JSON: executions (by status), pending_events, timer_lag_seconds, dispatch_lag_seconds,
    sweep_lag_seconds, overdue_leases and limits. Each limit has name, values, held, waiting,
    longest_wait_seconds and capped.
    """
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
    limits = totals_by_name(store, _MOST_LIMITS)
    if as_json:
        listed = [{"name": each.name, **_gauges(each), "capped": each.capped} for each in limits]
        documents.print_json({"executions": found.counts, **gauges, "limits": listed})
    elif prometheus:
        _print_gauge("executions", {f'{{status="{k}"}}': n for k, n in found.counts.items()})
        for name, value in gauges.items():
            _print_gauge(name, {"": value})
        _print_limit_gauges(limits)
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
        if limits:
            terminal.line()
            header = ["Limit", "Values", "Held", "In line", "Longest wait"]
            terminal.table(header, map(_row, limits))
        for finding in store_findings(found, store.policy):
            terminal.line()
            terminal.say(str(finding))


def _gauges(limit: Totals) -> dict[str, float]:
    counts = {"values": limit.values, "held": limit.holders, "waiting": limit.waiters}
    return {**counts, "longest_wait_seconds": limit.longest_wait / 1e6}


def _row(limit: Totals) -> list[object]:
    counts = (f"{n:,}{'+' * limit.capped}" for n in (limit.values, limit.holders, limit.waiters))
    return [limit.name, *counts, terminal.span(limit.longest_wait / 1e6) if limit.waiters else None]


def _print_limit_gauges(limits: Sequence[Totals]) -> None:
    """By name alone: a label for each value would make series without end."""
    samples: dict[str, dict[str, float]] = {}
    for limit in limits:
        label = terminal.safe(limit.name).replace("\\", "\\\\").replace('"', '\\"')
        for name, value in _gauges(limit).items():
            samples.setdefault(name, {}).setdefault(f'{{limit="{label}"}}', value)
    for name, each in samples.items():
        _print_gauge(f"limit_{name}", each)


def _print_gauge(name: str, samples: dict[str, float]) -> None:
    metric = f"celery_durable_{name}"
    click.echo(f"# HELP {metric} {_HELP[name]}\n# TYPE {metric} gauge")
    for labels, value in samples.items():
        click.echo(f"{metric}{labels} {value}")
