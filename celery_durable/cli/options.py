"""Options that several commands share."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import click

from celery_durable.cli import terminal
from celery_durable.core.durations import parse_duration
from celery_durable.core.states import Status
from celery_durable.errors import DurableError
from celery_durable.insight.search.filters import Search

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


def _only_value(ctx: click.Context, option: click.Parameter, values: tuple[str, ...]) -> str | None:
    """click would keep the last, and the command would pass over the others in silence."""
    if len(set(values)) > 1:
        raise click.UsageError(f"{option.opts[0]} takes one value. Run the command for each.", ctx)
    return values[0] if values else None


_filter = functools.partial(click.option, multiple=True, callback=_only_value)
WHEN = "a duration ago, such as 2h, or a time, such as 2026-03-01T09:30 (UTC unless it says)"
_FILTERS = (
    _filter("--status", metavar="STATUS", help=f"One of {', '.join(Status)}."),
    _filter("--task", metavar="NAME", help="A task's full name."),
    click.option(
        "--label", "labels", metavar="NAME=VALUE", multiple=True, help="A label. Repeatable."
    ),
    _filter("--since", metavar="WHEN", help=f"Started since {WHEN}."),
    _filter("--until", metavar="WHEN", help="Started no later than this."),
    _filter("--error", metavar="TYPE", help="The name of its error's type."),
    _filter("--step", metavar="KEY", help="The key that it failed or is parked at."),
    _filter("--text", metavar="TEXT", help="A part of its id, labels or arguments."),
)


def filter_options(command: Callable[..., None]) -> Callable[..., None]:
    """The options that pick executions. The command is given them as one `search`."""

    @functools.wraps(command)
    def with_search(*args: Any, **options: Any) -> None:
        names = ("status", "task", "labels", "since", "until", "error", "step", "text")
        try:
            search = Search.typed(**{name: options.pop(name) for name in names})
        except DurableError as error:
            raise click.UsageError(terminal.safe(error)) from None
        command(*args, search=search, **options)

    return functools.reduce(lambda inner, option: option(inner), reversed(_FILTERS), with_search)
