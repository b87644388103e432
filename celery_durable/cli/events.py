"""`events`: a page of recent events."""

from __future__ import annotations

import click
from celery import Celery

from celery_durable.cli import documents, terminal
from celery_durable.cli.options import json_option, limit_option
from celery_durable.core.durations import to_datetime
from celery_durable.insight.overview import EventInfo, recent_events
from celery_durable.runtime.runtime import runtime_of


@click.command()
@click.option("--name", metavar="EVENT", help="Only events with this name.")
@click.option("--to", metavar="ID", help="Only events addressed to this execution.")
@limit_option
@click.option("--before", type=int, metavar="SEQ", help="The last number of the previous page.")
@json_option
@click.pass_obj
def events(
    app: Celery, name: str | None, to: str | None, limit: int, before: int | None, as_json: bool
) -> None:
    """List events and what each matched."""
    store = runtime_of(app).store
    page = recent_events(store, name=name, to=to, limit=limit, before=before)
    if as_json:
        documents.print_json([documents.event(event) for event in page])
    elif page:
        now = to_datetime(store.now())
        terminal.table(
            ["Seq", "Age", "Name", "Status", "Detail"],
            [
                [
                    each.seq,
                    terminal.between(each.sent_at, now),
                    each.name,
                    each.status,
                    _detail(each),
                ]
                for each in page
            ],
        )
        if recent_events(store, name=name, to=to, limit=1, before=page[-1].seq):
            terminal.note(f"There are more. Add: --before={page[-1].seq}")
    else:
        terminal.note(f"No events found in {store.shown_url}.")


def _detail(event: EventInfo) -> str:
    matches = [f"{execution_id} ({key})" for execution_id, key in event.matches]
    if event.matched > len(matches):
        matches.append(f"{event.matched - len(matches):,} more")
    size = event.payload_size
    parts = [
        documents.preview(event.payload) if size is None else f"({size:,} characters)",
        event.to and f"to {event.to}",
        matches and f"matched {', '.join(matches)}",
        event.error,
    ]
    return "; ".join(str(part) for part in parts if part)
