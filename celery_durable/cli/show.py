"""`show` and `explain`: one execution."""

from __future__ import annotations

from datetime import datetime

import click
from celery import Celery

from celery_durable import executions
from celery_durable.backends.reads.stats import read_clock
from celery_durable.cli import documents, terminal
from celery_durable.cli.documents import preview
from celery_durable.cli.listing import print_executions
from celery_durable.cli.options import id_argument, json_option
from celery_durable.core.durations import to_datetime
from celery_durable.core.maps import Tally
from celery_durable.core.states import UNSETTLED, Kind, Status
from celery_durable.insight import maps, merges, overview
from celery_durable.insight.findings import span
from celery_durable.insight.snapshots import Execution, Step, Wait
from celery_durable.runtime.runtime import runtime_of

_MOST_WAITS = 20


@click.command()
@id_argument
@json_option
@click.pass_obj
def show(app: Celery, execution_id: str, as_json: bool) -> None:
    """Show an execution and its timeline.

    Long values are cut short, except in JSON.

    AT is when a key was first recorded: the start of a wait, or the end of a step's first attempt.
    TOOK is how long a wait was open, or a step's last attempt ran.

    JSON: id, task, started_as, status, retries, parent_id, created_at, ended_at, labels, args,
    kwargs, result, error, progress, steps, waiting_for, children and limits. Each limit has name,
    value, key and held.
    """
    store = runtime_of(app).store
    execution = executions.get(execution_id, app=app)
    children = overview.children(store, execution.id, store.policy.max_keys)
    if as_json:
        documents.print_json(documents.whole(execution, children))
        return
    _print_facts(execution)
    now = to_datetime(read_clock(store))
    cancelled = {child.id for child in children if child.status == Status.CANCELLED}
    timeline = [
        [
            f"+{terminal.between(execution.created_at, step.created_at)}",
            _took(step, now),
            *(step.key, step.kind),
            Status.CANCELLED
            if step.kind == Kind.CHILD and step.child_id in cancelled
            else step.status,
            _detail(step),
        ]
        for step in execution._each_step()
        if not maps.is_unbegun(step)  # Its map's line counts them.
    ]
    if timeline:
        terminal.heading("Timeline")
        terminal.table(["At", "Took", "Key", "Kind", "Status", "Detail"], timeline)
    if children:
        terminal.heading("Children")
        print_executions(app, children)
    if execution.error and execution.error.traceback:
        terminal.line()
        for text in execution.error.traceback.rstrip().split("\n"):
            terminal.line(f"  {text}")


def _print_facts(execution: Execution) -> None:
    completed, waits = execution.status == Status.COMPLETED, execution.waiting_for
    more = len(waits) - _MOST_WAITS
    lines = {each.shown_key: each.limits for each in execution._stakes if each.is_waiting}
    held = [each for each in execution._stakes if not each.is_waiting]
    terminal.fields(
        [
            ("Id", execution.id),
            ("Task", execution.task),
            ("Started as", execution.started_as),
            ("Status", execution.status),
            ("Merges", merges.described(execution._row)),
            ("Pending", merges.why_pending(execution._store, execution._row)),
            *(
                ("Label", documents.assignments({name: it}))
                for name, it in execution.labels.items()
            ),
            ("Parent", execution.parent_id),
            ("Started", terminal.moment(execution.created_at)),
            ("Ended", terminal.moment(execution.ended_at)),
            ("Retries", execution.retries or None),
            ("Args", preview(execution.args) if execution.args else None),
            ("Kwargs", preview(execution.kwargs) if execution.kwargs else None),
            ("Progress", None if execution.progress is None else preview(execution.progress)),
            ("Result", preview(execution.result) if completed else None),
            ("Error", execution.error and terminal.cut(str(execution.error))),
            *(("Waits for", _awaited(wait, lines.get(wait.key))) for wait in waits[:_MOST_WAITS]),
            ("Waits for", f"{more:,} more, as below" if more > 0 else None),
            *(("Holds", f"{each.shown_key}: {each.limits}") for each in held),
        ]
    )


def _awaited(wait: Wait, limits: str | None) -> str:
    return _joined(
        f"{wait.key}:",
        limits or wait.event or (wait.child_id and f"child {wait.child_id}"),
        wait.filter and f"where {preview(wait.filter)}",
        wait.deadline and f"until {terminal.moment(wait.deadline)}",
    ).removesuffix(":")


def _took(step: Step, now: datetime) -> str:
    """How long a step ran, or a wait was open. The first release did not time its steps."""
    if step.duration is not None:
        return span(step.duration.total_seconds() * 1e6)
    end = now if step.status in UNSETTLED else step.updated_at
    return "" if end == step.created_at else terminal.between(step.created_at, end)


def _detail(step: Step) -> str:
    if step.kind == Kind.MAP and step.result:
        summary = maps.summary(Tally(**step.result), step.status)
        return _joined(f"children: {summary}", step.error and terminal.cut(str(step.error)))
    return _joined(
        step.event or step.child_id,
        step.result is not None and preview(step.result),
        step.error and terminal.cut(str(step.error)),
        step.attempts > 1 and f"({step.attempts} attempts)",
        step.status in UNSETTLED and step.deadline and f"until {terminal.moment(step.deadline)}",
    )


def _joined(*parts: object) -> str:
    return " ".join(str(part) for part in parts if part)


@click.command()
@id_argument
@json_option
@click.pass_obj
def explain(app: Celery, execution_id: str, as_json: bool) -> None:
    """Say why an execution is not moving.

    JSON: execution_id, status, summary and findings.
    """
    explanation = executions.explain(execution_id, app=app)
    if as_json:
        documents.print_json(documents.explanation(explanation))
        return
    terminal.say(explanation.summary)
    for finding in explanation.findings:
        terminal.line()
        terminal.say(finding, "- ")
