"""`cancel` and `retry`: of one execution, or of all that filters pick. And `pass-on`."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, Literal

import click
from celery import Celery

from celery_durable import executions
from celery_durable.backends.reads.executions import SUMMARY, get_execution
from celery_durable.cli import documents, terminal
from celery_durable.cli.options import filter_options, json_option
from celery_durable.cli.prompts import Progress, confirm, dry_run_option, interruptible, yes_option
from celery_durable.core.names import check_id
from celery_durable.core.states import ENDED, Status
from celery_durable.insight.search.filters import Search
from celery_durable.insight.search.matches import every_match, still_matching
from celery_durable.runtime.client.bulk import Bulk
from celery_durable.runtime.runtime import runtime_of

_optional_id = click.argument("execution_id", metavar="[ID]", required=False)
_PAST = {"retry": "Retried", "cancel": "Cancelled"}
_MOST_NAMED, _MOST_REASONS = 3, 20


@click.command()
@_optional_id
@click.option("--reason", metavar="TEXT", help="Recorded with the execution.")
@filter_options
@yes_option
@dry_run_option
@json_option
@click.pass_obj
def cancel(app: Celery, /, execution_id: str | None, reason: str | None, **options: Any) -> None:
    """Cancel an execution, or all that match filters.

    Children are cancelled too. It also runs the undos of an ended execution, if a change of the
    code has held them back.

    JSON: done (a count), skipped (a reason for each id) and dry_run.
    """
    if execution_id is None or _needs_a_plan(**options):
        _many(app, "cancel", execution_id, reason=reason, **options)
        return
    had_ended = executions.get(execution_id, app=app).status in ENDED
    accepted = executions.cancel(execution_id, reason, app=app)
    row = get_execution(runtime_of(app).store, execution_id, SUMMARY)
    status = row.status
    if not accepted:
        raise click.ClickException(
            terminal.safe(f"{execution_id} had already ended as {status}. Nothing was changed.")
        )
    if status == Status.CANCELLED:
        terminal.say(f"Cancelled {execution_id}.")
    elif row.ending == Status.FAILED and not had_ended:
        terminal.say(
            f"{execution_id} was already failing, so it ends as failed once its undos are done. "
            "Its children are cancelled, and explain gives your reason."
        )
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
@_optional_id
@click.option(
    "--from-step",
    metavar="KEY",
    help="Run this step and all later ones again, with new idempotency keys.",
)
@filter_options
@yes_option
@dry_run_option
@json_option
@click.pass_obj
def retry(app: Celery, /, execution_id: str | None, from_step: str | None, **options: Any) -> None:
    """Retry an execution, or all that match filters.

    It must be failed or cancelled. The children that it failed with, or that were cancelled with
    it, are resumed too. One whose steps were undone starts again from the first of them.

    JSON: done (a count), skipped (a reason for each id) and dry_run.
    """
    if execution_id is None or _needs_a_plan(**options):
        _many(app, "retry", execution_id, from_step=from_step, **options)
        return
    executions.retry(execution_id, from_step, app=app)
    where = "" if from_step is None else f" from the step {from_step}"
    terminal.say(f"Queued {execution_id} to run again{where}.")


@click.command("pass-on")
@click.argument("execution_id", metavar="ID")
@click.pass_obj
def pass_on(app: Celery, execution_id: str) -> None:
    """Give unread events to a successor.

    ID is a Unique execution that has ended. The events that were sent to its signature, and that it
    did not read, go to the live execution for its value, or start one. If its waits had taken any
    of them, it can no longer be retried.
    """
    count = executions.pass_on(execution_id, app=app)
    terminal.say(f"Passed on {terminal.counted(count, 'event')}.")


def _needs_a_plan(search: Search, yes: bool, dry_run: bool, as_json: bool) -> bool:
    return dry_run or as_json or not search.is_empty


def _many(
    app: Celery,
    action: Literal["retry", "cancel"],
    execution_id: str | None,
    *,
    reason: str | None = None,
    from_step: str | None = None,
    search: Search,
    yes: bool,
    dry_run: bool,
    as_json: bool,
) -> None:
    if (execution_id is None) == search.is_empty:
        raise click.UsageError("Give either an ID or a filter, such as --status or --task.")
    store = (runtime := runtime_of(app)).store
    rows: Iterable[Any]
    if execution_id is None:
        rows = _counting(every_match(store, search, app.tasks))
    else:
        rows = [get_execution(store, check_id(execution_id), SUMMARY)]
    still = still_matching(store, search)
    bulk = Bulk(
        runtime, action, rows, from_step=from_step, still=still, progress=Progress("Looked at")
    )
    if bulk.planned and not dry_run and execution_id is None:
        statuses = ", ".join(f"{count:,} {status}" for status, count in bulk.statuses.most_common())
        others = f", and skip {len(bulk.skipped):,}" if bulk.skipped else ""
        planned = terminal.counted(bulk.planned, "execution")
        where = "" if from_step is None else f" from the step {from_step!r}"
        confirm(f"{action} {planned} ({statuses}){where}{others}", yes=yes)

    def so_far() -> str:
        return f"{_PAST[action]} {bulk.done:,} of {bulk.planned:,}."

    with interruptible("Dealt with", so_far) as progress:
        result = bulk.run(reason, progress, dry_run=dry_run)
    if as_json:
        documents.print_json({"done": result.done, "skipped": result.skipped, "dry_run": dry_run})
    elif not bulk.total:
        terminal.say(f"No executions match in {store.shown_url}. Nothing was changed.")
    else:
        verb = f"Would {action}" if dry_run else _PAST[action]
        terminal.say(f"{verb} {terminal.counted(result.done, 'execution')}.")
        _print_skipped(result.skipped, "Would skip" if dry_run else "Skipped")
    if execution_id is not None and not (result.done or dry_run):
        raise click.ClickException("Nothing was changed.")


def _counting(rows: Iterable[Any]) -> Iterator[Any]:
    progress = Progress("Found")
    for count, row in enumerate(rows, 1):
        progress(count)
        yield row


def _print_skipped(skipped: dict[str, str], verb: str) -> None:
    by_reason = defaultdict(list)
    for execution_id, reason in skipped.items():
        by_reason[reason].append(execution_id)
    groups = sorted(by_reason.items(), key=lambda group: -len(group[1]))
    for reason, ids in groups[:_MOST_REASONS]:
        named = ", ".join([*ids[:_MOST_NAMED], *["..."] * (len(ids) > _MOST_NAMED)])
        terminal.say(f"{verb} {len(ids):,} ({named}): {reason}")
    if len(skipped) > sum(min(len(ids), _MOST_NAMED) for _, ids in groups[:_MOST_REASONS]):
        terminal.note(f"--json lists all {len(skipped):,}.")
