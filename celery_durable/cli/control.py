"""`cancel` and `retry`."""

from __future__ import annotations

import click
from celery import Celery

from celery_durable import executions
from celery_durable.cli import terminal
from celery_durable.cli.options import id_argument
from celery_durable.core.states import ENDED, Status


@click.command()
@id_argument
@click.option("--reason", metavar="TEXT", help="Recorded with the execution.")
@click.pass_obj
def cancel(app: Celery, execution_id: str, reason: str | None) -> None:
    """Cancel an execution and its children.

    It also runs the undos of an ended execution, if a change of the code has held them back.
    """
    had_ended = executions.get(execution_id, app=app).status in ENDED
    accepted = executions.cancel(execution_id, reason, app=app)
    status = executions.get(execution_id, app=app).status
    if not accepted:
        raise click.ClickException(
            terminal.safe(f"{execution_id} had already ended as {status}. Nothing was changed.")
        )
    if status == Status.CANCELLED:
        terminal.say(f"Cancelled {execution_id}.")
    elif had_ended:
        terminal.say(
            f"Cancelling {execution_id}. A worker will run the undos that were held back, if the "
            "code is mended. Run explain to see whether they ran."
        )
    else:
        terminal.say(
            f"Cancelling {execution_id}. No new step starts; it ends once a worker has finished "
            "any running step and the undos."
        )


@click.command()
@id_argument
@click.option("--from-step", metavar="KEY", help="Run this step and all later ones again.")
@click.pass_obj
def retry(app: Celery, execution_id: str, from_step: str | None) -> None:
    """Resume a failed or cancelled execution.

    The children that it failed with, or that were cancelled with it, are resumed too.
    """
    executions.retry(execution_id, from_step, app=app)
    where = "" if from_step is None else f" from the step {from_step}"
    terminal.say(f"Queued {execution_id} to run again{where}.")
