"""What holds an execution up from outside: workers, sweepers and dispatchers."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from celery_durable.backends.reads.stats import OVERDUE_LEASE
from celery_durable.core.durations import to_micros
from celery_durable.core.keyring import SETTING
from celery_durable.core.policy import Policy
from celery_durable.core.states import ENDED, Status
from celery_durable.insight.findings import Finding, quoted, span
from celery_durable.insight.overview import Stats
from celery_durable.insight.wording import worded
from celery_durable.runtime.transport.messages import destination

#: A delay up to this long is ordinary queueing, and no finding.
_ORDINARY_SECONDS = 5
_NO_SWEEPER = (
    "No worker is running on this store, or no worker's sweeper is getting through to the "
    "database and the broker, or an open transaction has locked the execution."
)
_NO_HEARTBEAT = "The worker has died or frozen, or its heartbeat is not getting through."


def _ask() -> str:
    return worded(
        "Run `celery durable check`, which asks the workers for the cause.",
        on_a_page="If workers are running, their log says why they do not get through.",
    )


def _or_keys(policy: Policy) -> str:
    """A worker that lacks the store's key writes nothing there, so it leaves no trace."""
    return f" A worker whose {SETTING} lacks a key takes nothing." if policy.encryption_keys else ""


def queue_of(row: Any) -> str:
    queue = destination(row.route)[0]
    return f"the queue {quoted(queue)}" if queue else "its queue"


def _patience(policy: Policy) -> int:
    return to_micros(min(policy.redeliver_after, _ORDINARY_SECONDS))


def _sweep_patience(policy: Policy) -> int:
    return _patience(policy) + to_micros(policy.sweep_interval)


def worker_findings(row: Any, policy: Policy, subject: str = "It") -> Iterator[Finding]:
    if row.run_at is None:
        return
    if (left := row.run_at - row.now) > 0:
        if row.status == Status.RUNNING and left < to_micros(policy.lease * OVERDUE_LEASE):
            yield Finding(
                "lease_overdue",
                f"{subject} is running, but its lease is not being renewed, and lapses in "
                f"{span(left)}. {_NO_HEARTBEAT}",
                _ask(),
            )
        return
    waited, queue = row.now - row.run_at, queue_of(row)
    if row.status == Status.RUNNING:
        yield Finding(
            "lease_lapsed",
            f"{subject} was running, but its lease lapsed {span(waited)} ago: its worker died, "
            "froze or lost the database.",
            f"Any worker on {queue} takes it over, and runs the unrecorded step again.",
        )
    ready = "has had an end to report to Celery" if row.status in ENDED else "has been ready to run"
    if row.hinted_at is not None and row.hinted_at >= row.run_at:
        if waited > _patience(policy):
            yield Finding(
                "no_worker",
                f"{subject} {ready} for {span(waited)}. A message was sent to {queue}, but no "
                "worker has taken it.",
                f"Start a worker on {queue} that has the task {quoted(row.task)} and the same "
                "durable_database_url and broker as all other workers. If there is one, it is "
                "busy or the message was lost, and "
                f"will be sent again.{_or_keys(policy)}",
            )
        if row.now - row.due_at > _sweep_patience(policy):
            yield Finding(
                "no_sweeper",
                f"No sweeper has looked for {span(row.now - row.due_at)} whether that message was "
                f"lost. {_NO_SWEEPER}",
                _ask(),
            )
    elif waited > _sweep_patience(policy):
        yield Finding(
            "no_sweeper",
            f"{subject} {ready} for {span(waited)}, but no message has gone to {queue}. "
            f"{_NO_SWEEPER}",
            f"Start a worker. {_ask()}{_or_keys(policy)}",
        )


def unswept_findings(what: str, lag: int, policy: Policy) -> Iterator[Finding]:
    if lag > _sweep_patience(policy):
        yield Finding(
            "no_sweeper",
            f"{what} for {span(lag)}. {_NO_SWEEPER}",
            f"Start a worker. {_ask()}{_or_keys(policy)}",
        )


def store_findings(stats: Stats, policy: Policy) -> Iterator[Finding]:
    """A worker that cannot reach the store cannot say so there, but its work is left undone."""
    if (lag := to_micros(stats.sweep_lag)) > _sweep_patience(policy):
        yield Finding("no_sweeper", f"A timer is {span(lag)} overdue. {_NO_SWEEPER}")
    if stats.overdue_leases:
        yield Finding(
            "lease_overdue",
            f"The lease of {stats.overdue_leases:,} running execution(s) is not being renewed. "
            f"{_NO_HEARTBEAT}",
        )


def dispatcher_findings(row: Any, policy: Policy) -> Iterator[Finding]:
    oldest = min(filter(None, (row.undispatched_since, row.queued_since)), default=row.now)
    if row.now - oldest > _patience(policy):
        yield Finding(
            "dispatcher_behind",
            "The dispatcher is behind: the oldest event that it has not matched was sent "
            f"{span(row.now - oldest)} ago.",
            "Start or add workers on the queue that celery_durable.send_event is routed to. An "
            f"event that was sent in time still beats the timeout.{_or_keys(policy)}",
        )
