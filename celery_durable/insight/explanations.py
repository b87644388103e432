"""Why an execution is not moving: where it stands, and what each of its waits is after."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from celery_durable.backends.executions.holds import is_locked
from celery_durable.backends.reads.encryption import check_readable
from celery_durable.backends.reads.executions import (
    SUMMARY,
    TO_EXPLAIN,
    WITH_ROUTE,
    Selection,
    find_executions,
    get_execution,
)
from celery_durable.backends.reads.steps import settled_since, steps_to_explain, whole_value
from celery_durable.backends.store import SqlStore
from celery_durable.core.filters.matcher import Filter
from celery_durable.core.keys import ANY_BRANCH, derive, show_key, split
from celery_durable.core.maps import Tally
from celery_durable.core.names import brief
from celery_durable.core.states import ENDED, UNSETTLED, Kind, Status, StepStatus
from celery_durable.core.unread import Unread
from celery_durable.errors import EncryptionKeyError, ExecutionCancelledError
from celery_durable.insight.branches import is_awaited
from celery_durable.insight.cycles import cycle_findings
from celery_durable.insight.endings import ending_findings
from celery_durable.insight.findings import (
    Explanation,
    Finding,
    moment,
    quoted,
    quoted_key,
    reason,
    span,
)
from celery_durable.insight.limit_findings import Standing
from celery_durable.insight.maps import progress
from celery_durable.insight.merges import merge_findings, why_no_retry, why_pending
from celery_durable.insight.misses.of_waits import MOST_WAITS, NearMisses
from celery_durable.insight.misses.verdicts import CLOSED, SEND_BUTTON, Sought
from celery_durable.insight.never_read import never_read_findings
from celery_durable.insight.wording import execution_link, worded
from celery_durable.insight.workers import dispatcher_findings, queue_of, worker_findings

_MOST_BRANCHES = 10
_LONGEST_CANCEL = 600
_GROUPS = (Kind.ANY, Kind.ALL)
_SUBSCRIPTIONS = (Kind.EVENT, Kind.STREAM, Kind.CANCEL_ON)
_LOCKED = Finding(
    "locked",
    "Another transaction has kept its row locked, so its events, timers and checkpoints wait.",
    "It goes on once that transaction has ended and a worker has swept. Look for a "
    "cancel or a retry that was never committed, or for a frozen worker. If the database "
    "has refused one of those events, the workers' log says why.",
)


def explain(store: SqlStore, execution_id: str) -> Explanation:
    return examine(store, execution_id)[0]


def examine(store: SqlStore, execution_id: str) -> tuple[Explanation, NearMisses | None]:
    """Also gives the near misses, for more waits to be asked about. None if it cannot be read."""
    try:
        case = _Case(store, execution_id)
        found = case.explanation()
        if store.vault.is_encrypted and found.status not in ENDED:
            check_readable(store, execution_id)
    except EncryptionKeyError as error:
        return _without_values(get_execution(store, execution_id, SUMMARY), error), None
    return found, case.near_misses


def _without_values(row: Any, error: EncryptionKeyError) -> Explanation:
    summary = (
        f"The execution {quoted(row.id)} of {quoted(row.plain_task or row.task)} is {row.status}."
    )
    advice = "A worker that cannot read it runs nothing of it, and undoes nothing."
    finding = Finding("unreadable", str(error), advice if row.ended_at is None else "")
    return Explanation(row.id, Status(row.status), summary, [finding])


class _Case:
    def __init__(self, store: SqlStore, execution_id: str) -> None:
        self.store = store
        self.row = row = get_execution(store, execution_id, TO_EXPLAIN)
        self.status = Status(row.status)
        self.live = self.status not in ENDED
        self.steps: dict[str, Any] = steps_to_explain(store, execution_id, row.awaiting)
        self.awaited = self.steps.get(row.awaiting) if self.live else None
        self.limits = Standing(store, row)
        self.near_misses = NearMisses(store, row)
        #: The subscriptions and children that are not settled, the awaited ones first.
        self.open = [
            step
            for step in self.steps.values()
            if step.status == StepStatus.WAITING and step.event is not None
        ]

    def explanation(self) -> Explanation:
        return Explanation(self.row.id, self.status, self.summary(), list(self.findings()))

    def summary(self) -> str:
        row, task = self.row, self.row.plain_task or self.row.task
        return f"The execution {quoted(row.id)} of {quoted(task)} {self._state()}."

    def findings(self) -> Iterator[Finding]:
        row, policy = self.row, self.store.policy
        overdue = [*worker_findings(row, policy), *self.limits.unswept()]
        if row.has_holds or (overdue and is_locked(self.store, row.id)):
            yield _LOCKED
        else:
            yield from overdue
            if self.live and self.open:
                yield from dispatcher_findings(row, policy)
        if self.live and row.any_line:
            yield from cycle_findings(self.store, row.id)
        yield from self.limits.findings()
        yield from self.near_misses.findings(self._sought())
        yield from self._timeouts()
        yield from self._attempts()
        if self.live and not row.ending:
            yield from self._held()
            yield from self._children()
            yield from self._subscriptions()
        if self.live and row.recoveries:
            yield Finding(
                "worker_died",
                f"Its worker has died {row.recoveries} time(s) in a row with nothing new recorded.",
                f"It fails at {policy.max_recoveries}. Look for a step that runs out of memory "
                "or past a time limit.",
            )
        if (why := self.store.values.late_cancel(row.error)) is not None:
            yield Finding(
                "late_cancel",
                f"A cancel came while it was already failing{f': {reason(why)}' if why else ''}.",
                "That cancelled its children, but its own end stays a failure.",
            )
        no_retry = why_no_retry(self.store, row)
        yield from never_read_findings(self.store, row, may_retry=not no_retry)
        yield from merge_findings(self.store, row, may_retry=not no_retry)
        if self.status in (Status.FAILED, Status.CANCELLED):
            held = self._failed_undos(held=True)
            yield from ending_findings(
                self.store, row, held, no_retry, has_timed_out=bool(self._timed_out())
            )

    def _at(self, at: int) -> str:
        return moment(at, self.row.now)

    def _failure(self, text: str | None) -> str:
        values = self.store.values
        if not text:
            return "no recorded error"
        return reason(str(values.describe_failure(text)).removesuffix("."))

    def _cause(self) -> str:
        """Of its end. The error of a cancel only repeats the id and the status."""
        row = self.row
        error = (
            self.store.values.load_failure(row.error)
            if row.ending == Status.CANCELLED and row.error
            else None
        )
        if isinstance(error, ExecutionCancelledError) and error.execution_id == row.id:
            return brief(error.reason, _LONGEST_CANCEL) if error.reason else "no stated reason"
        return self._failure(row.error)

    def _state(self) -> str:
        row = self.row
        if self.status == Status.COMPLETED:
            return f"completed at {self._at(row.ended_at)}"
        if not self.live:
            ended = "failed" if self.status == Status.FAILED else "was cancelled"
            return f"{ended} at {self._at(row.ended_at)}: {self._cause()}"
        if row.ending:
            return (
                f"{self._activity()}. It ends as {row.ending} once its step in flight and its "
                f"undos are done, because of {self._cause()}"
            )
        return self._activity()

    def _activity(self) -> str:
        row = self.row
        # Not `run_at`, which may be the timer of another branch.
        deadline = self.awaited.deadline if self.awaited else None
        if (branches := self._branches())[1:]:
            listed = "; ".join(branches[:_MOST_BRANCHES])
            listed += "; and others" if branches[_MOST_BRANCHES:] else ""
            return f"is {self.status} in several branches, and any of them wakes it: {listed}"
        if in_line := self.limits.activity(deadline):
            return in_line
        ahead = row.run_at is not None and row.run_at > row.now
        if self.status == Status.RUNNING:
            if ahead:
                return f"is running: a worker holds its lease until {self._at(row.run_at)}"
            return "is marked as running, but no worker holds its lease"
        if self.status == Status.PENDING:
            if merging := why_pending(self.store, row):
                return f"is pending: {merging}"
            if ahead:
                return f"is pending: it is scheduled to start at {self._at(row.run_at)}"
            return f"is pending: it is ready for a worker on {queue_of(row)}"
        if self.status == Status.RETRYING:
            if branches:
                return f"is retrying a step, while another branch is {branches[0]}"
            return f"is retrying: its next attempt is due at {self._at(row.run_at)}"
        if row.awaiting is None and self.status == Status.WAITING:  # Between two of our reads.
            return "was waiting for a limit, which has just let it in"
        key = quoted(split(row.awaiting or "")[0])
        if self.status == Status.SLEEPING:
            return f"is sleeping at {key} until {self._at(row.run_at)}"
        timeout = f"times out at {self._at(deadline)}" if deadline else "has no timeout"
        goal = self._goal(self.steps.get(split(row.awaiting or "")[0]))
        return f"is waiting at {key} for {goal}. The wait {timeout}"

    def _branches(self) -> list[str]:
        """Each wait that it is parked on, in a few words."""
        if self.row.awaiting is None:
            return []
        lead, told = split(self.row.awaiting)[0], {}
        for step in self.steps.values():
            if step.status in UNSETTLED and (step.key == lead or step.awaited_by == ANY_BRANCH):
                told[step.key] = "asleep" if step.kind == Kind.SLEEP else f"for {self._goal(step)}"
        told |= {stake.key: f"in line for {stake.limits}" for stake in self.limits.parked_for}
        return [f"at {quoted_key(key)} {what}{self._until(key)}" for key, what in told.items()]

    def _until(self, key: str) -> str:
        step = self.steps.get(key)
        if step is not None and step.kind == Kind.STREAM:
            step = self.steps.get(derive(key, step.filled + 1))
        is_timed = step is not None and step.deadline and step.status != StepStatus.RETRYING
        return f", until {self._at(step.deadline)}" if step and is_timed else ""

    def _goal(self, step: Any) -> str:
        if step is None or step.kind == Kind.PERMIT:  # Settled between two of our reads.
            return "something that has just come"
        if step.kind == Kind.MAP:
            tally = whole_value(self.store, self.row.id, step.key, "result")
            return "the children of its map" + (f": {progress(Tally.load(tally))}" if tally else "")
        if step.kind not in _GROUPS:
            return _target(step)
        if step.awaited_by == ANY_BRANCH:  # So are its members, which are named by themselves.
            return f"{step.kind} of its members"
        keys = [quoted(member.key) for member in self.open if member.awaited_by == step.key]
        listed = ", ".join(keys[:MOST_WAITS]) + (" and others" if keys[MOST_WAITS:] else "")
        if step.kind == Kind.ANY:
            return f"any of {listed}"
        return f"all of its members, and still lacks {self.row.needed}: {listed}"

    def _is_awaited(self, step: Any) -> bool:
        return is_awaited(step, self.row.awaiting, self.steps)

    def _timed_out(self) -> list[Any]:
        """Newest first. A stream that is still listening has lost nothing by a timeout."""
        listening = {step.key for step in self.open if self.live}
        latest: dict[str, Any] = {}
        for step in self.steps.values():
            if step.status == StepStatus.TIMED_OUT and split(step.key)[0] not in listening:
                latest.setdefault(split(step.key)[0], step)
        return list(latest.values())[:MOST_WAITS]

    def _members(self, wait: Any) -> list[Any]:
        """The subscriptions and children behind a wait."""
        key = split(wait.key)[0]
        found = (step for step in self.steps.values() if key in (step.key, step.awaited_by))
        return [step for step in found if step.event is not None]

    def _sought(self) -> list[Sought]:
        sought = [Sought(step) for step in self.open if self._is_awaited(step) and self.live]
        for wait in self._timed_out():
            missed = (each for each in self._members(wait) if each.status != StepStatus.COMPLETED)
            sought += [Sought(step, wait.deadline) for step in missed]
        if self.status != Status.COMPLETED:
            sought += [Sought(step, self.row.ended_at, CLOSED) for step in self.open]
        first: dict[str, Sought] = {}
        for each in sought:
            if each.step.kind in _SUBSCRIPTIONS:
                first.setdefault(each.step.key, each)
        return list(first.values())

    def _timeouts(self) -> Iterator[Finding]:
        for wait in self._timed_out():
            key, members = split(wait.key)[0], self._members(wait)
            target = f" for {_target(members[0])}" if members and wait.kind not in _GROUPS else ""
            target = " for a limit" if wait.kind == Kind.PERMIT else target
            yield Finding(
                "timed_out",
                f"The wait {quoted(key)}{target} timed out at {self._at(wait.deadline)}.",
                "That is final: nothing that comes later settles it.",
                key,
            )
            late = [step for step in members if (step.sent_at or 0) > wait.deadline]
            for step in late[:MOST_WAITS]:
                yield Finding(
                    "too_late",
                    f"The member {quoted(step.key)} got {_target(step)} too late: "
                    f"{span(step.sent_at - wait.deadline)} after the wait {quoted(key)} timed out.",
                    "Allow a longer timeout.",
                    step.key,
                    None if step.child_id else step.event_id,
                )

    def _attempts(self) -> Iterator[Finding]:
        """Steps in backoff, and undos that failed."""
        retrying = [step for step in self.steps.values() if step.status == StepStatus.RETRYING]
        for step in retrying[:MOST_WAITS] if self.live else ():
            what = "undo of the step" if step.kind == Kind.UNDO else "step"
            due = f" The next is due at {self._at(step.deadline)}." if step.deadline else ""
            due = " The next is in line for its limit." if step.key in self.limits.in_line else due
            yield Finding(
                "backoff",
                f"The {what} {quoted(split(step.key)[0])} failed at attempt {step.attempts}: "
                f"{self._failure(step.error)}.{due}",
                "It is tried again by itself. No event shortens the pause.",
                show_key(step.key),
            )
        if self.status == Status.RETRYING and not retrying:
            # The row does not say which, but only the task's own retries are counted.
            retries = self.row.retries
            opening = f"The task asked for retry number {retries}, or the" if retries else "The"
            yield Finding(
                "backoff",
                f"{opening} database had no connection or lock free for it, or refused a write. "
                "The workers' log says which.",
                "It runs again by itself. No event shortens the pause.",
            )
        for step in self._failed_undos(held=False)[:MOST_WAITS]:
            key = split(step.key)[0]
            yield Finding(
                "undo_failed",
                f"The undo of the step {quoted(key)} failed: {self._failure(step.error)}.",
                "Undo that step's work by hand. Once it is undone, a retry must run it again: "
                + worded("give its key as --from-step.", on_a_page="use “Retry from here” on it."),
                key,
            )

    def _failed_undos(self, *, held: bool) -> list[Any]:
        """Those that a deploy has kept from running, or the others."""
        is_mismatch = self.store.values.is_mismatch
        undos = (step for step in self.steps.values() if step.kind == Kind.UNDO)
        failed = (step for step in undos if step.status == StepStatus.FAILED)
        return [step for step in failed if is_mismatch(step.error, self.row.id) == held]

    def _held(self) -> Iterator[Finding]:
        """Outcomes that came while it was parked on something else."""
        awaited = self.awaited
        # Only a wait with a deadline was written to as it parked, and so tells when that was.
        if awaited is None or awaited.deadline is None or awaited.kind in _GROUPS:
            return
        settled = settled_since(self.store, self.row.id, awaited.updated_at)
        # Other branches may have read some since. Nothing notes whether a child's end is read.
        note = Unread.load(self.row.unread)
        unread = [
            each
            for each in settled
            if note.has(each.key) or (each.child_id and not (each.handed or each.awaited_by))
        ]
        for step in unread[:MOST_WAITS]:
            yield Finding(
                "unread",
                f"The wait {quoted_key(step.key)} has its outcome, which lies unread while the "
                f"execution is parked at {quoted_key(awaited.key)}.",
                "It is kept until the task asks for it."
                + worded(" To wake for either, use ctx.wait_any.", on_a_page=""),
                show_key(step.key),
                None if step.child_id else step.event_id,
            )

    def _children(self) -> Iterator[Finding]:
        keys = {step.child_id: show_key(step.key) for step in self.open if step.child_id}
        ids = list(keys)[:MOST_WAITS]
        which = Selection(ids=ids)
        for child in find_executions(self.store, which, len(ids), WITH_ROUTE) if ids else ():
            subject = f"The child {execution_link(child.id)}"
            ended = child.ended_at is not None
            yield Finding(
                "child",
                f"{subject}, started at {quoted(keys[child.id])}, has the status {child.status}.",
                "Its end reaches this execution when it is dispatched."
                if ended
                else f"{worded('Explain', on_a_page='Open')} that execution to see what it needs.",
                keys[child.id],
            )
            yield from worker_findings(child, self.store.policy, subject)

    def _subscriptions(self) -> Iterator[Finding]:
        subscriptions = [step for step in self.open if step.kind in _SUBSCRIPTIONS]
        for step in subscriptions[:MOST_WAITS]:
            if step.kind == Kind.CANCEL_ON:
                advice = "That event would cancel the execution."
            elif not self._is_awaited(step):
                advice = "The execution is not parked on it, so its event would be kept for later."
            else:
                to = f" with to={quoted(self.row.id)}" if step.addressed_only else ""
                how = worded(f"send that event{to}", on_a_page=SEND_BUTTON)
                advice = f"To settle it, {how}."
            yield Finding(
                "waiting",
                f"The wait {quoted(step.key)} has been open for "
                f"{span(self.row.now - step.created_at)}, for {_target(step)}.",
                advice,
                step.key,
            )


def _target(step: Any) -> str:
    if step.kind == Kind.CHILD:
        return f"the end of its child {execution_link(step.child_id)}"
    spec = Filter(step.filter).spec
    return (
        f"the {'next ' if step.kind == Kind.STREAM else ''}event {quoted(step.event)}"
        f"{f' matching {brief(spec, 200)}' if spec else ''}"
    )
