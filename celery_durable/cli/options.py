"""Options that several commands share."""

from __future__ import annotations

from typing import Any

import click

from celery_durable.core.durations import parse_duration
from celery_durable.errors import DurableError

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
limit_option = click.option(
    "--limit",
    type=click.IntRange(1, 1000),
    default=50,
    show_default=True,
    metavar="N",
    help="The most to list.",
)
id_argument = click.argument("execution_id", metavar="ID")


def read_duration(ctx: click.Context, option: click.Parameter, text: Any) -> float | None:
    try:
        return None if text is None else parse_duration(text, option.opts[0])
    except DurableError as error:
        raise click.UsageError(str(error), ctx) from None
