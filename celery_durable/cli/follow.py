"""`follow`: an execution's output, as it comes."""

from __future__ import annotations

import click
from celery import Celery

from celery_durable import executions
from celery_durable.cli import documents, terminal
from celery_durable.cli.options import id_argument, json_option, read_duration


@click.command()
@id_argument
@click.option("--after", metavar="CURSOR", help="Begin after the item with this cursor.")
@click.option(
    "--timeout",
    metavar="DURATION",
    callback=read_duration,
    help="Fail after this long with nothing new.",
)
@json_option
@click.pass_obj
def follow(
    app: Celery, execution_id: str, after: str | None, timeout: float | None, as_json: bool
) -> None:
    """Print an execution's output until it ends.

    Each item is one line.

    JSON: value, cursor, step, attempt and epoch.
    """
    for output in executions.follow(execution_id, after=after, timeout=timeout, app=app):
        if as_json:
            click.echo(documents.one_line(vars(output)))
        else:
            source = "" if output.step is None else f"[{output.step}, attempt {output.attempt}] "
            terminal.line(source + documents.one_line(output.value, as_ascii=False))
