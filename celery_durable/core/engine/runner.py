"""The life of a claimed execution: replay it, then park it or end it."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from celery_durable.core.engine import cut_short, diagnosis, permits, refusals, tries
from celery_durable.core.engine.blame import failed_keys_behind
from celery_durable.core.engine.hooks import Outcome, enter_all
from celery_durable.core.engine.host import Host
from celery_durable.core.engine.raised import drop_frames
from celery_durable.core.engine.replay import Pass
from celery_durable.core.engine.undos import hold_all, missed_undos, undo_all
from celery_durable.core.history import History
from celery_durable.core.interrupts import (
    ClaimLost,
    ContinueAsNew,
    Interrupt,
    ReplayAgain,
    RetryTask,
    StoreRefused,
    Suspend,
    Unwind,
)
from celery_durable.core.records import Claim, Park, Start
from celery_durable.core.states import ENDED, Kind, Status, StepStatus
from celery_durable.core.store import Store
from celery_durable.core.unread import Unread
from celery_durable.errors import (
    LimitExceededError,
    StoreUnavailableError,
    UsageError,
)


@dataclass(frozen=True)
class Runner:
    """Runs a claimed execution's function, and stores how that ended: a park, a retry or an end.

    `body` calls the function. It leaves by returning, by raising, or by an `Interrupt` from `ctx`.
    """

    store: Store
    claim: Claim
    host: Host
    body: Callable[[Pass], Any]
    #: Tells Celery of a status. A park is told before it is stored, so that this cannot overwrite
    #: what the next pass tells. If the store then refuses the park, `running` follows.
    announce: Callable[[Status, BaseException | None], None]
    returns: Any = None
    #: For a body that has no steps: the key under which its result is kept if its end is refused.
    result_key: str | None = None

    def run(self) -> Outcome:
        """Raises `ClaimLost` if another worker has taken the execution over."""
        if self.claim.status in ENDED:  # It is claimed only to report its end to Celery.
            return Outcome(Status(self.claim.status))
        outcome = Outcome()
        with enter_all(hook.around_pass(self.claim, outcome) for hook in self.host.hooks):
            vars(outcome).update(vars(self._run_unless_refused()))
        return outcome

    def _run_unless_refused(self) -> Outcome:
        while True:
            try:
                return self._run()
            except StoreRefused as refused:
                refusal, is_at_end = refused.error, refused.is_at_end
            except StoreUnavailableError as error:
                if error.fault != "refusal":
                    raise
                refusal, is_at_end = error, False
            setback = refusals.Setback(
                self.store, self.claim, self.host, refusal, self.announce, is_at_end
            )
            if outcome := setback.settle():
                return outcome
            self.claim.is_fresh = False

    def _run(self) -> Outcome:
        store, claim = self.store, self.claim
        refusals.record_kept_outcomes(store, claim)
        if claim.ending and claim.recoveries > store.policy.max_recoveries:
            # `undo_all` has failed the undo that was suspected, so replay itself kills the process.
            store.finish(claim, Status(claim.ending), result=None, subscribed=True)
            return Outcome(Status(claim.status))
        if not claim.ending and claim.recoveries >= store.policy.max_recoveries:
            store.mark_failing(claim, self._too_many_deaths(), ())
            claim.recoveries, claim.unread = 0, None
        history = History() if claim.is_fresh else store.history(claim)
        if claim.limited:
            permits.drop_finished(store, claim, history)
        late: set[str] = set()
        while True:
            with closing(Pass(store, claim, self.host, history)) as current:
                if (outcome := self._replay(current, late)) is not None:
                    return outcome
            self.announce(Status.RUNNING, None)
            history = store.history(claim)

    def _replay(self, current: Pass, late: set[str]) -> Outcome | None:
        """Run the body once and act on how it ended. None means that it must run again.

        `late` has the keys for whose exceptions' classes it has been run again already.
        """
        claim, was_ending = self.claim, bool(self.claim.ending)
        current.on_new_work_in_handler = diagnosis.stop_unless_expected
        result, raised = self._call_body(current)
        if isinstance(raised, ReplayAgain):
            if (key := raised.args[0]) not in late:
                late.add(key)
                return None
            raised = diagnosis.class_is_always_late(current, key)
        if not was_ending and not current.replaying:
            is_final = not isinstance(raised, (Suspend, RetryTask))
            turns = tries.unread_by_all(current)
            claim.unread = Unread(turns, is_final, claim.passes, current.last_drafted).dump()
        elif claim.recoveries:  # The pass that died may have read more than the note says.
            claim.unread = None
        if current.output.has_unsaved or not (raised is None or isinstance(raised, ContinueAsNew)):
            current.save_pins()
        if claim.ending:
            return self._end(current, raised)
        if isinstance(raised, Suspend):
            if raised.park.key is not None:
                tries.note_park(current, raised.park.key)
            return self._park(raised.park, raised.cause)
        # Where the store refuses what follows, a cancel came first, and `_end` carries it out.
        if isinstance(raised, ContinueAsNew):
            return self._start_over(current, raised)
        if raised is None:
            return self._complete(current, result)
        cause = raised.cause if isinstance(raised, RetryTask) else raised
        blamed = failed_keys_behind(current, raised, cause)
        if blamed:  # One retry clears them all, as it does for parallel steps.
            blamed |= current.branching.unheard_failures
        if is_astray := diagnosis.has_gone_astray(current):
            # A failure that an earlier pass got past is no reason to run its step again.
            blamed &= current.kept
        if isinstance(raised, RetryTask):
            tries.note_end(current, blamed, is_astray=is_astray, arguments=raised.retry.arguments)
            return self._retry(current, raised, blamed)
        mismatch = diagnosis.fault_of_deploy(current, raised)
        tries.note_end(current, blamed, is_astray=is_astray or mismatch is not None)
        return self._fail(current, raised if mismatch is None else mismatch, blamed)

    def _call_body(self, current: Pass) -> tuple[str | None, BaseException | None]:
        result: str | None = None
        raised: BaseException | None = None
        try:
            # An execution that is ending is replayed only to learn its undos.
            if self.claim.ending and not any(step.undoable for step in current.history):
                raise Unwind
            with enter_all(hook.around_body(current) for hook in self.host.hooks):
                try:
                    value = self.body(current)
                finally:
                    if current.stopped is None:
                        current.check_classes()
            result = current.values.dump(value, "result", self.returns)
        except BaseException as error:
            if not (isinstance(error, Interrupt) or current.is_failure(error)):
                raise
            raised = error
        # The body may have swallowed what stopped the pass.
        raised = raised if current.stopped is None else current.stopped
        drop_frames(raised)
        current.stopped = UsageError(
            "This ctx, or handle, belongs to a pass that is over, perhaps of another execution. "
            "Keep both in the task's local variables."
        )
        if isinstance(raised, (ClaimLost, StoreRefused)):
            raise raised
        if isinstance(raised, StoreUnavailableError):
            raise raised if raised.fault == "refusal" else ClaimLost(str(raised))
        return result, raised

    def _complete(self, current: Pass, result: str | None) -> Outcome | None:
        try:
            completed = self.store.finish(self.claim, Status.COMPLETED, result, current.subscribed)
        except StoreUnavailableError as error:
            if error.fault != "refusal":
                raise
            if (key := self.result_key) and current.history.get(key) is None:
                kept = current.draft(key, Kind.STEP, StepStatus.COMPLETED, result=result)
                self.claim.unsaved.append(kept._replace(attempts=1))
            raise StoreRefused(error, is_at_end=True) from None
        return Outcome(Status.COMPLETED) if completed else self._end(current, None)

    def _start_over(self, current: Pass, raised: ContinueAsNew) -> Outcome | None:
        fresh, read = raised.fresh, (current.read, current.turns)
        if isinstance(fresh, Start):
            renewed = self.store.replace(self.claim, fresh, *read)
        else:
            renewed = self.store.continue_as_new(self.claim, fresh, *read)
        return Outcome(Status.PENDING) if renewed else self._end(current, raised)

    def _park(self, park: Park, cause: BaseException | None) -> Outcome | None:
        if park.status != Status.PENDING:  # Whoever goes on may yet come for them.
            permits.drop_unwanted(self.store, self.claim, park.tickets)
        self.announce(park.status, cause)
        return Outcome(park.status, park=park) if self.store.park(self.claim, park) else None

    def _retry(self, current: Pass, raised: RetryTask, blamed: set[str]) -> Outcome | None:
        permits.drop_unwanted(self.store, self.claim, ())
        self.announce(Status.RETRYING, raised.cause)
        if not self.store.back_off(self.claim, raised.retry, blamed):
            return self._end(current, raised)
        return Outcome(Status.RETRYING, raised, Park(Status.RETRYING, until=raised.retry.until))

    def _fail(self, current: Pass, raised: BaseException, blamed: set[str]) -> Outcome | None:
        error = current.values.dump_failure(raised)
        try:
            self.store.mark_failing(self.claim, error, blamed)
        except StoreUnavailableError as refusal:
            if not refusals.is_too_long(refusal, error):
                raise
            error = current.values.dump_failure(raised, refusals.SHORT_FAILURE)
            self.store.mark_failing(self.claim, error, blamed)
        outcome = self._end(current, raised)
        if outcome is not None and outcome.status in ENDED and self.claim.error == error:
            outcome.raised = raised
        return outcome

    def _end(self, current: Pass, raised: BaseException | None) -> Outcome | None:
        """Undo what can be undone, and only then end as failed or cancelled."""
        status = Status(self.claim.ending)
        cut_short.leave_word(current)
        try:
            # A mismatch is a fault of the deploy, and must leave the execution fit for a retry.
            if not current.values.is_mismatch(self.claim.error, self.claim.id):
                self._undo(current, raised)
        except Suspend as suspend:
            return self._park(suspend.park._replace(undoing=True), suspend.cause)
        try:
            self.store.finish(self.claim, status, None, current.subscribed)
        except StoreUnavailableError as refusal:  # The event that tells a parent is larger still.
            if not refusals.is_too_long(refusal, self.claim.error):
                raise
            failure = current.values.load_failure(self.claim.error)
            self.claim.error = current.values.dump_failure(failure, refusals.SHORT_FAILURE)
            self.store.finish(self.claim, status, None, current.subscribed)
        return Outcome(status)

    def _undo(self, current: Pass, raised: BaseException | None) -> None:
        obstacle = diagnosis.obstacle(current, raised)
        earlier = tries.earlier_passes(current)
        while missed_undos(current) and (past := next(earlier, None)):
            obstacle = diagnosis.obstacle(past, self._call_body(past)[1]) or obstacle
            current.undos = past.undos | current.undos
        if obstacle and missed_undos(current):
            hold_all(current, obstacle)
        else:
            keeps_dying = self.claim.recoveries >= self.store.policy.max_recoveries
            undo_all(current, self._too_many_deaths() if keeps_dying else None)

    def _too_many_deaths(self) -> str:
        claim, policy, values = self.claim, self.store.policy, self.store.values
        known = claim.error and not claim.ending
        last = f" The last time: {values.load_failure(claim.error)!r}." if known else ""
        error = LimitExceededError(
            f"The worker died {claim.recoveries} times in a row while running this execution, "
            f"with no new checkpoint (durable_max_recoveries).{last} Look for a step that crashes "
            "its process, runs out of memory or passes the hard time limit; then call "
            f"executions.retry({claim.id!r}).",
            limit=policy.max_recoveries,
        )
        return values.dump_failure(error)
