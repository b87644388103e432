"""`celery -A proj durable ...`. Every `celery` command imports this, so it only declares."""

from __future__ import annotations

import sys
from contextlib import redirect_stdout
from typing import Any

import click

from celery_durable.cli.check import check
from celery_durable.cli.control import cancel, pass_on, retry
from celery_durable.cli.dashboard import dashboard
from celery_durable.cli.erase import delete, delete_event
from celery_durable.cli.follow import follow
from celery_durable.cli.limits import limits
from celery_durable.cli.listing import events, list_executions
from celery_durable.cli.maintenance import migrate, prune
from celery_durable.cli.rekeying import rekey
from celery_durable.cli.send import send
from celery_durable.cli.show import explain, show
from celery_durable.cli.stats import stats
from celery_durable.cli.terminal import safe
from celery_durable.cli.verify import verify
from celery_durable.errors import DurableError

#: The names that Python has for them.
_ALIASES = {"retry-many": "retry", "cancel-many": "cancel"}


class _Commands(click.Group):
    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        return super().get_command(ctx, _ALIASES.get(name, name))

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except DurableError as error:
            raise click.ClickException(safe(error)) from None


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"]},
    commands=[
        *(list_executions, show, explain, follow, events, limits, stats),
        *(send, cancel, retry, pass_on, delete, delete_event),
        *(prune, rekey, migrate, check, verify, dashboard),
    ],
)
@click.pass_context
def durable(ctx: click.Context, /, **preload_options: Any) -> None:
    """Manage durable tasks.

    Answers go to standard output; errors, progress and paging hints to standard error. In JSON,
    times are ISO 8601, durations are seconds, decimals are text and bytes are Base64. Steps, waits,
    errors and findings have the fields that they have in Python.
    """
    ctx.obj = ctx.obj.app
    # As a worker does. It sets Django up, and loads the event definitions. What those modules
    # print must stay out of the JSON.
    with redirect_stdout(sys.stderr):
        ctx.obj.loader.import_default_modules()
