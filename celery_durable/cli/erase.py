"""`delete` and `delete-event`."""

from __future__ import annotations

import click
from celery import Celery

from celery_durable.cli import documents, terminal
from celery_durable.cli.options import id_argument, json_option
from celery_durable.cli.prompts import confirm, dry_run_option, interruptible, yes_option
from celery_durable.core.events import event_name
from celery_durable.core.names import check_id, check_name
from celery_durable.runtime.client import erasing
from celery_durable.runtime.runtime import runtime_of


@click.command()
@id_argument
@yes_option
@dry_run_option
@json_option
@click.pass_obj
def delete(app: Celery, execution_id: str, yes: bool, dry_run: bool, as_json: bool) -> None:
    """Erase an ended execution and its descendants.

    Their steps, events and output go too, and so does the result backend's copy.

    JSON: id, erased (a count) and dry_run.
    """
    erasure = erasing.Erasure(runtime_of(app), check_id(execution_id))
    count = len(erasure.family)
    what = f"{execution_id} and {terminal.counted(count - 1, 'descendant')}"
    what = what if count > 1 else execution_id
    if not dry_run:
        confirm(f"erase {terminal.counted(count, 'execution')} for good: {what}", yes=yes)
        with interruptible("Erased", lambda: f"Erased {erasure.done:,} of {count:,}.") as progress:
            erasure.run(progress)
        count = erasure.done
    if as_json:
        documents.print_json({"id": execution_id, "erased": count, "dry_run": dry_run})
    else:
        terminal.say(f"{'Would erase' if dry_run else 'Erased'} {what}.")


@click.command("delete-event")
@click.argument("name")
@click.argument("event_id")
@yes_option
@dry_run_option
@json_option
@click.pass_obj
def delete_event(
    app: Celery, name: str, event_id: str, yes: bool, dry_run: bool, as_json: bool
) -> None:
    """Erase a broadcast, and list who has a copy.

    JSON: event_id, holders and dry_run.
    """
    event = (runtime_of(app), event_name(name), check_name(event_id, "event id"))
    what, holders = f"the event {name} with the id {event_id}", erasing.holders_of_event(*event)
    if not dry_run:
        reached = terminal.counted(len(holders), "execution")
        confirm(f"erase {what} for good. It has reached {reached}", yes=yes)
        holders = erasing.erase_event(*event)
    if as_json:
        documents.print_json({"event_id": event_id, "holders": holders, "dry_run": dry_run})
        return
    rest = "These executions hold a copy, which delete erases:" if holders else "Nobody has a copy."
    terminal.say(f"{'Would erase' if dry_run else 'Erased'} {what}. {rest}")
    for holder in holders:
        terminal.line(holder)
