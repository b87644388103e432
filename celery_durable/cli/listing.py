"""`list`: a page of executions."""

from __future__ import annotations

import shlex
from collections.abc import Sequence

import click
from celery import Celery

from celery_durable import executions
from celery_durable.cli import documents, terminal
from celery_durable.cli.options import json_option, limit_option
from celery_durable.core.durations import to_datetime
from celery_durable.core.names import did_you_mean
from celery_durable.core.states import Status
from celery_durable.errors import UsageError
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
    now = to_datetime(runtime_of(app).store.now())
    terminal.table(
        ["Id", "Status", "Age", "Task"],
        [
            [each.id, each.status, terminal.between(each.created_at, now), each.task]
            for each in page
        ],
    )
