"""`list` and `events`: a page of executions, or of events."""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

import click
from celery import Celery

from celery_durable import executions
from celery_durable.backends.db.sealed import clip
from celery_durable.backends.reads.event_lists import OUTCOMES
from celery_durable.backends.reads.executions import SUMMARY, E
from celery_durable.backends.reads.stats import read_clock
from celery_durable.backends.store import SqlStore
from celery_durable.cli import documents, terminal
from celery_durable.cli.options import WHEN, filter_options, json_option, limit_option
from celery_durable.core.durations import to_datetime
from celery_durable.errors import UsageError
from celery_durable.insight.events import EventInfo, find_events
from celery_durable.insight.search.causes import Cause, causes_of
from celery_durable.insight.search.filters import Search
from celery_durable.insight.search.pages import Found, find, seq_of
from celery_durable.insight.search.task_names import misnamed_task
from celery_durable.insight.snapshots import labels_of
from celery_durable.runtime.runtime import runtime_of

_LONGEST_READ = 4000
_LONGEST_SHOWN = 80
_LISTED = SUMMARY.add_columns(clip(E.arguments, _LONGEST_READ))


@click.command("list")
@filter_options
@limit_option
@click.option("--before", metavar="ID", help="Where the previous page ended.")
@json_option
@click.pass_obj
def list_executions(
    app: Celery, search: Search, limit: int, before: str | None, as_json: bool
) -> None:
    """List the executions that meet every filter, newest first.

    JSON: a list of id, task, status, retries, parent_id, created_at, ended_at, labels, error_type
    and step.
    """
    store = runtime_of(app).store
    try:
        found = find(store, search, limit, before=seq_of(store, before), columns=_LISTED)
    except UsageError as error:
        raise click.UsageError(terminal.safe(error)) from None
    page = executions.Execution.from_page(store, found.rows)
    causes = causes_of(store, found.rows)
    listed = [(each, causes[row.seq]) for each, row in zip(page, found.rows, strict=True)]
    if as_json:
        documents.print_json([documents.listed(*pair) for pair in listed])
    elif page:
        details = [_detail(store, *pair, row) for pair, row in zip(listed, found.rows, strict=True)]
        print_executions(app, page, details)
    else:
        guesses = "".join(_likely_slips(app, store, search))
        terminal.note(f"No executions found in {store.shown_url}.{guesses}")
    if (ending := _ending(found)) and (search.text or not as_json):
        terminal.note(ending)


def _likely_slips(app: Celery, store: SqlStore, search: Search) -> Iterator[str]:
    if slip := misnamed_task(store, search, app.tasks):
        yield f" {slip}"
    for asked, values in search.labels:
        rows = find(store, Search(label_value=values), 1).rows
        held = [labels for labels in labels_of(store, rows).values() if asked not in labels]
        for name, value in (pair for labels in held for pair in labels.items()):
            if str(value) in map(str, values):
                yield f" But the label {name} has that value."
    if search.text and " " in search.text:
        yield " The text is looked for as one phrase, in one value."
    if search.step and search.step != search.step.lower():
        yield " In a step's key, capitals count."


def _ending(found: Found) -> str:
    more = found.last and f"Add: --before={shlex.quote(found.last.id)}"
    if found.oldest_searched is None:
        return f"There are more. {more}" if more else ""
    count = terminal.counted(found.searched, "execution")
    oldest = terminal.moment(to_datetime(found.oldest_searched.created_at))
    rest = f"There are more. {more}" if more else "There are no older ones to look in."
    return f"Looked for the text in {count}, back to {oldest}. {rest}"


def _detail(store: SqlStore, execution: executions.Execution, cause: Cause, row: Any) -> str:
    """What tells it from the others in the list."""
    where = " ".join(filter(None, [cause.error, cause.step and f"at {cause.step}"]))
    labels, call = documents.assignments(execution.labels), _call(store, row)
    return "; ".join(terminal.cut(part, _LONGEST_SHOWN) for part in (where, labels, call) if part)


def _call(store: SqlStore, row: Any) -> str:
    if len(row.arguments) >= _LONGEST_READ:
        return "(large arguments)"
    args, kwargs = store.values.arguments_to_show(row.arguments)
    if row.plain_task is not None and len(args) == 3:  # Its wrapper is given its name first.
        _, args, kwargs = args
    parts = [*map(documents.preview, args), *filter(None, [documents.assignments(kwargs)])]
    return f"({', '.join(parts)})" if parts else ""


def print_executions(
    app: Celery, page: Sequence[executions.Execution], details: Sequence[str] = ()
) -> None:
    now = to_datetime(read_clock(runtime_of(app).store))
    header = ["Id", "Status", "Age", "Task"]
    rows = [[it.id, it.status, terminal.between(it.created_at, now), it.task] for it in page]
    if any(details):
        header.append("Detail")
        rows = [[*row, detail] for row, detail in zip(rows, details, strict=True)]
    terminal.table(header, rows)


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
    """List events and what each matched.

    "never read" marks an execution that ended without reading the event. "pruned" marks one that is
    gone, so one that has its id now is another. With --outcome, --since or --until, one call looks
    through 200,000 events.

    JSON: a list of seq, event_id, name, to, to_pruned, sent_at, status, error, payload,
    payload_omitted (it is too large to list), matched and matches. The last has the execution_id,
    key, never_read and pruned of the first ten waits.
    """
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
