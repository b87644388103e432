"""`list` and `events`: a page of executions, or of events."""

from __future__ import annotations

import shlex
from collections.abc import Sequence
from datetime import datetime
from typing import Any

import click
from celery import Celery

from celery_durable import executions
from celery_durable.backends.reads.event_lists import OUTCOMES
from celery_durable.backends.reads.stats import read_clock
from celery_durable.cli import documents, terminal
from celery_durable.cli.options import WHEN, json_option, limit_option
from celery_durable.core.durations import to_datetime
from celery_durable.core.names import did_you_mean
from celery_durable.core.states import Status
from celery_durable.errors import UsageError
from celery_durable.insight.events import EventInfo, find_events
from celery_durable.runtime.runtime import runtime_of


@click.command("list")
@click.option("--status", metavar="STATUS", help=f"One of {', '.join(Status)}.")
@click.option("--task", metavar="NAME", help="A task's full name.")
@limit_option
@click.option("--before", metavar="ID", help="The last id of the previous page.")
@json_option
@click.pass_obj
def list_executions(
    app: Celery, status: str | None, task: str | None, limit: int, before: str | None, as_json: bool
) -> None:
    """List executions, newest first."""
    try:
        found = executions.list(status, task, limit + 1, before, app=app)
    except UsageError as error:
        raise click.UsageError(terminal.safe(error)) from None
    page = found[:limit]
    if as_json:
        documents.print_json([documents.summary(execution) for execution in page])
    elif page:
        print_executions(app, page)
        if len(found) > limit:
            terminal.note(f"There are more. Add: --before={shlex.quote(page[-1].id)}")
    else:
        guess = did_you_mean(task, app.tasks) if task and task not in app.tasks else ""
        terminal.note(f"No executions found in {runtime_of(app).store.shown_url}.{guess}")


def print_executions(app: Celery, page: Sequence[executions.Execution]) -> None:
    now = to_datetime(read_clock(runtime_of(app).store))
    terminal.table(
        ["Id", "Status", "Age", "Task"],
        [
            [each.id, each.status, terminal.between(each.created_at, now), each.task]
            for each in page
        ],
    )


@click.command()
@click.option("--name", metavar="EVENT", help="Only events with this name.")
@click.option("--to", metavar="ID", help="Only events addressed to this execution.")
@click.option("--outcome", metavar="WORD", help=f"One of {', '.join(OUTCOMES)}.")
@click.option("--since", metavar="WHEN", help=f"Sent since {WHEN}.")
@click.option("--until", metavar="WHEN", help="Sent no later than this.")
@limit_option
@click.option("--before", type=int, metavar="SEQ", help="The last number of the previous page.")
@json_option
@click.pass_obj
def events(app: Celery, /, as_json: bool, **asked: Any) -> None:
    """List events and what each matched."""
    store = runtime_of(app).store
    try:
        page, following, searched_to = find_events(store, **asked)
    except UsageError as error:
        raise click.UsageError(terminal.safe(error)) from None
    if as_json:
        documents.print_json([documents.event(event) for event in page])
    elif page:
        now = to_datetime(read_clock(store))
        rows = [_event_row(each, now) for each in page]
        terminal.table(["Seq", "Age", "Name", "Status", "Detail"], rows)
    else:
        terminal.note(f"No events found in {store.shown_url}.")
    if searched_to is not None:
        reached = terminal.moment(to_datetime(searched_to))
        terminal.note(f"It looked back to {reached}. To go on, add: --before={following}")
    elif following and not as_json:
        terminal.note(f"There are more. Add: --before={following}")


def _match(event: EventInfo, wait: tuple[str, str]) -> str:
    execution_id, key = wait
    fate = ", never read" if wait in event.never_read else ", pruned" * (wait in event.pruned)
    return f"{execution_id} ({key}{fate})"


def _event_row(event: EventInfo, now: datetime) -> list[object]:
    matches = [_match(event, wait) for wait in event.matches]
    if event.matched > len(matches):
        matches.append(f"{event.matched - len(matches):,} more")
    size = event.payload_size
    parts = [
        documents.preview(event.payload) if size is None else f"({size:,} characters)",
        event.to and f"to {event.to}{' (pruned)' if event.to_pruned else ''}",
        matches and f"matched {', '.join(matches)}",
        event.error,
    ]
    detail = "; ".join(str(part) for part in parts if part)
    return [event.seq, terminal.between(event.sent_at, now), event.name, event.status, detail]
