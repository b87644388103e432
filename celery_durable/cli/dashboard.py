"""`dashboard`: the web pages, for projects without Django."""

from __future__ import annotations

import importlib.util

import click
from celery import Celery


@click.command()
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=0,
    metavar="PORT",
    help="By default, any free one.",
)
@click.option("--flower-url", metavar="URL", help="Link each execution to this Flower.")
@click.pass_obj
def dashboard(app: Celery, port: int, flower_url: str | None) -> None:
    """Serve the dashboard on this machine only."""
    if importlib.util.find_spec("django") is None:
        raise click.ClickException(
            "The dashboard needs Django. Run: pip install 'celery-durable[dashboard]'"
        )
    from celery_durable.dashboard.standalone import serve

    serve(app, port=port, flower_url=flower_url)
