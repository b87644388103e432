"""Looking at executions, and cancelling or retrying them."""

from __future__ import annotations

import builtins
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any, Literal, TypeVar, overload

from celery import Celery

from celery_durable.backends.db.outer_transactions import outside_idle_blocks
from celery_durable.backends.restarts import retry_execution
from celery_durable.core.durations import Duration
from celery_durable.core.events import EventType, RawPayload, event_name
from celery_durable.core.logs import logger
from celery_durable.core.names import check_id, check_name
from celery_durable.core.output import Output
from celery_durable.insight import explanations, verification
from celery_durable.insight.findings import Explanation, Finding
from celery_durable.insight.search.filters import Search
from celery_durable.insight.search.matches import every_match, still_matching
from celery_durable.insight.search.pages import Page
from celery_durable.insight.search.task_names import misnamed_task
from celery_durable.insight.snapshots import Execution, Step, Wait
from celery_durable.runtime.client import control, erasing, following
from celery_durable.runtime.client.asking import Ask
from celery_durable.runtime.client.bulk import Bulk, BulkResult
from celery_durable.runtime.client.sender import Id, To
from celery_durable.runtime.runtime import runtime_of

__all__ = [
    "BulkResult",
    "Execution",
    "Explanation",
    "Finding",
    "Output",
    "Page",
    "Step",
    "Wait",
    "ask",
    "cancel",
    "cancel_many",
    "delete",
    "delete_event",
    "explain",
    "follow",
    "get",
    "list",
    "pass_on",
    "retry",
    "retry_many",
    "verify",
]

T = TypeVar("T")


def get(id: str, *, app: Celery | None = None) -> Execution:
    """The execution with its steps. Raises `ExecutionNotFoundError`."""
    return Execution.load(runtime_of(app).store, check_id(id))


def list(
    status: str | None = None,
    task: object = None,
    limit: int = 100,
    before: str | None = None,
    *,
    labels: Mapping[str, object] | None = None,
    since: datetime | Duration | None = None,
    until: datetime | Duration | None = None,
    error: str | type[BaseException] | None = None,
    step: str | None = None,
    text: str | None = None,
    app: Celery | None = None,
) -> Page:
    """Those that meet every filter, newest first. To go on, pass `next_before` as `before`.

    A list as a label's value means any of its values. `since` and `until` include their ends.
    `error` is a type or its name, with or without the module; subclasses do not count. An error
    that the body raises by itself has no `step`. `text` ignores case.

    A search by labels, status or task costs what the rarest of them does. `error` and `step` read
    through all executions that have not completed. For one page, `text` looks in 10,000 executions
    or 32 million characters, and `searched_back_to` says how far that was.
    """
    which = Search.of(
        status, task, labels=labels, since=since, until=until, error=error, step=step, text=text
    )
    store = (runtime := runtime_of(app)).store
    page = Page.read(store, which, limit, before)
    if not page and (slip := misnamed_task(store, which, runtime.app.tasks)):
        logger.warning("executions.list found nothing. %s", slip)
    return page


def explain(id: str, *, app: Celery | None = None) -> Explanation:
    """Why it is not moving, with the events that nearly settled its waits. It changes nothing.

    The search is bounded, so it costs the same in a store of any size:

    - It examines five waits, the awaited ones first, and names three near misses of each kind.
    - It seeks a wait's own events among the latest 2,500 of that name, and 2,500 on either side of
      the subscription and of the timeout, up to 16 MiB. It seeks others among 50 at each place, and
      among the latest 50 that were addressed to the execution.
    - It seeks similar names among the latest 10,000 events, and unread events in 1,000 handles.
    - It counts 10,000 places in a line, and follows a cycle through 500 executions.

    An event is a wait's own if it was addressed to the execution, or has the filter's identifying
    values, however they are spelt or nested. Booleans, None and fields such as `status` or `amount`
    identify nothing. An event with another order's id is never named.

    `no_worker`, `no_sweeper` and `dispatcher_behind` appear after five seconds, or after
    `durable_redeliver_after` if that is shorter.
    """
    return explanations.explain(runtime_of(app).store, check_id(id))


def verify(id: str, *, app: Celery | None = None) -> builtins.list[Finding]:
    """Replay it against the loaded code. Empty if it would get back to where it is.

    No step runs and nothing is written, but the code outside steps does run.

    It also takes an execution that has ended, so try it before a retry.
    """
    return verification.verify(runtime_of(app), check_id(id))


@overload
def ask(
    to: To,
    event: str | EventType[T],
    payload: T | RawPayload,
    *,
    timeout: Duration | None = "30s",
    event_id: Id | None = None,
    app: Celery | None = None,
) -> Any: ...
@overload
def ask(
    to: To,
    event: str | EventType[T | None],
    *,
    timeout: Duration | None = "30s",
    event_id: Id | None = None,
    app: Celery | None = None,
) -> Any: ...
def ask(
    to: To,
    event: str | EventType[Any],
    payload: object = None,
    *,
    timeout: Duration | None = "30s",
    event_id: Id | None = None,
    app: Celery | None = None,
) -> Any:
    """Send an event to an id or a signature, and give its reply or raise its error.

    Raises `WaitTimeoutError`, or `NoReplyError` as soon as no execution can still answer.

    It waits on while the event is passed to a signature's next execution, or a descendant that was
    started since is live. An id need not exist yet. `timeout=None` waits for ever. A
    `WaitTimeoutError` has the `event_id` to ask again with, even if none was given, and a
    `NoReplyError` has the execution's error as its cause. A reply's error whose class is not
    imported here is raised as a `StepError`. A `WaitTimeoutError` that is the reply has no
    `event_id`.

    In a harness or in eager mode it runs what is due. A harness does not move its clock for it.
    """
    with outside_idle_blocks():
        return Ask(runtime_of(app), to, event, payload, timeout, event_id).wait()


def follow(
    id: str,
    *,
    after: str | None = None,
    timeout: Duration | None = None,
    app: Celery | None = None,
) -> Iterator[Output]:
    """What it emits, in order and as it comes, until it has ended. `after` is a `cursor`.

    Raises `WaitTimeoutError` after `timeout` with nothing new.

    With `timeout=0`, it first gives all that is stored. It sits out an outage of the store. After
    `retry`, follow again with the last cursor. `after=None`, or empty text, begins at the oldest
    item that is kept. Only a malformed argument raises at the call; an unknown id or a foreign
    cursor raises while you iterate.

    In a harness or in eager mode it runs what is due, and raises at once if that cannot end the
    execution.
    """
    return following.follow(runtime_of(app), check_id(id), after, timeout)


def cancel(id: str, reason: str | None = None, *, app: Celery | None = None) -> bool:
    """No new step starts after this. False if the execution had already ended.

    A running step finishes, undos run, and children are cancelled. An execution that is already
    failing still ends as `failed`. For one that a deploy has stopped, this runs the undos that were
    held back.
    """
    return control.cancel(runtime_of(app), check_id(id), None if reason is None else str(reason))


def retry(id: str, from_step: str | None = None, *, app: Celery | None = None) -> None:
    """Resume a failed or cancelled execution. Recorded steps stand, except from `from_step` on.

    Its count of retries is reset, unless a mismatch stopped it. A `Unique` execution takes its
    value back, which raises `UsageError` while another has it.

    A handle that was opened before `from_step` keeps its outcomes, and stays closed if it was. The
    children that `from_step` forgets are cancelled; one that was given a `task_id` cannot start
    again under it, and raises `IdempotencyConflictError`.
    """
    key = None if from_step is None else check_name(from_step, "from_step")
    retry_execution(runtime_of(app).store, check_id(id), key)


def pass_on(id: str, *, app: Celery | None = None) -> int:
    """Move the unread events of a `Unique` execution that has ended. Gives how many there were.

    Those that were sent to its signature go, in order and with their ids, to the live execution for
    its value, or start one. They come after any that its waits have taken. An event that the task
    read and then failed on is not among them, nor one that a worker which died may have read.

    If a wait or stream had taken any of them, the execution can no longer be retried, since it
    would read them again. Raises `UsageError` in a transaction.
    """
    return control.pass_on(runtime_of(app), check_id(id))


def retry_many(
    status: str | None = None,
    task: object = None,
    *,
    labels: Mapping[str, object] | None = None,
    since: datetime | Duration | None = None,
    until: datetime | Duration | None = None,
    error: str | type[BaseException] | None = None,
    step: str | None = None,
    text: str | None = None,
    from_step: str | None = None,
    dry_run: bool = False,
    app: Celery | None = None,
) -> BulkResult:
    """Retry all that meet every filter, as in `list`. After an interruption, run it again.

    It counts first, and acts once on each that it counted. `text` looks all the way back. With
    `from_step`, one that lacks that key is skipped. A child that its parent's retry reaches is left
    to that parent, and counts as done or skipped with it.
    """
    which = Search.of(
        status, task, labels=labels, since=since, until=until, error=error, step=step, text=text
    )
    return _plan("retry", which, app, from_step).run(dry_run=dry_run)


def cancel_many(
    status: str | None = None,
    task: object = None,
    *,
    labels: Mapping[str, object] | None = None,
    since: datetime | Duration | None = None,
    until: datetime | Duration | None = None,
    error: str | type[BaseException] | None = None,
    step: str | None = None,
    text: str | None = None,
    reason: str | None = None,
    dry_run: bool = False,
    app: Celery | None = None,
) -> BulkResult:
    """Cancel all that meet every filter, as in `list`. After an interruption, run it again.

    It counts first, and acts once on each that it counted. A child that its parent's cancel reaches
    is left to that parent, and counts as done or skipped with it.
    """
    which = Search.of(
        status, task, labels=labels, since=since, until=until, error=error, step=step, text=text
    )
    return _plan("cancel", which, app).run(None if reason is None else str(reason), dry_run=dry_run)


def _plan(
    action: Literal["retry", "cancel"],
    which: Search,
    app: Celery | None,
    from_step: str | None = None,
) -> Bulk:
    store = (runtime := runtime_of(app)).store
    rows, still = every_match(store, which, runtime.app.tasks), still_matching(store, which)
    return Bulk(runtime, action, rows, from_step=from_step, still=still)


def delete(id: str, *, app: Celery | None = None) -> None:
    """Erase an ended execution and its descendants, from the store and the result backend.

    Raises `UsageError` if any of them is live, or in a transaction, since no rollback could restore
    the backend. It waits five seconds for a lock, or for an end to reach Celery, a parent or a
    successor, and then raises too. If the backend is down, it raises `StoreUnavailableError`.
    After any interruption, run it again: a big family goes in batches, children first.

    A parent that stays keeps the outcome, and never runs the child again. Each call reads through
    `durable_matches`, so it takes longer where many events are kept.
    """
    erasing.Erasure(runtime_of(app), check_id(id)).run()


def delete_event(
    name: str | EventType[Any], event_id: Id, *, app: Celery | None = None
) -> builtins.list[str]:
    """Erase a broadcast, and give the ids of the executions that still hold a copy.

    One that is still on its way is delivered first. A copy is in a wait, or in the arguments of a
    triggered execution: `delete` those in turn.
    """
    return erasing.erase_event(runtime_of(app), event_name(name), check_name(event_id, "event_id"))
