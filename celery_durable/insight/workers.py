"""What holds an execution up from outside: workers, sweepers and dispatchers."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from celery_durable.core.durations import to_micros
from celery_durable.core.policy import Policy
from celery_durable.core.states import ENDED, Status
from celery_durable.insight.findings import Finding, quoted, span
from celery_durable.runtime.transport.messages import destination

#: A delay up to this long is ordinary queueing, and no finding.
_ORDINARY_SECONDS = 5


def queue_of(row: Any) -> str:
    queue = destination(row.route)[0]
    return f"the queue {quoted(queue)}" if queue else "its queue"


def _patience(policy: Policy) -> int:
    return to_micros(min(policy.redeliver_after, _ORDINARY_SECONDS))


def worker_findings(row: Any, policy: Policy, subject: str = "It") -> Iterator[Finding]:
    if row.run_at is None or row.run_at > row.now:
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
                "durable_database_url. If there is one, it is busy or the message was lost, and "
                "will be sent again.",
            )
    elif waited > _patience(policy) + to_micros(policy.sweep_interval):
        yield Finding(
            "no_sweeper",
            f"{subject} {ready} for {span(waited)}, but no message has gone to {queue}. Workers "
            "fire the timers, so no worker is running on this store, or the broker is down.",
            "Start a worker, and run `celery durable check`.",
        )


def dispatcher_findings(row: Any, policy: Policy) -> Iterator[Finding]:
    oldest = min(filter(None, (row.undispatched_since, row.queued_since)), default=row.now)
    if row.now - oldest > _patience(policy):
        yield Finding(
            "dispatcher_behind",
            "The dispatcher is behind: the oldest event that it has not matched was sent "
            f"{span(row.now - oldest)} ago.",
            "Start or add workers on the queue that celery_durable.send_event is routed to. An "
            "event that was sent in time still beats the timeout.",
        )
