"""`verify`: whether the loaded code would get an execution back to where it is.

A `DryPass` is a `Pass` that stops at any new work, on a store that answers from one reading
(`backends.reads.recordings`). Meanwhile `core.dry_runs` makes the real store refuse writes, and
turns on the patches of `runtime.compat.muting`. A new method of `Store` ends a dry pass, unless
`DryStore` has it.

One replay decides whether anything is wrong: it must come to every key of this try. A retry may go
another way, so a key on the last try's `course` may instead be reached by a replay with that try's
`retries` and arguments. Another, in which its failures are raised again, looks for renames past
them. If anything is wrong, `stories` replays again to find all the causes. It passes new calls with
a result that ends the replay when it is looked at.

The code outside steps runs in a thread, from the top to the first new work. There `.delay()`,
`send_event` and `update_state` do nothing. The base class's `__call__` runs, and
tenant-schemas-celery sets its tenant, but no other hook or signal is called. Code that takes 30 s
between two keys is interrupted at its next line of Python. For an execution that has recorded
nothing, only the arguments are tried, as for a map's children that are in line.

A field is reported if it is renamed, or removed as another is added. A new type is reported where
it is clear: a scalar that becomes a class or the reverse, or any change in a pydantic model with no
validators, but not inside a list or dict.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from typing import Any

from pydantic import ValidationError

from celery_durable.backends.reads.recordings import (
    Live,
    Recording,
    count_live,
    find_lacking,
    page_of_live,
    read_recording,
    starts_in_line,
    task_of,
    was_checked,
)
from celery_durable.core.dry_runs import dry_run
from celery_durable.core.filters.matcher import Filter
from celery_durable.core.interrupts import ClaimLost
from celery_durable.core.keys import undo_key
from celery_durable.core.records import PLAIN, Claim, Start
from celery_durable.core.states import Kind, Status, StepStatus
from celery_durable.errors import EncryptionKeyError, ExecutionNotFoundError
from celery_durable.insight.findings import Finding, quoted
from celery_durable.insight.verification import stories, wording
from celery_durable.insight.verification.passes import DryPass
from celery_durable.insight.verification.replays import Plan, Replays
from celery_durable.insight.verification.threads import ReplayThread
from celery_durable.runtime.client.starts import is_durable
from celery_durable.runtime.runtime import Runtime

_MOST_READS = 5
_PAGE = 200
_MAY_VARY = ("value_error", "assertion_error", "date_future", "datetime_future")


def verify(runtime: Runtime, execution_id: str) -> list[Finding]:
    with closing(Verifier(runtime)) as verifier:
        return verifier.verify(execution_id)


class Verifier:
    """It never migrates the store. One that is behind is read as it is."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime, self._store = runtime, runtime.store
        store, self._thread = self._store, ReplayThread()
        with dry_run():
            lacking = frozenset[str]() if store.is_open else find_lacking(store)
            #: False for a store that will make its tables when it is first used.
            self.has_tables = lacking is not None or not store.policy.auto_migrate
            self._lacking = lacking or frozenset()
            if self.has_tables and not lacking:
                store.open()

    def close(self) -> None:
        self._thread.close()

    def count_live(self) -> list[Live]:
        with dry_run():
            return count_live(self._store, self._lacking) if self.has_tables else []

    def live(self, task: str | None, last_seq: int) -> Iterator[tuple[str, str]]:
        """The id and task of each live execution up to that one, oldest first."""
        after = 0
        while after < last_seq:
            with dry_run():
                rows = page_of_live(self._store, task, after, _PAGE, self._lacking)
            yield from ((row.id, row.task) for row in rows if row.seq <= last_seq)
            after = rows[-1].seq if len(rows) == _PAGE else last_seq

    def task_of(self, execution_id: str) -> str:
        self._require_tables(execution_id)
        with dry_run():
            return task_of(self._store, execution_id, self._lacking)

    def _require_tables(self, execution_id: str) -> None:
        if not self.has_tables:
            raise ExecutionNotFoundError(
                f"There is no execution {execution_id!r} in {self._store.shown_url}, which has no "
                "tables yet. Check durable_database_url.",
                execution_id=execution_id,
            )

    def verify(self, execution_id: str) -> list[Finding]:
        self._require_tables(execution_id)
        for _ in range(_MOST_READS):
            try:
                with dry_run():
                    recording = read_recording(self._store, execution_id, self._lacking)
                    if not self._lacking:  # A worker without the key claims no plain row either.
                        self._store.vault.check()
                    return self._check(recording)
            except EncryptionKeyError as error:
                return [wording.lacks_a_key(error)]
            except ClaimLost:
                continue
        return [wording.KEEPS_CHANGING]

    def _check(self, recording: Recording) -> list[Finding]:
        claim, tasks = recording.claim, self._runtime.app.tasks
        if claim.task == PLAIN:
            name = self._store.values.load(claim.arguments, plain=True)["args"][0]
            if name not in tasks:
                return [wording.unknown_task(name)]
        if not is_durable(task := tasks.get(claim.task)):
            return [wording.unknown_task(claim.task, is_plain=task is not None)]
        replays = Replays(self._runtime, task, recording, self._lacking, self._thread)
        first = replays.run(Plan())
        found = [*stories.tell(replays, first), *self._of_waits(recording, first)]
        told = {finding.key for finding in found if finding.kind == "unreadable"}
        found += (doubt for doubt in wording.doubts(first) if doubt.key not in told)
        if claim.status != Status.COMPLETED:
            found += map(wording.undo_removed, _removed_undos(first))
        for record in recording.records:
            if (record.kind, record.status) == (Kind.MAP, StepStatus.WAITING):
                found += self._of_children_in_line(claim, record.key)
        return found

    def _of_children_in_line(self, parent: Claim, key: str) -> Iterator[Finding]:
        """They are no executions yet. Of each task's, only the first that has findings is told."""
        after, told = None, set()
        while starts := starts_in_line(self._store, parent, key, after):
            after = next(reversed(starts))
            for start in starts.values():
                if (task := start.plain_task or start.task) in told:
                    continue
                for finding in self._check(Recording(_claim_for(start, parent), [], {})):
                    told.add(task)
                    yield wording.of_a_child_in_line(finding, key, task)

    def _of_waits(self, recording: Recording, current: DryPass) -> Iterator[Finding]:
        """A wait keeps its event and filter. That matters if senders are likely to change too."""
        for key, wanted in current.interests.items():
            if (wait := recording.waits.get(key)) is None:
                continue
            old, new = _fields(Filter(wait.filter)), _fields(wanted.filter)
            if wait.event != wanted.event:
                yield wording.wait_changed(key, quoted(wait.event), quoted(wanted.event))
            elif old - new and new - old:
                yield wording.wait_changed(key, _a_filter_on(old - new), _a_filter_on(new - old))
        for record, invalid in current.refused.values():
            seq = record.event_seq
            if seq and _is_for_its_shape(invalid) and was_checked(self._store, seq):
                yield wording.skips_its_event(record, str(invalid))


def _removed_undos(current: DryPass) -> Iterator[str]:
    for key in dict.fromkeys(current.removed_undos):
        undo = current.history.get(undo_key(key))
        if undo is None or undo.status != StepStatus.COMPLETED:
            yield key


def _claim_for(start: Start, parent: Claim) -> Claim:
    """As its first pass would have it."""
    own = {name: getattr(start, name) for name in ("id", "task", "arguments", "route", "canvas")}
    unused: dict[str, Any] = dict.fromkeys(("seen", "tries", "unread", "parked_on", "ending"))
    return replace(parent, **own, **unused, status=Status.PENDING, retries=0, parent_id=parent.id)


def _is_for_its_shape(invalid: Exception) -> bool:
    """A validator may go by the clock, and so refuse an event with no change of the code."""
    cause = invalid.__context__
    problems = cause.errors() if isinstance(cause, ValidationError) else []
    return any(problem["type"] not in _MAY_VARY for problem in problems)


def _fields(wanted: Filter) -> set[str]:
    return {condition.path for condition in wanted.conditions}


def _a_filter_on(fields: set[str]) -> str:
    return f"a filter on {', '.join(map(quoted, sorted(fields)))}"
