"""Tasks that merge, and what tests ask of the store about them."""

import contextlib
from unittest import mock

import sqlalchemy as sa

from celery_durable import RetryPolicy, Unique, WaitTimeoutError, executions
from celery_durable.backends import schema
from celery_durable.backends.executions import scheduling

_TABLES = (schema.merges, schema.merge_chores, schema.batch_items)


def leftover_rows(rig):
    """Those of the tables that only merging uses."""

    def count(tx):
        return {t.name: tx.run(sa.select(sa.func.count()).select_from(t)).scalar() for t in _TABLES}

    return {name: rows for name, rows in rig.store.work(count).items() if rows}


def runs_of(rig, task):
    """Oldest first."""
    return executions.list(task=task.name, limit=1000, app=rig.app)[::-1]


def results_of(rig, task):
    return [run.result for run in runs_of(rig, task) if run.status == "completed"]


def echo(rig, merge, **options):
    return rig.task(lambda ctx, value: value, merge=merge, **options)


def waiter(rig, merge, **options):
    """It waits for the event "go", and its undo waits a minute for a second try."""

    @rig.task(merge=merge, **options)
    def waiter(ctx, user, note=None):
        ctx.step("begin", rig.effect, f"begin {note}")
        if ctx.wait_for_event("go", "go", addressed_only=True).payload == "fail":
            raise ValueError("told to")
        return note

    return waiter


def slow_to_undo(rig, merge, backoff="1m"):
    """Its undo fails once, so the execution is ending until `backoff` has passed."""

    def undo(note):
        rig.effect(f"undo {note}")
        if rig.ran[f"undo {note}"] == 1:
            raise OSError("not yet")

    @rig.task(merge=merge)
    def booking(ctx, note):
        retry = RetryPolicy(attempts=2, backoff=backoff, jitter=False)
        ctx.options(undo=undo, retry=retry).step("book", rig.effect, f"book {note}", note)
        if ctx.wait_for_event("go", "go", addressed_only=True).payload == "fail":
            raise ValueError("told to")
        return note

    return booking


def cart(rig, most=None, **options):
    """It gives the items that came until a minute passed with none, or the first `most`."""

    @rig.task(merge=Unique(per="user"), **options)
    def cart(ctx, user):
        stream, items = ctx.listen("items", "add"), []
        with contextlib.suppress(WaitTimeoutError):
            while len(items) != most:
                items.append(stream.next(timeout="1m").payload)
        return items

    return cart


def as_first_release():
    """Its workers end an execution and leave no chore."""
    return mock.patch.object(scheduling, "add_chore")
