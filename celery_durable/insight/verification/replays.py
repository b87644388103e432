"""Running a dry pass over a recording, and giving it up if it hangs."""

from __future__ import annotations

import dataclasses
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import wait
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, cast

from celery import Task

from celery_durable.backends.executions.scheduling import cannot_be_a_child
from celery_durable.backends.reads.recordings import Lacking, Recording, task_of
from celery_durable.core.dry_runs import dry_run
from celery_durable.core.engine import refusals, tries
from celery_durable.core.engine.replay import Pass
from celery_durable.core.history import History
from celery_durable.core.interrupts import ClaimLost, ReplayAgain, StoreRefused, Unwind
from celery_durable.core.keys import split
from celery_durable.core.logs import subject
from celery_durable.core.records import PLAIN, Claim, Record, Start
from celery_durable.core.states import Kind, Status, StepStatus
from celery_durable.core.store import Store
from celery_durable.errors import ExecutionNotFoundError, StoreUnavailableError
from celery_durable.insight.verification import expectations
from celery_durable.insight.verification.passes import HUNG, DryPass, Halt, stand_in
from celery_durable.insight.verification.store import DryStore
from celery_durable.insight.verification.threads import ReplayThread
from celery_durable.runtime import lent_connections, surroundings
from celery_durable.runtime.dry_runs import DryRun, mute_senders
from celery_durable.runtime.runtime import Runtime

#: How long the code may take from one key to the next; and past the last, where it has passed.
PATIENCE_SECONDS = 30.0
PATIENCE_AT_THE_END_SECONDS = 2.0
_LOOK_EVERY_SECONDS = 0.05


@dataclass(frozen=True)
class Plan:
    """How a replay differs from the pass that a worker would make next."""

    looks_ahead: bool = False
    #: For the try before the last retry: the claim that it had.
    as_last_try: Claim | None = None
    #: For that try to go on past its failure: the cleared steps, which are to fail again.
    failing: frozenset[str] | None = None
    #: The new key of each record that is taken to be renamed.
    renamed: Mapping[str, str] = field(default_factory=dict)
    #: The keys whose results cannot be read, and those that are now another kind of call's.
    unreadable: frozenset[str] = frozenset()
    dropped: frozenset[str] = frozenset()

    @property
    def expect(self) -> Callable[[Pass], list[Record]]:
        if self.as_last_try is None:
            return expectations.of_this_try
        return expectations.of_the_last_try if self.failing is None else expectations.of_all_tries


class Replays:
    """Those of one recording."""

    def __init__(
        self,
        runtime: Runtime,
        task: Task,
        recording: Recording,
        lacking: Lacking,
        thread: ReplayThread,
    ) -> None:
        self._thread = thread
        self._runtime, self._task, self._lacking = runtime, task, lacking
        self._store, self.recording = runtime.store, recording
        self._current: DryPass | None = None

    def run(self, plan: Plan) -> DryPass:
        """Raises `ClaimLost` if the execution has started over since it was read."""
        mute_senders()
        self._current, began, loan = None, time.monotonic(), lent_connections.find()
        outcome = self._thread.submit(lambda: self._in_thread(plan, loan))
        try:
            while not wait([outcome], _LOOK_EVERY_SECONDS).done:
                if (hung := self._if_hung(began)) is not None:
                    return hung
        finally:
            if not outcome.done():
                self._thread.abandon()
        current = outcome.result()
        if isinstance(current.end, StoreRefused):
            raise current.end.error
        if isinstance(current.end, (ClaimLost, StoreUnavailableError)):
            raise current.end
        return current

    def _if_hung(self, began: float) -> DryPass | None:
        if (current := self._current) is None:
            if time.monotonic() - began > PATIENCE_SECONDS:
                raise TimeoutError("its headers take too long to read")
            return None
        idle = time.monotonic() - current.moved_at
        if idle < min(PATIENCE_AT_THE_END_SECONDS, PATIENCE_SECONDS):
            return None
        has_passed = current.used and not (current.is_short or current.unreached)
        patience = PATIENCE_AT_THE_END_SECONDS if has_passed else PATIENCE_SECONDS
        if idle < patience:
            return None
        current.end = current.stopped or Halt(HUNG, f"{patience:g} s")
        current.stopped = current.end
        return current

    def _in_thread(self, plan: Plan, loan: lent_connections.Loan | None) -> DryPass:
        subject.set(self.recording.claim.id)
        try:
            with dry_run(), lent_connections.borrowing(loan):
                current, late = self._replay(plan), set()
                while isinstance(current.end, ReplayAgain) and current.end.args not in late:
                    late.add(current.end.args)
                    current = self._replay(plan)
                return current
        finally:
            surroundings.close_djangos_connections()

    def _child(self, signature: Any, default_id: str) -> Start:
        """The real one would send `before_task_publish`. This only refuses an id that is taken,
        which is not recorded, so a task that has caught that error meets it on each pass.
        """
        given, current = getattr(signature, "options", {}).get("task_id"), self._current
        if given and current and given not in (each.child_id for each in current.unreached):
            with suppress(ExecutionNotFoundError):
                task_of(self._store, str(given), self._lacking)
                raise cannot_be_a_child(given)
        return Start(given or default_id, "", "", "")

    def _replay(self, plan: Plan) -> DryPass:
        claim, whole = self._claim(plan), History()
        for record in self.recording.records:
            whole.add_as_it_is(record)
        history = whole.like(self._records(plan))
        store = DryStore(self._store, self._lacking, history)
        refusals.record_kept_outcomes(cast("Store", store), claim)
        # With nothing recorded there is nothing to get back to, and a plain task is all work.
        has_begun = any(map(tries.is_own_key, history))
        calls = has_begun and claim.task != PLAIN
        run = DryRun(self._runtime, self._task, claim, calls_the_function=calls)
        current = self._current = DryPass(
            store,
            claim,
            run.host(self._child),
            history,
            expect=plan.expect,
            looks_ahead=plan.looks_ahead,
        )
        current.has_called, raised = calls, None
        try:
            try:
                run.call(current)
            finally:
                if current.stopped is None:
                    current.check_classes()
        except BaseException as error:
            raised = error
        # The body may have swallowed what stopped the pass.
        current.end = raised if current.stopped is None else current.stopped
        current.stopped = current.stopped or Unwind()
        return current

    def _claim(self, plan: Plan) -> Claim:
        claim = plan.as_last_try or self.recording.claim
        claim = dataclasses.replace(claim, limited=None, taken=set(), unsaved=[])
        if plan.failing is not None:  # So `patched` is false all the way.
            claim.ending = Status.FAILED
        claim.parked_on = claim.parked_on and _renamed(claim.parked_on, plan)
        return claim

    def _records(self, plan: Plan) -> Iterator[Record]:
        for record in self.recording.records:
            if record.key in plan.unreadable:
                yield stand_in(record.key, record.kind, record.position)
            elif split(record.key)[0] not in plan.dropped:
                # A wait that is scanning shows the store which events the code wants of it.
                is_open = record.key in self.recording.waits and record.kind != Kind.CHILD
                key, scanning = _renamed(record.key, plan), record.scanning or is_open
                status = StepStatus.FAILED if record.key in (plan.failing or ()) else record.status
                yield record._replace(key=key, status=status, scanning=scanning)


def _renamed(key: str, plan: Plan) -> str:
    own = split(key)[0]
    return plan.renamed.get(own, own) + key[len(own) :]
