"""Running a dry pass, in a thread of its own: it may hang, and its caller may have a loop."""

from __future__ import annotations

import ctypes
import dataclasses
import threading
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import Future, wait
from contextvars import Context
from dataclasses import dataclass, field
from typing import cast

from celery import Task

from celery_durable.backends.reads.recordings import Lacking, Recording
from celery_durable.core.dry_runs import dry_run
from celery_durable.core.engine import refusals
from celery_durable.core.history import History
from celery_durable.core.interrupts import ClaimLost, ReplayAgain, StoreRefused, Unwind
from celery_durable.core.keys import split
from celery_durable.core.logs import subject
from celery_durable.core.records import CARRIED, PLAIN, Claim, Record
from celery_durable.core.states import Kind
from celery_durable.core.store import Store
from celery_durable.errors import StoreUnavailableError
from celery_durable.insight.verification.passes import HUNG, DryPass, Halt, stand_in
from celery_durable.insight.verification.store import DryStore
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
    #: Whether it is the try before the last retry, and the `retries` that this had.
    as_last_try: int | None = None
    #: The new key of each record that is taken to be renamed.
    renamed: Mapping[str, str] = field(default_factory=dict)
    #: The keys whose results cannot be read, and those that are now another kind of call's.
    unreadable: frozenset[str] = frozenset()
    dropped: frozenset[str] = frozenset()


class Replays:
    """Those of one recording."""

    def __init__(
        self, runtime: Runtime, task: Task, recording: Recording, lacking: Lacking
    ) -> None:
        self._runtime, self._task, self._lacking = runtime, task, lacking
        self._store, self.recording = runtime.store, recording
        self._current: DryPass | None = None

    def run(self, plan: Plan) -> DryPass:
        """Raises `ClaimLost` if the execution has started over since it was read."""
        mute_senders()
        outcome: Future[DryPass] = Future()
        self._current, began = None, time.monotonic()
        arguments = self._in_thread, plan, lent_connections.find(), outcome
        thread = threading.Thread(
            target=Context().run, args=arguments, name="celery-durable-verify", daemon=True
        )
        thread.start()
        try:
            while not wait([outcome], _LOOK_EVERY_SECONDS).done:
                if (hung := self._if_hung(began)) is not None:
                    return hung
        finally:
            if not outcome.done():
                _interrupt(thread)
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
        has_passed = current.used and not (current.is_short or current.unreached)
        patience = PATIENCE_AT_THE_END_SECONDS if has_passed else PATIENCE_SECONDS
        if time.monotonic() - current.moved_at < patience:
            return None
        current.end = current.stopped or Halt(HUNG, f"{patience:g} s")
        current.stopped = current.end
        return current

    def _in_thread(
        self, plan: Plan, loan: lent_connections.Loan | None, outcome: Future[DryPass]
    ) -> None:
        subject.set(self.recording.claim.id)
        try:
            try:
                with dry_run(), lent_connections.borrowing(loan):
                    current, late = self._replay(plan), set()
                    while isinstance(current.end, ReplayAgain) and current.end.args not in late:
                        late.add(current.end.args)
                        current = self._replay(plan)
            finally:
                surroundings.close_djangos_connections()
        except BaseException as error:
            outcome.set_exception(error)
        else:
            outcome.set_result(current)

    def _replay(self, plan: Plan) -> DryPass:
        claim, whole = self._claim(plan), History()
        for record in self.recording.records:
            whole.add_as_it_is(record)
        history = whole.like(self._records(plan))
        store = DryStore(self._store, self._lacking, history)
        refusals.record_kept_outcomes(cast("Store", store), claim)
        # With nothing recorded there is nothing to get back to, and a plain task is all work.
        has_begun = any(record.position != CARRIED for record in self.recording.records)
        calls = has_begun and claim.task != PLAIN
        run = DryRun(self._runtime, self._task, claim, calls_the_function=calls)
        current = self._current = DryPass(
            store,
            claim,
            run.host(),
            history,
            is_last_try=plan.as_last_try is not None,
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
        claim = dataclasses.replace(self.recording.claim, limited=None, taken=set(), unsaved=[])
        if plan.as_last_try is not None:
            claim.retries, claim.parked_on = plan.as_last_try, None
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
                yield record._replace(key=key, scanning=scanning)


def _renamed(key: str, plan: Plan) -> str:
    own = split(key)[0]
    return plan.renamed.get(own, own) + key[len(own) :]


def _interrupt(thread: threading.Thread) -> None:
    """It ends at its next line of Python, so that no endless loop outlives the check."""
    raise_in = ctypes.pythonapi.PyThreadState_SetAsyncExc
    raise_in(ctypes.c_ulong(thread.ident or 0), ctypes.py_object(Unwind))
